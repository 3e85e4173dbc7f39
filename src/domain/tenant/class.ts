/** Applies a Tenant's class. Every reader of a Tenant's spec gets the result, through its context. */
import intersects from 'semver/ranges/intersects.js';
import { ANNOTATION } from '../../api/names.js';
import type { KubeObject } from '../../api/objects.js';
import type { TenantClass } from '../../api/tenant-class.js';
import type { ClassTerms, Tenant, TenantSpec } from '../../api/tenant.js';
import { DAY_MS, formatDuration, parseDuration } from '../duration.js';
import { parseQuantity } from '../quantity.js';
import { snapshotScheduleFaults } from '../snapshot/schedule.js';
import { some } from '../text.js';
import { parseAllowed } from './allowed-paths.js';
import { expiryFaults, lifetimeOf, MAX_LIFETIME_DAYS } from './expiry.js';
import { given } from './identity.js';
import { hasExemption } from './isolation.js';
import type { Platform } from './platform.js';
import { RESOURCE_FIELDS } from './quota.js';
import { scheduleFaults, scheduleIn } from './schedule.js';
import { chartVersion, isChartVersion, versionFaults } from './spec.js';

type ClassSpec = TenantClass['spec'];
type Amounts = Pick<TenantSpec, 'resources'>;

export interface Resolved {
  /** With the defaults of its class, and with the expiry that a limit or a deleted claim imposes. */
  tenant: Tenant;
  /** With the isolation, the policy, the values and the grace of its class. */
  platform: Platform;
  classing: {
    /** For the status. */
    name?: string;
    terms?: ClassTerms;
    /** Changes whenever the class does. */
    version?: string;
    /** Why the class cannot be applied. The tenant is then left as it is. */
    unusable?: string;
    /** Where the spec exceeds the class. */
    faults: string[];
  };
}

export const isDefaultClass = (it: KubeObject): boolean => hasExemption(it, ANNOTATION.defaultClass);

function* excesses({ resources }: Amounts, limits: Amounts = {}): Generator<[string, string]> {
  for (const field of RESOURCE_FIELDS) {
    const [amount, limit = ''] = [given(resources?.[field]), given(limits.resources?.[field])];
    const [asked, most] = [parseQuantity(amount ?? ''), parseQuantity(limit)];
    if (asked !== undefined && most !== undefined && asked > most) {
      yield [`resources.${field} ${amount ?? ''}`, limit];
    }
  }
}

export const outlives = (lifetime: string | undefined, limit: string | undefined): boolean =>
  (lifetimeOf({ expiresAfter: lifetime }) ?? 0) > (lifetimeOf({ expiresAfter: limit }) ?? Infinity);

/** What the CRD cannot check. */
export function* classFaults({
  defaults = {},
  limits = {},
  allowedOverrides = [],
  expiryGrace,
  snapshots,
}: ClassSpec) {
  const under = (prefix: string, faults: Iterable<string>) =>
    [...faults].map((it) => it.replace(/^spec\./, prefix));
  yield* under('spec.defaults.', [...expiryFaults(defaults), ...versionFaults(defaults)]);
  yield* under('spec.defaults.', defaults.sleepSchedule ? scheduleFaults(defaults.sleepSchedule) : []);
  yield* under('spec.limits.', expiryFaults(limits));
  yield* snapshotScheduleFaults(snapshots);
  for (const [what, limit] of excesses(defaults, limits)) {
    yield `spec.defaults.${what} exceeds the limit of ${limit}`;
  }
  if (outlives(defaults.expiresAfter, limits.expiresAfter)) {
    yield 'spec.defaults.expiresAfter exceeds its limit';
  }
  if (!expiryFaults({ expiresAfter: expiryGrace }).next().done) {
    yield 'spec.expiryGrace must be from 1s to 3650d';
  }
  for (const entry of allowedOverrides.filter((it) => !parseAllowed(it))) {
    yield `spec.allowedOverrides has "${entry}", which is not a path of chart values`;
  }
}

/** An absent duration is for ever. */
const longer = (a: string | undefined, b: string | undefined) => a && b && (outlives(a, b) ? a : b);

/** A tenant that has served before it joins a class gets its age, in whole days, on top of the class's lifetimes. */
function onJoining({ metadata, status }: Tenant, terms: ClassTerms, now: number): ClassTerms {
  if (!status?.storage) return terms;
  const ageMs = Math.ceil((now - Date.parse(metadata.creationTimestamp)) / DAY_MS) * DAY_MS;
  const aged = (text: string | undefined) =>
    text && formatDuration(Math.min(ageMs + (parseDuration(text) ?? 0), MAX_LIFETIME_DAYS * DAY_MS));
  return { ...terms, expiresAfter: aged(terms.expiresAfter), maxExpiresAfter: aged(terms.maxExpiresAfter) };
}

/** The most generous durations that the class has had while the tenant was in it. */
function termsOf(
  tenant: Tenant,
  { defaults, limits, expiryGrace }: ClassSpec,
  platform: Platform,
  now: number,
) {
  const { spec, status } = tenant;
  const current = {
    expiresAfter: given(defaults?.expiresAfter) ?? given(limits?.expiresAfter),
    maxExpiresAfter: given(limits?.expiresAfter),
    expiryGrace: given(expiryGrace) ?? formatDuration(platform.expiryGraceMs),
  };
  const recorded = status?.className === given(spec.className) ? status?.classTerms : undefined;
  const before = recorded ?? onJoining(tenant, current, now);
  return {
    expiresAfter: longer(before.expiresAfter, current.expiresAfter),
    maxExpiresAfter: longer(before.maxExpiresAfter, current.maxExpiresAfter),
    expiryGrace: longer(before.expiryGrace, current.expiryGrace),
    sleepSchedule: defaults?.sleepSchedule,
  };
}

/** The spec with the default lifetime and schedule. */
export function withTerms<S extends Pick<TenantSpec, 'expiresAfter' | 'sleepSchedule'>>(
  spec: S,
  terms: ClassTerms = {},
): S {
  const inherited = terms.sleepSchedule && {
    ...terms.sleepSchedule,
    awakeUntil: spec.sleepSchedule?.awakeUntil,
  };
  return {
    ...spec,
    expiresAfter: given(spec.expiresAfter) ?? terms.expiresAfter,
    sleepSchedule: scheduleIn(spec) ?? inherited,
  };
}

/** Its versions and values reach a tenant through a fleet revision instead. */
function withDefaults(spec: TenantSpec, { defaults = {}, limits = {}, snapshots }: ClassSpec): TenantSpec {
  const amounts = RESOURCE_FIELDS.map((field) => {
    const amount = [spec, defaults, limits].map((it) => given(it.resources?.[field])).find(Boolean);
    return [field, amount] as const;
  });
  return {
    ...spec,
    resources: Object.fromEntries(amounts),
    snapshots: snapshots ? { ...snapshots, ...spec.snapshots } : spec.snapshots,
  };
}

/** Under a limit, no mistake in the spec may suspend the expiry. */
function withinLifetime(spec: TenantSpec, limit: string | undefined, name: string) {
  if (limit === undefined) return { spec, faults: [] };
  const schedule = scheduleIn(spec);
  const ofSchedule = schedule ? [...scheduleFaults(schedule)] : [];
  const ofLifetime = outlives(spec.expiresAfter, limit)
    ? [`spec.expiresAfter ${spec.expiresAfter ?? ''} exceeds the limit of ${limit} in class ${name}`]
    : [...expiryFaults(spec)];
  const ofProtection = spec.deletionProtection
    ? [`spec.deletionProtection would suspend the limit of ${limit} on its lifetime in class ${name}`]
    : [];
  return {
    spec: {
      ...spec,
      ...(ofLifetime.length > 0 && { expiresAfter: limit }),
      ...(ofSchedule.length > 0 && { sleepSchedule: undefined }),
    },
    faults: [...ofLifetime, ...ofProtection, ...ofSchedule],
  };
}

/** Earlier charts have other values, and would ignore those of the class. */
const OLDEST_CHART = '0.20.0';

function tooOld({ vcluster }: TenantSpec, { defaults }: ClassSpec): string[] {
  const version = chartVersion(vcluster?.version) ?? chartVersion(defaults?.vcluster?.version) ?? '';
  return isChartVersion(version) && intersects(version, `<${OLDEST_CHART}-0`, { includePrerelease: true })
    ? [`spec.vcluster.version must be ${OLDEST_CHART} or later in a class`]
    : [];
}

function platformIn(platform: Platform, spec: ClassSpec, { expiryGrace = '' }: ClassTerms): Platform {
  const { podSecurity, network } = platform.isolation.floor;
  const floor = {
    podSecurity: spec.isolation?.podSecurity === 'privileged' ? podSecurity : 'baseline',
    network: spec.isolation?.network === 'Open' ? network : 'Isolated',
  } as const;
  return {
    ...platform,
    isolation: { ...platform.isolation, floor },
    overridesPolicy: { enforced: true, allowed: parseAllowed(spec.allowedOverrides?.join() ?? '') ?? [] },
    expiryGraceMs: parseDuration(expiryGrace) ?? platform.expiryGraceMs,
    fixedValues: spec.values,
    propagateLabels: spec.propagateLabels,
  };
}

/** A tenant whose claim has been deleted expires at that time, unless it has expired earlier. */
function released(tenant: Tenant): Tenant {
  const { metadata, spec } = tenant;
  if (!spec.claimRef?.releasedAt) return tenant;
  const livedMs = Date.parse(spec.claimRef.releasedAt) - Date.parse(metadata.creationTimestamp);
  const expiresAfter = formatDuration(Math.min(Math.max(livedMs, 1), lifetimeOf(spec) ?? Infinity));
  return { ...tenant, spec: { ...spec, expiresAfter, sleep: true, sleepSchedule: undefined } };
}

export function unusableClass(name: string, spec: ClassSpec | undefined): string | undefined {
  if (!spec) return `there is no TenantClass ${name}`;
  const faults = [...classFaults(spec)];
  return faults.length > 0
    ? `TenantClass ${name} is invalid, which an operator must correct: ${some(faults)}`
    : undefined;
}

export function resolve(
  tenant: Tenant,
  found: TenantClass | undefined,
  platform: Platform,
  now: number,
): Resolved {
  const name = given(tenant.spec.className);
  if (name === undefined) return { tenant: released(tenant), platform, classing: { faults: [] } };
  const unusable = unusableClass(name, found?.spec);
  if (!found || unusable) {
    const { className, classTerms } = tenant.status ?? {};
    return {
      tenant,
      platform,
      classing: { name: className, terms: classTerms, version: '', unusable, faults: [] },
    };
  }

  const terms = termsOf(tenant, found.spec, platform, now);
  const defaulted = withDefaults(withTerms(tenant.spec, terms), found.spec);
  const { spec, faults } = withinLifetime(defaulted, terms.maxExpiresAfter, name);
  const tooLarge = [...excesses(spec, found.spec.limits)].map(
    ([what, limit]) => `spec.${what} exceeds the limit of ${limit} in class ${name}`,
  );
  const version = [found.metadata.uid, found.metadata.generation].join();
  return {
    tenant: released({ ...tenant, spec }),
    platform: platformIn(platform, found.spec, terms),
    classing: { name, terms, version, faults: [...tooLarge, ...faults, ...tooOld(spec, found.spec)] },
  };
}
