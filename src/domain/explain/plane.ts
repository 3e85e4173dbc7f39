/** What a plane waits for. Its workflow shows this too, so nothing here may import zod. */
import type { Registration } from '../../api/services/plane.js';
import { findCondition } from '../conditions.js';
import { profileFault } from '../plane/bootstrap.js';
import { qualifyingGrants } from '../plane/consent.js';
import { collectionTime, graceEnd, receiptWindowEnd, stallTime, type Timing } from '../plane/deadlines.js';
import { failingChecks, isRequired } from '../plane/fitness.js';
import {
  hasPlane,
  isTerminal,
  type Observation,
  type Phase,
  type PlaneObservation,
} from '../plane/observation.js';
import { describeRelease } from '../plane/release.js';
import {
  admission,
  collection,
  granting,
  registeringAgain,
  reinstatement,
  type Clause,
} from '../plane/rules.js';
import {
  counted,
  deadline,
  rule,
  ruleOfCheck,
  ruleOfClause,
  unmetIn,
  type Deadline,
  type Goal,
  type Rule,
} from './explanation.js';

const STATEMENTS: Record<string, string> = {
  'opt-in': 'the cluster opts in',
  source: 'the cluster is not being deleted',
  project: 'its Project is not terminating',
  preflight: "the registrar's preflight holds",
  grant: 'exactly one grant qualifies',
  families: 'a family is annotated, granted and on offer',
  binding: 'it is the cluster that was bound',
  fit: 'the cluster is fit to be a plane',
  deployments: 'no ServiceDeployment remains',
  dispositions: 'every disposition is settled',
  release: 'the remote release has ended',
  plane: 'the plane is not being deleted',
  'declared-lost': 'it is not declared lost',
  phase: 'the registration has ended',
};

const goal = (title: string, clauses: Clause[], ...more: Rule[]): Goal => ({
  title,
  rules: [...clauses.map((it) => ruleOfClause(it, STATEMENTS)), ...more],
});

/** `awaited` are the goals that something is working towards. Nobody has to want those that are `open`. */
export interface Outlook {
  awaited: Goal[];
  open?: Goal[];
}

function checks({ plane: { status } }: PlaneObservation): Rule[] {
  const { conditions = [], readyFamilies = [] } = status;
  const failing = failingChecks(conditions, readyFamilies);
  const passing = conditions.filter(({ type }) => isRequired(type) && !findCondition(failing, type));
  const delivery = findCondition(conditions, 'FamiliesDelivered', 'False');
  return [
    ...passing.map(({ type }) => rule(type, type)),
    // A runner that was not delivered is the cause of the checks that fail for want of it.
    ...(delivery && failing.length > 0 ? [delivery, ...failing] : failing).map(ruleOfCheck),
  ];
}

function reachable({ source, cluster: { chain } }: Observation): Rule {
  const fault = chain.state === 'Verified' ? chain.credentialFault : chain.cause;
  const message = (source.state === 'Present' ? source.unfit : undefined) ?? fault;
  return rule(
    'chain',
    'its objects lead to a usable kubeconfig',
    message && { reason: 'BindingUnverifiable', message },
  );
}

const profiled = (seen: Observation): Rule[] =>
  seen.cluster.chain.state === 'Verified'
    ? [rule('profile', 'it has a ProviderProfile', profileFault(seen))]
    : [];

function serving(seen: PlaneObservation): Outlook {
  return { awaited: [goal('To take services', [], reachable(seen), ...checks(seen))] };
}

function ended(seen: PlaneObservation, registration: Registration): Outlook {
  const { remoteRelease } = registration;
  const collected = goal('To be collected', collection(seen, registration));
  const rules = collected.rules.map((it) =>
    it.name === 'release' && it.state === 'unmet' && remoteRelease
      ? { ...it, detail: describeRelease(remoteRelease) }
      : it,
  );
  const awaited = [{ ...collected, rules }];
  if (seen.source.state === 'Gone') return { awaited };
  const again = goal('To register again', registeringAgain(seen, registration));
  return qualifyingGrants(seen, registration).length > 0
    ? { awaited: [again, ...awaited] }
    : { awaited, open: [again] };
}

const OUTLOOKS: Record<Phase, (seen: PlaneObservation, registration: Registration) => Outlook> = {
  Bootstrapping: (seen, registration) => ({
    awaited: [
      goal(
        'To be Active',
        registration.grantRef ? admission(seen) : granting(seen, registration),
        reachable(seen),
        ...profiled(seen),
        ...(registration.binding ? checks(seen) : []),
      ),
    ],
  }),
  Active: serving,
  Suspended: serving,
  Revoking: (seen, registration) => ({
    awaited: [goal('To be reinstated', reinstatement(seen, registration))],
  }),
  RetiringHeld: ({ holdings: { active } }) => ({
    awaited: [
      goal(
        'To be Retired',
        [],
        rule(
          'instances',
          'no instance is active',
          active > 0 && `the runner has not detached ${counted(active, 'instance')}`,
        ),
      ),
    ],
  }),
  Retired: ended,
  PlaneLost: ended,
};

export function outlookOf(seen: Observation): Outlook {
  const registration = seen.plane?.status.registration;
  if (!hasPlane(seen) || !registration) return { awaited: [goal('To register', granting(seen))] };
  const outlook = OUTLOOKS[registration.phase](seen, registration);
  return seen.plane.deleting && !isTerminal(registration.phase)
    ? { awaited: [...outlook.awaited, goal('To be deleted', collection(seen, registration))] }
    : outlook;
}

/** The first thing in its way; `undefined` for a plane that serves, or has ended and only waits out its retention. */
export function planeBlocker(seen: Observation): string | undefined {
  const { awaited } = outlookOf(seen);
  const [first] = [
    ...unmetIn(awaited),
    ...awaited.flatMap(({ rules }) => rules.filter((it) => it.state === 'unknown')),
  ];
  if (first) return first.name === first.statement ? `${first.name}: ${first.detail ?? ''}` : first.detail;
  const phase = seen.plane?.status.registration?.phase;
  return phase === 'Active' || isTerminal(phase) ? undefined : "its workflow's next pass";
}

/** The times at which the registration changes by itself, soonest first. */
export function planeDeadlines(seen: Timing, registration: Registration | undefined): Deadline[] {
  switch (registration?.phase) {
    case 'Revoking':
      return deadline('retires, unless it is reinstated', graceEnd(registration));
    case 'RetiringHeld':
      return [
        ...deadline('is lost, unless its receipts have come', receiptWindowEnd(seen)),
        ...(registration.reason === 'RetirementStalled'
          ? []
          : deadline('counts as stalled', stallTime(seen, registration))),
      ].sort((a, b) => a.at.localeCompare(b.at));
    case 'Retired':
    case 'PlaneLost':
      return deadline('may be collected', collectionTime(seen, registration));
    case 'Bootstrapping':
    case 'Active':
    case 'Suspended':
    case undefined:
      return [];
  }
}
