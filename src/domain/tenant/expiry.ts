import type { Expiry } from '../../api/tenant-guardrails.js';
import type { Tenant, TenantSpec } from '../../api/tenant.js';
import { timestamp } from '../conditions.js';
import { parseDuration } from '../duration.js';
import { given } from './identity.js';
import { quoted } from './spec.js';

const DAY_MS = 86_400_000;
const MAX_LIFETIME_DAYS = 3650;

/** How long before the end of a lifetime, or of a grace, the warning comes. */
const noticeOf = (periodMs: number): number => Math.min(DAY_MS, periodMs / 3);

/** Times are stored to the second, and none may come early. */
const roundUp = (ms: number): number => Math.ceil(ms / 1000) * 1000;

function lifetimeOf({ expiresAfter = '' }: TenantSpec): number | undefined {
  const ms = parseDuration(expiresAfter) ?? 0;
  return ms > 0 && ms <= MAX_LIFETIME_DAYS * DAY_MS ? roundUp(ms) : undefined;
}

export function* expiryFaults(spec: TenantSpec): Generator<string> {
  if (given(spec.expiresAfter) !== undefined && lifetimeOf(spec) === undefined) {
    yield `spec.expiresAfter ${quoted(spec.expiresAfter)} must be more than 0 and at most ${MAX_LIFETIME_DAYS}d; leave it empty for never`;
  }
}

export function lifeOf({ metadata, spec }: Tenant): { warnAt: number; expiresAt: number } | undefined {
  const lifetime = lifetimeOf(spec);
  if (lifetime === undefined) return undefined;
  const expiresAt = Date.parse(metadata.creationTimestamp) + lifetime;
  return { expiresAt, warnAt: expiresAt - noticeOf(lifetime) };
}

/**
 * The stage of a tenant's expiry, and when the next begins. The grace counts from when the expiry is first on record,
 * so it is whole also for an old tenant that is given a short life, after an outage, and after a hold has ended.
 */
export function expiryAt(
  tenant: Tenant,
  { heldBy, graceMs, now }: { heldBy?: string; graceMs: number; now: number },
): { expiry?: Expiry; until?: number } {
  const life = lifeOf(tenant);
  if (!life) return {};
  const expiresAt = timestamp(life.expiresAt);
  if (now < life.warnAt) return { expiry: { stage: 'Ahead', expiresAt }, until: life.warnAt };
  if (heldBy) return { expiry: { stage: 'Held', expiresAt, heldBy } };
  if (now < life.expiresAt) return { expiry: { stage: 'Near', expiresAt }, until: life.expiresAt };

  const recorded = Date.parse(tenant.status?.expiry?.deleteAt ?? '') || now + graceMs;
  const end = roundUp(Math.max(recorded, life.expiresAt + graceMs));
  const finalAt = end - noticeOf(graceMs);
  const times = { expiresAt, deleteAt: timestamp(end) };
  return now < finalAt
    ? { expiry: { stage: 'Grace', ...times }, until: finalAt }
    : { expiry: { stage: 'Final', ...times }, until: end };
}

/** The `expiresAfter` that gives it this much more time: after its expiry, or from now if that has passed. */
export function extended(tenant: Tenant, byMs: number, now: number): string {
  const end = Math.max(now, lifeOf(tenant)?.expiresAt ?? 0) + byMs;
  const seconds = Math.ceil((end - Date.parse(tenant.metadata.creationTimestamp)) / 1000);
  const parts = {
    d: Math.floor(seconds / 86_400),
    h: Math.floor(seconds / 3600) % 24,
    m: Math.floor(seconds / 60) % 60,
    s: seconds % 60,
  };
  return Object.entries(parts)
    .map(([unit, count]) => (count > 0 ? `${count}${unit}` : ''))
    .join('');
}
