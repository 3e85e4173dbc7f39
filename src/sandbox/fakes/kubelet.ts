import { setTimeout as sleep } from 'node:timers/promises';
import { Pods, VolumeClaims } from '../../api/kinds.js';
import { pathOf } from '../../api/names.js';
import type { Condition, ContainerStatus, Pod, Ref } from '../../api/objects.js';
import { findCondition, timestamp } from '../../domain/conditions.js';
import { control, MODE_ANNOTATION, type FakeContext } from './controller.js';
import type { KeyStore } from './keys.js';
import type { Stores } from './snapshots.js';
import type { Container, VirtualClusters } from './vcluster.js';

/** `real` runs an API server for the pod, `hollow` none, and `manual` leaves the pod to someone else. */
export type PodMode = 'real' | 'hollow' | 'manual';

export interface KubeletOptions {
  mode: PodMode;
  /** How many real API servers may run; each takes about 400 MiB. */
  capacity: number;
  /** How long a pod takes to start, on top of its API server's own time. */
  podStartMs: number;
}

interface Running {
  uid: string;
  real: boolean;
  volume: string;
  container?: Container;
}

const VCLUSTER = { labelSelector: 'app=vcluster' };
const RESCHEDULE_MS = 1000;
/** An image whose patch version is 99 does not exist. */
const MISSING_IMAGE = /:v?\d+\.\d+\.99$/;

function pullFailureOf({ spec: { initContainers = [], containers = [] } }: Pod): ContainerStatus | undefined {
  const { name, image } =
    [...initContainers, ...containers].find((it) => MISSING_IMAGE.test(it.image ?? '')) ?? {};
  return name && image
    ? {
        name,
        state: { waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling image "${image}"` } },
      }
    : undefined;
}

/** Simulates the scheduler, a volume provisioner and the kubelet of one node without labels, for vCluster's pods only. */
export class Kubelet implements Stores {
  readonly #running = new Map<string, Running>();

  constructor(
    private readonly context: FakeContext,
    private readonly clusters: VirtualClusters,
    private readonly options: KubeletOptions,
  ) {}

  /** Only for a pod that this process has started; a pod's status may be left over from the last one. */
  running(namespace: string): KeyStore | undefined {
    return [...this.#running].find(
      ([path, { container }]) => container && path.startsWith(`${namespace}/`),
    )?.[1].container?.keys;
  }

  runsPodIn(namespace: string): boolean {
    return this.running(namespace) !== undefined;
  }

  async stopped(pod: Pod, work: (store: KeyStore) => Promise<void>): Promise<void> {
    await this.clusters.withKeys((await this.#bindVolumes(pod)) ?? pod.metadata.uid, work);
  }

  async run(): Promise<void> {
    await Promise.all([
      control(this.context, { kind: Pods, selection: VCLUSTER }, (pod, ref) => this.#reconcile(pod, ref)),
      control(this.context, { kind: VolumeClaims, selection: VCLUSTER }, async (claim) => {
        if (!claim) await this.#collectVolumes();
      }),
    ]);
    await Promise.all([...this.#running.keys()].map((path) => this.#stop(path)));
  }

  async #reconcile(pod: Pod | undefined, ref: Ref): Promise<void> {
    const path = pathOf(ref);
    const live = pod?.metadata.deletionTimestamp ? undefined : pod;
    if (this.#running.has(path) && this.#running.get(path)?.uid !== live?.metadata.uid) {
      await this.#stop(path);
      await this.#collectVolumes();
    }
    if (!live) return;
    const mode = live.metadata.annotations?.[MODE_ANNOTATION] ?? this.options.mode;
    if (mode === 'manual') return this.#bindVolumes(live).then(() => undefined);
    if (!this.#running.has(path) && !(await this.#start(live, mode === 'real'))) return;
    await this.#report(live, { type: 'Ready', status: 'True' });
  }

  async #start(pod: Pod, wantsCluster: boolean): Promise<boolean> {
    const { namespace = '', uid, labels = {} } = pod.metadata;
    const refuse = (message: string) =>
      this.#report(pod, { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message });
    const volume = await this.#bindVolumes(pod);
    if (!volume) return refuse('the sandbox has only a default StorageClass').then(() => false);
    if (Object.keys(pod.spec.nodeSelector ?? {}).length > 0) {
      return refuse("the sandbox's one node has no labels").then(() => false);
    }

    const unpulled = pullFailureOf(pod);
    if (unpulled) return this.#report(pod, { type: 'Ready', status: 'False' }, [unpulled]).then(() => false);

    // Further replicas would share the first one's data.
    const real = wantsCluster && (labels['apps.kubernetes.io/pod-index'] ?? '0') === '0';
    if (real && [...this.#running.values()].filter((it) => it.real).length >= this.options.capacity) {
      await refuse(
        `the sandbox runs at most ${this.options.capacity} virtual clusters; start it with --max-clusters or --hollow`,
      );
      await sleep(RESCHEDULE_MS);
      throw new Error('no room for another cluster');
    }

    const running: Running = { uid, real, volume };
    const path = pathOf(pod.metadata);
    this.#running.set(path, running);
    try {
      if (findCondition(pod.status?.conditions, 'Ready', 'True')) {
        await this.#report(pod, { type: 'Ready', status: 'False' });
      }
      await sleep(this.options.podStartMs);
      const release = { namespace, name: labels.release ?? '' };
      const restart = () => void this.#restart(pod);
      running.container = await (real
        ? this.clusters.start(release, volume, restart)
        : this.clusters.startHollow(release, volume));
      return true;
    } catch (error) {
      this.#running.delete(path);
      throw error;
    }
  }

  /** Binds the claims that ask for no particular class, and names the pod's volume once all are bound. */
  async #bindVolumes({ metadata, spec }: Pod): Promise<string | undefined> {
    const { kube } = this.context;
    let volume = metadata.uid;
    for (const { claimName } of spec.volumes?.flatMap((it) => it.persistentVolumeClaim ?? []) ?? []) {
      const claim = await kube.get(VolumeClaims, { namespace: metadata.namespace, name: claimName });
      if (!claim || claim.spec.storageClassName) return undefined;
      if (claim.status?.phase !== 'Bound') {
        await kube.patch(VolumeClaims, claim, { status: { phase: 'Bound' } });
      }
      volume = claim.metadata.uid;
    }
    return volume;
  }

  async #report(
    { metadata }: Pod,
    condition: Condition,
    containerStatuses?: ContainerStatus[],
  ): Promise<void> {
    const { kube } = this.context;
    const pod = await kube.get(Pods, metadata);
    if (
      pod?.metadata.uid !== metadata.uid ||
      findCondition(pod.status?.conditions, condition.type, condition.status)
    ) {
      return;
    }
    const phase = condition.type === 'Ready' && !containerStatuses ? 'Running' : 'Pending';
    await kube.patch(Pods, pod, {
      status: {
        phase,
        containerStatuses,
        conditions: [{ ...condition, lastTransitionTime: timestamp(Date.now()) }],
      },
    });
  }

  /** Its workload's controller makes another. */
  async #restart({ metadata }: Pod): Promise<void> {
    const { kube } = this.context;
    const pod = await kube.get(Pods, metadata).catch(() => undefined);
    if (pod?.metadata.uid === metadata.uid) await kube.delete(Pods, pod).catch(() => undefined);
  }

  async #stop(path: string): Promise<void> {
    await this.#running.get(path)?.container?.stop();
    this.#running.delete(path);
  }

  #collectVolumes(): Promise<void> {
    return this.clusters.collect(async () => {
      const claims = await this.context.kube.list(VolumeClaims, VCLUSTER);
      return new Set([
        ...claims.map(({ metadata }) => metadata.uid),
        ...[...this.#running.values()].map(({ volume }) => volume),
      ]);
    });
  }
}
