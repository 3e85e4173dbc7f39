/** For each rule of a plane, what would meet it. */
import { pathOf } from '../../api/names.js';
import type { Labels } from '../../api/objects.js';
import { SERVICES_ANNOTATION, SERVICES_NAME } from '../../api/services/names.js';
import { annotatedFamilies, commonFamilies, qualifyingGrants, soleGrant } from '../plane/consent.js';
import { isTerminal, type Observation } from '../plane/observation.js';
import { objectRef, optInAnnotations, sourceType, TENANT } from '../plane/sources.js';
import { resolveRemedy } from './disposition.js';
import {
  checkTheWorker,
  distinct,
  grantCommand,
  kubectl,
  patch,
  unmetIn,
  type Explanation,
  type Goal,
  type Remedy,
  type Rule,
} from './explanation.js';
import { mendKdcCluster, type Links } from './kdc-cluster.js';
import { outlookOf, planeBlocker, planeDeadlines } from './plane.js';
import { preflightRemedies, type PreflightCase } from './preflight.js';

export interface PlaneCase {
  seen: Observation;
  /** The names of its unresolved dispositions. */
  unresolved: string[];
  preflight: PreflightCase;
  /** Only while they do not lead to each other. */
  links?: Links;
}

type Advice = Omit<Remedy, 'rule'>;
type Adviser = (found: PlaneCase, unmet: Rule) => Advice[];

const MAX_RESOLUTIONS = 10;

/** A cluster that is gone may have a successor of its name, and one that has left its Project has no name there. */
export const planeArgument = ({ ref, source }: Observation): string =>
  source.state === 'Present' && !source.elsewhere ? pathOf(ref) : SERVICES_NAME.plane.of(ref.uid);

function annotate({ ref }: Observation, annotations: Labels) {
  const type = sourceType(ref);
  const pairs = Object.entries(annotations).map(([key, value]) => `${key}=${value}`);
  return kubectl('annotate', type.kind.kind.toLowerCase(), objectRef(type, ref), '--overwrite', ...pairs);
}

/** The other Project that the cluster names by now. */
const movedTo = ({ source }: Observation): string =>
  source.state === 'Present' ? (source.elsewhere?.project ?? '') : '';

const needsGrant = (seen: Observation): boolean => {
  const registration = seen.plane?.status.registration;
  return (
    qualifyingGrants(seen, registration).length === 0 &&
    !(registration?.phase === 'Bootstrapping' && registration.grantRef)
  );
};

function giveGrant(seen: Observation): Advice {
  const phase = seen.plane?.status.registration?.phase;
  const served = phase === 'Revoking' ? (seen.plane?.spec.families ?? []) : [];
  const families = [...new Set([...served, ...annotatedFamilies(seen)])];
  const beyond = families.length > annotatedFamilies(seen).length;
  return {
    purpose: `As a Project admin, ${isTerminal(phase) ? 'register the cluster again' : "give the cluster's consent"}`,
    command: [...grantCommand(seen.ref), ...(beyond ? ['--families', families.join()] : [])],
  };
}

function nameFamilies(seen: Observation): Advice[] {
  const granted = soleGrant(seen, seen.plane?.status.registration)?.families;
  const offered = seen.bundles.map(({ name }) => name).filter((it) => granted?.includes(it) ?? true);
  if (offered.length === 0) {
    return [{ purpose: 'Publish a ServiceFamilyBundle for a family that is granted' }];
  }
  return [
    {
      purpose: 'Name the families',
      command: annotate(seen, { [SERVICES_ANNOTATION.families]: offered.join() }),
    },
  ];
}

const grant: Adviser = ({ seen }, { reason }) => {
  if (seen.source.state !== 'Present' || movedTo(seen)) return [];
  if (reason === 'NoFamilyInCommon') return nameFamilies(seen);
  if (reason !== 'AmbiguousGrants') return [giveGrant(seen)];
  const [kept, ...spare] = qualifyingGrants(seen, seen.plane?.status.registration).sort(
    (a, b) => commonFamilies(seen, b).length - commonFamilies(seen, a).length,
  );
  const names = spare.map(({ name }) => name);
  return [
    {
      purpose: `Keep only grant ${kept?.name ?? ''}`,
      command: ['kubectl', 'delete', 'servicedataplanegrant', ...names, '-n', seen.ref.namespace],
    },
  ];
};

function settleMove(seen: Observation): Advice[] {
  const back = {
    purpose: `To serve Project ${seen.ref.namespace} again, have the cluster name it`,
    command: annotate(seen, optInAnnotations(seen.ref)),
  };
  const onward = {
    purpose: `To serve Project ${movedTo(seen)} instead, delete this plane`,
    command: kubectl('delete', 'servicedataplane', { name: SERVICES_NAME.plane.of(seen.ref.uid) }),
    caution: 'The backups that were taken on it can then no longer be restored.',
  };
  return isTerminal(seen.plane?.status.registration?.phase) ? [onward, back] : [back];
}

const optIn: Adviser = ({ seen }, { reason }) => {
  if (reason === 'SourceUnreadable') return [checkTheWorker('opt-in')];
  if (movedTo(seen)) return settleMove(seen);
  // Giving a grant opts in too.
  if (reason !== 'NotOptedIn' || needsGrant(seen)) return [];
  return [{ purpose: 'As a Project admin, opt in', command: annotate(seen, optInAnnotations(seen.ref)) }];
};

const mendChain: Adviser = ({ seen, links }) =>
  sourceType(seen.ref) === TENANT
    ? [{ purpose: 'See what the Tenant waits for', command: ['tenure', 'why', `tenant/${seen.ref.name}`] }]
    : mendKdcCluster(seen, links);

const declareLost = ({ seen }: PlaneCase, purpose: string): Advice => ({
  purpose,
  command: ['tenure', 'plane', 'declare-lost', planeArgument(seen)],
  caution: 'What became of its active instances is then unknown.',
});

const ADVISERS: Record<string, Adviser> = {
  'opt-in': optIn,
  grant,
  families: ({ seen }) => nameFamilies(seen),
  preflight: ({ seen, preflight }) => preflightRemedies(seen.preflight, preflight),
  binding: mendChain,
  fit: mendChain,
  chain: mendChain,
  profile: ({ seen: { assignedProfile } }) => [
    {
      purpose:
        assignedProfile === undefined
          ? "Publish a ProviderProfile for the cluster's provider"
          : "Publish a ProviderProfile, and name it in the chart's registrar.tenantProfile",
    },
  ],
  project: ({ seen }) =>
    seen.projectDeletedAt === 0 && !seen.plane
      ? [
          {
            purpose: 'Create the Project, unless its name is misspelt',
            command: ['kubectl', 'create', 'namespace', seen.ref.namespace],
          },
        ]
      : [],
  ConnectorHealthy: (found) => [
    { purpose: 'Bring the cluster back; the hub goes on by itself' },
    declareLost(found, 'Or, if it is gone for good, end its registration'),
  ],
  instances: (found) => [
    { purpose: 'If this lasts, bring the cluster and its runner back' },
    declareLost(found, 'Or, if they are gone for good, end the registration without them'),
  ],
  release: ({ seen }) => [
    { purpose: 'If this lasts, bring the cluster back; the release is retried by itself' },
    {
      purpose: 'Or give the release up',
      command: ['tenure', 'plane', 'abandon-release', planeArgument(seen)],
      caution: 'What it lists stays on the cluster.',
    },
  ],
  dispositions: ({ unresolved }) => unresolved.slice(0, MAX_RESOLUTIONS).map(resolveRemedy),
  'declared-lost': ({ seen }) => [
    {
      purpose: 'Allow it to register again',
      command: patch(
        'servicedataplane',
        { name: SERVICES_NAME.plane.of(seen.ref.uid) },
        { spec: { declareLost: null } },
      ),
    },
  ],
  phase: ({ seen }) => [
    { purpose: 'End the registration', command: ['tenure', 'plane', 'revoke', planeArgument(seen)] },
  ],
};

const mendOnCluster: Adviser = (_, { name }) => [
  { purpose: `Mend what ${name} names; the hub sees that by itself` },
];

function remediesFor(found: PlaneCase, goals: Goal[]): Remedy[] {
  const unmet = unmetIn(goals);
  // The first check that fails is the cause of those after it.
  const firstCheck = unmet.find(({ name, statement }) => name === statement);
  return unmet.flatMap((it) => {
    const adviser = ADVISERS[it.name] ?? (it === firstCheck ? mendOnCluster : undefined);
    return (adviser?.(found, it) ?? []).map((advice) => ({ ...advice, rule: it.name }));
  });
}

export function explainPlane(found: PlaneCase): Explanation {
  const { seen } = found;
  const registration = seen.plane?.status.registration;
  const { phase = 'Unregistered', reason, message } = registration ?? {};
  const { awaited, open = [] } = outlookOf(seen);
  const waitingFor = planeBlocker(seen);
  const needed = remediesFor(found, awaited);
  return {
    ...{ subject: `plane/${planeArgument(seen)}`, phase, reason, message, waitingFor },
    goals: [...awaited, ...open],
    deadlines: planeDeadlines(seen, registration),
    remedies: distinct([
      ...(waitingFor && needed.length === 0 ? [checkTheWorker('phase')] : needed),
      ...remediesFor(found, open).map((it) => ({ ...it, optional: true as const })),
    ]),
  };
}
