import { BULK } from '../../api/names.js';
import { hasEnded, type SnapshotObservation, type SnapshotReport } from '../../domain/snapshot/progress.js';
import { RETRY } from '../../domain/tenant/phases.js';
import { REQUEUE_NOW, type Result } from '../core/requeue.js';
import { ResourceRun, type Resource, type ResourceInput } from '../core/resource-run.js';
import { advance, quick, withStore } from './steps.js';

type Snapshot = NonNullable<SnapshotObservation['snapshot']>;

const SNAPSHOT: Resource<SnapshotObservation, SnapshotReport> = {
  condition: 'Ready',
  observe: (ref) => quick('Observe the snapshot').observeSnapshot(ref),
  objectIn: ({ snapshot }) => snapshot,
  write: (summary, ...write) => quick(summary).recordSnapshotStatus(...write),
  details: ({ snapshot }) => ({
    tenant: snapshot?.status.tenantName,
    retainUntil: snapshot?.status.retainUntil,
  }),
};

const isAtRest = ({ status, isDeleted, isEdited, isDue, hasFinalizer }: Snapshot): boolean =>
  isDeleted ? !hasFinalizer : hasEnded(status) && hasFinalizer && !isEdited && !isDue;

/**
 * Takes a snapshot, and ends. A fleet keeps thousands, so none waits for its retention: the worker starts this again when
 * the snapshot is edited, deleted or past `status.retainUntil`.
 */
export async function tenantSnapshot(input: ResourceInput): Promise<void> {
  const run = new ResourceRun(input, SNAPSHOT);
  for (;;) {
    const { snapshot } = await run.observe();
    if (snapshot && !isAtRest(snapshot)) await run.loop.reconcileThenWait(() => reconcile(run, snapshot));
    else if (!run.loop.inbox.pending) return;
  }
}

async function reconcile(
  run: ResourceRun<SnapshotObservation, SnapshotReport>,
  snapshot: Snapshot,
): Promise<Result> {
  // Until no restore uses it and the store has deleted its data, retrying after 1 second and up to 5 minutes.
  if (snapshot.isDeleted) {
    return advance(run, snapshot, withStore('Delete its data', BULK).collectSnapshot, RETRY);
  }
  if (!snapshot.hasFinalizer) await quick('Finalizer').holdSnapshot({ ...run.ref, uid: snapshot.uid });
  switch (snapshot.status.phase) {
    // Until the control plane runs, for at most 10 minutes.
    case undefined:
    case 'Pending':
      return advance(run, snapshot, withStore('Check the tenant and the store').startSnapshot);
    // Until vCluster has written the archive, for at most 30 minutes.
    case 'Running':
      return advance(run, snapshot, quick('Ask vCluster for it').followSnapshot);
    case 'Verifying':
      return advance(run, snapshot, withStore('Read it back').verifySnapshot);
    case 'Completed':
    case 'Skipped':
    case 'Failed':
      if (snapshot.isDue) {
        return advance(run, snapshot, quick('Its retention has ended').expireSnapshot, RETRY);
      }
      if (snapshot.isEdited) await advance(run, snapshot, quick('Apply its retention').retainSnapshot);
      return REQUEUE_NOW;
  }
}
