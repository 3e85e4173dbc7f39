import { patched } from '@temporalio/workflow';
import {
  failed,
  managedPlacement,
  rejected,
  reportOf,
  runnerTooOld,
  running,
  SERVICE_GONE,
  startFault,
  succeeded,
  type OperationObservation,
} from '../../domain/service/operation.js';
import { remote } from '../activities.js';
import type { Result } from '../core/requeue.js';
import { report, type OperationRun } from './run.js';

const ROTATING = running(
  'Rotating',
  "waiting for the runner and the engine's operator to change the password",
);
const ROTATED = succeeded(
  'Rotated',
  'the owner has a new password, which its bindings get too; restart what uses them',
);

export async function rotate(run: OperationRun, observed: OperationObservation): Promise<Result> {
  const { status, serviceUID, subject, effect } = observed;
  if (!patched('rotation')) {
    return report(run, observed, rejected('UnsupportedOperation', 'it was asked for before an upgrade'));
  }
  const begun = status.phase === 'Running';
  const fault = begun ? undefined : startFault(observed, 'RotateCredentials');
  if (fault) return report(run, observed, fault);
  const placement = managedPlacement(observed, serviceUID);
  if (!placement || subject?.service?.deleting !== false) return report(run, observed, SERVICE_GONE);
  if (
    !begun &&
    !(await remote('Check the runner').runnerUnderstands(run.ref.namespace, placement.plane, 'Rotation'))
  ) {
    return report(run, observed, runnerTooOld('rotate a credential'));
  }

  await run.record(reportOf(observed, ROTATING));
  const end = await remote('Order the rotation, and see whether it has ended').orderRotation(
    placement.serviceUID,
    effect,
  );
  if (!end) return report(run, observed, ROTATING);
  return report(run, observed, end.fault ? failed('RotationFailed', end.fault) : ROTATED);
}
