/** `serviceLifecycle`, pass by pass, as src/workflows/service takes it. Of the status, only the namespace is kept. */
import type { Outcome } from '../../../src/api/services/disposition.js';
import { timestamp } from '../../../src/domain/conditions.js';
import { isTerminal } from '../../../src/domain/plane/observation.js';
import type { Ending } from '../../../src/domain/service/ending.js';
import type {
  InstanceSight,
  Placement,
  ServiceFacts,
  ServiceObservation as Seen,
} from '../../../src/domain/service/observation.js';
import { active, commitService, releaseReservation, removeDeployment, trimReservation } from './commit.js';
import { observeService } from './observe.js';
import * as remote from './orders.js';
import { AT_ONCE, type Pass, type World } from './world.js';

export function* servicePass(w: World, name: string): Pass {
  const seen = observeService(w, name);
  const { service, reservedFor } = seen;
  if (!service && !seen.placement && reservedFor.length === 0) return undefined;
  const stale = reservedFor.find((uid) => uid !== service?.uid || service.deleting);
  if (stale) {
    yield* releaseReservation(w, stale);
    return AT_ONCE;
  }
  yield 'decideService';
  if (service?.held && w.rules.mayGo(seen, w.now)) {
    w.putService(name, service.uid, { held: false });
    return AT_ONCE;
  }
  if (service && !service.held && !service.deleting) w.putService(name, service.uid, { held: true });
  const pause = yield* follow(w, seen);
  return pause ?? (service && (seen.windowEnd ?? 0) > w.now ? seen.windowEnd : undefined);
}

function* follow(w: World, seen: Seen): Pass {
  const { service, placement, ref } = seen;
  if (!placement) return service && (yield* place(w, seen, service));
  if (service?.uid === placement.serviceUID && !service.status.instanceNamespace) {
    w.putService(ref.name, service.uid, { status: { instanceNamespace: placement.instanceNamespace } });
  }
  if (placement.outcome !== 'Active') {
    if (!placement.deployment) return undefined;
    yield* removeDeployment(w, placement.serviceUID);
    return AT_ONCE;
  }
  const ending = w.rules.endingOf(seen, placement);
  return yield* ending || !service
    ? end(w, seen, placement, ending ?? 'Retain')
    : serve(w, seen, service, placement);
}

function* place(w: World, seen: Seen, service: ServiceFacts): Pass {
  if (service.deleting || service.status.instanceNamespace) return undefined;
  const verdict = w.rules.admit(seen, service);
  const refusal = w.rules.isAdmitted(verdict)
    ? (w.rules.placementFault(seen)?.reason ??
      (yield* commitService(w, { name: seen.ref.name, uid: service.uid }, verdict)))
    : verdict.reason;
  if (!refusal) return AT_ONCE;
  w.reached.add(`refusal ${refusal}`);
  if (seen.reservedFor.length > 0) yield* releaseReservation(w, service.uid);
  return undefined;
}

function* serve(w: World, seen: Seen, service: ServiceFacts, placement: Placement): Pass {
  const { deployment } = placement;
  const plane = w.rules.ownPlane(seen, placement);
  if (plane?.phase === 'Revoking' && placement.applied) yield* remote.recordBackups(w, service.uid);
  if (plane?.phase !== 'Active') return undefined;
  if (deployment?.serviceGeneration !== service.generation) {
    const verdict = w.rules.admit(seen, service, deployment?.instance);
    const ref = { name: seen.ref.name, uid: service.uid };
    const refusal = w.rules.isAdmitted(verdict) ? yield* commitService(w, ref, verdict) : verdict.reason;
    if (!refusal) return AT_ONCE;
    w.reached.add(`refusal ${refusal}`);
  }
  if (deployment) yield* keepRevision(w, placement, deployment.revision);
  return undefined;
}

function* keepRevision(w: World, placement: Placement, revision: number): Pass<void> {
  const { serviceUID: uid, dispatched, overcharged } = placement;
  const sight = dispatched ? yield* remote.inspectInstance(w, uid) : undefined;
  if (sight?.ordered !== revision || w.rules.isKeyStale(placement, sight)) {
    yield* remote.dispatchRevision(w, uid);
  }
  if (overcharged && sight?.state?.revision === revision) yield* trimReservation(w, uid, revision);
}

function* conclude(w: World, seen: Seen, placement: Placement, outcome: Outcome): Pass {
  const retained = outcome === 'Retained' && {
    deletionPolicy: w.rules.policyOf(seen, placement),
    namespaceRelease: w.rules.releasePending('Detached', 'not read yet'),
  };
  yield 'recordOutcome';
  const disposition = active(w, placement.serviceUID);
  if (disposition && (placement.dispatched || !disposition.status?.dispatchedAt)) {
    w.putStatus(placement.serviceUID, { outcome, outcomeAt: timestamp(w.now), ...retained });
  }
  return AT_ONCE;
}

function* end(w: World, seen: Seen, placement: Placement, ending: Ending): Pass {
  const { rules } = w;
  const { serviceUID: uid } = placement;
  if (!placement.dispatched) return yield* conclude(w, seen, placement, 'Withdrawn');
  const plane = rules.ownPlane(seen, placement);
  if (plane?.phase === 'PlaneLost') return undefined;
  if (!plane || isTerminal(plane.phase)) return yield* conclude(w, seen, placement, 'RemoteOutcomeUnknown');
  if (plane.failing.some(({ type }) => type === 'ConnectorHealthy')) return undefined;

  const sight = yield* remote.inspectInstance(w, uid);
  if (sight.namespace === 'Present') {
    const owed = yield* remote.recordBackups(w, uid);
    if (owed && ending === 'Retain' && rules.isOrdinaryRetain(seen, placement)) return 'Retry';
    if (ending !== 'Retain' && plane.phase === 'Active' && rules.isKeyStale(placement, sight)) {
      yield* remote.dispatchRevision(w, uid);
    }
  }
  const outcome = rules.outcomeOf(sight, placement);
  return yield* outcome ? conclude(w, seen, placement, outcome) : giveOrders(w, placement, ending, sight);
}

function* giveOrders(w: World, placement: Placement, ending: Ending, sight: InstanceSight): Pass {
  const { serviceUID: uid, backups } = placement;
  if (typeof ending === 'object' && sight.namespace === 'Present' && sight.end !== 'Detach') {
    w.reached.add(`deletion ${ending.reason}`);
    if (ending.reason === w.rules.FINAL_BACKUP_RUNNING) {
      yield* remote.takeFinalBackup(w, uid);
      return AT_ONCE;
    }
    if (ending.final && backups?.final.state === 'Failed') return backups.final.retryAt;
  }
  const order = w.rules.orderFor(ending, sight);
  if (order === 'Detach') yield* remote.orderDetach(w, uid);
  if (order === 'Deletion') yield* remote.orderDeletion(w, uid);
  return !order && !sight.end && sight.namespace === 'Present' ? undefined : 'Retry';
}
