import { pathOf } from '../../api/names.js';
import type { Disposition } from '../../api/services/disposition.js';
import { SERVICES_ANNOTATION } from '../../api/services/names.js';
import { findCondition } from '../conditions.js';
import type { Unmet } from '../plane/rules.js';
import { sourceType } from '../plane/sources.js';
import { admit, isAdmitted } from '../service/admission.js';
import { isUnresolved } from '../service/dispositions.js';
import { endingOf, ownPlane } from '../service/ending.js';
import {
  isPlane,
  type Placement,
  type ObservedService,
  type ServiceObservation,
} from '../service/observation.js';
import { nameFault, placementFault } from '../service/placement.js';
import { stateAfterEnd, stateWhileEnding, stateFromPlane, recordedState } from '../service/status.js';
import { deleteInstanceRemedy, resolveRemedy } from './disposition.js';
import {
  advise,
  checkTheWorker,
  deadline,
  distinct,
  grantCommand,
  kubectl,
  patch,
  rule,
  ruleOfCheck,
  unmetIn,
  type Advice,
  type Explanation,
  type Goal,
  type Rule,
} from './explanation.js';

export interface ServiceCase {
  observed: ServiceObservation;
  service: ObservedService;
  /** The disposition of an earlier service that holds the name. */
  predecessor?: Disposition;
}

type Adviser = (found: ServiceCase) => Advice[];

function accepted({ observed, service }: ServiceCase, placement?: Placement): Rule {
  const committed = placement?.deployment?.serviceGeneration === service.generation;
  const admission = committed ? undefined : admit(observed, service, placement?.deployment);
  return rule('plan', 'its plan allows what it asks for', admission && !isAdmitted(admission) && admission);
}

/** Only the ledger's compare-and-swap decides this, and the status has its last answer. */
function room({ status, generation }: ObservedService, asked: boolean): Rule {
  const placed = findCondition(status.conditions, 'Placed', 'False');
  const refusal =
    status.observedGeneration === generation && placed?.message.startsWith('Capacity') && placed;
  const judged = rule('capacity', 'the plane has room for it', refusal && { ...refusal, reason: 'Capacity' });
  return refusal || asked ? judged : { ...judged, state: 'unknown' };
}

function toBePlaced(found: ServiceCase, predecessor: string | undefined): Goal {
  const { observed, service } = found;
  const free = { ...observed, usage: { ...observed.usage, predecessor: undefined } };
  // While an earlier service is still managed, the observed plane is that service's.
  const plane = rule('plane', 'a registered plane takes it', placementFault(free));
  return {
    title: 'To be placed',
    rules: [
      accepted(found),
      rule('name', 'no earlier service holds its name', nameFault({ ...observed.usage, predecessor })),
      observed.placement ? { name: plane.name, statement: plane.statement, state: 'unknown' } : plane,
      room(service, false),
    ],
  };
}

function toBeReady(found: ServiceCase, placement: Placement): Goal {
  const { observed, service } = found;
  const troubled = stateFromPlane(ownPlane(observed, placement));
  const state = recordedState(service.status) ?? { phase: 'Pending', message: 'it has no status yet' };
  const engine = rule('engine', 'the runner reports its engine ready', state.phase !== 'Ready' && state);
  return {
    title: 'To be Ready',
    rules: [
      accepted(found, placement),
      room(service, true),
      rule('plane', 'its plane is Active and healthy', troubled),
      troubled ? { name: engine.name, statement: engine.statement, state: 'unknown' } : engine,
    ],
  };
}

function goalOf(found: ServiceCase): Goal {
  const { observed, service } = found;
  const { placement } = observed;
  if (placement?.serviceUID !== service.uid) {
    return toBePlaced(found, placement?.disposition ?? observed.usage.predecessor);
  }
  if (placement.outcome !== 'Active') {
    const ended = { ...stateAfterEnd(placement), reason: 'Outlived' };
    return { title: 'To be Ready', rules: [rule('placement', 'the hub manages its instance', ended)] };
  }
  const ending = endingOf(observed, placement);
  if (!ending) return toBeReady(found, placement);
  const blocked: Unmet | undefined = typeof ending === 'object' ? ending : undefined;
  // The workflow has also read the cluster, and may know better what it waits for there.
  const recorded = recordedState(service.status);
  const awaited =
    recorded?.phase === 'Deleting' && !recorded.reason.startsWith('Deletion') ? recorded : undefined;
  const evidence = rule(
    'evidence',
    'the hub knows what became of the instance',
    !blocked && (awaited ?? stateWhileEnding(observed, placement, ending)),
  );
  return {
    title: 'To end its placement',
    rules: [
      rule('deletion', 'its deletion policy can be followed', blocked),
      blocked ? { ...evidence, state: 'unknown' } : evidence,
    ],
  };
}

const askPlane: Adviser = ({ observed: { plane } }) =>
  isPlane(plane) ? advise('See what its plane waits for', ['tenure', 'why', `plane/${plane.name}`]) : [];

const register: Adviser = ({ observed: { ref }, service: { spec } }) => {
  const named = spec.placement.clusterRef;
  return named
    ? advise('As a Project admin, register the cluster', grantCommand({ ...ref, ...named }))
    : advise(
        "As a Project admin, register one of the Project's KdcClusters or Tenants with tenure plane grant",
      );
};

const edit: Adviser = ({ observed }) =>
  advise('Correct the spec', kubectl('edit', 'managedservice', observed.ref));

const createAgain: Adviser = ({ observed }) =>
  advise(
    'Delete it, and create it again with the right cluster',
    kubectl('delete', 'managedservice', observed.ref),
  );

const retain: Adviser = ({ observed }) =>
  advise(
    'Detach it, and keep its data',
    patch('managedservice', observed.ref, { spec: { deletionPolicy: 'Retain' } }),
  );

const listBackups: Adviser = ({ observed }) =>
  advise('See how far its backups are', ['kubectl', 'get', 'servicebackups', '-n', observed.ref.namespace]);

/** By the reason of an unmet rule. */
const ADVISERS: Record<string, Adviser> = {
  PredecessorUnresolved({ predecessor }) {
    if (!predecessor) return [checkTheWorker('name')];
    const { metadata, spec } = predecessor;
    return isUnresolved(predecessor)
      ? [resolveRemedy(metadata.name), deleteInstanceRemedy(predecessor)]
      : advise('If this lasts, see why the earlier instance is not detached', [
          'tenure',
          'why',
          `plane/${spec.dataPlane}`,
        ]);
  },
  PlanQuotaExceeded: ({ observed, service }) => [
    {
      purpose: 'As an operator, allow every Project one more',
      command: patch('managedserviceplan', service.spec.planRef, {
        spec: { maxInstancesPerProject: observed.usage.slots + 1 },
      }),
    },
  ],
  PlanNotEntitled: edit,
  ParameterSchemaRejected: edit,
  ClusterNotRegistered: register,
  ClusterIncarnationChanged: register,
  // A Tenant joins its Project by being registered.
  ClusterNotFound: (found) => [
    ...(sourceType(found.service.spec.placement.clusterRef ?? {}).inProject ? [] : register(found)),
    ...createAgain(found),
  ],
  ClusterAmbiguous: createAgain,
  Capacity: () =>
    advise(
      "Add workers to the cluster, raise the profile's planeStorageBudget, or free what other services hold",
    ),
  DeletionConfirmationNeeded(found) {
    const { ref } = found.observed;
    const confirmation = `${SERVICES_ANNOTATION.confirmDelete}=${ref.name}`;
    const command = kubectl('annotate', 'managedservice', ref, '--overwrite', confirmation);
    return [
      ...advise('Confirm that its data is to be destroyed', command, 'This cannot be undone.'),
      ...retain(found),
    ];
  },
  DeletionBlocked: (found) => [...askPlane(found), ...retain(found)],
  FinalBackupRunning: (found) => [...listBackups(found), ...retain(found)],
  BackupsPending: listBackups,
  Outlived: ({ observed }) =>
    advise('Delete the service; any data stays', kubectl('delete', 'managedservice', observed.ref)),
};

export function explainService(found: ServiceCase): Explanation {
  const { observed, service } = found;
  const { phase = 'Pending', reason, message } = recordedState(service.status) ?? {};
  const goal = goalOf(found);
  const unmet = unmetIn([goal]);
  const remedies = unmet.flatMap((it) =>
    (ADVISERS[it.reason ?? ''] ?? askPlane)(found).map((advice) => ({ ...advice, rule: it.name })),
  );
  const lagging = unmet.length === 0 && phase !== 'Ready';
  const backup = findCondition(service.status.conditions, 'BackupReady');
  const retires =
    isPlane(observed.plane) && observed.plane.phase === 'Revoking' ? observed.plane.deadline : undefined;
  return {
    ...{ subject: `service/${pathOf(observed.ref)}`, phase, reason, message },
    waitingFor: lagging
      ? "its workflow's next reconcile"
      : (unmet[0]?.detail ?? (backup?.status === 'False' ? `its backups: ${backup.message}` : undefined)),
    goals: backup ? [goal, { title: 'To be backed up', rules: [ruleOfCheck(backup)] }] : [goal],
    deadlines: [
      ...deadline('its plane retires, unless that is reinstated', Date.parse(retires ?? '')),
      ...deadline('is detached, since its Project is terminating', observed.windowEnd),
    ],
    remedies: lagging ? [checkTheWorker('plan')] : distinct(remedies),
  };
}
