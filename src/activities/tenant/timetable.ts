/** Reads what a tenant's sleep and expiry depend on, and deletes an expired tenant. */
import { Tenants } from '../../api/kinds.js';
import { Planes } from '../../api/services/kinds.js';
import { SERVICES_NAME } from '../../api/services/names.js';
import { needsCluster } from '../../domain/plane/observation.js';
import { expiryFaults } from '../../domain/tenant/expiry.js';
import type { Outcome, Part, Timetable } from '../../domain/tenant/observation.js';
import { awaitsFinalSnapshot } from '../../domain/tenant/protection.js';
import {
  asksForDependents,
  NO_DEPENDENTS,
  timetableFaults,
  timetableOf,
  type Dependents,
} from '../../domain/tenant/timetable.js';
import { plain, some } from '../../domain/text.js';
import { announce, DONE, SUPERSEDED, type StepContext, type TenantContext } from './context.js';
import { holdingDispositions } from './data.js';
import { orUnreadable } from './reader.js';

/** Runs even with the registrar off, since switching that off ends no registration. */
export async function dependentsOf(context: TenantContext): Promise<Dependents> {
  const name = SERVICES_NAME.plane.of(context.plan.uid);
  const plane = await context.kube.getIfDefined(Planes, { name });
  return {
    plane: needsCluster(plane?.status?.registration) ? name : undefined,
    dispositions: (await holdingDispositions(context)).map(({ metadata }) => metadata.name),
  };
}

/** With an `obstacle`, nothing is deleted. An invalid expiry counts as none, and otherwise the recorded timetable is kept. */
export async function observeTimetable(
  context: TenantContext,
): Promise<{ timetable: Timetable; obstacle?: Part }> {
  const { tenant, platform, plan, classing } = context;
  const halted = (state: 'Invalid' | 'Blocked', message: string) => ({
    timetable: { sleep: tenant.status?.sleep, expiry: tenant.status?.expiry },
    obstacle: { state, message: plain(message) },
  });
  const { restore, sleep, expiry } = tenant.status ?? {};
  if (restore) return { timetable: { sleep, expiry } };
  // Only a running control plane can take a snapshot.
  if (awaitsFinalSnapshot(tenant)) return { timetable: { expiry } };
  if (classing.unusable) return halted('Invalid', classing.unusable);
  const faults = [...timetableFaults(tenant.spec)];
  const invalid = faults.length > 0 ? halted('Invalid', some(faults)) : undefined;
  if (invalid && faults.length > [...expiryFaults(tenant.spec)].length) return invalid;

  const now = context.kube.now();
  const dependents = asksForDependents(tenant, now)
    ? await orUnreadable(context, dependentsOf(context), String)
    : NO_DEPENDENTS;
  return typeof dependents === 'string'
    ? halted('Blocked', `cannot tell whether it serves as a data plane: ${dependents}`)
    : {
        timetable: timetableOf(tenant, {
          dependents,
          values: plan.values,
          graceMs: platform.expiryGraceMs,
          now,
        }),
        obstacle: invalid?.obstacle,
      };
}

/** Checks the expiry again, and deletes only the version of the Tenant that it checked. */
export async function deleteExpired(context: StepContext): Promise<Outcome> {
  const { kube, tenant } = context;
  if (!(await observeTimetable(context)).timetable.overdue) return SUPERSEDED;
  context.clocks.requireAgreement();
  await kube.delete(Tenants, tenant);
  await announce(context, 'expired', {
    type: 'Warning',
    reason: 'GraceEnded',
    message: `it is deleted, since it expired at ${tenant.status?.expiry?.expiresAt ?? ''} and was not extended`,
  });
  return DONE;
}
