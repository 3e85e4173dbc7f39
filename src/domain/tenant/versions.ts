/** Which versions a control plane may go to. An edit of one Tenant and a rollout obey the same rules. */
import type { TenantStatus } from '../../api/tenant.js';
import { valueAt, type JsonMap } from '../json.js';

export type Versions = Pick<TenantStatus, 'chartVersion' | 'kubernetesVersion'>;

interface Minor {
  major: number;
  minor: number;
}

function minorOf(version = ''): Minor | undefined {
  const [, major, minor] = /^v?(\d+)\.(\d+)/.exec(version) ?? [];
  return major === undefined ? undefined : { major: Number(major), minor: Number(minor) };
}

const nameOf = ({ major, minor }: Minor): string => `${major}.${minor}`;
const after = ({ major, minor }: Minor): Minor => ({ major, minor: minor + 1 });

/** `Next` includes the first minor version of the next major one. */
function distance(from: Minor, to: Minor): 'Back' | 'Same' | 'Next' | 'Further' {
  const sameMajor = to.major === from.major;
  if (sameMajor ? to.minor < from.minor : to.major < from.major) return 'Back';
  if (sameMajor && to.minor === from.minor) return 'Same';
  const isNext = sameMajor ? to.minor === from.minor + 1 : to.major === from.major + 1 && to.minor === 0;
  return isNext ? 'Next' : 'Further';
}

function faultOf(what: string, served?: string, wanted?: string): string | undefined {
  const [from, to] = [minorOf(served), minorOf(wanted)];
  if (!from || !to) return undefined;
  const next = nameOf(after(from));
  const move = `from ${served ?? ''} to ${wanted ?? ''}`;
  return {
    Back: `${what} cannot go back ${move}; stay on ${nameOf(from)}, or go to ${next}`,
    Same: undefined,
    Next: undefined,
    Further: `${what} cannot skip a minor version ${move}; go to ${next} first`,
  }[distance(from, to)];
}

/**
 * Why a control plane must not go from the versions that last served to those that would run. One that has never served
 * is free, and so is the way back from a version that never became ready.
 */
export const versionFault = (served: Versions, wanted: Versions): string | undefined =>
  faultOf('the chart', served.chartVersion, wanted.chartVersion) ??
  faultOf('Kubernetes', served.kubernetesVersion, wanted.kubernetesVersion);

/** The minor version that an upgrade would take Kubernetes to, if it is another. */
export function nextKubernetesMinor(served: Versions, wanted: Versions): string | undefined {
  const [from, to] = [minorOf(served.kubernetesVersion), minorOf(wanted.kubernetesVersion)];
  return from && to && distance(from, to) !== 'Same' ? nameOf(to) : undefined;
}

/** The range of chart versions to go to first, if the wanted one is more than one step away. */
export function chartStep(served: string | undefined, wanted: string): string | undefined {
  const [from, to] = [minorOf(served), minorOf(wanted)];
  return from && to && distance(from, to) === 'Further' ? `${nameOf(after(from))}.x` : undefined;
}

export const KUBERNETES_TAG = 'controlPlane.distro.k8s.image.tag';

/** The Kubernetes version that these layers of values choose, the last layer winning. The chart prefers `version` to the tag. */
export const kubernetesIn = (...layers: (JsonMap | undefined)[]): string | undefined =>
  ['controlPlane.distro.k8s.version', KUBERNETES_TAG]
    .flatMap((path) => layers.toReversed().map((layer) => valueAt(layer, path)))
    .find((it): it is string => typeof it === 'string' && it !== '')
    ?.replace(/^v|@.*$/g, '');

export const withKubernetes = (tag: string | undefined): JsonMap =>
  tag === undefined ? {} : { controlPlane: { distro: { k8s: { image: { tag } } } } };
