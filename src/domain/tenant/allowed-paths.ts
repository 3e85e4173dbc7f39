/** The list of chart values that may be overridden, as an operator writes it. */

/** A value, and all that is below it. */
export interface AllowedPath {
  keys: string[];
  /** Its text may have several lines, and templates. */
  raw: boolean;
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
