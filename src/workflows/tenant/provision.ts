/** The steps of a live tenant's reconcile. */
import { URGENT } from '../../api/names.js';
import { sameJson } from '../../domain/json.js';
import { partOf, type LiveTenant } from '../../domain/tenant/observation.js';
import {
  ACCEPTED,
  failed,
  hasUnrecorded,
  obstacle,
  reportOn,
  timesOf,
  unsettled,
} from '../../domain/tenant/phases.js';
import { Superseded } from '../core/requeue.js';
import { quick } from './activities.js';
import { install } from './install.js';
import type { TenantRun } from './run.js';
import { take, type Halt } from './step.js';

/**
 * Nothing is created before the status lists it, so that teardown finds it whatever happens next. Nor does a tenant sleep,
 * wake or expire before the status says so.
 */
export async function recordIntent(run: TenantRun, tenant: LiveTenant): Promise<Halt | undefined> {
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

export async function deleteIfExpired({ ref, timetable }: LiveTenant): Promise<Halt | undefined> {
  if (!timetable.overdue) return undefined;
  const halt = await take(
    quick('Delete the expired Tenant', URGENT).deleteExpired(ref),
    'ProvisioningFailed',
  );
  if (!halt) throw new Superseded();
  return halt;
}

export async function provision(run: TenantRun, tenant: LiveTenant): Promise<Halt | undefined> {
  for (const { name, reason, activity, summary } of unsettled(tenant)) {
    const verdict = obstacle(partOf(tenant, name), reason);
    // A schedule that cannot be followed must not block repairs. The status still reports it.
    if (verdict && (name === 'sleep' || name === 'snapshot')) continue;
    if (verdict) return { verdict };
    const label = name === 'sleep' && !tenant.timetable.sleep?.cause ? 'Wake' : summary;
    const halt =
      activity === 'installVCluster'
        ? await install(run, tenant)
        : await take(run.activities(label)[activity](tenant.ref), reason);
    if (halt) return halt;
  }
  return undefined;
}

export async function observeResult(run: TenantRun, before: LiveTenant): Promise<LiveTenant> {
  const after = await run.observe();
  if (after.state !== 'Live' || after.ref.generation !== before.ref.generation || !after.hasFinalizer) {
    throw new Superseded();
  }
  if (!sameJson(after.timetable, before.timetable) || after.access.revision !== before.access.revision) {
    throw new Superseded();
  }
  return after;
}
