/** Whether a service's plan allows what it asks for. */
import type { DeploymentSpec, Instance } from '../../api/services/deployment.js';
import type { Unmet } from '../plane/rules.js';
import { computeFault, imageFor, instancesFault, storageFault } from './choices.js';
import type { Parameters, ObservedPlan, ObservedService, ServiceObservation, Usage } from './observation.js';

/** What may be committed. The storage class is the cluster's default unless the plan names one. */
export interface Admitted extends Pick<DeploymentSpec, 'serviceGeneration' | 'deletionPolicy' | 'baseline'> {
  /** The revision that it changes. */
  revises?: number;
  /** How many nodes its instances need, if that is more than before. */
  nodes?: number;
  instance: Omit<Instance, 'storageClass'> & { storageClass?: string };
  plan: { name: string; maxSlots: number };
}

const notEntitled = (message: string): Unmet => ({ reason: 'PlanNotEntitled', message });
const rejected = (message: string): Unmet => ({ reason: 'ParameterSchemaRejected', message });

type Running = Pick<DeploymentSpec, 'instance' | 'baseline' | 'revision'>;

/** The spec's number applies when it changes, so that an unchanged manifest does not undo a Scale. */
function instancesOf({ spec }: ObservedService, { spec: plan }: ObservedPlan, running?: Running): number {
  const asked = spec.topology?.instances;
  const edited = asked === running?.baseline?.instances ? undefined : asked;
  return edited ?? running?.instance.instances ?? plan.topology?.defaultInstances ?? 1;
}

export const nodesFor = (instances: number, running?: Running): number | undefined =>
  !running || (running.baseline?.spread && instances > running.instance.instances) ? instances : undefined;

function entitlement(service: ObservedService, offer: ObservedPlan, running?: Running): string | undefined {
  const { spec } = service;
  const { spec: plan, fault } = offer;
  const instances = instancesOf(service, offer, running);
  const outside = instances === running?.instance.instances ? undefined : instancesFault(plan, instances);
  const name = `plan ${spec.planRef.name}`;
  const connectivity = spec.connectivity.classRef.name;
  const faults: [applies: boolean, fault: string][] = [
    [
      plan.classRef.name !== spec.classRef.name,
      `${name} is for class ${plan.classRef.name}, not ${spec.classRef.name}`,
    ],
    [!plan.allowedPlacementModes.includes('TenantCluster'), `${name} is not for tenant clusters`],
    [fault !== undefined, `${name} cannot be used until an operator mends it: ${fault ?? ''}`],
    [!running && plan.disabled === true, `${name} is disabled, and takes no new service`],
    [
      !plan.allowedConnectivityClasses?.includes(connectivity),
      `${name} does not offer connectivity ${connectivity}; use tenant-native`,
    ],
    [
      !plan.allowedDeletionPolicies.includes(spec.deletionPolicy),
      `${name} allows spec.deletionPolicy ${plan.allowedDeletionPolicies.join(' or ')}, not ${spec.deletionPolicy}`,
    ],
    [outside !== undefined, `${name} allows spec.topology.instances ${outside ?? ''}`],
  ];
  return faults.find(([applies]) => applies)?.[1];
}

function parameterFault(
  { database, owner, backup }: Parameters,
  { spec }: ObservedPlan,
  { instance: running, baseline }: Partial<Running> = {},
): string | undefined {
  if (running && (running.database !== database || running.owner !== owner)) {
    return `spec.parameters.database and owner cannot change once the service is placed; set them back to ${running.database} and ${running.owner}`;
  }
  const limit = Math.max(spec.backup?.retentionDays ?? Infinity, baseline?.backup?.retentionDays ?? 0);
  return (backup.retentionDays ?? 0) > limit
    ? `spec.parameters.backup.retentionDays may be at most the plan's ${limit}`
    : undefined;
}

export function quotaFault({ slots }: Usage, { name, maxSlots }: Admitted['plan']): Unmet | undefined {
  if (maxSlots === 0 || slots < maxSlots) return undefined;
  const message = `plan ${name} allows ${maxSlots} in a Project, and this one holds ${slots}, retained instances included`;
  return { reason: 'PlanQuotaExceeded', message };
}

/** What a new service gets of its plan, or why it cannot have what it chooses. */
function offerTo(
  name: string,
  { spec, restore }: ObservedService,
  { family = '', spec: plan }: ObservedPlan,
) {
  const { capacity, backup = {} } = plan;
  const version = imageFor(plan, spec.engineVersion);
  const fault = computeFault(plan, spec.compute) ?? storageFault(plan, spec.storage);
  if ('fault' in version || fault) {
    return notEntitled(`plan ${spec.planRef.name} ${'fault' in version ? version.fault : (fault ?? '')}`);
  }
  const chosen = (given: string | number | undefined, otherwise: string | number) =>
    String(given === '' ? otherwise : (given ?? otherwise));
  return {
    ...{ family, name, engineVersion: String(plan.engineVersion), image: version.image },
    cpu: chosen(spec.compute?.cpu, capacity.cpu),
    memory: chosen(spec.compute?.memory, capacity.memory),
    storage: chosen(spec.storage?.size, capacity.storage),
    storageClass: capacity.storageClass,
    backup: { endpoint: backup.objectStoreEndpoint, claim: backup.objectBucketClaimName },
    restored: restore === undefined ? undefined : true,
  };
}

function baselineOf({ spec }: ObservedService, { spec: { backup = {} } }: ObservedPlan, running?: Running) {
  return {
    backup: { schedule: backup.schedule, retentionDays: backup.retentionDays },
    ...(running ? running.baseline : { spread: true }),
    instances: spec.topology?.instances,
  };
}

/** A running instance keeps its size, version, object store, schedule and retention, even if the plan changes them. */
export function admit(
  { ref, plan, usage }: ServiceObservation,
  service: ObservedService,
  running?: Running,
): Admitted | Unmet {
  const { spec, parameters } = service;
  if (spec.placement.mode !== 'TenantCluster') {
    return notEntitled(
      `Tenure runs services on a Project's own clusters alone: spec.placement.mode must be TenantCluster, not ${spec.placement.mode}`,
    );
  }
  if (!plan) return notEntitled(`there is no ManagedServicePlan ${spec.planRef.name}`);
  const denied = entitlement(service, plan, running);
  if (denied) return notEntitled(denied);
  if ('fault' in parameters) return rejected(parameters.fault);
  const wrong = parameterFault(parameters, plan, running);
  if (wrong) return rejected(wrong);

  const terms = { name: spec.planRef.name, maxSlots: plan.spec.maxInstancesPerProject };
  const before = running?.instance ?? quotaFault(usage, terms) ?? offerTo(ref.name, service, plan);
  if ('reason' in before) return before;
  const baseline = baselineOf(service, plan, running);
  const {
    schedule = baseline.backup.schedule,
    retentionDays = baseline.backup.retentionDays,
    method,
  } = parameters.backup;
  const instances = instancesOf(service, plan, running);
  return {
    ...{ serviceGeneration: service.generation, deletionPolicy: spec.deletionPolicy, plan: terms, baseline },
    ...{ revises: running?.revision, nodes: nodesFor(instances, running) },
    instance: {
      ...before,
      ...parameters,
      instances,
      backup: { ...before.backup, schedule, retentionDays, method },
    },
  };
}

export const isAdmitted = (result: Admitted | Unmet): result is Admitted => 'instance' in result;
