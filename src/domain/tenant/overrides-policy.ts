/** Which chart values a Tenant may override. */
import { ANNOTATION } from '../../api/names.js';
import type { KubeObject } from '../../api/objects.js';
import type { Tenant } from '../../api/tenant.js';
import { isMap } from '../json.js';
import { plain } from '../text.js';
import { overridesFaults } from './spec.js';

/** A value, and all that is below it. */
export interface AllowedPath {
  keys: string[];
  /** Its text may have several lines, and templates. */
  raw: boolean;
}

export interface OverridesPolicy {
  enforced: boolean;
  allowed: AllowedPath[];
}

/** Overrides that are outside the policy, and what comes of that. */
export interface Breach {
  state: 'Warned' | 'Refused' | 'Exempt';
  /** It names paths, and no value. */
  message: string;
}

/**
 * With vCluster 0.35.2, none of these gives a right on the host, chooses code or a node for the control plane, or
 * makes an object outside the quota. The replicas of a deployed etcd are left out because the chart loops over their
 * number, in the worker's memory.
 */
export const DEFAULT_ALLOWED = [
  'controlPlane.statefulSet.resources',
  'controlPlane.statefulSet.highAvailability',
  'controlPlane.statefulSet.probes',
  'controlPlane.statefulSet.persistence.volumeClaim.size',
  'controlPlane.distro.k8s.resources',
  'controlPlane.backingStore.etcd.deploy.enabled',
  'controlPlane.backingStore.etcd.deploy.statefulSet.resources',
  'controlPlane.backingStore.etcd.deploy.statefulSet.persistence.volumeClaim.size',
  'controlPlane.coredns.deployment.replicas',
  'controlPlane.coredns.deployment.resources',
  'controlPlane.proxy.extraSANs',
  'exportKubeConfig.context',
  'networking.advanced.clusterDomain',
  'logging.encoding',
  'telemetry.enabled',
];

const KEY = String.raw`(?:[\w/-]|\\\.)+`;
const ENTRY = new RegExp(`^(${KEY}(?:\\.${KEY})*)(:raw)?$`);

/** Paths are written as for Helm's `--set`, with `\.` for a dot in a key. `undefined` if one is not a path. */
export function parseAllowed(text: string): AllowedPath[] | undefined {
  const entries = text.split(/[\s,]+/).flatMap((entry) => {
    if (/^(none)?$/i.test(entry)) return [];
    return /^default$/i.test(entry) ? DEFAULT_ALLOWED : entry;
  });
  const allowed: AllowedPath[] = [];
  for (const entry of entries) {
    const [, path, raw] = ENTRY.exec(entry.replace(/^\.?((spec\.vcluster\.)?valuesOverrides\.)?/, '')) ?? [];
    if (path === undefined) return undefined;
    allowed.push({ keys: path.split(/(?<!\\)\./).map((key) => key.replaceAll('\\.', '.')), raw: !!raw });
  }
  return allowed;
}

interface Offence {
  keys: string[];
  /** The path is allowed, and what is written there is not. */
  byText?: true;
}

/**
 * The chart writes some values into its YAML unquoted, where a line break starts a field or an object of the tenant's
 * choosing, and runs others as templates.
 */
const MARKUP = /[\p{Cc}\u2028\u2029]|\{\{/u;

function hasMarkup(node: unknown): boolean {
  if (typeof node === 'string') return MARKUP.test(node);
  return (
    typeof node === 'object' &&
    node !== null &&
    Object.entries(node).some(([key, child]) => MARKUP.test(key) || hasMarkup(child))
  );
}

const startsWith = (keys: string[], start: string[]): boolean => start.every((key, i) => keys[i] === key);

function* offences(node: unknown, keys: string[], allowed: AllowedPath[]): Generator<Offence> {
  const covering = allowed.filter((it) => startsWith(keys, it.keys));
  if (covering.some(({ raw }) => raw)) return;
  const children = isMap(node) ? Object.entries(node) : [];
  if (children.length > 0 && !children.some(([key]) => covering.length > 0 && MARKUP.test(key))) {
    for (const [key, child] of children) yield* offences(child, [...keys, key], allowed);
  } else if (covering.length > 0) {
    if (hasMarkup(node)) yield { keys, byText: true };
  } else if (!isMap(node) || !allowed.some((it) => startsWith(it.keys, keys))) {
    // A null, a scalar or a list replaces all beneath it, and an empty map can switch a feature on.
    yield { keys };
  }
}

const MAX_PATH_LENGTH = 160;
/** Leaves room in a status message for the words around them. */
const MAX_LIST_LENGTH = 800;

function describe({ keys, byText }: Offence): string {
  const path = keys.map((key) => key.replaceAll('.', '\\.') || '""').join('.');
  return plain(path, MAX_PATH_LENGTH) + (byText ? ' (a line break or a template)' : '');
}

function listOf(found: Offence[]): string {
  const shown: string[] = [];
  for (const offence of found) {
    if ([...shown, describe(offence)].join('; ').length > MAX_LIST_LENGTH) break;
    shown.push(describe(offence));
  }
  const others = found.length - shown.length;
  return shown.join('; ') + (others > 0 ? `; and ${others} more` : '');
}

export const isExempt = ({ metadata }: KubeObject): boolean =>
  metadata.annotations?.[ANNOTATION.overridesExempt]?.trim().toLowerCase() === 'true';

/** Overrides beyond the limits of size and depth are not judged, since they are refused under any policy. */
export function breachOf(tenant: Tenant, policy: OverridesPolicy | undefined): Breach | undefined {
  if (!policy || [...overridesFaults(tenant.spec)].length > 0) return undefined;
  const found = Object.entries(tenant.spec.vcluster?.valuesOverrides ?? {}).flatMap(([key, node]) => [
    ...offences(node, [key], policy.allowed),
  ]);
  if (found.length === 0) return undefined;
  const said = `spec.vcluster.valuesOverrides sets what the policy does not allow: ${listOf(found)}`;
  if (isExempt(tenant)) return { state: 'Exempt', message: `${said}. An operator has exempted the tenant` };
  return policy.enforced
    ? { state: 'Refused', message: `${said}. Remove that, or ask an operator to exempt the tenant` }
    : { state: 'Warned', message: `${said}. It is applied, but will be refused if the policy is enforced` };
}
