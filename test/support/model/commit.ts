/** The service activities that write to the hub: src/activities/service/{commit,record}.ts. */
import type { Disposition } from '../../../src/api/services/disposition.js';
import { timestamp } from '../../../src/domain/conditions.js';
import type { PlaneFacts } from '../../../src/domain/plane/observation.js';
import type { Admitted } from '../../../src/domain/service/admission.js';
import type { Reservation } from '../../../src/domain/service/ledger.js';
import { PLANE, same, SOURCE, without, type Pass, type World } from './world.js';

type Service = Reservation['service'];

export function active(w: World, uid: string): Disposition | undefined {
  const disposition = w.dispositions.get(uid);
  return disposition && w.rules.isActive(disposition) ? disposition : undefined;
}

/** The reservation, or the reason for its refusal. */
function reserve(w: World, service: Service, plane: PlaneFacts, admitted: Admitted): Reservation | string {
  const { rules } = w;
  const { instance, plan } = admitted;
  const entry = w.ledger.planes[PLANE];
  if (!entry?.open || entry.generation !== plane.status.registration?.generation || !entry.inventory) {
    return 'LedgerClosed';
  }
  const reservations = rules.charged(w.ledger, [...w.dispositions.values()]);
  const held = reservations[service.uid];
  const usage = rules.usageOf(reservations, { own: service.uid, name: service.name, plan: plan.name });
  const refusal = rules.quotaFault(usage, plan) ?? rules.nameFault(usage);
  if (!held && refusal) return refusal.reason;

  const amounts = rules.amountsOf(instance, instance.instances);
  const wanted = { service, plan: plan.name, plane: PLANE, storageClass: 'standard', ...amounts };
  const others = Object.values(without(reservations, service.uid));
  const room = { inventory: entry.inventory, budgets: plane.spec.storageBudgets ?? [], others };
  if (rules.shortfall(wanted, held, room)) return 'Capacity';
  const reservation = { ...wanted, ...rules.larger(wanted, held) };
  w.putLedger({ reservations: { ...reservations, [service.uid]: reservation } });
  return reservation;
}

function recordDisposition(w: World, plane: PlaneFacts, reservation: Reservation): boolean {
  const { generation, binding } = plane.status.registration ?? {};
  if (!generation || !binding) return false;
  const { service, plan } = reservation;
  const capacity = w.rules.capacityOf(reservation);
  if (!w.dispositions.has(service.uid)) {
    w.dispositions.set(service.uid, {
      metadata: { name: service.uid } as Disposition['metadata'],
      spec: {
        ...{ project: SOURCE.namespace, service, placement: service.uid, plan, dataPlane: PLANE },
        ...{ generation, binding, instanceNamespace: service.uid, capacity },
      },
      status: { outcome: 'Active', outcomeAt: timestamp(w.now) },
    });
  }
  if (!active(w, service.uid)) return false;
  w.putStatus(service.uid, { capacity });
  return true;
}

function recordRevision(w: World, service: Service, admitted: Admitted): void {
  const { serviceGeneration, deletionPolicy } = admitted;
  const instance = { ...admitted.instance, storageClass: 'standard' };
  const stored = w.deployments.get(service.uid);
  if (stored && stored.serviceGeneration > serviceGeneration) return;
  const revision = (stored?.revision ?? 0) + (same(stored?.instance, instance) ? 0 : 1);
  w.deployments.set(service.uid, {
    ...{ project: SOURCE.namespace, service, dataPlane: PLANE },
    ...{ serviceGeneration, deletionPolicy, revision, instance },
  });
  w.wake('plane', 'service');
}

/** Gives the reason for a refusal. Without one it is committed, or what was planned is out of date. */
export function* commitService(w: World, service: Service, admitted: Admitted): Pass<string | undefined> {
  yield 'commitService';
  const [stored, plane] = [w.services.get(service.name), w.plane];
  if (stored?.uid !== service.uid || stored.generation !== admitted.serviceGeneration || !plane) return;
  yield 'reserve';
  if (w.dispositions.has(service.uid) && !active(w, service.uid)) return;
  const reserved = reserve(w, service, plane, admitted);
  if (typeof reserved === 'string') return reserved;
  yield 'recordDisposition';
  if (!recordDisposition(w, plane, reserved)) return;
  yield 'recordRevision';
  const first = !w.deployments.has(service.uid);
  recordRevision(w, service, admitted);
  if (first) yield* removeDeployment(w, service.uid);
  return undefined;
}

export function* trimReservation(w: World, uid: string, revision: number): Pass<void> {
  yield 'trimReservation';
  const [deployment, held] = [w.deployments.get(uid), w.ledger.reservations[uid]];
  if (!held || deployment?.revision !== revision || !active(w, uid)) return;
  const trimmed = { ...held, ...w.rules.amountsOf(deployment.instance, deployment.instance.instances) };
  w.putStatus(uid, { capacity: w.rules.capacityOf(trimmed) });
  w.putLedger({ reservations: { ...w.ledger.reservations, [uid]: trimmed } });
}

export function* releaseReservation(w: World, uid: string): Pass<void> {
  yield 'releaseReservation';
  const disposition = w.dispositions.get(uid);
  if (disposition && w.rules.isHolding(disposition)) return;
  w.putLedger({ reservations: without(w.ledger.reservations, uid) });
}

export function* removeDeployment(w: World, uid: string): Pass<void> {
  yield 'removeDeployment';
  if (active(w, uid)) return;
  w.deployments.delete(uid);
  w.wake('plane', 'service', 'disposition');
}
