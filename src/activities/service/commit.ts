/** Reserves, records the disposition, and writes the revision: in that order, and all before anything is sent. */
import type { DeploymentSpec } from '../../api/services/deployment.js';
import type { Disposition } from '../../api/services/disposition.js';
import { Dispositions, ManagedServices, Planes, ServiceDeployments } from '../../api/services/kinds.js';
import { instanceNamespaceOf, RECORD_FINALIZER, SERVICES_LABEL } from '../../api/services/names.js';
import { timestamp } from '../../domain/conditions.js';
import { sameJson } from '../../domain/json.js';
import { changed, hasChange } from '../../domain/service/change.js';
import { nodesFor, type Admitted } from '../../domain/service/admission.js';
import { bytes } from '../../domain/quantity.js';
import { amountsOf, capacityOf, type Reservation } from '../../domain/service/capacity.js';
import { isActive, isHolding } from '../../domain/service/dispositions.js';
import { charged } from '../../domain/service/ledger.js';
import { reserve, type Commitment } from '../../domain/service/reserve.js';
import type { Refusals } from '../../domain/service/status.js';
import { retryingConflicts } from '../../kube/client.js';
import type { Registrar } from '../plane/context.js';
import { changeLedger, ledgerOf, without } from '../plane/ledger.js';
import { removeDeployment } from './record.js';
import { inProject, recordsOf, whileActive, type ServiceRef } from './records.js';

function recordMetadata(
  registrar: Registrar,
  { ref, plane }: Commitment,
  record: 'disposition' | 'deployment',
) {
  const records = recordsOf(registrar, ref.uid);
  const labels = {
    [SERVICES_LABEL.project]: ref.namespace,
    [SERVICES_LABEL.service]: ref.name,
    [SERVICES_LABEL.placement]: records.deployment.name,
    [SERVICES_LABEL.dataPlane]: plane.metadata.name,
  };
  return { ...records[record], labels, finalizers: [RECORD_FINALIZER] };
}

/** Returns the disposition, unless it has ended. */
async function recordDisposition(
  registrar: Registrar,
  commitment: Commitment,
  reservation: Reservation,
): Promise<Disposition | undefined> {
  const { kube } = registrar;
  const { ref, plane } = commitment;
  const { id, deployment } = recordsOf(registrar, ref.uid);
  const { generation, binding } = plane.status?.registration ?? {};
  if (!generation || !binding) return undefined;
  const capacity = capacityOf(reservation);
  const spec = {
    project: ref.namespace,
    service: reservation.service,
    placement: deployment.name,
    plan: reservation.plan,
    dataPlane: reservation.plane,
    generation,
    binding,
    instanceNamespace: instanceNamespaceOf(ref.name, id),
    capacity,
  };
  const metadata = recordMetadata(registrar, commitment, 'disposition');
  const stored = await kube.ensure(Dispositions, { metadata, spec });
  return whileActive(registrar, ref.uid, (status) => {
    const resized = !sameJson(capacity, status.capacity ?? stored.spec.capacity);
    const first = status.outcome ? {} : { outcome: 'Active' as const, outcomeAt: timestamp(kube.now()) };
    return resized || !status.outcome ? { ...first, ...(resized && { capacity }) } : undefined;
  });
}

function recordRevision(
  registrar: Registrar,
  commitment: Commitment,
  { storageClass, service, plane }: Reservation,
): Promise<unknown> {
  const { kube } = registrar;
  const { ref, admitted } = commitment;
  const { serviceGeneration, deletionPolicy, baseline, revises } = admitted;
  const instance = { ...admitted.instance, storageClass };
  const metadata = recordMetadata(registrar, commitment, 'deployment');
  const spec: DeploymentSpec = {
    project: ref.namespace,
    service,
    dataPlane: plane,
    serviceGeneration,
    deletionPolicy,
    revision: 1,
    instance,
    baseline,
  };
  return retryingConflicts(async () => {
    const stored = await kube.get(ServiceDeployments, metadata);
    if (!stored) {
      await kube.create(ServiceDeployments, { metadata, spec });
      // If the placement has ended meanwhile, nothing else would remove the deployment.
      return removeDeployment(registrar, ref.uid);
    }
    // Storage never shrinks, so a smaller size also means that this write is stale.
    const late =
      (revises ?? stored.spec.revision) !== stored.spec.revision ||
      bytes(stored.spec.instance.storage) > bytes(instance.storage);
    if (late || stored.spec.serviceGeneration > serviceGeneration) return stored;
    const { expansion: asked } = stored.spec;
    const expansion = asked && !hasChange(instance, asked) ? asked : undefined;
    const revision = stored.spec.revision + (sameJson(stored.spec.instance, instance) ? 0 : 1);
    return kube.update(ServiceDeployments, {
      ...stored,
      spec: { ...stored.spec, ...spec, revision, expansion },
    });
  });
}

function reserveInLedger(
  registrar: Registrar,
  commitment: Commitment,
): Promise<Reservation | Refusals | null> {
  const { ref, plane } = commitment;
  const records = recordsOf(registrar, ref.uid);
  const key = records.disposition.name;
  return changeLedger(registrar, ref.namespace, async (ledger) => {
    const dispositions = await registrar.kube.list(Dispositions, inProject(registrar, ref.namespace));
    const own = dispositions.find(({ metadata }) => metadata.name === key);
    if (own && (!isActive(own) || own.spec.dataPlane !== plane.metadata.name)) return null;
    const reservations = charged(ledger, dispositions);
    const deployment =
      reservations[key]?.recovered && (await registrar.kube.get(ServiceDeployments, records.deployment));
    const result = reserve({ ...ledger, reservations }, key, {
      ...commitment,
      committed: deployment?.spec.instance,
    });
    if ('plane' in result) ledger.reservations = { ...reservations, [key]: result };
    return result;
  });
}

async function commit(registrar: Registrar, commitment: Commitment): Promise<Refusals | null> {
  const reserved = await reserveInLedger(registrar, commitment);
  if (!reserved || !('plane' in reserved)) return reserved;
  const disposition = await recordDisposition(registrar, commitment, reserved);
  if (!disposition) return null;

  // From now on every reservation sees the disposition. If the ledger was lost before that, another may have taken the room.
  const { reservations } = await ledgerOf(registrar, commitment.ref.namespace);
  const confirmed = sameJson(reservations[disposition.metadata.name], reserved)
    ? reserved
    : await reserveInLedger(registrar, commitment);
  if (!confirmed || !('plane' in confirmed)) return confirmed;
  await recordRevision(registrar, commitment, confirmed);
  return null;
}

/** Places a service, or revises it. `null` means that it is committed, or that what was planned is out of date. */
export async function commitService(
  registrar: Registrar,
  ref: ServiceRef,
  planeName: string,
  admitted: Admitted,
): Promise<Refusals | null> {
  const { kube } = registrar;
  const [service, plane] = await Promise.all([
    kube.get(ManagedServices, ref),
    kube.get(Planes, { name: planeName }),
  ]);
  if (
    service?.metadata.uid !== ref.uid ||
    service.metadata.generation !== admitted.serviceGeneration ||
    !plane
  ) {
    return null;
  }
  return commit(registrar, { ref, plane, admitted });
}

/** Revises a service with the change that an operation has requested, or records why that is refused. */
export async function commitExpansion(registrar: Registrar, ref: ServiceRef): Promise<void> {
  const { kube } = registrar;
  const records = recordsOf(registrar, ref.uid);
  const [service, deployment, disposition] = await Promise.all([
    kube.get(ManagedServices, ref),
    kube.get(ServiceDeployments, records.deployment),
    kube.get(Dispositions, records.disposition),
  ]);
  const plane = deployment && (await kube.get(Planes, { name: deployment.spec.dataPlane }));
  if (!deployment?.spec.expansion || !disposition || !plane) return;
  const { serviceGeneration, deletionPolicy, revision, expansion } = deployment.spec;
  const admittedSpec =
    service?.metadata.generation === serviceGeneration
      ? service.spec
      : { topology: deployment.spec.instance };
  const { baseline = { instances: admittedSpec.topology?.instances } } = deployment.spec;
  const instance = changed(deployment.spec.instance, expansion);
  const admitted = {
    ...{ serviceGeneration, deletionPolicy, instance, baseline },
    ...{ revises: revision, nodes: nodesFor(instance.instances, deployment.spec) },
    plan: { name: disposition.spec.plan, maxSlots: 0 },
  };
  const refusals = await commit(registrar, { ref, plane, admitted });
  const refusal = refusals?.placed ?? refusals?.accepted;
  if (refusal) {
    await kube.patch(ServiceDeployments, deployment, { spec: { expansion: { refusal: refusal.message } } });
  }
}

/** Frees the capacity that a smaller revision no longer needs, once the runner has applied it. */
export function trimReservation(
  registrar: Registrar,
  project: string,
  serviceUid: string,
  revision: number,
): Promise<void> {
  const { disposition, deployment } = recordsOf(registrar, serviceUid);
  return changeLedger(registrar, project, async (ledger) => {
    const { spec } = (await registrar.kube.get(ServiceDeployments, deployment)) ?? {};
    const reserved = ledger.reservations[disposition.name];
    if (!reserved || spec?.revision !== revision) return;
    const trimmed = { ...reserved, ...amountsOf(spec.instance, spec.instance.instances) };
    if (await whileActive(registrar, serviceUid, () => ({ capacity: capacityOf(trimmed) }))) {
      ledger.reservations[disposition.name] = trimmed;
    }
  });
}

/** Frees what was reserved for a service, unless a disposition holds it. */
export function releaseReservation(registrar: Registrar, project: string, serviceUid: string): Promise<void> {
  const { disposition: ref } = recordsOf(registrar, serviceUid);
  return changeLedger(registrar, project, async (ledger) => {
    const disposition = await registrar.kube.get(Dispositions, ref);
    if (!disposition || !isHolding(disposition)) ledger.reservations = without(ledger.reservations, ref.name);
  });
}
