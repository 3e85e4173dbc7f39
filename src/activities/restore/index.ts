import { TenantRestores, Tenants } from '../../api/kinds.js';
import { RESTORE_FINALIZER } from '../../api/names.js';
import type { NamespacedRef } from '../../api/objects.js';
import { Refusal } from '../../domain/refusal.js';
import type { RestoreObservation, RestoreReport, StepRef } from '../../domain/snapshot/progress.js';
import { abandoned, enter, isUnderWay, saying } from '../../domain/snapshot/restore.js';
import { KubeError } from '../../kube/errors.js';
import { activities } from '../bind.js';
import { heartbeating } from '../heartbeat.js';
import {
  asObserved,
  isLasting,
  observedOf,
  recordedTenant,
  statusWriter,
  type SnapshotClients,
} from '../snapshot/context.js';
import { contextOf } from '../tenant/context.js';
import { setFinalizer } from '../writes.js';
import { checkRestore } from './check.js';
import { release, removePods, TargetGone, type RestoreStep } from './context.js';
import { createTarget, prepareRestore } from './prepare.js';
import { startTarget, stopTarget, writeObjects } from './write.js';

async function leftHolds(clients: SnapshotClients, ref: NamespacedRef) {
  const holds = await clients.snapshotIndex.heldFor(ref);
  const restore = await clients.kube.getIfDefined(TenantRestores, ref);
  const uid = isUnderWay(restore?.status) ? restore?.metadata.uid : undefined;
  return { restore, holds: holds.filter(({ restoreUid }) => restoreUid !== uid) };
}

async function observeRestore(clients: SnapshotClients, ref: NamespacedRef): Promise<RestoreObservation> {
  const { restore, holds } = await leftHolds(clients, ref);
  return { restore: restore && observedOf(restore, RESTORE_FINALIZER), leftHold: holds.length > 0 };
}

/** Someone has removed a restore's finalizer, which is how an operator gives one up. */
async function releaseLeftHold(clients: SnapshotClients, ref: NamespacedRef): Promise<void> {
  for (const { name, restoreUid } of (await leftHolds(clients, ref)).holds) {
    const tenant = await clients.kube.get(Tenants, { name });
    if (tenant?.status?.restore?.uid !== restoreUid) continue;
    const context = await contextOf(clients, tenant);
    if (await removePods(context, restoreUid)) await release(context);
  }
}

async function afterRefusal(step: RestoreStep, error: Error): Promise<RestoreReport> {
  const { restore, report, now } = step;
  if (error instanceof TargetGone) {
    const context = await recordedTenant(step, report);
    if (context) await removePods(context, restore.metadata.uid);
    return enter(report, 'Failed', error.message, now);
  }
  if (!isUnderWay(report)) return enter(report, 'Failed', `${error.message}. Nothing was changed`, now);
  // A request that fails says nothing of a pod that may be writing.
  const mayHaveWritten =
    report.written === true || (report.phase === 'Restoring' && error instanceof KubeError);
  return mayHaveWritten || report.phase === 'Starting'
    ? saying(report, error.message)
    : abandoned(report, error.message, now);
}

/** `undefined` if the restore has changed or gone. Its deletion cancels it, until its first pod may exist. */
const step =
  (work: (step: RestoreStep) => Promise<RestoreReport>) =>
  (clients: SnapshotClients, ref: StepRef<RestoreReport>): Promise<RestoreReport | undefined> =>
    heartbeating(async (signal) => {
      const restore = await asObserved(clients, TenantRestores, ref);
      if (!restore) return undefined;
      const context = { ...clients, restore, report: ref.status, signal, now: clients.kube.now() };
      const isCancelled = restore.metadata.deletionTimestamp && !ref.status.attempt && !ref.status.failure;
      const report = await (
        isCancelled ? Promise.reject(new Refusal('it was deleted')) : work(context)
      ).catch((error: unknown) => {
        if (!isLasting(error)) throw error;
        return afterRefusal(context, error);
      });
      return { ...report, observedGeneration: restore.metadata.generation };
    });

export const restoreActivities = activities({
  ...{ observeRestore, releaseLeftHold },
  recordRestoreStatus: statusWriter<RestoreReport>(TenantRestores),
  holdRestore: (clients: SnapshotClients, ref: NamespacedRef & { uid: string }, present: boolean) =>
    setFinalizer(clients, TenantRestores, ref, { name: RESTORE_FINALIZER, present }),
  prepareRestore: step(prepareRestore),
  stopTarget: step(stopTarget),
  writeObjects: step(writeObjects),
  startTarget: step(startTarget),
});

/** These wait for the store. */
export const restoreStoreActivities = activities({
  checkRestore: step(checkRestore),
  createTarget: step(createTarget),
});

export type RestoreActivities = ReturnType<typeof restoreActivities>;
export type RestoreStoreActivities = ReturnType<typeof restoreStoreActivities>;
