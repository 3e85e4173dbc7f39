import { CancellationScope, isCancellation } from '@temporalio/workflow';
import type { FailureReason } from '../../api/tenant.js';
import { sameJson } from '../../domain/json.js';
import type {
  LiveTenant,
  Outcome,
  PartName,
  Report,
  TenantRef,
  Times,
  Timetable,
  Verdict,
} from '../../domain/tenant/observation.js';
import {
  ACCEPTED,
  failed,
  hasUnrecorded,
  heldBack,
  installing,
  judge,
  obstacle,
  provisioning,
  RECHECK,
  RETRY,
  unsettled,
} from '../../domain/tenant/verdict.js';
import { activityFault } from '../failures.js';
import { earliest, Superseded, type Pause } from '../loop.js';
import { helm, quick } from './activities.js';
import type { TenantRun } from './run.js';

/** Why a pass stopped short. */
interface Halt {
  verdict: Verdict;
  retryInMs?: number;
}

const STEPS: Record<Exclude<PartName, 'release'>, (ref: TenantRef, times: Times) => Promise<Outcome>> = {
  namespace: (ref) => quick('Namespace').ensureNamespace(ref),
  sleep: (ref, { sleep }) => quick(sleep?.cause ? 'Stop its pods' : 'Wake').sleepOrWake(ref),
  quota: (ref) => quick('ResourceQuota').ensureQuota(ref),
  limitRange: (ref) => quick('LimitRange').ensureLimitRange(ref),
  api: (ref) => quick('Networking: API route').exposeApi(ref),
  apps: (ref) => quick('Networking: apps listener and certificate').exposeApps(ref),
  pods: (ref) => quick('Retry the pod that was refused').retryPods(ref),
  formerExposure: (ref) => quick('Remove what earlier gateway settings made').removeFormerExposure(ref),
};

/** One pass over a live tenant: take the steps that it needs, in order, and say in its status how it stands. */
export async function converge(run: TenantRun, before: LiveTenant): Promise<Pause | undefined> {
  if (!before.hasFinalizer) await run.write(quick('Finalizer').addFinalizer);
  let halt = (await recordIntent(run, before)) ?? (await expire(before)) ?? (await provision(run, before));

  const tenant = halt || unsettled(before).length === 0 ? before : await observeResult(run, before);
  halt ??= checkInstall(run, before, tenant);
  const verdict = halt?.verdict ?? judge(tenant);
  await run.record(reportOn(tenant, verdict));

  const retry = retryAfter(run, tenant, verdict, halt);
  if (!retry) run.carried.retry = undefined;
  return earliest(retry, nextMoment(tenant.timetable));
}

function retryAfter(run: TenantRun, tenant: LiveTenant, verdict: Verdict, halt?: Halt): Pause | undefined {
  if (halt?.retryInMs !== undefined) {
    return { until: Date.now() + halt.retryInMs, summary: 'Wait for another Helm process' };
  }
  if (verdict.phase === 'Failed') return run.backOff(verdict.reason, RETRY, `Retry after ${verdict.reason}`);
  if (!halt && unsettled(tenant).length > 0) {
    return run.backOff('Drift', RETRY, 'Repair what has changed again');
  }
  // No watch follows a tenant's own pods.
  if (verdict.reason === 'FallingAsleep') return run.backOff('Stopping', RETRY, 'Wait for its pods to stop');
  return verdict.phase === 'Provisioning'
    ? run.backOff('Starting', RECHECK, 'Wait for the virtual cluster')
    : undefined;
}

/** The timetable is read by the worker's clock, and the timer runs on Temporal's, which may be ahead. */
const MIN_WAIT_MS = 250;

function nextMoment({ until, overdue, sleep, expiry }: Timetable): Pause | undefined {
  if (until === undefined || overdue) return undefined;
  const scheduled = Date.parse(sleep?.nextChange ?? '') === until;
  return {
    until: Math.max(until, Date.now() + MIN_WAIT_MS),
    summary: scheduled ? 'Until its schedule changes' : `Expiry: ${expiry?.stage ?? ''}`,
  };
}

const timesOf = ({ sleep, expiry }: Times = {}): Times => ({ sleep, expiry });

function reportOn(tenant: LiveTenant, verdict: Verdict): Report {
  const { ref, access, inventory, timetable, deletionHeld, breach } = tenant;
  const overridesWarning = breach?.state === 'Warned' ? breach.message : undefined;
  const said = deletionHeld ? heldBack(verdict) : verdict;
  return {
    ...said,
    ...access,
    ...timesOf(timetable),
    overridesWarning,
    inventory,
    observedGeneration: ref.generation,
  };
}

/**
 * Nothing is made before the status lists it, so that teardown finds it whatever happens next. Nor does a tenant sleep,
 * wake or expire before the status says so.
 */
async function recordIntent(run: TenantRun, tenant: LiveTenant): Promise<Halt | undefined> {
  const times = timesOf(tenant.timetable);
  if (!hasUnrecorded(tenant, run.recorded) && sameJson(times, timesOf(run.recorded))) return undefined;
  await run.record({
    ...(run.recorded ?? reportOn(tenant, ACCEPTED)),
    ...times,
    inventory: tenant.inventory,
  });
  if (!hasUnrecorded(tenant, run.recorded)) return undefined;
  return {
    verdict: failed(
      'ProvisioningFailed',
      'the Tenant CRD in this cluster has no status.inventory; replace it: ' +
        'kubectl apply --server-side --force-conflicts -f deploy/chart/templates/crds/tenants.yaml',
    ),
  };
}

async function expire({ ref, timetable }: LiveTenant): Promise<Halt | undefined> {
  if (!timetable.overdue) return undefined;
  const halt = await take(quick('Delete the expired Tenant').deleteExpired(ref), 'ProvisioningFailed');
  if (!halt) throw new Superseded();
  return halt;
}

async function provision(run: TenantRun, tenant: LiveTenant): Promise<Halt | undefined> {
  for (const { name, reason } of unsettled(tenant)) {
    const verdict = obstacle(tenant.parts[name], reason);
    if (verdict) return { verdict };
    const halt =
      name === 'release'
        ? await install(run, tenant)
        : await take(STEPS[name](tenant.ref, tenant.timetable), reason);
    if (halt) return halt;
  }
  return undefined;
}

async function take(step: Promise<Outcome>, reason: FailureReason): Promise<Halt | undefined> {
  try {
    const outcome = await step;
    if (outcome.state === 'Superseded') throw new Superseded();
    return outcome.state === 'Waiting'
      ? { verdict: provisioning(outcome.message), retryInMs: outcome.retryInMs }
      : undefined;
  } catch (error) {
    const { type, message } = activityFault(error);
    return { verdict: failed(type === 'InvalidSpec' ? type : reason, message) };
  }
}

const installKey = ({ ref, releaseDigest }: LiveTenant): string => `${ref.generation}/${releaseDigest}`;

async function install(run: TenantRun, tenant: LiveTenant): Promise<Halt | undefined> {
  const { failedInstall, retry } = run.carried;
  const isRetry = failedInstall?.key === installKey(tenant);
  if (isRetry && Date.now() < (retry?.dueAt ?? 0)) return { verdict: failedInstall.verdict };

  // A retry leaves the failure in the status until there is something else to say.
  const announced =
    run.recorded?.phase === 'Provisioning' && run.recorded.observedGeneration === tenant.ref.generation;
  // Helm does not wait for the announcement, and the pass ends with a status of its own if that is not written.
  const [halt] = await Promise.all([
    take(installUnlessDeleted(run, tenant.ref), 'ProvisioningFailed'),
    isRetry || announced || run.record(reportOn(tenant, installing(tenant))).catch(() => undefined),
  ]);
  if (halt?.verdict.phase === 'Failed') {
    run.carried.failedInstall = { key: installKey(tenant), verdict: halt.verdict };
  }
  // The wait after a Helm run that timed out is part of that failure.
  return isRetry && halt?.retryInMs !== undefined ? { ...halt, verdict: failedInstall.verdict } : halt;
}

/** Helm may stall, or wait its turn behind a burst, and a deletion waits for neither. */
async function installUnlessDeleted(run: TenantRun, ref: TenantRef): Promise<Outcome> {
  const scope = new CancellationScope();
  const installation = scope.run(() => helm('vCluster').installVCluster(ref));
  try {
    return await run.inbox.during(installation, async () => {
      const check = quick('Check for deletion').isDeleted(ref);
      if (await check.catch(() => false)) scope.cancel();
    });
  } catch (error) {
    if (isCancellation(error) && !CancellationScope.current().consideredCancelled) throw new Superseded();
    throw error;
  }
}

async function observeResult(run: TenantRun, before: LiveTenant): Promise<LiveTenant> {
  const after = await run.observe();
  if (after.state !== 'Live' || after.ref.generation !== before.ref.generation || !after.hasFinalizer) {
    throw new Superseded();
  }
  if (!sameJson(after.timetable, before.timetable)) throw new Superseded();
  return after;
}

/** A Helm run that succeeds and leaves the release wanting would otherwise be repeated without end. */
function checkInstall(run: TenantRun, before: LiveTenant, after: LiveTenant): Halt | undefined {
  const { state } = after.parts.release;
  if (state === 'InSync') run.carried.failedInstall = undefined;
  if (before.parts.release.state === 'InSync' || (state !== 'Broken' && state !== 'Outdated')) {
    return undefined;
  }
  const verdict = failed(
    'ProvisioningFailed',
    `Helm succeeded, but did not leave the release as asked, with a Service and a running StatefulSet or Deployment named ${after.ref.name}; check the chart and spec.vcluster.valuesOverrides`,
  );
  run.carried.failedInstall = { key: installKey(after), verdict };
  return { verdict };
}
