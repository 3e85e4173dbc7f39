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
  type ServiceFacts,
  type ServiceObservation,
} from '../service/observation.js';
import { nameFault, placementFault } from '../service/placement.js';
import { endedStanding, endingStanding, planeStanding, recordedStanding } from '../service/status.js';
import { deleteInstanceRemedy, resolveRemedy } from './disposition.js';
import {
  checkTheWorker,
  deadline,
  distinct,
  grantCommand,
  kubectl,
  patch,
  rule,
  ruleOfCheck,
  unmetIn,
  type Explanation,
  type Goal,
  type Remedy,
  type Rule,
} from './explanation.js';

export interface ServiceCase {
  seen: ServiceObservation;
  service: ServiceFacts;
  /** The disposition of an earlier service that holds the name. */
  predecessor?: Disposition;
}

type Adviser = (found: ServiceCase) => Omit<Remedy, 'rule'>[];

function accepted({ seen, service }: ServiceCase, placement?: Placement): Rule {
  const committed = placement?.deployment?.serviceGeneration === service.generation;
  const verdict = committed ? undefined : admit(seen, service, placement?.deployment?.instance);
  return rule('plan', 'its plan allows what it asks for', verdict && !isAdmitted(verdict) && verdict);
}

/** Only the ledger's compare-and-swap decides this, and the status has its last answer. */
function room({ status, generation }: ServiceFacts, asked: boolean): Rule {
  const placed = findCondition(status.conditions, 'Placed', 'False');
  const refusal =
    status.observedGeneration === generation && placed?.message.startsWith('Capacity') && placed;
  const judged = rule('capacity', 'the plane has room for it', refusal && { ...refusal, reason: 'Capacity' });
  return refusal || asked ? judged : { ...judged, state: 'unknown' };
}

function toBePlaced(found: ServiceCase, predecessor: string | undefined): Goal {
  const { seen, service } = found;
  const free = { ...seen, usage: { ...seen.usage, predecessor: undefined } };
  // While an earlier service is under management, the plane that was seen is that one's.
  const plane = rule('plane', 'a registered plane takes it', placementFault(free));
  return {
    title: 'To be placed',
    rules: [
      accepted(found),
      rule('name', 'no earlier service holds its name', nameFault({ ...seen.usage, predecessor })),
      seen.placement ? { name: plane.name, statement: plane.statement, state: 'unknown' } : plane,
      room(service, false),
    ],
  };
}

function toBeReady(found: ServiceCase, placement: Placement): Goal {
  const { seen, service } = found;
  const troubled = planeStanding(ownPlane(seen, placement));
  const standing = recordedStanding(service.status) ?? { phase: 'Pending', message: 'it has no status yet' };
  const engine = rule(
    'engine',
    'the runner reports its engine ready',
    standing.phase !== 'Ready' && standing,
  );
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
  const { seen, service } = found;
  const { placement } = seen;
  if (placement?.serviceUID !== service.uid) {
    return toBePlaced(found, placement?.disposition ?? seen.usage.predecessor);
  }
  if (placement.outcome !== 'Active') {
    const ended = { ...endedStanding(placement), reason: 'Outlived' };
    return { title: 'To be Ready', rules: [rule('placement', 'the hub manages its instance', ended)] };
  }
  const ending = endingOf(seen, placement);
  if (!ending) return toBeReady(found, placement);
  const held: Unmet | undefined = typeof ending === 'object' ? ending : undefined;
  // The workflow has also read the cluster, and may know better what it waits for there.
  const recorded = recordedStanding(service.status);
  const awaited =
    recorded?.phase === 'Deleting' && !recorded.reason.startsWith('Deletion') ? recorded : undefined;
  const evidence = rule(
    'evidence',
    'the hub knows what became of the instance',
    !held && (awaited ?? endingStanding(seen, placement, ending)),
  );
  return {
    title: 'To end its placement',
    rules: [
      rule('deletion', 'its deletion policy can be followed', held),
      held ? { ...evidence, state: 'unknown' } : evidence,
    ],
  };
}

const askPlane: Adviser = ({ seen: { plane } }) =>
  isPlane(plane)
    ? [{ purpose: 'See what its plane waits for', command: ['tenure', 'why', `plane/${plane.name}`] }]
    : [];

const register: Adviser = ({ seen: { ref }, service: { spec } }) => {
  const named = spec.placement.clusterRef;
  return named
    ? [{ purpose: 'As a Project admin, register the cluster', command: grantCommand({ ...ref, ...named }) }]
    : [
        {
          purpose:
            "As a Project admin, register one of the Project's KdcClusters or Tenants with tenure plane grant",
        },
      ];
};

const edit: Adviser = ({ seen }) => [
  { purpose: 'Correct the spec', command: kubectl('edit', 'managedservice', seen.ref) },
];

const createAgain: Adviser = ({ seen }) => [
  {
    purpose: 'Delete it, and create it again with the right cluster',
    command: kubectl('delete', 'managedservice', seen.ref),
  },
];

const retain: Adviser = ({ seen }) => [
  {
    purpose: 'Let go of it, and keep its data',
    command: patch('managedservice', seen.ref, { spec: { deletionPolicy: 'Retain' } }),
  },
];

const listBackups: Adviser = ({ seen }) => [
  {
    purpose: 'See how far its backups are',
    command: ['kubectl', 'get', 'servicebackups', '-n', seen.ref.namespace],
  },
];

/** By the reason of an unmet rule. */
const ADVISERS: Record<string, Adviser> = {
  PredecessorUnresolved({ predecessor }) {
    if (!predecessor) return [checkTheWorker('name')];
    const { metadata, spec } = predecessor;
    return isUnresolved(predecessor)
      ? [resolveRemedy(metadata.name), deleteInstanceRemedy(predecessor)]
      : [
          {
            purpose: 'If this lasts, see why the earlier instance is not detached',
            command: ['tenure', 'why', `plane/${spec.dataPlane}`],
          },
        ];
  },
  PlanQuotaExceeded: ({ seen, service }) => [
    {
      purpose: 'As an operator, allow every Project one more',
      command: patch('managedserviceplan', service.spec.planRef, {
        spec: { maxInstancesPerProject: seen.usage.slots + 1 },
      }),
    },
  ],
  PlanNotEntitled: edit,
  ParameterSchemaRejected: edit,
  ClusterNotRegistered: register,
  ClusterIncarnationChanged: register,
  // A Tenant comes to its Project by being registered.
  ClusterNotFound: (found) => [
    ...(sourceType(found.service.spec.placement.clusterRef ?? {}).inProject ? [] : register(found)),
    ...createAgain(found),
  ],
  ClusterAmbiguous: createAgain,
  Capacity: () => [
    {
      purpose:
        "Add workers to the cluster, raise the profile's planeStorageBudget, or free what other services hold",
    },
  ],
  DeletionConfirmationNeeded: (found) => [
    {
      purpose: 'Confirm that its data is to be destroyed',
      command: kubectl(
        'annotate',
        'managedservice',
        found.seen.ref,
        '--overwrite',
        `${SERVICES_ANNOTATION.confirmDelete}=${found.seen.ref.name}`,
      ),
      caution: 'This cannot be undone.',
    },
    ...retain(found),
  ],
  DeletionBlocked: (found) => [...askPlane(found), ...retain(found)],
  FinalBackupRunning: (found) => [...listBackups(found), ...retain(found)],
  BackupsPending: listBackups,
  Outlived: ({ seen }) => [
    { purpose: 'Delete the service; any data stays', command: kubectl('delete', 'managedservice', seen.ref) },
  ],
};

export function explainService(found: ServiceCase): Explanation {
  const { seen, service } = found;
  const { phase = 'Pending', reason, message } = recordedStanding(service.status) ?? {};
  const goal = goalOf(found);
  const unmet = unmetIn([goal]);
  const remedies = unmet.flatMap((it) =>
    (ADVISERS[it.reason ?? ''] ?? askPlane)(found).map((advice) => ({ ...advice, rule: it.name })),
  );
  const lagging = unmet.length === 0 && phase !== 'Ready';
  const backup = findCondition(service.status.conditions, 'BackupReady');
  const retires = isPlane(seen.plane) && seen.plane.phase === 'Revoking' ? seen.plane.deadline : undefined;
  return {
    ...{ subject: `service/${pathOf(seen.ref)}`, phase, reason, message },
    waitingFor: lagging
      ? "its workflow's next pass"
      : (unmet[0]?.detail ?? (backup?.status === 'False' ? `its backups: ${backup.message}` : undefined)),
    goals: backup ? [goal, { title: 'To be backed up', rules: [ruleOfCheck(backup)] }] : [goal],
    deadlines: [
      ...deadline('its plane retires, unless that is reinstated', Date.parse(retires ?? '')),
      ...deadline('is let go with its Project', seen.windowEnd),
    ],
    remedies: lagging ? [checkTheWorker('plan')] : distinct(remedies),
  };
}
