/** The ServiceBackups of a Project. They have no owner, so that they outlive their service. */
import type { BackupOrigin, BackupProgress, ServiceBackup } from '../../api/services/backup.js';
import type { Disposition } from '../../api/services/disposition.js';
import { ServiceBackups } from '../../api/services/kinds.js';
import { SERVICES_LABEL } from '../../api/services/names.js';
import { timestamp } from '../../domain/conditions.js';
import { sameJson } from '../../domain/json.js';
import { Refusal } from '../../domain/refusal.js';
import { dueAt, isFinished, onHubTime, retainedUntil, surplusOf } from '../../domain/service/backups.js';
import { retryingConflicts } from '../../kube/client.js';
import { recordId } from '../../kube/ids.js';
import type { Hub, Registrar } from '../plane/context.js';
import { requireEnabled } from '../plane/observe.js';

/** Derived from the engine's name for the backup, so one backup never gets two records. */
export const backupRef = (project: string, service: { name: string; uid: string }, engineBackup: string) => ({
  namespace: project,
  name: `${service.name.slice(0, 50)}-${recordId(`${service.uid}/${engineBackup}`).slice(0, 12)}`,
});

export const backupsOf = ({ kube }: Hub, project: string, serviceUid: string): Promise<ServiceBackup[]> =>
  kube.list(ServiceBackups, {
    namespace: project,
    labelSelector: `${SERVICES_LABEL.instance}=${recordId(serviceUid)}`,
  });

interface Entry {
  name: string;
  origin: BackupOrigin;
  /** Without it, an existing record is not changed. */
  progress?: BackupProgress;
}

/** Creates or updates the record. A finished record never changes. */
export function putRecord(
  { kube }: Registrar,
  { spec: placement, status }: Disposition,
  { name, origin, progress }: Entry,
): Promise<ServiceBackup> {
  const { project, service, dataPlane, plan, binding } = placement;
  const archive = status?.archive;
  if (!archive) throw new Refusal('the instance has no archive');
  const labels = {
    [SERVICES_LABEL.service]: service.name,
    [SERVICES_LABEL.instance]: recordId(service.uid),
    [SERVICES_LABEL.serviceUID]: service.uid,
  };
  return retryingConflicts(async () => {
    const record = await kube.ensure(ServiceBackups, {
      metadata: { ...backupRef(project, service, name), labels },
      spec: {
        serviceRef: { name: service.name },
        serviceUID: service.uid,
        origin,
        dataPlane,
        engineBackup: name,
      },
    });
    const before = record.status?.backup;
    if (isFinished(before) || (before && !progress)) return record;
    const now = kube.now();
    // A final backup is recorded before it is ordered. A cluster whose clock is behind must not make it seem old.
    const notBefore = record.spec.origin === 'Final' ? Date.parse(record.metadata.creationTimestamp) : 0;
    const backup = onHubTime(progress ?? { phase: 'Pending' }, notBefore, now);
    if (sameJson(backup, before)) return record;
    const retainUntil = timestamp(retainedUntil(backup, archive.retentionDays, now));
    const recovery = { retainUntil, plan, binding, archive };
    return kube.update(ServiceBackups, { ...record, status: { backup, recovery } }, 'status');
  });
}

/** The engine prunes by the current retention, so every record must promise that one. */
export async function applyRetention(
  { kube }: Registrar,
  records: ServiceBackup[],
  retentionDays: number,
): Promise<void> {
  for (const record of records) {
    const { backup, recovery } = record.status ?? {};
    if (!backup || !recovery || recovery.archive.retentionDays === retentionDays) continue;
    const retainUntil = timestamp(retainedUntil(backup, retentionDays, kube.now()));
    await kube.patch(ServiceBackups, record, {
      status: { recovery: { retainUntil, archive: { retentionDays } } },
    });
  }
}

/** Runs before records are created, so that a cluster cannot exceed the limit by making a later step fail. Returns the rest. */
export async function deleteSurplus(
  registrar: Registrar,
  { spec }: Disposition,
  count: number,
): Promise<ServiceBackup[]> {
  const records = await backupsOf(registrar, spec.project, spec.service.uid);
  const surplus = surplusOf(records, count);
  for (const record of surplus) await registrar.kube.delete(ServiceBackups, record);
  return records.filter((it) => !surplus.includes(it));
}

/** Fails the unfinished backups of an instance that is no longer managed, since the hub will never learn more. */
export async function abandonBackups(
  registrar: Registrar,
  project: string,
  serviceUid: string,
): Promise<void> {
  const backup = {
    phase: 'Failed',
    completedAt: timestamp(registrar.kube.now()),
    message: 'its instance ended before the hub observed its completion',
  };
  for (const record of await backupsOf(registrar, project, serviceUid)) {
    if (!isFinished(record.status?.backup)) {
      await registrar.kube.patch(ServiceBackups, record, { status: { backup } });
    }
  }
}

/** Deletes the records whose retention has ended. Returns how many are left, and when the next is due. */
export async function collectBackups(
  registrar: Registrar,
  project: string,
): Promise<{ kept: number; dueAt?: number }> {
  requireEnabled(registrar);
  const now = registrar.kube.now();
  const records = await registrar.kube.list(ServiceBackups, { namespace: project });
  for (const record of records.filter((it) => dueAt(it) <= now)) {
    registrar.clocks.requireAgreement();
    await registrar.kube.delete(ServiceBackups, record);
  }
  // The first release did not set this label.
  for (const record of records.filter(
    (it) => dueAt(it) > now && !it.metadata.labels?.[SERVICES_LABEL.serviceUID],
  )) {
    await registrar.kube.patch(ServiceBackups, record, {
      metadata: { labels: { [SERVICES_LABEL.serviceUID]: record.spec.serviceUID } },
    });
  }
  const [next, ...later] = records
    .map(dueAt)
    .filter((time) => time > now)
    .sort((a, b) => a - b);
  return next === undefined ? { kept: 0 } : { kept: later.length + 1, dueAt: next };
}
