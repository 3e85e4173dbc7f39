import { URGENT } from '../../api/names.js';
import {
  hasEnded,
  type Observed,
  type RestoreObservation,
  type RestoreReport,
} from '../../domain/snapshot/progress.js';
import { REQUEUE_NOW, type Result } from '../core/requeue.js';
import { ResourceRun, type Resource, type ResourceInput } from '../core/resource-run.js';
import { advance, POLL, quick, withStore } from './steps.js';

type RestoreRun = ResourceRun<RestoreObservation, RestoreReport>;

const RESTORE: Resource<RestoreObservation, RestoreReport> = {
  condition: 'Ready',
  observe: (ref) => quick('Observe the restore').observeRestore(ref),
  objectIn: ({ restore }) => restore,
  write: (summary, ...write) => quick(summary).recordRestoreStatus(...write),
  details: ({ restore }) => ({ tenant: restore?.status.tenantName }),
};

/**
 * Replaces a tenant's objects with a snapshot's. The status says which step is next, so any worker goes on from there,
 * with or without this history. After a failure the same steps put the safety snapshot back, and it ends as Failed.
 */
export async function tenantRestore(input: ResourceInput): Promise<void> {
  const run = new ResourceRun(input, RESTORE);
  for (;;) {
    const { restore, leftHold } = await run.observe();
    if (leftHold) await run.loop.reconcileThenWait(() => releaseTenant(run));
    else if (restore && (restore.hasFinalizer || !(restore.isDeleted || hasEnded(restore.status)))) {
      await run.loop.reconcileThenWait(() => reconcile(run, restore));
    } else if (!run.loop.inbox.pending) return;
  }
}

async function reconcile(run: RestoreRun, restore: Observed<RestoreReport>): Promise<Result> {
  const ref = { ...run.ref, uid: restore.uid };
  const check = () =>
    advance(run, restore, withStore('Read the snapshot, and compare it', URGENT).checkRestore);
  if (!restore.hasFinalizer) await quick('Finalizer').holdRestore(ref, true);
  switch (restore.status.phase) {
    // Until its snapshot has completed.
    case undefined:
    case 'Pending':
      return check();
    // Only in place, until spec.confirm is set. It is checked again then, since that may be days later.
    case 'AwaitingConfirmation':
      return restore.isEdited || restore.isDeleted ? check() : undefined;
    // Only into a new tenant, until that is Ready. This wait, and each for a start or a stop below, fails after 10 minutes.
    case 'Creating':
      return advance(run, restore, withStore('Create the new cluster', URGENT).createTarget);
    // From here on the tenant's repairs, sleep, expiry and rollouts wait.
    case 'Preparing':
      return advance(run, restore, quick('Hold the tenant, and take its safety snapshot').prepareRestore);
    case 'Stopping':
      return advance(run, restore, quick('Stop the control plane and its pods').stopTarget);
    // Until a pod has written a whole snapshot, or the first has failed before it wrote anything.
    case 'Restoring':
      return advance(run, restore, quick("Run vCluster's restore").writeObjects);
    case 'Starting':
      return advance(run, restore, quick('Start the control plane, and let the tenant go').startTarget);
    case 'Completed':
    case 'Failed':
      await quick('Remove the finalizer').holdRestore(ref, false);
      return REQUEUE_NOW;
  }
}

async function releaseTenant(run: RestoreRun): Promise<Result> {
  await quick('Let the tenant go').releaseLeftHold(run.ref);
  return run.loop.backOff('Release', POLL, 'Confirm that no tenant is held');
}
