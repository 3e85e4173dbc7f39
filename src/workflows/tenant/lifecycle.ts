import type { LiveTenant, Timetable, TenantState } from '../../domain/tenant/observation.js';
import { judge, RECHECK, reportOn, RETRY, unsettled } from '../../domain/tenant/phases.js';
import { earliest, type Result } from '../core/requeue.js';
import { checkInstall } from './install.js';
import { deleteIfExpired, observeResult, provision, recordIntent } from './provision.js';
import { TenantRun, type TenantInput } from './run.js';
import type { Halt } from './step.js';
import { tearDown } from './teardown.js';

/**
 * A Tenant's whole life: provision it, keep it as its spec says, and when it is deleted leave nothing. Every wait also
 * ends at a wake-up, which the watches send when the Tenant or one of its objects changes. Before a wait, the
 * loop continues as new if its history has grown long.
 */
export async function tenantLifecycle(input: TenantInput): Promise<void> {
  const run = new TenantRun(input);
  for (;;) {
    const tenant = await run.observe();
    switch (tenant.state) {
      // A deleted Tenant stays Live here while it is protected or awaits its final snapshot, although its status says Deleting.
      case 'Live':
        await run.loop.reconcileThenWait(() => reconcile(run, tenant));
        break;
      // Removes the Helm release, roles, exposure, certificate and namespace in that order, and then the finalizer. It waits
      // for each to be gone, rechecking after 5 seconds and up to 5 minutes, and retries a failure for ever.
      case 'Deleting':
        await run.loop.reconcileThenWait(() => tearDown(run, tenant));
        break;
      case 'Gone':
        return;
    }
  }
}

/** Takes the steps that the tenant's parts need, in order, until one halts. Then it writes the phase that results. */
async function reconcile(run: TenantRun, before: LiveTenant): Promise<Result> {
  if (!before.hasFinalizer) await run.write(run.activities('Finalizer').addFinalizer);
  let halt =
    (await recordIntent(run, before)) ?? (await deleteIfExpired(before)) ?? (await provision(run, before));

  const completedSteps = !halt && unsettled(before).length > 0;
  const tenant = completedSteps ? await observeResult(run, before) : before;
  halt ??= checkInstall(run, before, tenant);
  const verdict = halt?.verdict ?? judge(tenant);
  await run.record(reportOn(tenant, verdict));

  const retry = waitInPhase(run, tenant, verdict, halt);
  if (!retry) run.carried.retry = undefined;
  // That time is by the API server's clock, and Temporal's may be ahead.
  const { retryAt } = tenant.deletionAwaits ?? {};
  const nextSnapshot = retryAt
    ? { at: Math.max(retryAt, Date.now() + RETRY.firstMs), summary: 'Retry its final snapshot' }
    : undefined;
  return earliest(retry, nextSnapshot, nextScheduledChange(tenant.timetable));
}

function waitInPhase(
  run: TenantRun,
  tenant: LiveTenant,
  { phase, reason, message }: TenantState,
  halt?: Halt,
): Result {
  if (halt?.retryInMs !== undefined) {
    return { at: Date.now() + halt.retryInMs, summary: 'Wait before running Helm' };
  }
  if (phase !== 'Failed' && !halt && unsettled(tenant).length > 0) {
    return run.backOff('Drift', RETRY, 'Repair what has changed again');
  }
  switch (phase) {
    // Until a retry gets further: after 1 second, doubling up to 5 minutes, for ever.
    case 'Failed':
      return run.backOff(reason, RETRY, `Retry after ${reason}`);
    // Until the control plane has rolled out and written a kubeconfig, rechecking after 5 seconds and up to 5 minutes.
    // On its way to Sleeping, until its pods have stopped. No watch follows those, so it rechecks sooner.
    // During a restore, until that lets it go, with the same rechecks.
    case 'Provisioning':
      if (reason === 'Restoring') return run.backOff(message, RETRY, 'Wait for the restore');
      return reason === 'FallingAsleep'
        ? run.backOff('Stopping', RETRY, 'Wait for its pods to stop')
        : run.backOff('Starting', RECHECK, 'Wait for the virtual cluster');
    // Idle, but for a sleep schedule or an expiry.
    case 'Ready':
    case 'Sleeping':
      return undefined;
    // No reconcile waits in these: Pending is written before the first step, and Deleting is handled above.
    case 'Pending':
    case 'Deleting':
      return undefined;
  }
}

/** The timetable is read by the worker's clock, and the timer runs on Temporal's, which may be ahead. */
const MIN_WAIT_MS = 250;

/** When its schedule next puts it to sleep or wakes it, or its expiry reaches the next stage. `deleteIfExpired` handles `overdue`. */
function nextScheduledChange({ until, overdue, sleep, expiry }: Timetable): Result {
  if (until === undefined || overdue) return undefined;
  const scheduled = Date.parse(sleep?.nextChange ?? '') === until;
  return {
    at: Math.max(until, Date.now() + MIN_WAIT_MS),
    summary: scheduled ? 'Until its schedule changes' : `Expiry: ${expiry?.stage ?? ''}`,
  };
}
