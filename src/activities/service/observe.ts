import { metadataOf, type Kind } from '../../api/kinds.js';
import type { KubeObject, NamespacedRef, Ref } from '../../api/objects.js';
import type { DeploymentSpec, ServiceDeployment } from '../../api/services/deployment.js';
import type { Disposition } from '../../api/services/disposition.js';
import {
  Classes,
  Dispositions,
  ManagedServices,
  Planes,
  Plans,
  ServiceDeployments,
} from '../../api/services/kinds.js';
import { SERVICE_FINALIZER, SERVICES_ANNOTATION, SERVICES_LABEL } from '../../api/services/names.js';
import type { ManagedService } from '../../api/services/service.js';
import { untimed } from '../../domain/conditions.js';
import { sameJson } from '../../domain/json.js';
import { objectRef, projectOf, sourceType } from '../../domain/plane/sources.js';

import { DEFAULT_RETENTION_DAYS } from '../../domain/service/backups.js';
import { amountsOf, larger } from '../../domain/service/capacity.js';
import { isActive } from '../../domain/service/dispositions.js';
import { charged, usageOf, type Ledger } from '../../domain/service/ledger.js';
import type {
  Placement,
  ObservedPlan,
  ObservedService,
  ServiceObservation,
} from '../../domain/service/observation.js';
import { choosePlane, planeView } from '../../domain/service/placement.js';
import { observedPlan } from '../../domain/service/plan.js';
import { adapterFor, familyFault, parametersOf } from '../../families/index.js';
import type { Kube } from '../../kube/client.js';
import type { Hub } from '../plane/context.js';
import { ledgerOf } from '../plane/ledger.js';
import { requireEnabled } from '../plane/observe.js';
import { observeManaged } from './observe-managed.js';
import { inProject, recordsOf, windowEndOf } from './records.js';

export function observedService(
  { metadata, spec: { parameters, ...spec }, status = {} }: ManagedService,
  family = spec.classRef.name,
): ObservedService {
  return {
    uid: metadata.uid,
    generation: metadata.generation ?? 0,
    deleting: metadata.deletionTimestamp !== undefined,
    held: metadata.finalizers?.includes(SERVICE_FINALIZER) ?? false,
    confirmed: metadata.annotations?.[SERVICES_ANNOTATION.confirmDelete]?.trim() === metadata.name,
    restore: metadata.annotations?.[SERVICES_ANNOTATION.restore]?.slice(0, 64),
    spec,
    parameters: parametersOf(family, parameters),
    status: { ...status, conditions: untimed(status.conditions) },
  };
}

function placementOf(
  { metadata, spec, status }: Disposition,
  deployment: ServiceDeployment | undefined,
): Placement {
  return {
    serviceUID: spec.service.uid,
    disposition: metadata.name,
    plane: spec.dataPlane,
    generation: spec.generation,
    instanceNamespace: spec.instanceNamespace,
    outcome: status?.resolution ? 'Resolved' : (status?.outcome ?? 'Active'),
    dispatched: status?.dispatchedAt !== undefined,
    applied: status?.appliedAt !== undefined,
    bucketChangedAt: status?.bucketChangedAt,
    deployment: deployment && { ...deployment.spec, signedRevision: undefined },
  };
}

/** A placement of an earlier service of this name takes precedence while it is still managed. */
function choosePlacement(
  dispositions: Disposition[],
  deployments: ServiceDeployment[],
  uid: string | undefined,
): Placement | undefined {
  const deploymentOf = ({ spec }: Disposition) =>
    deployments.find((it) => it.spec.service.uid === spec.service.uid);
  const chosen =
    dispositions.find((it) => it.spec.service.uid !== uid && (isActive(it) || deploymentOf(it))) ??
    dispositions.find((it) => it.spec.service.uid === uid);
  return chosen && placementOf(chosen, deploymentOf(chosen));
}

function isOvercharged({ disposition, deployment }: Placement, { reservations }: Ledger): boolean {
  const reserved = reservations[disposition];
  const needed = deployment && amountsOf(deployment.instance, deployment.instance.instances);
  return reserved !== undefined && needed !== undefined && !sameJson(larger(needed, reserved), needed);
}

export const validName = (name: string) => /^[a-z0-9][-.a-z0-9]*$/.test(name);

/** The result has a UID only if the cluster exists and belongs to the Project. */
async function clusterNamed(kube: Kube, namespace: string, named: { kind?: string; name: string }) {
  const { name } = named;
  const type = sourceType(named);
  const object = validName(name)
    ? await kube.getIfDefined(metadataOf(type.kind), objectRef(type, { namespace, name }))
    : undefined;
  const own = object && projectOf(type, object) === namespace;
  return { kind: type.kind.kind, name, uid: own ? object.metadata.uid : undefined };
}

async function planeFor({ kube }: Hub, namespace: string, service?: ManagedService, placement?: Placement) {
  if (placement) {
    const plane = await kube.get(Planes, { name: placement.plane });
    return (plane && planeView(plane)) ?? { reason: 'ClusterNotRegistered', message: 'its plane is gone' };
  }
  const named = service?.spec.placement.clusterRef;
  const cluster = named && (await clusterNamed(kube, namespace, named));
  const planes = await kube.list(Planes, { labelSelector: `${SERVICES_LABEL.sourceNamespace}=${namespace}` });
  // The label only narrows the list. The source decides, since only operators can write it.
  const own = planes
    .flatMap((plane) => planeView(plane) ?? [])
    .filter(({ source }) => source.namespace === namespace);
  return choosePlane(own, cluster);
}

/** A placement takes its size from the plan permanently, so an unplaced service does not use the cache. */
async function planFor({ kube }: Hub, service: ManagedService | undefined) {
  const name = service?.spec.planRef.name;
  const get = <T extends KubeObject>(kind: Kind<T>, ref: Ref) =>
    service?.status?.instanceNamespace
      ? kube.cache.readThrough(kind, ref, () => kube.get(kind, ref))
      : kube.get(kind, ref);
  const plan = name && validName(name) ? await get(Plans, { name }) : undefined;
  if (!plan) return undefined;
  const observed = observedPlan(plan, await get(Classes, plan.spec.classRef), familyFault);
  const engineImage =
    plan.spec.engineImage ??
    adapterFor(observed.family ?? '')?.imageOf(String(plan.spec.engineVersion).trim());
  return { ...observed, spec: { ...observed.spec, engineImage } };
}

/**
 * The records of every service that has had the name. A service is placed only after its predecessors have ended, so
 * a placed one needs only its own, which is cheaper. Deployments are read first, since they are created last.
 */
async function readRecords(hub: Hub, ref: NamespacedRef, service: ManagedService | undefined) {
  const { kube } = hub;
  const own = service?.status?.instanceNamespace ? recordsOf(hub, service.metadata.uid) : undefined;
  if (own) {
    const deployment = await kube.get(ServiceDeployments, own.deployment);
    const [disposition, ledger] = await Promise.all([
      kube.get(Dispositions, own.disposition),
      ledgerOf(hub, ref.namespace),
    ]);
    if (
      disposition &&
      !usageOf(ledger.reservations, { own: own.disposition.name, name: ref.name }).predecessor
    ) {
      return { deployments: deployment ? [deployment] : [], dispositions: [disposition], ledger };
    }
  }
  const selection = inProject(hub, ref.namespace, ref.name);
  const deployments = await kube.list(ServiceDeployments, selection);
  const [dispositions, ledger] = await Promise.all([
    kube.list(Dispositions, selection),
    ledgerOf(hub, ref.namespace),
  ]);
  return { deployments, dispositions, ledger };
}

/** A placement of the first release has no terms on record. It keeps its schedule, and its retention does not fall. */
function withBaseline(deployment: DeploymentSpec, plan: ObservedPlan | undefined): DeploymentSpec {
  const { schedule, retentionDays = DEFAULT_RETENTION_DAYS } = deployment.instance.backup;
  const backup = { schedule, retentionDays: Math.max(retentionDays, plan?.spec.backup?.retentionDays ?? 0) };
  return { ...deployment, baseline: { backup, ...deployment.baseline } };
}

/** Reads only from the hub's API server. */
export async function observeService(hub: Hub, ref: NamespacedRef): Promise<ServiceObservation> {
  const { placement, ...observed } = await observePlacement(hub, ref);
  return {
    ...observed,
    placement: placement && { ...placement, ...(await observeManaged(hub, placement)) },
  };
}

/** The same without the backups, of which there may be many. If no service has the name, `candidate` is observed in its place. */
export async function observePlacement(
  hub: Hub,
  ref: NamespacedRef,
  candidate?: ManagedService,
): Promise<ServiceObservation> {
  requireEnabled(hub);
  const { kube } = hub;
  const { namespace, name } = ref;
  const service = (await kube.get(ManagedServices, ref)) ?? candidate;
  const uid = service?.metadata.uid;
  // Read after the service, so that a deletion caused by a terminating Project is recognized as such.
  const [windowEnd, { deployments, dispositions, ledger }, plan] = await Promise.all([
    windowEndOf(hub, namespace),
    readRecords(hub, ref, service),
    planFor(hub, service),
  ]);
  const placement = choosePlacement(dispositions, deployments, uid);
  const all = placement ? dispositions : await kube.list(Dispositions, inProject(hub, namespace));
  const reservations = charged(ledger, all);
  const unrecorded = Object.entries(reservations).filter(
    ([key, it]) => it.service.name === name && !all.some(({ metadata }) => metadata.name === key),
  );
  return {
    ref,
    service: service && observedService(service, plan?.family),
    placement: placement && {
      ...placement,
      overcharged: isOvercharged(placement, ledger),
      deployment: placement.deployment && withBaseline(placement.deployment, plan),
    },
    plane: await planeFor(hub, namespace, service, placement),
    plan,
    usage: usageOf(reservations, {
      own: uid && recordsOf(hub, uid).disposition.name,
      name,
      plan: service?.spec.planRef.name,
    }),
    reservedFor: unrecorded.map(([, it]) => it.service.uid),
    windowEnd,
  };
}
