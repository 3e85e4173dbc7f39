/** The first step of a restore, which changes nothing: is the snapshot whole, and what would restoring it cost? */
import { TenantClaims, Tenants } from '../../api/kinds.js';
import { ANNOTATION } from '../../api/names.js';
import type { TenantSnapshot } from '../../api/tenant-snapshot.js';
import { timestamp } from '../../domain/conditions.js';
import { Refusal } from '../../domain/refusal.js';
import { hasEnded, type RestoreReport } from '../../domain/snapshot/progress.js';
import { confirmationText, enter, MAX_DELETED_VOLUMES, saying } from '../../domain/snapshot/restore.js';
import { supportFault } from '../../domain/snapshot/rules.js';
import { hasExemption } from '../../domain/tenant/isolation.js';
import { versionFault } from '../../domain/tenant/versions.js';
import { shortDigestOf } from '../../kube/ids.js';
import { verifyArchive } from '../snapshot/archive.js';
import {
  describeSubject,
  recordedTenant,
  tenantNameOf,
  tenantOf,
  type Subject,
} from '../snapshot/context.js';
import { openArchive } from '../snapshot/store.js';
import { contextOf, type TenantContext } from '../tenant/context.js';
import { dependentsOf } from '../tenant/timetable.js';
import { sourceOf, volumesOf, type RestoreStep } from './context.js';

/** The claim or Tenant that is restored. */
export function subjectOf({ restore: { spec } }: RestoreStep, { spec: source }: TenantSnapshot): Subject {
  return source.claimName
    ? { claimName: spec.into ?? source.claimName }
    : { tenantName: spec.into ?? source.tenantName };
}

/** Its runner would go back on signed orders, and a copy of it would write to the same backups. */
async function refusePlane(context: TenantContext): Promise<void> {
  const { plane, dispositions } = await dependentsOf(context);
  if (plane ?? dispositions[0]) {
    throw new Refusal(
      'the cluster serves as a data plane, or holds a managed service; restore the services from their backups',
    );
  }
}

export async function refuseUnfit(context: TenantContext, snapshot: TenantSnapshot): Promise<void> {
  const { tenant, plan, platform, asleep } = context;
  const versions = hasExemption(tenant, ANNOTATION.versionsExempt)
    ? undefined
    : versionFault(snapshot.status ?? {}, tenant.status ?? {});
  if (tenant.metadata.deletionTimestamp) {
    throw new Refusal('the cluster has been deleted; restore into a new one');
  }
  if (asleep) throw new Refusal('the cluster is asleep; wake it first');
  if (versions) {
    throw new Refusal(
      `the cluster's versions are too far from the snapshot's, since ${versions}; restore into a new one`,
    );
  }
  const fault = supportFault(tenant, plan.values, platform.overridesPolicy);
  if (fault) throw new Refusal(fault);
  await refusePlane(context);
}

async function checkNew(step: RestoreStep, snapshot: TenantSnapshot): Promise<RestoreReport> {
  const { kube, restore, report, now } = step;
  const { namespace = '' } = restore.metadata;
  const subject = subjectOf(step, snapshot);
  await tenantOf(step, namespace, subject);
  const tenantName = tenantNameOf(namespace, subject);
  const taken = [
    await kube.get(Tenants, { name: tenantName }),
    subject.claimName ? await kube.get(TenantClaims, { namespace, name: subject.claimName }) : undefined,
  ].flatMap((it) => it ?? []);
  if (taken.some(({ metadata }) => !metadata.deletionTimestamp)) {
    throw new Refusal(
      `${describeSubject(subject)} exists, or its cluster is retained; choose another name for spec.into`,
    );
  }
  if (taken.length > 0) {
    return saying(report, `waiting for the teardown of the last ${describeSubject(subject)}`);
  }
  const source = await recordedTenant(step, snapshot.status ?? {});
  if (source) await refusePlane(source);
  const { url, sha256 } = snapshot.status?.archive ?? {};
  await verifyArchive(await openArchive(step, url, step.signal), { sha256 });
  const checked = { tenantName, archiveUrl: url, isFromAnother: true, checkedAt: timestamp(now) };
  return enter({ ...report, ...checked }, 'Creating', `creating ${describeSubject(subject)}`, now);
}

async function checkInPlace(step: RestoreStep, snapshot: TenantSnapshot): Promise<RestoreReport> {
  const { restore, report, now } = step;
  const subject = subjectOf(step, snapshot);
  const tenant = await tenantOf(step, restore.metadata.namespace ?? '', subject);
  if (!tenant) {
    throw new Refusal(`${describeSubject(subject)} has no virtual cluster; to create one, set spec.into`);
  }
  const context = await contextOf(step, tenant);
  await refuseUnfit(context, snapshot);

  const { archive, tenantUID, startedAt = '' } = snapshot.status ?? {};
  const present = await volumesOf(context);
  const kept = await verifyArchive(await openArchive(step, archive?.url, step.signal), {
    sha256: archive?.sha256,
    volumes: new Map(present.flatMap(({ path, uid }) => (uid ? [[path, uid]] : []))),
  });
  const lost = present.filter(({ uid = '' }) => !kept.volumes.has(uid));
  if (lost.length > MAX_DELETED_VOLUMES) {
    throw new Refusal(
      `it would delete over ${MAX_DELETED_VOLUMES} volume claims; restore into a new cluster`,
    );
  }
  const { name, uid } = tenant.metadata;
  const checked = {
    ...{
      ...report,
      tenantName: name,
      tenantUID: uid,
      archiveUrl: archive?.url,
      isFromAnother: tenantUID !== uid,
    },
    checkedAt: timestamp(now),
    volumes: lost.map(({ path }) => path),
    // It fits only this restore, so a manifest that is applied again restores nothing. The letter keeps it text in YAML.
    confirmation: `c${shortDigestOf([restore.metadata.uid, uid, archive?.url, lost])}`,
  };
  return restore.spec.confirm?.trim() === checked.confirmation
    ? enter(checked, 'Preparing', 'it has been confirmed', now)
    : enter(
        checked,
        'AwaitingConfirmation',
        confirmationText(describeSubject(subject), startedAt, checked),
        now,
      );
}

export async function checkRestore(step: RestoreStep): Promise<RestoreReport> {
  const snapshot = await sourceOf(step);
  const { metadata, status = {} } = snapshot;
  if (metadata.deletionTimestamp) throw new Refusal(`snapshot ${metadata.name} is being deleted`);
  if (!hasEnded(status)) return saying(step.report, `waiting for snapshot ${metadata.name} to complete`);
  if (status.phase !== 'Completed') {
    throw new Refusal(`snapshot ${metadata.name} is ${status.phase ?? ''}: ${status.message ?? ''}`);
  }
  return step.restore.spec.into ? checkNew(step, snapshot) : checkInPlace(step, snapshot);
}
