/** vCluster's own formats: a snapshot request, and the pod that restores one. */
import { z } from 'zod';
import type { Draft, KubeObject, Labels, Pod, Workload } from '../../api/objects.js';
import { attempt } from '../attempt.js';
import { Refusal } from '../refusal.js';
import { podTrouble } from '../tenant/workload.js';
import type { StoreKey, StorePlace } from './store.js';

export const REQUEST = {
  label: 'vcluster.loft.sh/snapshot-request',
  /** In the ConfigMap, which vCluster updates. */
  key: 'snapshotRequest',
  /** In the Secret of the same name. */
  optionsKey: 'snapshotOptions',
};

export const OPTIONS_VARIABLE = 'VCLUSTER_STORAGE_OPTIONS';

/** An archive has one entry for each key of the cluster's store. */
export const ARCHIVE_KEYS = { objects: '/registry/', volumeClaims: '/registry/persistentvolumeclaims/' };

/** It holds the store's key, so it goes only into a Secret. */
export const storageOptions = (
  { place, key }: { place: StorePlace; key: StoreKey },
  object: string,
): string =>
  JSON.stringify({
    type: 's3',
    s3: {
      ...{ bucket: place.bucket, key: object, region: place.region, url: place.endpoint },
      'force-path-style': true,
      'access-key-id': key.accessKeyId,
      'secret-access-key': key.secretAccessKey,
      'ca-cert': key.ca,
    },
  });

const request = z.object({
  status: z.object({ phase: z.string(), error: z.object({ message: z.string() }).partial() }).partial(),
});

export function requestState(
  text = '',
): { state: 'Running' | 'Completed' } | { state: 'Failed'; message: string } {
  const { phase = '', error } = attempt(() => request.parse(JSON.parse(text)).status) ?? {};
  if (phase === 'Completed') return { state: 'Completed' };
  return ['Failed', 'PartiallyFailed', 'Canceled'].includes(phase)
    ? { state: 'Failed', message: innermost(error?.message ?? phase) }
    : { state: 'Running' };
}

/** Go wraps an error in the steps that led to it, and the cause comes last. */
const innermost = (message: string): string => (message.length > 400 ? `…${message.slice(-400)}` : message);

/** The name and the UID, inside the virtual cluster, of a volume claim that vCluster has synced to the host. */
export function innerVolume({ metadata }: KubeObject) {
  const of = (field: string) => metadata.annotations?.[`vcluster.loft.sh/object-${field}`];
  const name = of('name');
  return { path: name ? `${of('namespace') ?? ''}/${name}` : metadata.name, uid: of('uid') };
}

interface RestorePodSpec {
  /** Also that of the Secret with its storage options. */
  name: string;
  labels: Labels;
  /** vCluster then leaves out what belongs to the other cluster's certificates and host objects. */
  isFromAnother: boolean;
}

/** The control plane's own pod, on its volume, with another command. Without its labels, no Service selects it. */
export function restorePod({ metadata, spec }: Workload, { name, labels, isFromAnother }: RestorePodSpec) {
  const template = spec.template?.spec;
  const syncer = template?.containers?.find((it) => it.name === 'syncer');
  if (!syncer) throw new Refusal(`${metadata.name} has no container named syncer`);
  const claims = (spec.volumeClaimTemplates ?? []).map(({ metadata: claim }) => ({
    name: claim.name,
    persistentVolumeClaim: { claimName: `${claim.name}-${metadata.name}-0` },
  }));
  const options = { name: OPTIONS_VARIABLE, valueFrom: { secretKeyRef: { name, key: OPTIONS_VARIABLE } } };
  const container = {
    ...syncer,
    ...{ args: undefined, livenessProbe: undefined, readinessProbe: undefined, startupProbe: undefined },
    command: ['/vcluster', 'restore', ...(isFromAnother ? ['--new-vcluster'] : [])],
    env: [...(syncer.env ?? []), options],
    terminationMessagePolicy: 'FallbackToLogsOnError',
  };
  const volumes = [...(template?.volumes ?? []), ...claims];
  const once = { restartPolicy: 'Never', terminationGracePeriodSeconds: 1 };
  return {
    metadata: { namespace: metadata.namespace, name, labels },
    spec: { ...template, ...once, volumes, containers: [container] },
  } satisfies Draft<Pod>;
}

export type PodOutcome =
  | { state: 'Succeeded' }
  /** `mayHaveWritten` is false only if vCluster has not started, or says that it could not fetch the archive. */
  | { state: 'Running' | 'Failed'; message: string; mayHaveWritten: boolean };

const BEFORE_WRITING = /failed to (create store|get snapshot|write snapshot to temp file): /;

export function podOutcome(pod: Pod): PodOutcome {
  const { phase, reason, containerStatuses } = pod.status ?? {};
  const { terminated } = containerStatuses?.[0]?.state ?? {};
  if (phase === 'Succeeded') return { state: 'Succeeded' };
  if (phase !== 'Failed') {
    const message = podTrouble(pod)?.message ?? `waiting for pod ${pod.metadata.name}`;
    return { state: 'Running', message, mayHaveWritten: (phase ?? 'Pending') !== 'Pending' };
  }
  const lines = terminated?.message?.split('\n') ?? [];
  const error = lines.findLast((line) => /error|failed/i.test(line));
  const cause = error ? innermost(error) : (reason ?? terminated?.reason ?? 'no cause given');
  return {
    state: 'Failed',
    message: `pod ${pod.metadata.name} failed: ${cause}`,
    mayHaveWritten: !BEFORE_WRITING.test(error ?? ''),
  };
}
