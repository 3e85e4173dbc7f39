/** Which Tenant a claim gets, and what that Tenant's spec should be. */
import { LABEL } from '../../api/names.js';
import type { Draft, KubeObject } from '../../api/objects.js';
import type { TenantClaim } from '../../api/tenant-claim.js';
import type { TenantClass } from '../../api/tenant-class.js';
import type { Tenant, TenantSpec } from '../../api/tenant.js';
import { sameJson } from '../json.js';
import { selects } from '../selector.js';
import { snapshotScheduleFaults } from '../snapshot/schedule.js';
import { isDefaultClass, outlives, resolve, unusableClass, withTerms } from '../tenant/class.js';
import { expiryFaults, lifetimeOf } from '../tenant/expiry.js';
import { given } from '../tenant/identity.js';
import { breachOf, isExempt } from '../tenant/overrides-policy.js';
import type { Platform } from '../tenant/platform.js';
import { overridesFaults, versionFaults } from '../tenant/spec.js';
import { timetableFaults } from '../tenant/timetable.js';
import { plain, some } from '../text.js';
import type { Verdict } from './observation.js';

/** Released tenants are outside the namespace's quota of claims, and still hold volumes. */
export const MAX_RELEASED = 20;

export interface ClaimFacts {
  claim: TenantClaim;
  namespace: KubeObject;
  tenantName: string;
  /** Whatever Tenant has that name. */
  tenant?: Tenant;
  classes: TenantClass[];
  /** The namespace's released tenants. They are counted only for a claim that has no Tenant. */
  released: number;
  platform: Platform;
  now: number;
}

/** With a `tenant` and an `obstacle`, the claim's spec is refused, and the Tenant gets only its essentials. */
export interface Binding {
  tenant?: Draft<Tenant>;
  obstacle?: Verdict;
}

const failed = (reason: string, message: string): Verdict => ({
  phase: 'Failed',
  reason,
  message: plain(message),
});

export const isOwn = ({
  claim,
  namespace,
  tenant,
}: Pick<ClaimFacts, 'claim' | 'namespace' | 'tenant'>): boolean => {
  const ref = tenant?.spec.claimRef;
  return (
    ref?.namespace === claim.metadata.namespace &&
    ref?.name === claim.metadata.name &&
    ref.namespaceUID === namespace.metadata.uid
  );
};

/** Why the Tenant of its name, or the lack of one, leaves the claim unbound. */
function unbound(facts: ClaimFacts): Verdict | undefined {
  const { claim, tenant, tenantName, released } = facts;
  if (!tenant && claim.status?.tenantName) {
    const cause = claim.status.expiry?.deleteAt ? 'expired, and was deleted' : 'was deleted';
    return failed(
      'TenantDeleted',
      `its virtual cluster ${cause}; for a new one, delete this claim and create it again`,
    );
  }
  if (!tenant) {
    const message = `this namespace has ${released} retained clusters of deleted claims, which is the limit; wait for one to be deleted, or create its claim again with reclaimPolicy Delete and delete that`;
    return released < MAX_RELEASED ? undefined : failed('TooManyRetained', message);
  }
  if (tenant.metadata.deletionTimestamp && !claim.status?.tenantName) {
    return {
      phase: 'Pending',
      reason: 'Provisioning',
      message: 'waiting for the teardown of the last cluster of this name',
    };
  }
  if (!isOwn(facts)) {
    return failed(
      'TenantNotOwn',
      tenant.spec.claimRef
        ? `Tenant ${tenantName} belongs to a claim in an earlier namespace of this name. Choose another name, or ask an operator to run: tenure tenant adopt ${tenantName}`
        : `Tenant ${tenantName} exists and belongs to no claim; choose another name`,
    );
  }
  const { className } = tenant.spec;
  return !tenant.spec.claimRef?.releasedAt || (given(claim.spec.className) ?? className) === className
    ? undefined
    : failed(
        'ClassMismatch',
        `the retained cluster of this name is of class ${className ?? ''}; create the claim with that className`,
      );
}

/** The class for a new Tenant, or why there is none. Of several defaults the newest wins, as among StorageClasses. */
function chooseClass({ claim, namespace, classes }: ClaimFacts): TenantClass | string {
  const offered = classes.filter(({ spec }) =>
    selects(spec.namespaceSelector ?? {}, namespace.metadata.labels ?? {}),
  );
  const name = given(claim.spec.className);
  const [chosen] = offered
    .filter((it) => (name === undefined ? isDefaultClass(it) : it.metadata.name === name))
    .sort((a, b) => b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp));
  if (chosen) return unusableClass(chosen.metadata.name, chosen.spec) ?? chosen;
  const choice =
    some(
      offered.map(({ metadata }) => metadata.name),
      10,
    ) || 'none';
  const problem =
    name === undefined
      ? 'it names no class, and this namespace has no default'
      : `this namespace is offered no class ${name}`;
  return `${problem}. It may claim: ${choice}`;
}

/** A label of the claim's namespace wins, since a team can seldom change that. */
function labelsFor({ claim, namespace, tenant }: ClaimFacts, found: TenantClass | undefined) {
  const keys = found?.spec.propagateLabels ?? [];
  const offered = Object.entries({ ...claim.metadata.labels, ...namespace.metadata.labels });
  return Object.fromEntries([
    ...Object.entries(tenant?.metadata.labels ?? {}).filter(([key]) => !keys.includes(key)),
    ...offered.filter(([key]) => keys.includes(key)),
    [LABEL.claimNamespace, namespace.metadata.name],
  ]) as Record<string, string>;
}

function* specFaults(
  { claim, tenant, platform, now }: ClaimFacts,
  wanted: Draft<Tenant>,
  found: TenantClass | undefined,
) {
  const { spec } = wanted;
  const resolved = resolve(
    { ...wanted, metadata: { ...claim.metadata, annotations: {}, ...tenant?.metadata } },
    found,
    platform,
    now,
  );
  yield* resolved.classing.faults;
  yield* [
    ...timetableFaults(spec),
    ...versionFaults(spec),
    ...overridesFaults(spec),
    ...snapshotScheduleFaults(spec.snapshots),
  ];
  if (resolved.classing.unusable) yield resolved.classing.unusable;
  const breach = breachOf(resolved.tenant, resolved.platform.overridesPolicy);
  if (breach?.state === 'Refused') yield breach.message;
  // The worker may write what only operators may, so it must not carry a team's overrides under an exemption.
  if (
    tenant &&
    isExempt(tenant) &&
    !sameJson(spec.vcluster?.valuesOverrides, tenant.spec.vcluster?.valuesOverrides)
  ) {
    yield `an operator has exempted the valuesOverrides of Tenant ${tenant.metadata.name}, and must change them there first`;
  }
}

/** An extension outlasts a claim that is applied again without it, since the default might already have run out. */
const extensionOf = (tenant: Tenant | undefined): string | undefined =>
  outlives(tenant?.spec.expiresAfter, tenant?.status?.classTerms?.expiresAfter)
    ? tenant?.spec.expiresAfter
    : undefined;

/** What a Tenant gets of a refused spec. No fault elsewhere may keep a removed member in, or let the tenant expire. */
export function withEssentials(tenant: Tenant, { spec: asked }: Draft<Tenant>): Tenant {
  const spec = { ...tenant.spec, claimRef: asked.claimRef, members: asked.members };
  const terms = tenant.status?.classTerms;
  if (!terms) return { ...tenant, spec };
  const lifetime = (it: TenantSpec) => lifetimeOf(withTerms(it, terms)) ?? Infinity;
  const isValid = expiryFaults(asked).next().done && !outlives(asked.expiresAfter, terms.maxExpiresAfter);
  if (isValid && lifetime(asked) > lifetime(spec)) spec.expiresAfter = asked.expiresAfter;
  if (asked.deletionProtection && !terms.maxExpiresAfter) spec.deletionProtection = true;
  return { ...tenant, spec };
}

export function bindingOf(facts: ClaimFacts): Binding {
  const { claim, namespace, tenant, tenantName, classes } = facts;
  const obstacle = unbound(facts);
  if (obstacle) return { obstacle };
  const found = tenant
    ? classes.find((it) => it.metadata.name === tenant.spec.className)
    : chooseClass(facts);
  if (typeof found === 'string') return { obstacle: failed('InvalidSpec', found) };

  const { displayName, resources, vcluster, members, deletionProtection, sleep, sleepSchedule } = claim.spec;
  const expiresAfter = given(claim.spec.expiresAfter) ?? extensionOf(tenant);
  const { name: owner, uid: namespaceUID } = namespace.metadata;
  const claimRef = { namespace: owner, name: claim.metadata.name, namespaceUID };
  const wanted: Draft<Tenant> = {
    ...tenant,
    metadata: { ...tenant?.metadata, name: tenantName, labels: labelsFor(facts, found) },
    spec: {
      ...{ owner, className: found?.metadata.name, ...tenant?.spec, claimRef },
      ...{
        displayName,
        resources,
        vcluster,
        members,
        deletionProtection,
        sleep,
        sleepSchedule,
        expiresAfter,
        snapshots: claim.spec.snapshots,
      },
    },
  };
  const faults = [...new Set(specFaults(facts, wanted, found))];
  if (faults.length === 0) return { tenant: wanted };
  return { tenant: tenant && withEssentials(tenant, wanted), obstacle: failed('InvalidSpec', some(faults)) };
}

export const isBound = ({ tenant }: ClaimFacts, wanted: Draft<Tenant>): boolean =>
  sameJson([tenant?.spec, tenant?.metadata.labels], [wanted.spec, wanted.metadata.labels]);
