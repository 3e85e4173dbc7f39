/** A service's status, derived from one observation. */
import type { ServiceStatus } from '../../api/services/service.js';
import type { InstanceState } from '../../protocol/instance.js';
import { findCondition } from '../conditions.js';
import { isRequired } from '../plane/fitness.js';
import type { Check } from '../plane/observation.js';
import type { Unmet } from '../plane/rules.js';
import { plain } from '../text.js';
import { ownPlane, type Ending } from './ending.js';
import type {
  InstanceObservation,
  Placement,
  PlaneView,
  ObservedService,
  ServiceObservation,
  ServiceReport,
} from './observation.js';
import { hasEnded } from './placement.js';

/** The phase, with what the condition Ready says. */
export interface ServiceState extends Unmet {
  phase: NonNullable<ServiceStatus['phase']>;
  /** What the runner says of its backups, if that has been read. */
  backups?: InstanceState['backups'];
}

/** Why the spec as it now is has not been committed. */
export interface Refusals {
  accepted?: Unmet;
  placed?: Unmet;
}

function check(type: string, fault: Unmet | undefined, otherwise: Unmet): Check {
  const { reason, message } = fault ?? otherwise;
  return { type, status: fault ? 'False' : 'True', reason, message: plain(message) };
}

const ACCEPTED = { reason: 'Accepted', message: 'the plan allows it' };

export function unplacedStatus(service: ObservedService, { accepted, placed }: Refusals): ServiceReport {
  const unplaced = placed ?? { reason: 'NotAccepted', message: 'it is not placed before it is accepted' };
  return {
    phase: accepted ? 'Rejected' : 'Pending',
    observedGeneration: service.generation,
    conditions: [
      check('Accepted', accepted, ACCEPTED),
      check('Placed', unplaced, unplaced),
      check('Ready', accepted ?? unplaced, unplaced),
    ],
  };
}

/** The state that an unhealthy or ending plane imposes on its services, in order of precedence. */
export function stateFromPlane(plane: PlaneView | undefined): ServiceState | undefined {
  if (!plane || hasEnded(plane)) {
    return {
      phase: 'Degraded',
      reason: 'DataPlaneRetired',
      message: plane?.clusterEnds
        ? 'the cluster is being deleted, and the data of the instance goes with it'
        : "the cluster's registration has ended; the instance is being detached, and its data stays",
    };
  }
  if (plane.phase === 'Revoking') {
    const message = `the cluster's consent was withdrawn; the instance runs on, and is detached at ${plane.deadline ?? ''} unless the plane is reinstated`;
    return { phase: 'Degraded', reason: 'DataPlaneRevoking', message };
  }
  // A family that has been dropped only takes no new service.
  const failure = plane.failing.find(({ type, reason }) => isRequired(type) && reason !== 'NoFamily');
  const message = failure ? `${failure.type}: ${failure.message}` : `the plane is ${plane.phase}`;
  return failure || plane.phase !== 'Active'
    ? { phase: 'Degraded', reason: 'DataPlaneDegraded', message }
    : undefined;
}

export function stateFromEngine(state: InstanceObservation['state'], revision: number): ServiceState {
  if (state?.revision === revision && state.engine) {
    const { state: phase, message } = state.engine;
    return { phase, reason: `Engine${phase}`, message };
  }
  if (state?.engine?.state === 'Provisioning' && !state.revision) {
    return { phase: 'Provisioning', reason: 'EngineProvisioning', message: state.engine.message };
  }
  if (state?.engine?.state === 'Failed') {
    return { phase: 'Failed', reason: 'EngineFailed', message: state.engine.message };
  }
  const { reason = 'Missing', message = '' } = state?.refusal ?? {};
  return ['Missing', 'BadSignature'].includes(reason)
    ? {
        phase: 'Provisioning',
        reason: 'Dispatched',
        message: `waiting for the runner to apply revision ${revision}`,
      }
    : {
        phase: 'Failed',
        reason: 'InstructionRefused',
        message: `the runner refuses revision ${revision}: ${message}`,
      };
}

export function stateWhileEnding(
  observed: ServiceObservation,
  placement: Placement,
  ending: Ending,
): ServiceState {
  const deleting = observed.service?.deleting ? ({ phase: 'Deleting' } as const) : {};
  if (typeof ending === 'object') {
    return { phase: 'Deleting', reason: ending.reason, message: ending.message };
  }
  if (ending === 'Delete') {
    return {
      phase: 'Deleting',
      reason: 'Destroying',
      message: `waiting for the runner to destroy namespace ${placement.instanceNamespace}`,
    };
  }
  const detaching = {
    phase: 'Deleting',
    reason: 'Detaching',
    message: "waiting for the runner's receipt; the data stays",
  } as const;
  return { ...(stateFromPlane(ownPlane(observed, placement)) ?? detaching), ...deleting };
}

const FATES: Record<Placement['outcome'], string> = {
  Active: 'the instance is still placed',
  Retained: 'the instance is detached, and may still run in its namespace',
  RemoteOutcomeUnknown: 'the cluster was lost before it said what became of the instance',
  Withdrawn: 'the instance was never made',
  Destroyed: "the instance's namespace is gone",
  SourceDestroyed: 'the cluster is gone, and the instance with it',
  Resolved: 'an operator has settled what became of the instance',
};

/** For a service that has outlived its placement. It is never placed again. */
export const stateAfterEnd = ({ outcome }: Placement): ServiceState => ({
  phase: outcome === 'Retained' ? 'Retained' : 'Failed',
  reason: 'DataPlaneRetired',
  message: `the cluster's registration has ended, and ${FATES[outcome]}. Nothing manages it any more: delete this service`,
});

export function recordedState({ phase, conditions }: ServiceReport): ServiceState | undefined {
  const ready = findCondition(conditions, 'Ready');
  return phase && ready && { phase, reason: ready.reason, message: ready.message };
}

const CONFIGURING = {
  reason: 'Configuring',
  message: "waiting for the runner to give the engine the bucket's key",
};

export const NO_PLUGIN = {
  reason: 'PluginUnavailable',
  message:
    'its backups go on in the built-in form, since its cluster lacks the Barman Cloud plugin or has an old runner',
};

export const NO_BACKUP = 'FirstBackupPending';

/** The reasons of BackupReady that are no obstacle to a backup. Only another attempt shows whether a failure persists. */
export const MAY_BACK_UP = ['LastBackupFailed', 'ArchivingFailing', NO_PLUGIN.reason, NO_BACKUP];

function reportedFault(
  { fault, archive, method }: NonNullable<ServiceState['backups']>,
  version: string,
  { deployment }: Placement,
): Unmet | undefined {
  if (fault) return { reason: 'ArchivingFailing', message: fault };
  if (archive !== version) return CONFIGURING;
  return deployment?.instance.backup.method && !method ? NO_PLUGIN : undefined;
}

function recordedFault({ service }: ServiceObservation): Unmet | undefined {
  const recorded = findCondition(service?.status.conditions, 'BackupReady');
  if (recorded?.reason === 'ArchivingFailing' || recorded?.reason === NO_PLUGIN.reason) return recorded;
  return ['Archiving', 'LastBackupFailed', NO_BACKUP].includes(recorded?.reason ?? '')
    ? undefined
    : CONFIGURING;
}

/** `reported` comes from the runner. If it has not been read, the recorded condition is kept. */
function backupCheck(
  observed: ServiceObservation,
  placement: Placement,
  reported: ServiceState['backups'],
): Check {
  const notReady = (reason: string, message: string) => check('BackupReady', { reason, message }, ACCEPTED);
  if (!placement.backups) return notReady('NotManaged', 'the hub records no backups of it');
  const { archive, last, first } = placement.backups;
  const store = findCondition(ownPlane(observed, placement)?.failing, 'ObjectStoreReachable', 'False');
  if (store) return notReady('BackupStoreUnreachable', store.message);
  if ('fault' in archive) return notReady('BucketUnavailable', archive.fault);

  const fault = reported ? reportedFault(reported, archive.version, placement) : recordedFault(observed);
  if (fault) return notReady(fault.reason, fault.message);
  if (last?.phase === 'Failed') return notReady('LastBackupFailed', last.message ?? '');
  if (first && first.state !== 'Completed') return notReady(NO_BACKUP, 'it has no backup to restore yet');
  const message = last
    ? `the last backup completed at ${last.completedAt ?? ''}`
    : 'no backup has been taken yet';
  return check('BackupReady', undefined, { reason: 'Archiving', message });
}

export function placedStatus(
  observed: ServiceObservation,
  placement: Placement,
  state: ServiceState,
  { accepted, placed }: Refusals = {},
): ServiceReport {
  const { phase, backups, ...ready } = state;
  return {
    phase,
    observedGeneration: observed.service?.generation,
    dataPlane: placement.plane,
    instanceNamespace: placement.instanceNamespace,
    ...placement.facts,
    conditions: [
      check('Accepted', accepted, ACCEPTED),
      check('Placed', placed, { reason: 'Placed', message: `its record is ${placement.disposition}` }),
      check('Ready', phase === 'Ready' ? undefined : ready, ready),
      backupCheck(observed, placement, backups),
    ],
  };
}
