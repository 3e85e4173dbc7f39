/** The steps of a restore before anything is stopped. */
import { TenantClaims, Tenants, TenantSnapshots } from '../../api/kinds.js';
import { ANNOTATION } from '../../api/names.js';
import type { TenantSnapshot } from '../../api/tenant-snapshot.js';
import { findCondition } from '../../domain/conditions.js';
import { formatDuration } from '../../domain/duration.js';
import { Refusal } from '../../domain/refusal.js';
import { hasEnded, type RestoreReport } from '../../domain/snapshot/progress.js';
import { enter, hasLasted, saying } from '../../domain/snapshot/restore.js';
import { LIMITS } from '../../domain/snapshot/rules.js';
import { busyWith } from '../../domain/tenant/restore-hold.js';
import { redact } from '../../domain/values.js';
import { hasStatus } from '../../kube/errors.js';
import { shortDigestOf } from '../../kube/ids.js';
import { draftOf } from '../snapshot/automatic.js';
import { describeSubject, tenantOf, type Subject } from '../snapshot/context.js';
import { openArchive, readRecord } from '../snapshot/store.js';
import { refuseUnfit, subjectOf } from './check.js';
import { hold, sourceOf, targetOf, type RestoreStep } from './context.js';

/** A new cluster's safety snapshot holds nothing that anyone will want. */
const EMPTY_RETENTION = '1h';

export function waitingFor({ report, now }: RestoreStep, message: string): RestoreReport {
  if (!hasLasted(report, LIMITS.waitMs, now)) return saying(report, message);
  throw new Refusal(`after ${formatDuration(LIMITS.waitMs)} it was still ${message}`);
}

/** It gets the versions that wrote the snapshot, and no members: those may have changed since. */
async function create(step: RestoreStep, snapshot: TenantSnapshot, { claimName, tenantName = '' }: Subject) {
  const { kube, restore, report } = step;
  const { spec } = await readRecord(await openArchive(step, report.archiveUrl, step.signal));
  const { chartVersion: version, kubernetesVersion } = snapshot.status ?? {};
  const vcluster = { ...spec.vcluster, version, kubernetesVersion };
  const { namespace, uid } = restore.metadata;
  const annotations = { [ANNOTATION.restoredBy]: uid };
  const creation = claimName
    ? kube.create(TenantClaims, {
        metadata: { namespace, name: claimName, annotations },
        spec: { className: spec.className, resources: spec.resources, vcluster },
      })
    : kube.create(Tenants, { metadata: { name: tenantName, annotations }, spec: { ...spec, vcluster } });
  return creation.catch((error: unknown) => {
    if (!hasStatus(error, 400, 403, 422)) throw error;
    throw new Refusal(`the new cluster is refused: ${redact(error.message, vcluster.valuesOverrides)}`);
  });
}

const find = ({ kube }: RestoreStep, namespace: string, { claimName, tenantName = '' }: Subject) =>
  claimName
    ? kube.get(TenantClaims, { namespace, name: claimName })
    : kube.get(Tenants, { name: tenantName });

export async function createTarget(step: RestoreStep): Promise<RestoreReport> {
  const { restore, report, now } = step;
  const { namespace = '', uid, creationTimestamp } = restore.metadata;
  const snapshot = await sourceOf(step);
  const subject = subjectOf(step, snapshot);
  const { metadata, status = {} } =
    (await find(step, namespace, subject)) ?? (await create(step, snapshot, subject));
  const tenant = await tenantOf(step, namespace, subject);
  const isOlder = tenant !== undefined && tenant.metadata.creationTimestamp < creationTimestamp;
  if (metadata.annotations?.[ANNOTATION.restoredBy] !== uid || isOlder) {
    throw new Refusal(`someone else has created ${describeSubject(subject)} meanwhile`);
  }
  const known = { ...report, tenantUID: tenant?.metadata.uid };
  if (tenant?.status?.phase === 'Ready' && tenant.status.storage) {
    return enter(known, 'Preparing', 'the new cluster is ready', now);
  }
  const { reason, message = 'it is new' } = findCondition(status.conditions, 'Ready') ?? {};
  if (reason === 'InvalidSpec' || reason === 'NamespaceFailed') {
    throw new Refusal(`the new cluster has failed: ${message}`);
  }
  return waitingFor(
    { ...step, report: known },
    `waiting for ${describeSubject(subject)} to be Ready: ${message}`,
  );
}

/** Takes the hold on the tenant, and then its safety snapshot. */
export async function prepareRestore(step: RestoreStep): Promise<RestoreReport> {
  const { kube, restore, report, now } = step;
  const { metadata, spec } = restore;
  const [context, snapshot] = await Promise.all([targetOf(step), sourceOf(step)]);
  if (context.tenant.status?.restore?.uid !== metadata.uid) {
    await refuseUnfit(context, snapshot);
    const busy = busyWith(context.tenant, spec.skipSafetySnapshot === true);
    if (busy) return waitingFor(step, busy);
    await hold(step, context, false);
  }
  const stopping = (prepared: RestoreReport) => enter(prepared, 'Stopping', 'stopping the cluster', now);
  if (spec.skipSafetySnapshot) return stopping(report);

  const draft = draftOf(metadata.namespace ?? '', subjectOf(step, snapshot), {
    trigger: 'Safety',
    suffix: `safety-${shortDigestOf(metadata.uid)}`,
    retention: spec.into && EMPTY_RETENTION,
  });
  const { name } = draft.metadata;
  const safety = await kube.ensure(TenantSnapshots, draft);
  const { phase, message = '', archive, tenantUID } = safety.status ?? {};
  const named = { ...report, safetySnapshotName: name };
  if (safety.metadata.deletionTimestamp) throw new Refusal(`its safety snapshot ${name} was deleted`);
  if (!hasEnded(safety.status)) return saying(named, `taking safety snapshot ${name}`);
  if (phase !== 'Completed' || tenantUID !== report.tenantUID) {
    throw new Refusal(`its safety snapshot ${name} failed: ${message}`);
  }
  return stopping({ ...named, safetyArchiveUrl: archive?.url });
}
