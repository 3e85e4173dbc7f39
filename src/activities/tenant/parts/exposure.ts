/** A tenant's API and its apps on the Gateways. */
import { Gateways } from '../../../api/kinds.js';
import type { Gateway, KubeObject } from '../../../api/objects.js';
import type { InventoryEntry } from '../../../api/tenant.js';
import { sameJson } from '../../../domain/json.js';
import { Refusal } from '../../../domain/refusal.js';
import type { Planned } from '../../../domain/tenant/desired-state.js';
import type { Drift } from '../../../domain/tenant/drift.js';
import {
  apiGatewayFault,
  listenerFault,
  listenerOf,
  missingAppsGateway,
  withListener,
} from '../../../domain/tenant/gateway.js';
import { describeEntry, mayRemain } from '../../../domain/tenant/inventory.js';
import type { Outcome, Part } from '../../../domain/tenant/observation.js';
import { DONE, SUPERSEDED, type StepContext, type TenantContext } from '../context.js';
import {
  itemsIn,
  ownershipOf,
  ownershipOfCertificate,
  ownershipOfListener,
  ownershipOfObject,
  plannedEntry,
  refuseForeign,
} from '../ownership.js';
import { listenerSetsFault, supersededAmong } from '../listener-set.js';
import { converge, ensure, existing, recordRepair, observePlanned } from '../planned.js';
import { repairCopies, observeCopies } from '../route-copies.js';
import { orUnreadable, withMemoizedReads } from '../reader.js';
import { removeFormerExposure } from '../teardown.js';
import { apiWatches, appsWatches, listenerSetWatches } from './exposure-watches.js';
import { blocked, IN_SYNC, type TenantPart } from './part.js';

const together = (...drifts: Drift[]): Part => ({
  state: drifts.find((drift) => drift !== 'InSync') ?? 'InSync',
});

async function foreign(context: TenantContext, kind: InventoryEntry['kind']): Promise<Part | undefined> {
  const ownership = await ownershipOf(context, plannedEntry(context, kind));
  return ownership.state === 'Foreign' ? blocked(ownership.message) : undefined;
}

/** Throws if the kind is not served, which `getIfDefined` does not distinguish from a missing Gateway. */
const requireGateways = ({ kube }: TenantContext) => kube.discovery.apiVersionOf(Gateways);

async function observeApi(context: TenantContext): Promise<Part> {
  const { api } = context.plan;
  if (!api) return IN_SYNC;
  const fault = apiGatewayFault(api, await context.reader.getIfDefined(Gateways, api.gateway));
  if (fault) return requireGateways(context).then(() => blocked(fault));
  const [grant, route] = await Promise.all([
    observePlanned(context, api.grant),
    observePlanned(context, api.route),
  ]);
  return (await foreign(context, 'TLSRoute')) ?? together(route.state, grant.state);
}

async function observeListenerSet(
  context: TenantContext,
  gateway: Gateway,
  planned: Planned[],
): Promise<Part> {
  const fault = await listenerSetsFault(context.kube, gateway);
  if (fault) return blocked(fault);
  const taken = (await foreign(context, 'ListenerSet')) ?? (await foreign(context, 'Certificate'));
  if (taken) return taken;
  const parts = await Promise.all(planned.map((it) => observePlanned(context, it)));
  const { length } = await observeCopies(context);
  return together(...parts.map(({ state }) => state), length > 0 ? 'Drifted' : 'InSync');
}

async function observeApps(context: TenantContext): Promise<Part> {
  const { apps } = context.plan;
  if (!apps) return IN_SYNC;
  const gateway = await context.reader.getIfDefined(Gateways, apps.gateway);
  if (!gateway) return requireGateways(context).then(() => blocked(missingAppsGateway(apps.gateway)));
  if (apps.listenerSet) return observeListenerSet(context, gateway, [apps.listenerSet, apps.certificate]);
  const taken = (await foreign(context, 'Listener')) ?? (await foreign(context, 'Certificate'));
  if (taken) return taken;
  const listener = listenerOf(gateway, apps.listener.name);
  const noRoom = listener ? undefined : listenerFault(gateway, apps.listener);
  if (noRoom) return blocked(noRoom);
  if (!listener) return { state: 'Absent' };
  const certificate = await observePlanned(context, apps.certificate);
  return together(sameJson(listener, apps.listener) ? 'InSync' : 'Drifted', certificate.state);
}

/**
 * A worker with other gateway settings may have made the observation. Teardown would not find what this one created,
 * unless the status lists it.
 */
const isListed = (context: StepContext, ...kinds: InventoryEntry['kind'][]): boolean =>
  itemsIn(context).every(({ entry, recorded }) => recorded || !kinds.includes(entry.kind));

async function exposeApi(context: StepContext): Promise<Outcome> {
  const { api } = context.plan;
  if (!api || !isListed(context, 'TLSRoute')) return SUPERSEDED;
  const route = await existing(context, api.route);
  refuseForeign(ownershipOfObject(context, plannedEntry(context, 'TLSRoute'), route));
  await ensure(context, api.grant);
  await converge(context, api.route, route);
  return DONE;
}

async function exposeByListenerSet(view: StepContext, planned: Planned): Promise<Outcome> {
  refuseForeign(await ownershipOf(view, plannedEntry(view, 'ListenerSet')));
  await converge(view, planned, await view.reader.getIfDefined(planned.kind, planned));
  await repairCopies(view, await observeCopies(view));
  return DONE;
}

/** The Certificate comes first: on an annotated Gateway, cert-manager would create its own for the listener. */
async function exposeApps(context: StepContext): Promise<Outcome> {
  const { apps } = context.plan;
  if (!apps || !isListed(context, 'Listener', 'ListenerSet', 'Certificate')) return SUPERSEDED;
  const { certificate, listener } = apps;
  const view = withMemoizedReads(context);
  const actual = await existing(view, certificate);
  refuseForeign(await ownershipOfCertificate(view, plannedEntry(context, 'Certificate'), actual));
  await converge(context, certificate, actual);
  if (apps.listenerSet) return exposeByListenerSet(view, apps.listenerSet);

  const entry = plannedEntry(context, 'Listener');
  let changed: KubeObject | undefined;
  await context.listeners.submit(apps.gateway, (gateway) => {
    if (!gateway) throw new Refusal(missingAppsGateway(apps.gateway));
    refuseForeign(ownershipOfListener(context, entry, gateway));
    const listeners = withListener(gateway, listener);
    changed = listeners && gateway;
    return listeners;
  });
  if (changed) await recordRepair(context, describeEntry(entry), changed);
  return DONE;
}

export const api: TenantPart = {
  observe: observeApi,
  reconcile: exposeApi,
  watches: (platform) => (platform.api ? apiWatches(platform.api) : []),
};

export const apps: TenantPart = {
  observe: observeApps,
  reconcile: exposeApps,
  watches: ({ apps: exposure }) =>
    exposure
      ? [...appsWatches(exposure), ...(exposure.listenerSets ? listenerSetWatches(exposure) : [])]
      : [],
};

export const formerExposure: TenantPart = {
  async observe(context, { inventory }) {
    const remaining = (await inventory).filter(({ ownership }) => mayRemain(ownership));
    const { length } = await orUnreadable(context, supersededAmong(context, remaining), () => []);
    return { state: length > 0 ? 'Surplus' : 'InSync' };
  },
  reconcile: removeFormerExposure,
};
