/**
 * How a control plane is stopped and started. Its workloads are scaled directly, so that neither needs Helm or the
 * chart's registry. A Helm run during a sleep installs them with no replicas, and waking them needs another run.
 */
import { ANNOTATION, LABEL } from '../../api/names.js';
import type { KubeObject, Workload } from '../../api/objects.js';
import type { JsonMap } from '../json.js';
import { mergeValues } from '../values.js';
import { deploysEtcd } from './chart-values.js';
import { isPaused, isScaledToZero } from './workload.js';

export function sleepingValues(values: JsonMap): JsonMap {
  const statefulSet = { highAvailability: { replicas: 0 } };
  const etcd = deploysEtcd(values) ? { backingStore: { etcd: { deploy: { statefulSet } } } } : {};
  return mergeValues(values, { controlPlane: { statefulSet, ...etcd } });
}

export interface Scaling {
  replicas: number;
  /** The annotation with the replica count to wake with; null if none is needed, or if Helm must wake it. */
  mark: string | null;
}

/** The change that a workload needs, if any. */
export function scalingOf(
  workload: Workload,
  { asleep, installedAsleep }: { asleep: boolean; installedAsleep: boolean },
): Scaling | undefined {
  const { replicas = 1 } = workload.spec;
  const mark = workload.metadata.annotations?.[ANNOTATION.wakeReplicas] ?? null;
  if (asleep) {
    const wanted = installedAsleep ? null : (mark ?? (replicas > 0 ? String(replicas) : null));
    return replicas === 0 && wanted === mark ? undefined : { replicas: 0, mark: wanted };
  }
  if (mark === null) return undefined;
  const starts = isScaledToZero(workload) && !isPaused(workload);
  return { replicas: starts ? Number(/^[1-9]\d?$/.exec(mark)?.[0] ?? 1) : replicas, mark: null };
}

/** Checks the syncer's label first, since a tenant can give its own pods any other label. */
export function podsOf(
  name: string,
  pods: KubeObject[],
  { withEtcd = true } = {},
): { controlPlane: KubeObject[]; synced: KubeObject[] } {
  const syncerOf = ({ metadata }: KubeObject) => metadata.labels?.[LABEL.syncedBy];
  const isOfRelease = ({ metadata: { labels = {} } }: KubeObject) =>
    labels.release === name && (labels.app === 'vcluster' || (withEtcd && labels.app === 'vcluster-etcd'));
  return {
    controlPlane: pods.filter((pod) => syncerOf(pod) === undefined && isOfRelease(pod)),
    synced: pods.filter((pod) => syncerOf(pod) === name),
  };
}
