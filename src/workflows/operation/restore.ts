import { isPlane, type ObservedService } from '../../domain/service/observation.js';
import {
  managedPlacement,
  reportOf,
  runnerTooOld,
  running,
  type OperationObservation,
  type OperationState,
} from '../../domain/service/operation.js';
import {
  judgeHandOver,
  judgeRecovery,
  judgeTarget,
  ownTarget,
  sourceFault,
  TARGET_GONE,
  targetFault,
} from '../../domain/service/restore.js';
import { quick, remote } from '../activities.js';
import { REQUEUE_NOW, type Result } from '../core/requeue.js';
import { reserveStorage } from './expand.js';
import { report, type OperationRun } from './run.js';

/** Checks the source, creates the target, hands it the backup, and waits for it to be ready. */
export async function restore(run: OperationRun, observed: OperationObservation): Promise<Result> {
  const { status, backup } = observed;
  const backupRef = status.backupRef ?? (backup && { name: backup.name, uid: backup.uid });
  const target = ownTarget(observed);
  if (target) {
    const refs = { backupRef, targetRef: { name: observed.subject?.ref.name ?? '', uid: target.uid } };
    if (!status.targetRef) {
      await run.record(reportOf(observed, running('TargetCreated', 'the target has been made'), refs));
    }
    return report(run, observed, await follow(run, observed, target), refs);
  }
  if (status.targetRef) return report(run, observed, TARGET_GONE);

  const fault = sourceFault(observed) ?? targetFault(observed) ?? (await recoveryFault(run, observed));
  if (fault) return report(run, observed, fault);
  await run.record(
    reportOf(observed, running('CreatingTarget', 'the backup can be restored'), { backupRef }),
  );
  await quick('Create the target').createTarget({ ...run.ref, uid: observed.uid });
  return REQUEUE_NOW;
}

async function recoveryFault(
  run: OperationRun,
  observed: OperationObservation,
): Promise<OperationState | undefined> {
  const { spec, subject } = observed;
  if (spec.restore?.targetTime && subject && isPlane(subject.plane)) {
    const understands = await remote('Check the runner').runnerUnderstands(
      run.ref.namespace,
      subject.plane.name,
      'RestoreToTime',
    );
    if (!understands) return runnerTooOld('restore to a point in time');
  }
  const fault = await remote('Try the recovery credential').checkRecovery({ ...run.ref, uid: observed.uid });
  return fault ? judgeRecovery(fault, observed, run.carried.retry?.since, Date.now()) : undefined;
}

/** Once the target has been applied on its plane, it is handed the backup. */
async function follow(
  run: OperationRun,
  observed: OperationObservation,
  target: ObservedService,
): Promise<OperationState> {
  const placement = managedPlacement(observed, target.uid);
  const state = judgeTarget(target, placement, observed.spec.restore?.targetTime);
  if (state.phase !== 'Running' || !placement?.applied || !placement.deployment) return state;
  const { serviceUID, deployment } = placement;
  if (await remote('See whether the target has the backup').isHandedOver(serviceUID)) return state;
  const fault =
    sourceFault(observed) ??
    (await reserveStorage(observed, placement)) ??
    (await remote('Hand over the recovery credential and the signed order').handOverBackup(
      { ...run.ref, uid: observed.uid },
      serviceUID,
      deployment.revision,
    ));
  return fault ? judgeHandOver(fault) : state;
}
