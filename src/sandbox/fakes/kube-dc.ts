import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pathOf } from '../../api/names.js';
import type { NamespacedRef } from '../../api/objects.js';
import { KdcClusters } from '../../api/services/kinds.js';
import type { KdcCluster } from '../../api/services/objects.js';
import { kubeconfigText } from '../kubeconfig.js';
import { makeChain, removeChain } from './chain.js';
import { control, type FakeContext, MODE_ANNOTATION } from './controller.js';
import { ManagedCluster, type ManagedClusterSpec } from './managed-cluster.js';

export interface KubeDcOptions extends Pick<
  ManagedClusterSpec,
  'programs' | 'caFile' | 'upstream' | 'postgres' | 'onCrash'
> {
  /** Holds a folder for each cluster. */
  folder: string;
  /** How many clusters may run. Further ones get nothing. */
  capacity: number;
}

/** Simulates Kube-DC, Cluster API and Kamaji: a KdcCluster gets a real cluster, and the objects that lead to it. */
export class KubeDc {
  readonly #running = new Map<string, { uid: string; cluster: ManagedCluster; kubeconfig: string }>();

  constructor(
    private readonly context: FakeContext,
    private readonly options: KubeDcOptions,
  ) {}

  async run(): Promise<void> {
    await control(this.context, { kind: KdcClusters }, (object, { namespace = '', name }) =>
      this.#reconcile(object, { namespace, name }),
    );
    await Promise.all([...this.#running.values()].map(({ cluster }) => cluster.stop()));
  }

  async #reconcile(object: KdcCluster | undefined, ref: NamespacedRef): Promise<void> {
    const { kube, log } = this.context;
    const path = pathOf(ref);
    const live = object?.metadata.deletionTimestamp ? undefined : object;
    const earlier = this.#running.get(path);
    if (earlier && earlier.uid !== live?.metadata.uid) {
      await removeChain(kube, ref);
      await earlier.cluster.stop();
      await rm(join(this.options.folder, earlier.uid), { recursive: true, force: true });
      this.#running.delete(path);
    }
    if (!live?.spec?.enableClusterAPI || live.metadata.annotations?.[MODE_ANNOTATION] === 'manual') return;
    if (!this.#running.has(path) && this.#running.size >= this.options.capacity) {
      log.warn(
        { path },
        `the sandbox runs at most ${this.options.capacity} managed clusters; start it with --max-clusters`,
      );
      return;
    }
    const { kubeconfig } = this.#running.get(path) ?? (await this.#start(path, live.metadata.uid));
    await makeChain(kube, ref, kubeconfig);
  }

  async #start(path: string, uid: string) {
    const cluster = new ManagedCluster({
      ...this.options,
      name: path,
      folder: join(this.options.folder, uid),
      log: this.context.log,
    });
    const running = { uid, cluster, kubeconfig: '' };
    this.#running.set(path, running);
    try {
      running.kubeconfig = kubeconfigText(path, (await cluster.start()).admin);
      return running;
    } catch (error) {
      this.#running.delete(path);
      await cluster.stop();
      throw error;
    }
  }
}
