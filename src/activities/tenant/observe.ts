import { Tenants } from '../../api/kinds.js';
import { TENANT_FINALIZER } from '../../api/names.js';
import type { Tenant } from '../../api/tenant.js';
import {
  entryToRecord,
  mayRemain,
  type ObservedItem,
  type Ownership,
} from '../../domain/tenant/inventory.js';
import {
  remainsUnder,
  type DeletingTenant,
  type LiveTenant,
  type Observation,
  type Part,
  type TenantObservation,
  type TenantRef,
  type Timetable,
} from '../../domain/tenant/observation.js';
import { breachOf } from '../../domain/tenant/overrides-policy.js';
import { PARTS, type PartName } from '../../domain/tenant/parts.js';
import { awaitsFinalSnapshot, isDeletionHeld, isEnding } from '../../domain/tenant/protection.js';
import { awaitedRestore, heldFor } from '../../domain/tenant/restore-hold.js';
import { reportIn } from '../../domain/tenant/status.js';
import { plain } from '../../domain/text.js';
import { revisionName } from '../../kube/ids.js';
import { contextOf, specDigestOf, type Readers, type TenantContext } from './context.js';
import { observeProtectedServices, observeStorage, recordedStorage } from './data.js';
import { gatewayOpinions } from './gateway-opinions.js';
import { observeControlPlane, unobserved } from './observe-control-plane.js';
import { ownershipOf, itemsIn } from './ownership.js';
import { TENANT_PARTS } from './parts/index.js';
import { blocked } from './parts/part.js';
import { observeFinalSnapshot } from './parts/snapshot.js';
import { orUnreadable, withMemoizedReads } from './reader.js';
import { hasRelease, rolesOf, STAGE_OF } from './remains.js';
import { observeTimetable } from './timetable.js';

const MAX_OWNER_LENGTH = 200;

export async function observeTenant(clients: Readers, name: string): Promise<Observation> {
  const tenant = await clients.kube.get(Tenants, { name });
  if (!tenant) return { state: 'Gone' };
  const context = await contextOf(clients, tenant);
  const protectedServices = await (tenant.metadata.deletionTimestamp
    ? observeProtectedServices(context)
    : orUnreadable(context, observeProtectedServices(context), () => tenant.status?.protectedServices));
  const current = { ...tenant, status: { ...tenant.status, protectedServices } };
  const isFinal = awaitsFinalSnapshot(current);
  const deletionAwaits = isFinal ? await observeFinalSnapshot(context) : awaitedRestore(current);
  if (isFinal ? !deletionAwaits : isEnding(current)) return observeDeleting(withMemoizedReads(context));

  const { timetable, obstacle } = await observeTimetable(context);
  const asleep = timetable.sleep?.cause !== undefined;
  const live = await observeLive(
    withMemoizedReads({ ...context, asleep }, { cached: true }),
    timetable,
    current,
    deletionAwaits,
  );
  if (tenant.status?.restore) return heldFor(tenant.status.restore, live);
  return obstacle && live.parts.sleep?.state === 'InSync'
    ? { ...live, parts: { ...live.parts, sleep: obstacle } }
    : live;
}

export async function isDeleted({ kube }: Readers, { name, uid }: TenantRef): Promise<boolean> {
  const tenant = await kube.get(Tenants, { name });
  return tenant?.metadata.uid !== uid || isEnding(tenant);
}

function inspect(context: TenantContext): Promise<ObservedItem[]> {
  return Promise.all(
    itemsIn(context).map(async (item) => ({
      ...item,
      ownership: await orUnreadable(context, ownershipOf(context, item.entry), (message): Ownership => ({
        state: 'Unreadable',
        message,
      })),
    })),
  );
}

function commonObservation(context: TenantContext, items: ObservedItem[]): TenantObservation {
  const { metadata, spec, status } = context.tenant;
  return {
    ref: {
      name: metadata.name,
      uid: metadata.uid,
      generation: metadata.generation ?? 0,
      specDigest: specDigestOf(context),
    },
    resourceVersion: metadata.resourceVersion,
    owner: plain(spec.owner, MAX_OWNER_LENGTH),
    hasFinalizer: metadata.finalizers?.includes(TENANT_FINALIZER) ?? false,
    recorded: reportIn(status),
    inventory: items.flatMap((item) => entryToRecord(item, item.ownership) ?? []),
  };
}

/** `current` has the protected services as they are now, and not as the status has them. */
async function observeLive(
  context: TenantContext,
  timetable: Timetable,
  current: Tenant,
  deletionAwaits: LiveTenant['deletionAwaits'],
): Promise<LiveTenant> {
  const { tenant, plan, platform, classing } = context;
  const { chartVersion, kubernetesVersion } = tenant.status ?? {};
  const revision = classing.unusable ? tenant.status?.revision : revisionName(context.revision);
  const shared = {
    deletionAwaits,
    inventory: inspect(context),
    controlPlane: orUnreadable(context, observeControlPlane(context, timetable), unobserved),
  };
  const observePart = async ({ name }: { name: PartName }) =>
    [name, await orUnreadable(context, TENANT_PARTS[name].observe(context, shared), blocked)] as const;
  const [items, { health, releaseDigest, kubeconfigSecretRef, versions, store }, entries] = await Promise.all(
    [shared.inventory, shared.controlPlane, Promise.all(PARTS.map(observePart))],
  );

  const parts = Object.fromEntries(entries) as Record<PartName, Part>;
  const isRouted = ({ state }: Part) => state === 'InSync' || state === 'Drifted';
  const isIsolationInForce = [parts.namespace, parts.network, parts.synced].every(
    ({ state }) => state === 'InSync',
  );
  const storage = await orUnreadable(
    context,
    observeStorage(context, kubeconfigSecretRef !== undefined, store),
    () => recordedStorage(tenant),
  );
  return {
    state: 'Live',
    ...commonObservation(context, items),
    parts,
    timetable,
    data: { ...storage, protectedServices: current.status?.protectedServices },
    deletionHeld: isDeletionHeld(current),
    deletionAwaits,
    releaseDigest,
    breach: breachOf(tenant, platform.overridesPolicy),
    health: await orUnreadable(context, gatewayOpinions(context, health), () => health),
    access: {
      ...(versions ?? { chartVersion, kubernetesVersion }),
      className: classing.name,
      revision,
      observedRevision: revision,
      classTerms: classing.terms,
      kubeconfigSecretRef,
      isolation: isIsolationInForce ? plan.isolation : undefined,
      apiServerUrl: isRouted(parts.api) ? plan.api?.url : undefined,
      appsDomain: isRouted(parts.apps) ? plan.apps?.host : undefined,
    },
  };
}

async function observeDeleting(context: TenantContext): Promise<DeletingTenant> {
  const [items, release, roles] = await Promise.all([
    inspect(context),
    orUnreadable(context, hasRelease(context), () => true),
    orUnreadable(
      context,
      rolesOf(context).then((found) => found.length > 0),
      () => true,
    ),
  ]);
  const stages = items
    .filter(({ ownership }) => mayRemain(ownership))
    .map(({ entry }) => STAGE_OF[entry.kind]);
  const remaining = [release && 'release', roles && 'roles', ...stages];
  // Entries stay listed to the end, so that a late write, such as an issued Secret, is still found.
  const kept = items.map((item) => ({ ...item, planned: true }));
  return {
    state: 'Deleting',
    ...commonObservation(context, kept),
    remains: remainsUnder(context.tenant.spec).filter((it) => remaining.includes(it)),
  };
}
