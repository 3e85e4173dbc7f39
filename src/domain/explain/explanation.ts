/** The answer to "why": the same shape for every kind. */
import { pathOf } from '../../api/names.js';
import type { NamespacedRef, Ref } from '../../api/objects.js';
import { timestamp } from '../conditions.js';
import type { Check } from '../plane/observation.js';
import type { Clause, Unmet } from '../plane/rules.js';
import { sourceType } from '../plane/sources.js';

export interface Rule {
  name: string;
  /** What holds when it is met. */
  statement: string;
  state: 'met' | 'unmet' | 'unknown';
  reason?: string;
  detail?: string;
}

/** What must hold for one step. */
export interface Goal {
  title: string;
  rules: Rule[];
}

export interface Deadline {
  what: string;
  at: string;
}

export type Program = 'kubectl' | 'tenure' | 'helm';

/** Unquoted arguments. It runs against the hub, whose flags are added when it is printed. */
export type Command = [Program, ...string[]];

export interface Remedy {
  /** The name of the rule that it meets. */
  rule: string;
  purpose: string;
  /** Absent when someone must act outside the hub. */
  command?: Command;
  caution?: string;
  /** An alternative that nothing is waiting for. */
  optional?: true;
}

/** A remedy before it is tied to a rule. */
export type Advice = Omit<Remedy, 'rule'>;

export const advise = (purpose: string, command?: Command, caution?: string): Advice[] => [
  { purpose, command, caution },
];

export interface Explanation {
  subject: string;
  phase: string;
  reason?: string;
  message?: string;
  /** Absent when all is as it should be. */
  waitingFor?: string;
  /** It will not go on, so `waitingFor` is the cause of its end. */
  hasEnded?: boolean;
  goals: Goal[];
  deadlines: Deadline[];
  remedies: Remedy[];
  /** What could not be observed. */
  notes?: string[];
}

export const rule = (name: string, statement: string, fault?: Partial<Unmet> | string | false): Rule => {
  if (!fault) return { name, statement, state: 'met' };
  const { reason, message } = typeof fault === 'string' ? { reason: undefined, message: fault } : fault;
  return { name, statement, state: 'unmet', reason, detail: message };
};

export const ruleOfClause = ({ name, unmet }: Clause, statements: Record<string, string>): Rule =>
  rule(name, statements[name] ?? name, unmet);

export function ruleOfCheck({ type, status, reason, message }: Check): Rule {
  const judged = rule(type, type, status !== 'True' && { reason, message });
  return status === 'Unknown' ? { ...judged, state: 'unknown' } : judged;
}

export const unmetIn = (goals: Goal[]): Rule[] =>
  goals.flatMap(({ rules }) => rules.filter(({ state }) => state === 'unmet'));

/** Empty for a time that never comes. */
export const deadline = (what: string, at: number | undefined): Deadline[] =>
  at && Number.isFinite(at) ? [{ what, at: timestamp(at) }] : [];

/** Removes remedies that repeat an earlier command or purpose. */
export const distinct = (remedies: Remedy[]): Remedy[] =>
  remedies.filter((it, index) => remedies.findIndex((other) => wordsOf(other) === wordsOf(it)) === index);

const wordsOf = ({ command, purpose }: Remedy): string => command?.join(' ') ?? purpose;

export const kubectl = (verb: string, resource: string, ref: Ref, ...rest: string[]): Command => [
  'kubectl',
  verb,
  // A role's name may begin with a hyphen, and must not be taken for a flag.
  ...(ref.name.startsWith('-') ? [`${resource}/${ref.name}`] : [resource, ref.name]),
  ...(ref.namespace ? ['-n', ref.namespace] : []),
  ...rest,
];

/** The command needs `--kind` to accept a cluster that does not name the Project yet. */
export const grantCommand = (cluster: NamespacedRef & { kind?: string }): Command => {
  const type = sourceType(cluster);
  return ['tenure', 'plane', 'grant', pathOf(cluster), ...(type.inProject ? [] : ['--kind', type.kind.kind])];
};

/** A list is a JSON patch, and anything else a merge patch. */
export const patch = (resource: string, ref: Ref, body: object): Command =>
  kubectl(
    'patch',
    resource,
    ref,
    '--type',
    Array.isArray(body) ? 'json' : 'merge',
    '-p',
    JSON.stringify(body),
  );

export const quote = (word: string): string =>
  /^[\w./:@=,+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const checkTheWorker = (name: string): Remedy => ({
  rule: name,
  purpose: 'If this lasts, check the worker',
  command: ['tenure', 'doctor'],
});
