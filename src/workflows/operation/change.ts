import { findCondition } from '../../domain/conditions.js';
import { changeFault, describeChange, hasChange } from '../../domain/service/change.js';
import {
  failed,
  managedPlacement,
  rejected,
  reportOf,
  running,
  SERVICE_GONE,
  succeeded,
  type OperationObservation,
  type OperationType,
} from '../../domain/service/operation.js';
import { quick, remote } from '../activities.js';
import type { Result } from '../core/requeue.js';
import { report, type OperationRun } from './run.js';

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
  if (!placement?.deployment || subject?.service?.deleting !== false)
    return report(run, observed, SERVICE_GONE);

  const what = describeChange(wanted);
  const { instance, expansion: request } = placement.deployment;
  const rollingOut = running('RollingOut', `waiting for every server to run with ${what}`);
  if (hasChange(instance, wanted)) {
    const ready = findCondition(subject.service.status.conditions, 'Ready');
    if (await remote('See whether the servers have the change').hasRolledOut(placement.serviceUID)) {
      return report(run, observed, succeeded('Changed', `it runs with ${what}`));
    }
    return report(
      run,
      observed,
      ready?.reason === 'EngineFailed' ? failed(ready.reason, ready.message) : rollingOut,
    );
  }

  if (findCondition(status.conditions, 'Succeeded')?.reason === rollingOut.reason) {
    return report(run, observed, failed('Superseded', 'a later edit of the service has replaced the change'));
  }
  if (request?.operation === uid && request.refusal)
    return report(run, observed, rejected('CapacityExceeded', request.refusal));
  const reserving = running('Reserving', `waiting for ${what} to be reserved`);
  await run.record(reportOf(observed, reserving));
  if (request?.operation !== uid)
    await quick('Ask for the change').requestChange(placement.serviceUID, uid, wanted);
  return report(run, observed, reserving);
}
