import type { Schedule } from '../../domain/backoff.js';
import {
  isFinal,
  reportOf,
  type OperationObservation,
  type OperationReport,
  type Verdict,
} from '../../domain/service/operation.js';
import { quick } from '../activities.js';
import { AT_ONCE, Superseded, type Pause } from '../loop.js';
import type { Resource, ResourceRun } from '../resource-run.js';

export type OperationRun = ResourceRun<OperationObservation | null, OperationReport>;

export const OPERATION: Resource<OperationObservation | null, OperationReport> = {
  condition: 'Succeeded',
  observe: (ref) => quick('Observe the operation and its service').observeOperation(ref),
  subjectOf: (seen) => seen,
  async write(summary, ...write) {
    if (!(await quick(summary).recordOperationStatus(...write))) throw new Superseded();
  },
  facts: (seen) => ({ type: seen?.spec.type, service: seen?.spec.serviceRef.name }),
};

/** Most changes are wake-ups. These looks bring the news sooner, and find what no watch sees, such as a volume's size. */
const RECHECK: Schedule = { firstMs: 500, maxMs: 300_000 };

/** Records how the operation stands, and gives the wait that goes with that. */
export async function report(
  run: OperationRun,
  seen: OperationObservation,
  verdict: Verdict,
  made?: Parameters<typeof reportOf>[2],
): Promise<Pause | undefined> {
  await run.record(reportOf(seen, verdict, made));
  return isFinal(verdict) ? AT_ONCE : run.backOff(verdict.reason, RECHECK, `Look again: ${verdict.reason}`);
}
