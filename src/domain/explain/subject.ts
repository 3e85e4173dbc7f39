/** Parses the kind and name that a command is about. */
import type { Kind } from '../../api/kinds.js';
import { TenantClaims, TenantRestores, TenantRollouts, Tenants, TenantSnapshots } from '../../api/kinds.js';
import {
  Dispositions,
  Grants,
  ManagedServices,
  Planes,
  ServiceBindings,
  ServiceOperations,
} from '../../api/services/kinds.js';
import { Refusal } from '../refusal.js';
import { plain } from '../text.js';

const KINDS = {
  tenant: { kind: Tenants, short: 'ten' },
  claim: { kind: TenantClaims, short: 'tclaim' },
  rollout: { kind: TenantRollouts },
  snapshot: { kind: TenantSnapshots, short: 'tsnap' },
  restore: { kind: TenantRestores },
  plane: { kind: Planes, short: 'sdp' },
  grant: { kind: Grants },
  service: { kind: ManagedServices, short: 'msvc' },
  binding: { kind: ServiceBindings },
  operation: { kind: ServiceOperations },
  disposition: { kind: Dispositions },
} satisfies Record<string, { kind: Kind; short?: string }>;

export type SubjectKind = keyof typeof KINDS;
export const SUBJECT_KINDS = Object.keys(KINDS) as SubjectKind[];

export interface Subject {
  kind: SubjectKind;
  /** The Project, where it was written before the name. */
  project?: string;
  name: string;
}

const NAME = /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/;

/** It takes kubectl's spellings too, such as `tenants.kubespaces.io`. */
function kindNamed(word: string): SubjectKind {
  const [bare] = word.split('.');
  const found = SUBJECT_KINDS.find((name) => {
    const { kind, short }: { kind: Kind; short?: string } = KINDS[name];
    return [name, `${name}s`, kind.kind.toLowerCase(), kind.plural, short].includes(bare);
  });
  if (found) return found;
  throw new Refusal(
    `"${plain(word, 80)}" is not a kind; write <kind>/<name>, with one of ${SUBJECT_KINDS.join(', ')}`,
  );
}

const partsOf = (text: string): string[] =>
  text
    .toLowerCase()
    .split('/')
    .map((part) => part.trim())
    .filter(Boolean);

function named(kind: SubjectKind, parts: string[]): Subject {
  const inProject = !['tenant', 'rollout', 'disposition'].includes(kind);
  const [name, project] = parts.toReversed();
  if (!name || parts.length > (inProject ? 2 : 1)) {
    throw new Refusal(`name the ${kind} as ${kind}/${inProject ? '<project>/' : ''}<name>`);
  }
  const wrong = parts.find((part) => !NAME.test(part));
  if (wrong) {
    throw new Refusal(
      `"${plain(wrong, 80)}" is not a name: it takes at most 253 letters, digits, hyphens and dots`,
    );
  }
  return { kind, project, name };
}

/** `<kind>/[<project>/]<name>`, in one word or several. */
export function parseSubject(words: string[]): Subject {
  const [kind = '', ...rest] = partsOf(words.join('/'));
  return named(kindNamed(kind), rest);
}

/** The argument of a command for one kind. It also accepts the kind as a prefix, as `status` prints it. */
export function parseName(kind: SubjectKind, text: string): Subject {
  const parts = partsOf(text);
  // A Project may be named `plane`.
  const prefixed = parts[0] === kind && (parts.length > 2 || kind !== 'plane' || parts[1]?.startsWith('dp-'));
  return named(kind, prefixed && parts.length > 1 ? parts.slice(1) : parts);
}

/** A Tenant or a claim. `kind` is absent for a bare name, which may be either. */
export function parseCluster(text: string): Omit<Subject, 'kind'> & { kind?: SubjectKind } {
  const parts = partsOf(text);
  const [first = ''] = parts;
  if (parts.length <= 1) return { name: named('tenant', parts).name };
  const isKind = parts.length > 2 || /^(tenant|claim)$|^tenant(claim)?s?\./.test(first);
  const subject = isKind ? parseSubject(parts) : named('claim', parts);
  if (subject.kind === 'tenant' || subject.kind === 'claim') return subject;
  throw new Refusal('name a Tenant as <name>, or a claim as <namespace>/<name>');
}

/** The cluster's UID, if the name is `dp-<uid>` or the UID itself. */
export const planeUid = ({ project, name }: Omit<Subject, 'kind'>): string | undefined =>
  project ? undefined : /^(?:dp-)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$/.exec(name)?.[1];
