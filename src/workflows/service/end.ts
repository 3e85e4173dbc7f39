import type { Outcome } from '../../api/services/disposition.js';
import type { Schedule } from '../../domain/backoff.js';
import { isTerminal } from '../../domain/plane/observation.js';
import { isKeyStale } from '../../domain/service/backups.js';
import {
  AWAITING_BACKUPS,
  awaitingBackups,
  FINAL_BACKUP_RUNNING,
  isOrdinaryRetain,
  orderFor,
  outcomeOf,
  ownPlane,
  policyOf,
  type Ending,
} from '../../domain/service/ending.js';
import type { InstanceObservation, Placement, ServiceObservation } from '../../domain/service/observation.js';
import { nameFault } from '../../domain/service/placement.js';
import {
  stateAfterEnd,
  stateWhileEnding,
  placedStatus,
  unplacedStatus,
} from '../../domain/service/status.js';
import { quick, remote } from '../activities.js';
import { activityFault } from '../core/failures.js';
import { requeueIfAhead, REQUEUE_NOW, type Result } from '../core/requeue.js';
import { takeBackup } from './backup.js';
import type { ServiceRun } from './run.js';

const RECHECK: Schedule = { firstMs: 250, maxMs: 60_000 };

/** One reconcile of a placement that must end. It is Active until there is evidence of what became of it. */
export async function end(
  run: ServiceRun,
  observed: ServiceObservation,
  placement: Placement,
  ending: Ending,
): Promise<Result> {
  const { serviceUID, dispatched } = placement;
  const conclude = (outcome: Outcome) =>
    quick(`Outcome: ${outcome}`)
      .recordOutcome(serviceUID, outcome, { dispatched, deletionPolicy: policyOf(observed, placement) })
      .then(() => REQUEUE_NOW);
  if (!dispatched) return conclude('Withdrawn');
  const plane = ownPlane(observed, placement);
  // A lost plane gives its instances their outcome itself.
  if (plane?.phase === 'PlaneLost') return undefined;
  if (!plane || isTerminal(plane.phase)) return conclude('RemoteOutcomeUnknown');

  if (!isAwaitingBackups(observed, ending)) await tell(run, observed, placement, ending);
  if (plane.failing.some(({ type }) => type === 'ConnectorHealthy')) return run.withinWindow();

  const instance = await remote('Inspect the instance').inspectInstance(serviceUID);
  const owed = instance.namespace === 'Present' ? await recordLastBackups(observed, placement, ending) : [];
  await tell(run, observed, placement, owed.length > 0 ? awaitingBackups(owed, placement) : ending);
  if (owed.length > 0) return run.loop.backOff('Backups', RECHECK, 'Wait for backups to finish');

  // The key that the cluster is left with is the one that its backups will be restored with.
  if (
    ending !== 'Retain' &&
    plane.phase === 'Active' &&
    instance.namespace === 'Present' &&
    isKeyStale(placement, instance)
  ) {
    await remote("Send the bucket's key").dispatchRevision(serviceUID);
  }
  const outcome = outcomeOf(instance, placement);
  return outcome ? conclude(outcome) : giveOrders(run, placement, ending, instance);
}

/** That status is kept until the cluster has been read again. */
const isAwaitingBackups = ({ service }: ServiceObservation, ending: Ending): boolean =>
  ending === 'Retain' &&
  (service?.status.conditions?.some(({ reason }) => reason === AWAITING_BACKUPS) ?? false);

function tell(
  run: ServiceRun,
  observed: ServiceObservation,
  placement: Placement,
  ending: Ending,
): Promise<undefined> {
  const { service } = observed;
  if (!service) return Promise.resolve(undefined);
  return run.record(
    service.uid === placement.serviceUID
      ? placedStatus(observed, placement, stateWhileEnding(observed, placement, ending))
      : unplacedStatus(service, { placed: nameFault({ predecessor: placement.disposition, slots: 0 }) }),
  );
}

/** Records what the engine has finished, and gives the backups that the end must wait for. Only an ordinary Retain waits. */
async function recordLastBackups(
  observed: ServiceObservation,
  placement: Placement,
  ending: Ending,
): Promise<string[]> {
  const mustWait = ending === 'Retain' && isOrdinaryRetain(observed, placement);
  try {
    const { owed } = await remote('Record its backups').recordBackups(placement.serviceUID);
    return mustWait ? owed : [];
  } catch (error) {
    if (mustWait) throw error;
    activityFault(error);
    return [];
  }
}

async function giveOrders(
  run: ServiceRun,
  placement: Placement,
  ending: Ending,
  instance: InstanceObservation,
): Promise<Result> {
  const { serviceUID, backups } = placement;
  if (typeof ending === 'object' && instance.namespace === 'Present' && instance.end !== 'Detach') {
    if (ending.reason === FINAL_BACKUP_RUNNING) return takeBackup(run, placement, 'final', RECHECK);
    if (ending.final && backups?.final.state === 'Failed') {
      return requeueIfAhead(backups.final.retryAt, 'Try the final backup again') ?? REQUEUE_NOW;
    }
  }
  const order = orderFor(ending, instance);
  if (order === 'Detach') await remote('Order the runner to detach').orderDetach(serviceUID);
  if (order === 'Deletion') {
    await remote('Grant the deletion, if the runner answers').orderDeletion(serviceUID);
  }
  if (!order && !instance.end && instance.namespace === 'Present') return undefined;
  return run.withinWindow(run.loop.backOff('Ending', RECHECK, 'Wait for evidence of the outcome'));
}

/** One reconcile after the outcome. A service that was not deleted stays, to say what became of it. */
export async function afterOutcome(
  run: ServiceRun,
  observed: ServiceObservation,
  placement: Placement,
): Promise<Result> {
  if (placement.deployment) {
    await quick('Stop managing the placement').removeDeployment(placement.serviceUID);
    return REQUEUE_NOW;
  }
  if (!observed.service?.deleting) {
    await run.record(placedStatus(observed, placement, stateAfterEnd(placement)));
  }
  return undefined;
}
