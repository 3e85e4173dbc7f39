/** Determines who owns the object of each inventory entry. */
import {
  Certificates,
  Gateways,
  ListenerSets,
  metadataOf,
  Namespaces,
  ReferenceGrants,
  Secrets,
  TLSRoutes,
  type Kind,
} from '../../api/kinds.js';
import type { Gateway, KubeObject, NamespacedRef } from '../../api/objects.js';
import type { InventoryEntry } from '../../api/tenant.js';
import { Refusal } from '../../domain/refusal.js';
import { listenerOf } from '../../domain/tenant/gateway.js';
import { describeEntry, itemsOf, type Ownership, type Item } from '../../domain/tenant/inventory.js';
import {
  foreignMessage,
  isReserved,
  owns,
  reservedMessage,
  servesOnly,
} from '../../domain/tenant/ownership.js';
import type { TenantContext } from './context.js';
import { observeCopies } from './route-copies.js';

const ABSENT: Ownership = { state: 'Absent' };

export const KINDS: Record<Exclude<InventoryEntry['kind'], 'Listener'>, Kind> = {
  Namespace: Namespaces,
  ReferenceGrant: ReferenceGrants,
  TLSRoute: TLSRoutes,
  ListenerSet: ListenerSets,
  Certificate: Certificates,
};

export const gatewayOf = ({ namespace = '', gateway = '' }: InventoryEntry): NamespacedRef => ({
  namespace,
  name: gateway,
});

export const itemsIn = ({ plan, tenant }: TenantContext): Item[] => itemsOf(plan, tenant.status?.inventory);

/** The entry of an object that the current settings require, with its UID if that has been recorded. */
export function plannedEntry(context: TenantContext, kind: InventoryEntry['kind']): InventoryEntry {
  const item = itemsIn(context).find(({ planned, entry }) => planned && entry.kind === kind);
  if (!item) throw new Refusal(`this worker's settings call for no ${kind}`);
  return item.entry;
}

export function ownershipOfObject(
  { plan, platform }: TenantContext,
  entry: InventoryEntry,
  object: KubeObject | undefined,
): Ownership {
  if (entry.kind === 'Namespace' && isReserved(entry.name, platform)) {
    return { state: 'Foreign', message: reservedMessage(entry.name) };
  }
  if (!object) return ABSENT;
  const { uid } = object.metadata;
  // Only labels make a namespace the tenant's, so removing them saves it from teardown.
  const recognized = entry.kind === 'ReferenceGrant' || (entry.kind !== 'Namespace' && entry.uid === uid);
  return recognized || owns(plan, object)
    ? { state: 'Own', uid }
    : { state: 'Foreign', message: foreignMessage(plan, entry.kind, object) };
}

/** A listener's entry holds the UID of its Gateway. */
export function ownershipOfListener(
  { plan }: TenantContext,
  entry: InventoryEntry,
  gateway: Gateway | undefined,
): Ownership {
  const listener = listenerOf(gateway, entry.name);
  if (!gateway || !listener) return ABSENT;
  const { uid } = gateway.metadata;
  return entry.uid === uid || servesOnly(plan, listener)
    ? { state: 'Own', uid }
    : {
        state: 'Foreign',
        message: `${describeEntry(entry)} was not created for this Tenant; remove or rename it`,
      };
}

/** Without a Certificate, its Secret decides, since a new Certificate would overwrite it. */
export async function ownershipOfCertificate(
  context: TenantContext,
  entry: InventoryEntry,
  actual: KubeObject | undefined,
): Promise<Ownership> {
  const { reader, plan } = context;
  const certificate = ownershipOfObject(context, entry, actual);
  if (certificate.state !== 'Absent') return certificate;
  const secret = await reader.getIfDefined(metadataOf(Secrets), entry);
  if (!secret) return ABSENT;
  // cert-manager writes the Secret, perhaps without labels, so having had the Certificate is proof enough.
  return entry.uid !== undefined || owns(plan, secret)
    ? { state: 'Own' }
    : { state: 'Foreign', message: foreignMessage(plan, 'Secret', secret) };
}

async function ownershipOfListenerSet(context: TenantContext, entry: InventoryEntry): Promise<Ownership> {
  const ownership = ownershipOfObject(context, entry, await context.reader.getIfDefined(ListenerSets, entry));
  if (ownership.state === 'Own' || context.plan.apps?.listenerSet) return ownership;
  return (await observeCopies(context)).length > 0 ? { state: 'Own' } : ownership;
}

export async function ownershipOf(context: TenantContext, entry: InventoryEntry): Promise<Ownership> {
  const { reader } = context;
  switch (entry.kind) {
    case 'Listener':
      return ownershipOfListener(context, entry, await reader.getIfDefined(Gateways, gatewayOf(entry)));
    case 'ListenerSet':
      return ownershipOfListenerSet(context, entry);
    case 'Certificate':
      return ownershipOfCertificate(context, entry, await reader.getIfDefined(Certificates, entry));
    case 'Namespace':
    case 'ReferenceGrant':
    case 'TLSRoute':
      return ownershipOfObject(context, entry, await reader.getIfDefined(KINDS[entry.kind], entry));
  }
}

/** The objects that have the names of the tenant's own, and belong to someone else. */
export async function foreignObjects(context: TenantContext): Promise<string[]> {
  const found = itemsIn(context).map(async ({ entry }) =>
    entry.kind !== 'ReferenceGrant' && (await ownershipOf(context, entry)).state === 'Foreign'
      ? describeEntry(entry)
      : [],
  );
  return (await Promise.all(found)).flat();
}

export function refuseForeign(ownership: Ownership): void {
  if (ownership.state === 'Foreign') throw new Refusal(ownership.message);
}

/** The tenant's namespace, if it exists and is the tenant's. */
export async function ownNamespace(context: TenantContext) {
  const entry = plannedEntry(context, 'Namespace');
  const namespace = await context.reader.getIfDefined(Namespaces, entry);
  const ownership = ownershipOfObject(context, entry, namespace);
  return { ownership, namespace: ownership.state === 'Own' ? namespace : undefined };
}
