import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { Pods, Secrets, Services } from '../../api/kinds.js';
import { KUBECONFIG_KEY, LABEL, NAME } from '../../api/names.js';
import type { NamespacedRef, OwnerReference } from '../../api/objects.js';
import { isMap, valueAt, type JsonMap } from '../../domain/json.js';
import { exportedServer } from '../../domain/tenant/chart-values.js';
import { hasStatus } from '../../kube/errors.js';
import { startCluster, startEtcd } from '../cluster.js';
import { Daemons } from '../daemon.js';
import { kubeconfigText, type ClusterAccess } from '../kubeconfig.js';
import { stablePorts } from '../ports.js';
import type { Programs } from '../programs.js';
import type { FakeContext } from './controller.js';
import { keysInEtcd, keysInFile, type KeyStore } from './keys.js';
import { startTunnel } from './tunnel.js';
import { Workloads, type WorkloadsSpec } from './workloads.js';

/** What runs in a vCluster pod. */
export interface Container {
  keys: KeyStore;
  stop(): Promise<void>;
}

/**
 * A fake vCluster: a real cluster on the pod's volume. Once at each start it writes the Secret with its kubeconfig and
 * syncs a CoreDNS pod, both owned by its Service. Nothing else is synced to the host.
 */
export class VirtualClusters {
  constructor(
    private readonly context: FakeContext,
    private readonly programs: Programs,
    /** Holds a folder for each volume. */
    private readonly volumes: string,
    /** With it, a virtual cluster runs what a plane needs. */
    private readonly planes?: Pick<WorkloadsSpec, 'caFile' | 'upstream' | 'postgres'>,
  ) {}

  /** Writes a well-formed kubeconfig with nothing behind it. */
  async startHollow(release: NamespacedRef, volume: string): Promise<Container> {
    const server = exportedServer(await this.#config(release)) ?? 'https://localhost:8443';
    await this.#publish(release, { server, ca: '', token: 'hollow' });
    return { keys: keysInFile(join(this.volumes, volume)), stop: () => Promise.resolve() };
  }

  async start(release: NamespacedRef, volume: string, onCrash: () => void): Promise<Container> {
    const daemons = new Daemons(onCrash);
    const folder = join(this.volumes, volume);
    let tunnel: { close: () => void } | undefined;
    let workloads: Workloads | undefined;
    const stop = async () => {
      tunnel?.close();
      await workloads?.stop();
      await daemons.stop();
    };
    try {
      const { name } = release;
      const cluster = await startCluster({ name, folder, programs: this.programs, daemons });
      workloads =
        this.planes &&
        new Workloads(cluster, daemons, { ...this.planes, name, folder, log: this.context.log });
      const { admin } = cluster;
      const server = exportedServer(await this.#config(release));
      let access = admin;
      if (server) {
        const { proxy } = await stablePorts(join(folder, 'proxy.json'), ['proxy']);
        tunnel = await startTunnel(proxy, Number(new URL(admin.server).port));
        access = {
          ...admin,
          server,
          extra: { 'proxy-url': `http://127.0.0.1:${proxy}`, 'tls-server-name': 'kubernetes' },
        };
      }
      await this.#publish(release, access);
      return { keys: keysInEtcd(cluster.etcdUrl), stop };
    } catch (error) {
      await stop();
      throw error;
    }
  }

  /** Opens the store on a volume whose cluster has stopped. */
  async withKeys(volume: string, work: (store: KeyStore) => Promise<void>): Promise<void> {
    const folder = join(this.volumes, volume);
    if (!existsSync(join(folder, 'etcd'))) return work(keysInFile(folder));
    const daemons = new Daemons(() => undefined);
    try {
      await work(
        keysInEtcd((await startEtcd({ name: volume, folder, programs: this.programs, daemons })).etcdUrl),
      );
    } finally {
      await daemons.stop();
    }
  }

  /** Removes the data of every volume but those in use. */
  async collect(inUse: () => Promise<Set<string>>): Promise<void> {
    const volumes = await readdir(this.volumes).catch(() => []);
    const kept = volumes.length > 0 ? await inUse() : new Set();
    for (const volume of volumes) {
      if (!kept.has(volume)) await rm(join(this.volumes, volume), { recursive: true, force: true });
    }
  }

  async #config({ namespace, name }: NamespacedRef): Promise<JsonMap> {
    const config = await this.context.kube.get(Secrets, { namespace, name: NAME.config.of(name) });
    const values: unknown = parse(Buffer.from(config?.data?.['config.yaml'] ?? '', 'base64').toString());
    return isMap(values) ? values : {};
  }

  async #publish(release: NamespacedRef, access: ClusterAccess): Promise<void> {
    const { kube } = this.context;
    const { namespace, name } = release;
    const service = await kube.get(Services, release);
    if (!service) throw new Error('vCluster does not start without its Service');
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Service', name, uid: service.metadata.uid }];
    await this.#syncDns(release, ownerReferences);
    const labels = { app: 'vcluster', 'vcluster-name': name };
    await kube.put(Secrets, {
      metadata: { namespace, name: NAME.kubeconfig.of(name), labels, ownerReferences },
      data: { [KUBECONFIG_KEY]: btoa(kubeconfigText(name, access)) },
    });
  }

  /** If the host refuses the pod, vCluster is ready all the same, and says nothing on the host. */
  async #syncDns(release: NamespacedRef, ownerReferences: OwnerReference[]): Promise<void> {
    const { namespace, name } = release;
    const config = await this.#config(release);
    if (valueAt(config, 'controlPlane.coredns.enabled') !== true) return;
    const resources = valueAt(config, 'controlPlane.coredns.deployment.resources');
    const labels = { 'k8s-app': 'vcluster-kube-dns', [LABEL.syncedBy]: name };
    const pod = {
      metadata: { namespace, name: `coredns-x-kube-system-x-${name}`, labels, ownerReferences },
      spec: { volumes: [], containers: [{ name: 'coredns', image: 'stand-in.invalid/coredns', resources }] },
    };
    await this.context.kube.create(Pods, pod).catch((error: unknown) => {
      if (!hasStatus(error, 403, 409)) throw error;
    });
  }
}
