/** How the workflows of snapshots and restores call their activities. `summary` labels one in the Temporal UI. */
import { proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { RestoreActivities, RestoreStoreActivities } from '../../activities/restore/index.js';
import type { SnapshotActivities, SnapshotStoreActivities } from '../../activities/snapshot/index.js';
import { archiveQueue } from '../../api/names.js';
import type { Schedule } from '../../domain/backoff.js';
import type { Observed, RestoreReport, SnapshotReport, StepRef } from '../../domain/snapshot/progress.js';
import { retry } from '../core/activity-options.js';
import { REQUEUE_NOW, Superseded, type Result } from '../core/requeue.js';
import type { ResourceRun } from '../core/resource-run.js';

/** No watch follows a request or a pod, since these waits are short and few. */
export const POLL: Schedule = { firstMs: 250, maxMs: 5000 };

export const quick = (summary: string) =>
  proxyActivities<SnapshotActivities & RestoreActivities>({ summary, retry, startToCloseTimeout: '20s' });

/** On a queue of their own, so that a slow store holds up nothing else. */
export const withStore = (summary: string, priority?: { priorityKey: number }) =>
  proxyActivities<SnapshotStoreActivities & RestoreStoreActivities>({
    ...{ summary, priority, retry },
    taskQueue: archiveQueue(workflowInfo().taskQueue),
    startToCloseTimeout: '30m',
    heartbeatTimeout: '15s',
  });

/** Takes one step and records what it returns. A new phase goes on at once, and the same one after a wait. */
export async function advance<O, R extends SnapshotReport | RestoreReport>(
  run: ResourceRun<O, R>,
  { uid, status }: Observed<R>,
  step: (ref: StepRef<R>) => Promise<R | undefined>,
  schedule = POLL,
): Promise<Result> {
  const report = await step({ ...run.ref, uid, status });
  if (!report) throw new Superseded();
  await run.record(report);
  const phase = report.phase ?? '';
  return phase === status.phase ? run.loop.backOff(phase, schedule, `Wait while ${phase}`) : REQUEUE_NOW;
}
