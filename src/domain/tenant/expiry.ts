import type { Expiry } from '../../api/tenant-guardrails.js';
import type { Tenant, TenantSpec } from '../../api/tenant.js';
import { timestamp } from '../conditions.js';
import { ambiguityOf, DAY_MS, formatDuration, parseDuration } from '../duration.js';
import { given } from './identity.js';
import { quoted } from './spec.js';

export const MAX_LIFETIME_DAYS = 3650;
/** A deadline that is found later than this was not waited for. It may come from a backup, and have been extended since. */
const MAX_LATENESS_MS = 5 * 60_000;

interface Clock {
  graceMs: number;
  now: number;
}

/** How long before the end of a lifetime, or of a grace, the warning comes. */
const noticeOf = (periodMs: number): number => Math.min(DAY_MS, periodMs / 3);

/** Times are stored to the second, and a deadline must never be early. */
const roundUp = (ms: number): number => Math.ceil(ms / 1000) * 1000;

type Expiring = Pick<TenantSpec, 'expiresAfter'>;

export function lifetimeOf({ expiresAfter = '' }: Expiring): number | undefined {
  const ms = ambiguityOf(expiresAfter) ? 0 : (parseDuration(expiresAfter) ?? 0);
  return ms > 0 && ms <= MAX_LIFETIME_DAYS * DAY_MS ? roundUp(ms) : undefined;
}

export function* expiryFaults(spec: Expiring): Generator<string> {
  if (given(spec.expiresAfter) !== undefined && lifetimeOf(spec) === undefined) {
    const fault =
      ambiguityOf(spec.expiresAfter ?? '') ??
      `must be more than 0 and at most ${MAX_LIFETIME_DAYS}d; leave it empty for never`;
    yield `spec.expiresAfter ${quoted(spec.expiresAfter)} ${fault}`;
  }
}

interface Mortal {
  metadata: { creationTimestamp: string };
  spec: Expiring;
}

export function lifeOf({ metadata, spec }: Mortal): { warnAt: number; expiresAt: number } | undefined {
  const lifetime = lifetimeOf(spec);
  if (lifetime === undefined) return undefined;
  const expiresAt = Date.parse(metadata.creationTimestamp) + lifetime;
  return { expiresAt, warnAt: expiresAt - noticeOf(lifetime) };
}

/**
 * The grace period starts when the expiry is first recorded, so it applies in full after a shortened lifetime, an
 * outage or a hold. Deletion is postponed if it would otherwise happen without the whole final warning, or long after it.
 */
function graceOf(recorded: Expiry | undefined, expiresAt: number, { graceMs, now }: Clock) {
  const deleteAt = Date.parse(recorded?.deleteAt ?? '');
  const isRecorded = deleteAt > now || (deleteAt > 0 && recorded?.expiresAt === timestamp(expiresAt));
  const end = roundUp(Math.max(isRecorded ? deleteAt : now + graceMs, expiresAt + graceMs));
  if (recorded?.stage === 'Final' && end === deleteAt && now < end + MAX_LATENESS_MS) {
    return { end, finalAt: 0 };
  }
  const finalAt = end - noticeOf(graceMs);
  const isInTime = now < Math.min(end, finalAt + MAX_LATENESS_MS);
  return { end: isInTime ? end : roundUp(now + noticeOf(graceMs)), finalAt };
}

/** The stage of a tenant's expiry, and when the next begins. */
export function expiryAt(
  tenant: Tenant,
  { heldBy, graceMs, now }: Clock & { heldBy?: string },
): { expiry?: Expiry; until?: number } {
  const life = lifeOf(tenant);
  if (!life) return {};
  const expiresAt = timestamp(life.expiresAt);
  if (now < life.warnAt) return { expiry: { stage: 'Ahead', expiresAt }, until: life.warnAt };
  if (heldBy) return { expiry: { stage: 'Held', expiresAt, heldBy } };
  if (now < life.expiresAt) return { expiry: { stage: 'Near', expiresAt }, until: life.expiresAt };

  const { end, finalAt } = graceOf(tenant.status?.expiry, life.expiresAt, { graceMs, now });
  const times = { expiresAt, deleteAt: timestamp(end) };
  return now < finalAt
    ? { expiry: { stage: 'Grace', ...times }, until: finalAt }
    : { expiry: { stage: 'Final', ...times }, until: end };
}

/** The `expiresAfter` that gives it this much more time: after its expiry, or from now if that has passed. */
export function extended(tenant: Mortal, byMs: number, now: number): string {
  const end = Math.max(now, lifeOf(tenant)?.expiresAt ?? 0) + byMs;
  return formatDuration(end - Date.parse(tenant.metadata.creationTimestamp));
}
