/** Whether a tenant is to sleep or to end, from its spec, the clock and what outranks both. */
import type { Sleep } from '../../api/tenant-guardrails.js';
import type { Tenant, TenantSpec } from '../../api/tenant.js';
import { timestamp } from '../conditions.js';
import { expiryAt, expiryFaults, lifeOf } from './expiry.js';
import { given } from './identity.js';
import type { Timetable } from './observation.js';
import { scheduleAt, scheduleFaults } from './schedule.js';

/** What rests on the tenant's cluster. */
export interface Dependents {
  /** Its plane, while the registration is live. */
  plane?: string;
  /** Those on its plane that are active or unresolved. */
  dispositions: string[];
}

export const NO_DEPENDENTS: Dependents = { dispositions: [] };

export const isTimed = ({ sleep, sleepSchedule, expiresAfter }: TenantSpec): boolean =>
  sleep === true || sleepSchedule !== undefined || given(expiresAfter) !== undefined;

export function* timetableFaults(spec: TenantSpec): Generator<string> {
  if (spec.sleepSchedule) yield* scheduleFaults(spec.sleepSchedule);
  yield* expiryFaults(spec);
}

/** Whether the timetable could turn on the tenant's dependents, which otherwise need not be read. */
export const asksForDependents = (tenant: Tenant, now: number): boolean =>
  tenant.spec.sleep === true ||
  tenant.spec.sleepSchedule !== undefined ||
  now >= (lifeOf(tenant)?.warnAt ?? Infinity);

const serving = (plane: string | undefined) => plane && `it serves as data plane ${plane}`;

function expiryHold({ spec }: Tenant, { plane, dispositions }: Dependents): string | undefined {
  if (spec.deletionProtection) return 'it has spec.deletionProtection';
  const [first] = dispositions.toSorted();
  return (
    serving(plane) ?? (first && `its data plane has disposition ${first}, which is active or unresolved`)
  );
}

export function timetableOf(
  tenant: Tenant,
  { dependents, graceMs, now }: { dependents: Dependents; graceMs: number; now: number },
): Timetable {
  const { spec } = tenant;
  const { expiry, until } = expiryAt(tenant, { heldBy: expiryHold(tenant, dependents), graceMs, now });
  if (expiry?.deleteAt) {
    return { sleep: { cause: 'Expired' }, expiry, until, overdue: now >= Date.parse(expiry.deleteAt) };
  }

  const schedule = spec.sleep ? undefined : spec.sleepSchedule && scheduleAt(spec.sleepSchedule, now);
  if (!spec.sleep && !schedule) return { expiry, until };
  const cause: Sleep['cause'] = spec.sleep ? 'Requested' : schedule?.asleep ? 'Scheduled' : undefined;
  const heldBy = cause && serving(dependents.plane);
  const soonest = Math.min(until ?? Infinity, schedule?.until ?? Infinity);
  return {
    sleep: { ...(heldBy ? { heldBy } : { cause }), nextChange: schedule && timestamp(schedule.until) },
    expiry,
    until: Number.isFinite(soonest) ? soonest : undefined,
  };
}
