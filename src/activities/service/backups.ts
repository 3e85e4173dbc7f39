/** Records the engine's backups on the hub. A backup is acknowledged on the cluster once its record is final. */
import type { BackupOrigin, BackupProgress } from '../../api/services/backup.js';
import { Dispositions } from '../../api/services/kinds.js';
import { FIRST_BACKUP_PREFIX } from '../../api/services/names.js';
import { Refusal } from '../../domain/refusal.js';
import { isFinished, isOwed } from '../../domain/service/backups.js';
import { isActive } from '../../domain/service/dispositions.js';
import type { BackupAdapter, EngineBackup, FamilyAdapter, Place } from '../../families/adapter.js';
import { adapterFor } from '../../families/index.js';
import { BACKUP_BATCH } from '../../protocol/instance.js';
import type { Instruction, Refused } from '../../protocol/instructions.js';
import type { Registrar } from '../plane/context.js';
import { abandonBackups, applyRetention, putRecord, deleteSurplus } from './backup-records.js';
import { atSite, requireConsent, sendUnless } from './orders.js';
import { recordsOf } from './records.js';
import type { Site } from './site.js';

export interface Archive {
  adapter: FamilyAdapter;
  backups: BackupAdapter;
  place: Place;
}

/** `undefined` for an instance that was never given an archive. */
export function archiveOf({ disposition: { spec, status } }: Site): Archive | undefined {
  const adapter = status?.archive && adapterFor(status.archive.family);
  return (
    adapter && {
      adapter,
      backups: adapter.backups,
      place: { namespace: spec.instanceNamespace, name: spec.service.name },
    }
  );
}

/** Returns whether the backup is now acknowledged. */
export async function record(
  site: Site,
  { backups, place }: Archive,
  { name, kind, progress, acknowledged }: EngineBackup,
): Promise<boolean> {
  if (kind !== 'Foreign') {
    // An ordered backup has its record already, unless the hub's etcd was restored. A name never makes one `Final`,
    // which would allow the instance's destruction.
    const origin = kind === 'Scheduled' || name.startsWith(FIRST_BACKUP_PREFIX) ? 'Scheduled' : 'Manual';
    const { status } = await putRecord(site.registrar, site.disposition, { name, origin, progress });
    if (!isFinished(status?.backup)) return false;
  }
  if (!acknowledged) await backups.acknowledge(site.kube, place, name);
  return true;
}

export interface Recorded {
  acknowledged: number;
  /** The backups that a detach should wait for. */
  owed: string[];
}

export async function recordBatch(site: Site, archive: Archive): Promise<Recorded> {
  const waiting = await archive.backups.unacknowledged(site.kube, archive.place, BACKUP_BATCH);
  const recorded: Recorded = { acknowledged: 0, owed: [] };
  if (waiting.length === 0) return recorded;
  const kept = await deleteSurplus(site.registrar, site.disposition, waiting.length);
  const { status } = site.disposition;
  if (status?.archive) await applyRetention(site.registrar, kept, status.archive.retentionDays);
  // After a detach, the hub records only the backups of the closed publication.
  const { closed, overflows, backups = [] } = (await site.read(site.records.publication)) ?? {};
  for (const backup of waiting.filter(
    ({ name }) => !closed || overflows === true || backups.includes(name),
  )) {
    if (await record(site, archive, backup)) recorded.acknowledged += 1;
    else if (isOwed(backup)) recorded.owed.push(backup.name);
  }
  if (waiting.length === BACKUP_BATCH && recorded.acknowledged > 0) recorded.owed.push('further backups');
  return recorded;
}

/** Records one batch. If any are left, the runner's report changes again, which wakes the workflow. */
export function recordBackups(registrar: Registrar, serviceUid: string): Promise<Recorded> {
  return atSite(registrar, serviceUid, async (site) => {
    const archive = archiveOf(site);
    return archive ? recordBatch(site, archive) : { acknowledged: 0, owed: [] };
  });
}

/** One step of the named backup: records it, orders it unless the engine has started it, and returns its phase. */
export function takeBackup(
  registrar: Registrar,
  serviceUid: string,
  name: string,
  origin: BackupOrigin,
): Promise<BackupProgress['phase']> {
  return atSite(registrar, serviceUid, async (site) => {
    const { records, subject, disposition } = site;
    const archive = archiveOf(site);
    if (!archive) throw new Refusal('the instance has no archive');
    const { phase = 'Pending' } =
      (await putRecord(registrar, disposition, { name, origin })).status?.backup ?? {};
    // The runner reports a start only after creating the backup, so its state is read first.
    const state = await site.read(records.state);
    const begun = phase !== 'Pending' || state?.backups?.started === name;
    const backup = await archive.backups.get(site.kube, archive.place, name);
    if (backup && backup.kind !== 'Foreign') {
      await record(site, archive, backup);
      return backup.progress.phase;
    }
    const engineless =
      state?.engine !== undefined && !(await archive.adapter.observe(site.kube, archive.place));
    if (begun || engineless) {
      const message = begun
        ? 'it was deleted on the cluster before it finished'
        : 'the instance has no engine';
      const { status } = await putRecord(registrar, disposition, {
        name,
        origin,
        progress: { phase: 'Failed', message },
      });
      return status?.backup?.phase ?? 'Failed';
    }
    await requireConsent(site);
    // An instance has one order at a time, which stays until the runner has started it.
    const isUnstarted = async (order: Instruction | Refused) =>
      order.type === 'Backup' && order.name !== (await site.read(records.state))?.backups?.started;
    await sendUnless(site, records.backup, { type: 'Backup', subject, name }, isUnstarted);
    return 'Pending';
  }).finally(() => abandonIfEnded(registrar, serviceUid));
}

/** The placement may have ended, and closed its records, just before a new one was created. */
async function abandonIfEnded(registrar: Registrar, serviceUid: string): Promise<void> {
  const disposition = await registrar.kube.get(Dispositions, recordsOf(registrar, serviceUid).disposition);
  if (!disposition || isActive(disposition) || disposition.status?.namespaceRelease?.state === 'Pending') {
    return;
  }
  await abandonBackups(registrar, disposition.spec.project, serviceUid);
}
