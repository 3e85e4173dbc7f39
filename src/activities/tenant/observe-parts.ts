import { Gateways } from '../../api/kinds.js';
import type { Gateway } from '../../api/objects.js';
import type { InventoryEntry } from '../../api/tenant.js';
import { sameJson } from '../../domain/json.js';
import type { Planned } from '../../domain/tenant/blueprint.js';
import { driftOf, namespaceRepair, type Drift } from '../../domain/tenant/drift.js';
import {
  apiGatewayFault,
  listenerFault,
  listenerOf,
  missingAppsGateway,
} from '../../domain/tenant/gateway.js';
import type { Part } from '../../domain/tenant/observation.js';
import { plain } from '../../domain/text.js';
import type { Subject } from './context.js';
import { holdingOf, ownNamespace, plannedEntry } from './holdings.js';
import { listenerSetsFault } from './listener-set.js';
import { surveyCopies } from './route-copies.js';

const IN_SYNC: Part = { state: 'InSync' };

const blocked = (message: string): Part => ({ state: 'Blocked', message: plain(message) });

export async function namespacePart(subject: Subject): Promise<Part> {
  const { holding, namespace } = await ownNamespace(subject);
  if (holding.state === 'Foreign') return blocked(holding.message);
  if (!namespace) return { state: 'Absent' };
  if (namespace.metadata.deletionTimestamp) {
    return {
      state: 'Terminating',
      message: `namespace ${namespace.metadata.name} is being deleted; it will be made again, empty, once it is gone`,
    };
  }
  return { state: namespaceRepair(subject.plan, namespace) ? 'Drifted' : 'InSync' };
}

export async function objectPart({ reader }: Subject, planned: Planned): Promise<{ state: Drift }> {
  return { state: driftOf(planned, await reader.getIfDefined(planned.kind, planned)) };
}

const together = (...drifts: Drift[]): Part => ({
  state: drifts.find((drift) => drift !== 'InSync') ?? 'InSync',
});

async function foreign(subject: Subject, kind: InventoryEntry['kind']): Promise<Part | undefined> {
  const holding = await holdingOf(subject, plannedEntry(subject, kind));
  return holding.state === 'Foreign' ? blocked(holding.message) : undefined;
}

/** Says that the kind is not served, where `getIfDefined` has only found no Gateway. */
const requireGateways = ({ kube }: Subject) => kube.discovery.apiVersionOf(Gateways);

export async function apiPart(subject: Subject): Promise<Part> {
  const { api } = subject.plan;
  if (!api) return IN_SYNC;
  const fault = apiGatewayFault(api, await subject.reader.getIfDefined(Gateways, api.gateway));
  if (fault) return requireGateways(subject).then(() => blocked(fault));
  const [grant, route] = await Promise.all([objectPart(subject, api.grant), objectPart(subject, api.route)]);
  return (await foreign(subject, 'TLSRoute')) ?? together(route.state, grant.state);
}

async function listenerSetPart(subject: Subject, gateway: Gateway, planned: Planned[]): Promise<Part> {
  const fault = await listenerSetsFault(subject.kube, gateway);
  if (fault) return blocked(fault);
  const taken = (await foreign(subject, 'ListenerSet')) ?? (await foreign(subject, 'Certificate'));
  if (taken) return taken;
  const parts = await Promise.all(planned.map((it) => objectPart(subject, it)));
  const { length } = await surveyCopies(subject);
  return together(...parts.map(({ state }) => state), length > 0 ? 'Drifted' : 'InSync');
}

export async function appsPart(subject: Subject): Promise<Part> {
  const { apps } = subject.plan;
  if (!apps) return IN_SYNC;
  const gateway = await subject.reader.getIfDefined(Gateways, apps.gateway);
  if (!gateway) return requireGateways(subject).then(() => blocked(missingAppsGateway(apps.gateway)));
  if (apps.listenerSet) return listenerSetPart(subject, gateway, [apps.listenerSet, apps.certificate]);
  const taken = (await foreign(subject, 'Listener')) ?? (await foreign(subject, 'Certificate'));
  if (taken) return taken;
  const listener = listenerOf(gateway, apps.listener.name);
  const noRoom = listener ? undefined : listenerFault(gateway, apps.listener);
  if (noRoom) return blocked(noRoom);
  if (!listener) return { state: 'Absent' };
  const certificate = await objectPart(subject, apps.certificate);
  return together(sameJson(listener, apps.listener) ? 'InSync' : 'Drifted', certificate.state);
}
