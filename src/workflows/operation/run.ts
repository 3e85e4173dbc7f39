import type { OperationActivities } from '../../activities/service/operation.js';
import type { Schedule } from '../../domain/backoff.js';
import {
  isFinal,
  QUEUED,
  reportOf,
  type OperationObservation,
  type OperationReport,
  type OperationState,
} from '../../domain/service/operation.js';
import { REQUEUE_NOW, type Result } from '../core/requeue.js';
import type { Resource, ResourceRun } from '../core/resource-run.js';

export type OperationRun = ResourceRun<OperationObservation | null, OperationReport>;

export const operationResource = (
  activities: (summary: string) => OperationActivities,
): Resource<OperationObservation | null, OperationReport> => ({
  condition: 'Succeeded',
  observe: (ref) => activities('Observe the operation and its service').observeOperation(ref),
  objectIn: (observed) => observed,
  write: (summary, ...write) => activities(summary).recordOperationStatus(...write),
  details: (observed) => ({ type: observed?.spec.type, service: observed?.spec.serviceRef.name }),
});

/** Most changes are wake-ups. These rechecks notice them sooner, and find what no watch sees, such as a volume's size. */
const RECHECK: Schedule = { firstMs: 500, maxMs: 300_000 };

/** Records the operation's state, and returns the wait for that state. */
export async function report(
  run: OperationRun,
  observed: OperationObservation,
  state: OperationState,
  refs?: Parameters<typeof reportOf>[2],
): Promise<Result> {
  await run.record(reportOf(observed, state, refs));
  // The end of the operation before it is a wake-up.
  if (state.reason === QUEUED) return undefined;
  return isFinal(state)
    ? REQUEUE_NOW
    : run.loop.backOff(state.reason, RECHECK, `Check again: ${state.reason}`);
}
