import { TENANT_FINALIZER } from '../../api/names.js';
import type { Ref } from '../../api/objects.js';
import type { TenantRollout } from '../../api/tenant-rollout.js';
import { formatQuantity, parseQuantity } from '../quantity.js';
import {
  partOf,
  REMAINS,
  type DeletingTenant,
  type LiveTenant,
  type Part,
  type Remain,
  type TenantState,
} from '../tenant/observation.js';
import { PARTS, type PartName } from '../tenant/parts.js';
import { judge, obstacle, unsettled } from '../tenant/phases.js';
import { some } from '../text.js';
import {
  checkTheWorker,
  distinct,
  kubectl,
  patch,
  rule,
  type Command,
  type Explanation,
  type Goal,
  type Remedy,
} from './explanation.js';
import { withGuardrails } from './guardrails.js';
import { withBreach } from './overrides.js';
import { rolloutNote } from './rollout.js';

/** An object that is being deleted, and has not gone. */
export interface Holder extends Ref {
  kind: string;
  /** As kubectl takes it. */
  resource: string;
  finalizers: string[];
}

export interface TenantCase {
  observed: LiveTenant | DeletingTenant;
  namespace: string;
  holders: Holder[];
  /** The latest of its class. */
  rollout?: TenantRollout;
}

const REMAIN_STATEMENTS: Record<Remain, string> = {
  release: 'the Helm release is gone',
  roles: 'its roles outside the namespace are gone',
  exposure: 'the route and the listener are gone',
  certificate: 'the Certificate and its Secret are gone',
  namespace: 'the namespace is gone',
};

const SHORTFALL =
  /needs (\S+) (\S+) but the quota allows \S+?(?:, of which (\S+) is in use)?; raise (?:spec\.resources\.(\w+)|ResourceQuota ([-.a-z0-9]*[a-z0-9]))(?: to (\S+) or more)?/g;

/** Raises the quota to the minimum for the control plane, using the numbers in `judgeRefusal`'s message. */
function raiseQuota(message: string, name: string, namespace: string): Remedy[] {
  const least = new Map<string, bigint>();
  let foreign: string | undefined;
  for (const [, key = '', needed = '0', used = '0', field, quota, total] of message.matchAll(SHORTFALL)) {
    const amount = parseQuantity(total ?? '') ?? (parseQuantity(needed) ?? 0n) + (parseQuantity(used) ?? 0n);
    if (amount > (least.get(field ?? key) ?? 0n)) least.set(field ?? key, amount);
    foreign ??= quota;
  }
  if (least.size === 0) return [];
  const amounts = Object.fromEntries([...least].map(([key, amount]) => [key, formatQuantity(amount)]));
  return [
    {
      rule: 'serving',
      purpose:
        "Raise the quota to what the control plane and CoreDNS need; the tenant's own workloads need more",
      command: foreign
        ? patch('resourcequota', { namespace, name: foreign }, { spec: { hard: amounts } })
        : patch('tenant', { name }, { spec: { resources: amounts } }),
    },
  ];
}

const HAND_OVER = /: (kubectl label --overwrite [-\w./= ]+|tenure tenant adopt [-\w.]+)$/;

function partRemedies(name: PartName, part: Part, tenant: string): Remedy[] {
  const edit = (purpose: string) => ({
    rule: name,
    purpose,
    command: kubectl('edit', 'tenant', { name: tenant }),
  });
  const check = { ...checkTheWorker(name), purpose: 'Check its dependencies' };
  if (part.state === 'Invalid') return [edit('Correct the spec')];
  if (part.state === 'Terminating' || part.state === 'Paused') return [];
  if (part.state !== 'Blocked') return [edit('If the cause is in the spec, correct that'), check];
  if (part.message.includes(' belongs to Tenant ')) {
    return [
      {
        rule: name,
        purpose:
          'Another Tenant has it, and may hold data there; create this one again with another name or spec.targetNamespace',
      },
    ];
  }
  const command = HAND_OVER.exec(part.message)?.[1]?.split(' ') as Command | undefined;
  if (!command) return [check];
  return [{ rule: name, purpose: 'Hand it over', command, caution: 'It is then deleted with the Tenant.' }];
}

function healthRemedies({ ref: { name }, health }: LiveTenant, namespace: string): Remedy[] {
  if (health.state === 'Serving' || health.state === 'Asleep') return [];
  if (health.state === 'Failing') {
    return health.reason === 'QuotaFailed'
      ? raiseQuota(health.message, name, namespace)
      : [{ ...checkTheWorker('serving'), purpose: 'Check the Gateways' }];
  }
  const command: Command = ['kubectl', 'describe', 'pods,persistentvolumeclaims', '-n', namespace];
  return [{ rule: 'serving', purpose: "If this lasts, see the control plane's Events", command }];
}

/** Why the next step fails. Only the workflow gets a step's error, and it writes that to the status. */
function failureOf(observed: LiveTenant): TenantState | undefined {
  const [next] = unsettled(observed);
  if (!next) return undefined;
  const { recorded, ref } = observed;
  const reasons = next.name === 'release' ? [next.reason, 'InvalidSpec'] : [next.reason];
  const current = recorded?.observedGeneration === ref.generation && reasons.includes(recorded.reason);
  return (
    obstacle(partOf(observed, next.name), next.reason) ??
    (current && next.name !== 'pods' ? recorded : undefined)
  );
}

function readiness(observed: LiveTenant): Goal {
  const { health, access } = observed;
  const [next] = unsettled(observed);
  const unexposed = [!access.apiServerUrl && 'api', !access.appsDomain && 'apps', 'snapshot'];
  const applicable = PARTS.filter(
    ({ name }) => !unexposed.includes(name) || partOf(observed, name).state !== 'InSync',
  );
  const rules = applicable.map(({ name, reason, statement }) => {
    const part = partOf(observed, name);
    const unobserved = part.state === 'Absent' && partOf(observed, 'namespace').state === 'Blocked';
    const state = unobserved ? 'it waits for the namespace' : `it is ${part.state}`;
    const fault = (name === next?.name ? failureOf(observed) : obstacle(part, reason)) ?? state;
    return rule(name, statement, part.state !== 'InSync' && fault);
  });
  if (observed.timetable.sleep?.cause) {
    const stopped = rule('serving', 'none of its pods runs', health.state === 'Stopping' && health);
    return { title: 'To be Sleeping', rules: [...rules, stopped] };
  }
  const serving = rule(
    'serving',
    'its control plane serves, with a usable kubeconfig',
    health.state !== 'Serving' && health,
  );
  return { title: 'To be Ready', rules: [...rules, serving] };
}

function explainLive(observed: LiveTenant, namespace: string): Partial<Explanation> {
  if (observed.access.restore) return {};
  const { recorded, ref } = observed;
  const goals = [readiness(observed)];
  const step = unsettled(observed)[0]?.name;
  const failure = failureOf(observed);
  if (step && failure) {
    return {
      goals,
      waitingFor: failure.message,
      remedies: partRemedies(step, partOf(observed, step), ref.name),
    };
  }

  const desired = judge(observed);
  if (desired.phase !== 'Ready' && desired.phase !== 'Sleeping' && (!step || step === 'pods')) {
    return { goals, waitingFor: desired.message, remedies: healthRemedies(observed, namespace) };
  }
  const current = recorded?.phase === desired.phase && recorded.observedGeneration === ref.generation;
  if (!step && (current || observed.deletionHeld)) {
    return { goals };
  }
  const waitingFor = step ? `its workflow's next step: ${step}` : 'its workflow to write the status';
  return { goals, waitingFor, remedies: [checkTheWorker(step ?? 'serving')] };
}

/** These finalizers are removed automatically, once what they protect is safe. */
const SELF_CLEARING = [TENANT_FINALIZER, 'kubernetes.io/pvc-protection', 'foregroundDeletion', 'orphan'];

const MAX_HOLDERS = 10;

function stripFinalizers({ kind, resource, finalizers, ...ref }: Holder): Remedy[] {
  const foreign = [...finalizers.entries()].filter(([, name]) => !SELF_CLEARING.includes(name));
  if (foreign.length === 0) return [];
  // From last to first, and only if each is still at the observed index.
  const steps = foreign.toReversed().flatMap(([index, value]) => {
    const path = `/metadata/finalizers/${index}`;
    return [
      { op: 'test', path, value },
      { op: 'remove', path },
    ];
  });
  return [
    {
      rule: 'finalizers',
      purpose: `If the controller behind ${some(foreign.map(([, name]) => name))} is gone for good, let ${kind} ${ref.name} go`,
      command: patch(resource, ref, steps),
      caution: 'Whatever that controller would have cleaned up stays.',
    },
  ];
}

function explainDeleting(
  { remains, recorded, hasFinalizer }: DeletingTenant,
  holders: Holder[],
): Partial<Explanation> {
  const blocked = some(
    holders.map(
      ({ kind, name, finalizers }) =>
        `${kind} ${name}${finalizers.length > 0 ? `, held by finalizer ${finalizers.join(', ')}` : ''}`,
    ),
  );
  const strips = holders.flatMap(stripFinalizers).slice(0, MAX_HOLDERS);
  const teardown = hasFinalizer
    ? REMAINS.map((it) => rule(it, REMAIN_STATEMENTS[it], remains.includes(it) && 'it is still there'))
    : [];
  return {
    goals: [
      {
        title: 'To be gone',
        rules: [...teardown, rule('finalizers', 'no finalizer blocks a deletion', blocked)],
      },
    ],
    waitingFor: blocked ? `the deletion of ${blocked}` : (recorded?.message ?? 'its teardown'),
    remedies: strips.length > 0 ? strips : [checkTheWorker(remains[0] ?? 'finalizers')],
  };
}

export function explainTenant({ observed, namespace, holders, rollout }: TenantCase): Explanation {
  const note = observed.state === 'Live' ? rolloutNote(observed, rollout) : undefined;
  const { phase = 'Pending', reason, message } = observed.recorded ?? {};
  const found =
    observed.state === 'Live'
      ? withBreach(observed, withGuardrails(observed, explainLive(observed, namespace)))
      : explainDeleting(observed, holders);
  return {
    ...{ subject: `tenant/${observed.ref.name}`, phase, reason, message },
    ...{ goals: [], deadlines: [], ...found },
    remedies: distinct(found.remedies ?? []),
    ...(note && { notes: [...(found.notes ?? []), note] }),
  };
}
