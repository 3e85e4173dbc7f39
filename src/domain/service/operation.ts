/** Whether an operation may begin, and what its status says. */
import type { BackupOrigin, BackupProgress } from '../../api/services/backup.js';
import type { Change } from '../../api/services/deployment.js';
import { OPERATION_TYPES } from '../../api/services/names.js';
import type { ServiceOperation } from '../../api/services/operation.js';
import { findCondition } from '../conditions.js';
import type { Check } from '../plane/observation.js';
import type { Unmet } from '../plane/rules.js';
import { plain } from '../text.js';
import { bytes } from '../quantity.js';
import { ownPlane } from './ending.js';
import type { Placement, ServiceObservation } from './observation.js';
import { hasEnded } from './placement.js';
import { MAY_BACK_UP, stateFromPlane } from './status.js';

type Status = NonNullable<ServiceOperation['status']>;

export type OperationReport = Omit<Status, 'conditions' | 'reason' | 'message'> & { conditions?: Check[] };

export interface OperationState extends Unmet {
  phase: NonNullable<Status['phase']>;
}

export interface BackupRecord {
  name: string;
  uid: string;
  service: { name: string; uid: string };
  origin: BackupOrigin;
  progress?: BackupProgress;
  expired: boolean;
  /** The storage of each instance, in bytes and as it was written. */
  storage?: { bytes: number; text: string };
  engine?: { family: string; version: string };
}

/** The current state of a backup's source service and cluster. */
export interface RestoreSource {
  /** Its disposition, if that is unresolved. */
  unresolved?: string;
  /** Of an `Absent` cluster, the Project's key is used. `PlaneGone` and `Gone` are only in old histories. */
  cluster: 'Bound' | 'Absent' | 'Unbound' | 'Unreadable' | 'PlaneGone' | 'Gone';
  /** Why the target time cannot be reached. */
  outsideWindow?: OperationState;
}

export interface OperationObservation {
  uid: string;
  spec: Omit<ServiceOperation['spec'], 'parameters'>;
  status: OperationReport;
  /** What is wrong with its parameters. */
  requestFault?: string;
  /** Whether the annotation asks to cancel it. */
  cancelled?: boolean;
  /** What a Resize, a Scale or a MinorUpgrade asks for. */
  change?: Change;
  serviceUID?: string;
  /** Names what it creates. It is derived from the idempotency key, so operations that share one create one object. */
  effect: string;
  /** Another operation with the same key, which takes precedence. */
  twin?: { name: string; sameRequest: boolean; status: OperationReport };
  /** Absent when it is its turn. */
  position?: 'OverLimit' | 'Behind';
  /** The service that it works on; for a restore, the target, as it is or as it would be. */
  subject?: ServiceObservation;
  /** The backup record that it creates or restores. */
  backup?: BackupRecord;
  source?: RestoreSource;
  /** The storage that each instance is to have, and what it has now, in bytes. */
  size?: { bytes: number; text: string };
  storageBytes?: number;
  /** How long a source's cluster may fail to answer. */
  patienceMs: number;
}

const inState = (phase: OperationState['phase']) => (reason: string, message: string) => ({
  phase,
  reason,
  message,
});
export const waiting = inState('Pending');
export const running = inState('Running');
export const succeeded = inState('Succeeded');
export const rejected = inState('Rejected');
export const failed = inState('Failed');

export const isFinal = ({ phase }: OperationReport): boolean =>
  phase === 'Succeeded' || phase === 'Rejected' || phase === 'Failed' || phase === 'Cancelled';

/** Such an operation does not hold its idempotency key. */
export const hadNoEffect = (phase: string | undefined): boolean =>
  phase === 'Rejected' || phase === 'Cancelled';

/** Operations that have been accepted and have not ended, in one Project. */
export const MAX_OPEN_OPERATIONS = 1000;

export const QUEUED = 'Queued';

export type OperationType = (typeof OPERATION_TYPES)[number];

export const typeOf = (given: string): OperationType | undefined =>
  OPERATION_TYPES.find((it) => it.toLowerCase() === given.trim().toLowerCase());

export function reportOf(
  { status, serviceUID, cancelled }: OperationObservation,
  { phase, reason, message }: OperationState,
  made: Pick<Status, 'backupRef' | 'targetRef'> = {},
): OperationReport {
  const outcome = phase === 'Succeeded' ? 'True' : 'False';
  return {
    ...status,
    ...made,
    phase,
    serviceUID,
    conditions: [
      {
        type: 'Succeeded',
        status: isFinal({ phase }) ? outcome : 'Unknown',
        reason,
        message: plain(
          cancelled && phase === 'Running' ? `${message}. It has started, and cannot be cancelled` : message,
        ),
      },
    ],
  };
}

/** The result, if the request alone decides it. A repeated operation gets the result of the first. */
export function settledByRequest(observed: OperationObservation): OperationReport | undefined {
  const { spec, twin, status, cancelled, requestFault } = observed;
  if (cancelled && status.phase !== 'Running') {
    return reportOf(observed, inState('Cancelled')('Cancelled', 'it was cancelled before it started'));
  }
  if (!typeOf(spec.type)) {
    const message = `${spec.type} is not supported on tenant clusters; the types are ${OPERATION_TYPES.join(', ')}`;
    return reportOf(observed, rejected('UnsupportedOperation', message));
  }
  if (requestFault && status.phase !== 'Running') {
    return reportOf(observed, rejected('InvalidRequest', requestFault));
  }
  if (observed.position === 'OverLimit') {
    const message = `the Project has ${MAX_OPEN_OPERATIONS} operations that have not ended; create this one again when some have`;
    return reportOf(observed, rejected('TooManyOperations', message));
  }
  if (twin?.sameRequest === false) {
    const message = `operation ${twin.name} has this idempotencyKey, and asks for something else; use another key`;
    return reportOf(observed, rejected('IdempotencyConflict', message));
  }
  return twin && isFinal(twin.status) ? twin.status : undefined;
}

export function entitlementFault(
  { service, plan }: ServiceObservation,
  type: OperationType,
): OperationState | undefined {
  const name = service?.spec.planRef.name ?? '';
  const allowed = plan?.spec.operations?.allowed ?? [];
  if (allowed.includes(type)) return undefined;
  const offers = `plan ${name} allows ${allowed.join(', ') || 'no operation'}, and not ${type}`;
  return rejected('PlanNotEntitled', plan ? offers : `there is no ManagedServicePlan ${name}`);
}

/** The placement of the operation's own service, while the hub manages that. */
export function managedPlacement(
  { subject }: OperationObservation,
  serviceUID?: string,
): Placement | undefined {
  const placement = subject?.placement;
  return placement?.serviceUID === serviceUID && placement?.outcome === 'Active' ? placement : undefined;
}

export const SERVICE_GONE = failed('ServiceGone', 'the service is being deleted, or is no longer managed');

export const runnerTooOld = (what: string): OperationState =>
  rejected(
    'RunnerTooOld',
    `the plane's runner does not understand an order to ${what}; an operator upgrades it in the ServiceFamilyBundle`,
  );

/** Why an operation on a running service does not begin. */
export function startFault(observed: OperationObservation, type: OperationType): OperationState | undefined {
  const { spec, subject, serviceUID } = observed;
  const { name } = spec.serviceRef;
  if (!subject?.service) return rejected('ServiceNotFound', `the Project has no service ${name}`);
  const { service, placement } = subject;
  if (service.uid !== serviceUID) {
    return rejected(
      'ServiceIdentityChanged',
      `${name} is another service than the one with UID ${serviceUID ?? ''}`,
    );
  }
  if (service.deleting) return rejected('ServiceDeleting', `${name} is being deleted`);
  const denied = entitlementFault(subject, type);
  if (denied) return denied;
  if (observed.position === 'Behind') {
    return waiting(QUEUED, `waiting for earlier ${type} operations of ${name}`);
  }
  const unplaced = waiting('ServiceNotReady', `${name} does not run on its cluster yet`);
  if (placement?.serviceUID !== serviceUID) return unplaced;
  const plane = ownPlane(subject, placement);
  if (placement.outcome !== 'Active' || !plane || hasEnded(plane)) {
    return rejected('DataPlaneRetired', `the registration of the cluster of ${name} has ended`);
  }
  const troubled = stateFromPlane(plane);
  if (troubled) return waiting(troubled.reason, troubled.message);
  return placement.applied ? undefined : unplaced;
}

export function backupFault(observed: OperationObservation): OperationState | undefined {
  const ready = findCondition(observed.subject?.service?.status.conditions, 'BackupReady', 'False');
  const blocking = ready && !MAY_BACK_UP.includes(ready.reason);
  return startFault(observed, 'Backup') ?? (blocking ? waiting(ready.reason, ready.message) : undefined);
}

export function expansionFault(observed: OperationObservation): OperationState | undefined {
  const { size, storageBytes = 0, subject } = observed;
  if (!size) return rejected('InvalidRequest', 'ExpandStorage needs spec.parameters.size, such as 20Gi');
  const fault = startFault(observed, 'ExpandStorage');
  if (fault || !subject?.placement) return fault;
  if (size.bytes < storageBytes) {
    const now = subject.placement.deployment?.instance.storage ?? '';
    return rejected(
      'InvalidRequest',
      `storage cannot shrink: each instance has ${now}, and ${size.text} is less`,
    );
  }
  const { maxStorage } = subject.plan?.spec.capacity ?? {};
  if (maxStorage && size.bytes > Math.max(storageBytes, bytes(maxStorage))) {
    return rejected('PlanLimitExceeded', `the plan allows storage up to ${maxStorage}, not ${size.text}`);
  }
  return ownPlane(subject, subject.placement)?.capabilities.includes('volumeExpansion')
    ? undefined
    : rejected(
        'ExpansionUnsupported',
        'the plane has no storage class that is qualified to expand volumes in use',
      );
}
