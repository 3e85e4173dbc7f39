/** The rules of a restore. */
import { findCondition } from '../conditions.js';
import type { Unmet } from '../plane/rules.js';
import { admit, isAdmitted } from './admission.js';
import { majorOf } from './choices.js';
import { isPlane, type ObservedService, type Placement, type ServiceObservation } from './observation.js';
import {
  entitlementFault,
  failed,
  rejected,
  running,
  succeeded,
  waiting,
  type BackupRecord,
  type OperationObservation,
  type RestoreSource,
  type OperationState,
} from './operation.js';
import { placementFault } from './placement.js';
import { recordedState, stateFromPlane } from './status.js';

const CLUSTER_GONE = rejected(
  'SourceClusterGone',
  "the backup's cluster is gone; create this operation again",
);

const CLUSTER_FAULTS: Record<RestoreSource['cluster'], OperationState | undefined> = {
  Bound: undefined,
  Absent: undefined,
  PlaneGone: CLUSTER_GONE,
  Gone: CLUSTER_GONE,
  Unbound: rejected(
    'SourceBindingChanged',
    "the backup's cluster is no longer bound as it was when the backup was taken",
  ),
  Unreadable: waiting('SourceUnreadable', "the objects that lead to the backup's cluster cannot be read"),
};

/** What is wrong with the backup, or with its source. */
export function sourceFault(observed: OperationObservation): OperationState | undefined {
  const { spec, serviceUID, backup, source } = observed;
  if (!spec.restore) {
    return rejected('InvalidRequest', 'RestoreToNew needs spec.restore, with backupRef and target');
  }
  const { name, uid = backup?.uid } = spec.restore.backupRef;
  if (!backup || !source || backup.uid !== uid) {
    return rejected(
      'BackupNotFound',
      `the Project has no ServiceBackup ${name}${backup ? ' with that UID' : ''}`,
    );
  }
  if (backup.service.name !== spec.serviceRef.name || backup.service.uid !== serviceUID) {
    const { service } = backup;
    return rejected(
      'BackupOfAnotherService',
      `${name} is of service ${service.name} with UID ${service.uid}`,
    );
  }
  if (source.unresolved) {
    return rejected(
      'SourceUnresolved',
      `the instance of ${backup.service.name} may still run; delete its namespace on its cluster, or have an operator resolve ${source.unresolved}`,
    );
  }
  const { phase = 'Pending' } = backup.progress ?? {};
  if (phase !== 'Completed') {
    return (phase === 'Failed' ? rejected : waiting)('BackupNotCompleted', `${name} is ${phase}`);
  }
  if (backup.expired) return rejected('BackupExpired', `the retention of ${name} has ended`);
  return CLUSTER_FAULTS[source.cluster] ?? source.outsideWindow;
}

function engineFault({ plan }: ServiceObservation, { engine }: BackupRecord): OperationState | undefined {
  const offered = `${plan?.family ?? ''} ${majorOf(plan?.spec.engineVersion ?? '')}`;
  const needed = `${engine?.family ?? ''} ${majorOf(engine?.version ?? '')}`;
  return offered === needed
    ? undefined
    : rejected('EngineMismatch', `the backup needs ${needed}, and the target's plan has ${offered}`);
}

/** Why the target is not created. The operation waits for an unhealthy plane. */
export function targetFault({ subject, backup }: OperationObservation): OperationState | undefined {
  if (!subject?.service || !backup) return undefined;
  const { ref, service, plane } = subject;
  if (service.uid) {
    return rejected('TargetExists', `the Project has a service ${ref.name}; choose another name`);
  }
  const denied = entitlementFault(subject, 'RestoreToNew') ?? engineFault(subject, backup);
  if (denied) return denied;
  const admission = admit(subject, service);
  if (!isAdmitted(admission)) return rejected(admission.reason, admission.message);
  const unplaced = placementFault(subject);
  if (unplaced && unplaced.reason !== 'ClusterNotEligible') {
    return rejected(unplaced.reason, unplaced.message);
  }
  if (!isPlane(plane)) return undefined;
  const troubled = stateFromPlane(plane) ?? unplaced;
  if (troubled) return waiting(troubled.reason, troubled.message);
  const attested = findCondition(plane.failing, 'BackupAdmissionReady');
  const judge = attested?.reason === 'ControlPlaneNotHosted' ? rejected : waiting;
  return attested && judge('BackupAdmissionNotReady', `on the target's plane, ${attested.message}`);
}

const UNREACHABLE = 'SourceUnreachable';

export const TARGET_GONE = failed('TargetGone', 'the target was deleted before it was ready');

/** The target, if this restore has created it. */
export function ownTarget({ subject, status, effect }: OperationObservation): ObservedService | undefined {
  const target = subject?.service;
  const isOwn =
    target?.uid && (status.targetRef ? status.targetRef.uid === target.uid : target.restore === effect);
  return isOwn ? target : undefined;
}

/**
 * One failed request does not reject the restore: the cluster gets as long to answer as a plane gets before it is
 * suspended. `retryingSince` is when the workflow's current backoff began.
 */
export function judgeRecovery(
  { reason, message }: Unmet,
  { status, patienceMs }: OperationObservation,
  retryingSince: number | undefined,
  now: number,
): OperationState {
  if (reason !== UNREACHABLE) return rejected(reason, message);
  const wasFailing = findCondition(status.conditions, 'Succeeded')?.reason === UNREACHABLE;
  const since = (wasFailing ? retryingSince : undefined) ?? now;
  return (now - since >= patienceMs ? rejected : waiting)(reason, message);
}

/** The state of the restore, by its target alone. */
export function judgeTarget(
  target: ObservedService,
  placement: Placement | undefined,
  targetTime?: string,
): OperationState {
  const { phase, message } = recordedState(target.status) ?? { message: 'it has not been placed yet' };
  if (target.deleting) return TARGET_GONE;
  const hint = targetTime
    ? '. If nothing was committed and archived after the targetTime, set spec.restore.latest instead'
    : '';
  if (phase === 'Failed' || phase === 'Retained') return failed('TargetFailed', message + hint);
  if (placement?.deployment && !placement.deployment.instance.restored) {
    return failed(
      'TargetFailed',
      'the target lost its annotation before it was placed, and is an empty database',
    );
  }
  return phase === 'Ready'
    ? succeeded('Restored', 'the target is ready')
    : running('Restoring', `the target is ${phase ?? 'Pending'}: ${message}`);
}

/** The state of a restore whose target cannot be given the backup. */
export function judgeHandOver(fault: Unmet | OperationState): OperationState {
  const lasting = 'phase' in fault ? fault.phase === 'Rejected' : fault.reason !== UNREACHABLE;
  return lasting
    ? failed(fault.reason, `${fault.message}. The target holds no data; delete it`)
    : running(fault.reason, fault.message);
}
