import { findCondition } from '../../domain/conditions.js';
import { changeFault, describeChange, hasChange } from '../../domain/service/change.js';
import type { ObservedService } from '../../domain/service/observation.js';
import {
  failed,
  managedPlacement,
  rejected,
  reportOf,
  running,
  SERVICE_GONE,
  succeeded,
  type OperationObservation,
  type OperationState,
  type OperationType,
} from '../../domain/service/operation.js';
import { quick, remote } from '../activities.js';
import type { Result } from '../core/requeue.js';
import { report, type OperationRun } from './run.js';

const ROLLING_OUT = 'RollingOut';

async function followRollout(
  serviceUid: string,
  { status }: ObservedService,
  what: string,
): Promise<OperationState> {
  if (await remote('See whether the servers have the change').hasRolledOut(serviceUid)) {
    return succeeded('Changed', `it runs with ${what}`);
  }
  const ready = findCondition(status.conditions, 'Ready');
  return ready?.reason === 'EngineFailed'
    ? failed(ready.reason, ready.message)
    : running(ROLLING_OUT, `waiting for every server to run with ${what}`);
}

/** Asks the service's workflow to reserve the change and sign it as a revision, and waits for the servers to follow. */
export async function change(
  run: OperationRun,
  observed: OperationObservation,
  type: OperationType,
): Promise<Result> {
  const { uid, status, serviceUID, subject, change: wanted = {} } = observed;
  const fault = status.phase === 'Running' ? undefined : changeFault(observed, type);
  if (fault) return report(run, observed, fault);
  const placement = managedPlacement(observed, serviceUID);
  if (!placement?.deployment || subject?.service?.deleting !== false) {
    return report(run, observed, SERVICE_GONE);
  }

  const what = describeChange(wanted);
  const { instance, expansion: request } = placement.deployment;
  if (hasChange(instance, wanted)) {
    return report(run, observed, await followRollout(placement.serviceUID, subject.service, what));
  }

  if (findCondition(status.conditions, 'Succeeded')?.reason === ROLLING_OUT) {
    return report(run, observed, failed('Superseded', 'a later edit of the service has replaced the change'));
  }
  if (request?.operation === uid && request.refusal) {
    return report(run, observed, rejected('CapacityExceeded', request.refusal));
  }
  const reserving = running('Reserving', `waiting for ${what} to be reserved`);
  await run.record(reportOf(observed, reserving));
  if (request?.operation !== uid) {
    await quick('Ask for the change').requestChange(placement.serviceUID, uid, wanted);
  }
  return report(run, observed, reserving);
}
