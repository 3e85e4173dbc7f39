import { ReconcileLoop, type Carried } from '../core/reconcile-loop.js';
import { quick } from './steps.js';

export interface ScheduleInput {
  name: string;
  carried?: Carried & { handledUntil?: number };
}

/** How old a scheduled time may be for a new workflow to make up for it. A running one makes up for its last at any age. */
const CATCH_UP_MS = 3_600_000;
/** The times are by the API server's clock, and the timer runs on Temporal's, which may be ahead. */
const MIN_WAIT_MS = 500;

/** Creates a TenantSnapshot at each time of a tenant's schedule, and ends when it has none. */
export async function snapshotSchedule({ name, carried = {} }: ScheduleInput): Promise<void> {
  const loop = new ReconcileLoop({
    carried,
    nextInput: () => ({ name, carried }),
    status: () => ({ name }),
    display: ({ nextAttemptAt, fault }) => ({ details: { 'Next snapshot': nextAttemptAt, Fault: fault } }),
  });
  for (;;) {
    const times = await loop.observe(() => quick('Observe the schedule').observeSchedule(name));
    if (!times) {
      if (loop.inbox.pending) continue;
      return;
    }
    await loop.reconcileThenWait(async () => {
      if (times.last > (carried.handledUntil ??= Date.now() - CATCH_UP_MS)) {
        await quick('Create the TenantSnapshot').requestScheduledSnapshot(name, times.last);
        carried.handledUntil = times.last;
      }
      return { at: Math.max(times.next, Date.now() + MIN_WAIT_MS), summary: 'Until its next snapshot' };
    });
  }
}
