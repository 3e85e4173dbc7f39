import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { parse } from 'yaml';
import { Secrets } from '../../api/kinds.js';
import { KUBECONFIG_KEY, NAME } from '../../api/names.js';
import type { NamespacedRef } from '../../api/objects.js';
import { isMap } from '../../domain/json.js';
import { exportedServer } from '../../domain/tenant/chart-values.js';
import { startCluster } from '../cluster.js';
import { Daemons } from '../daemon.js';
import { kubeconfigText, type ClusterAccess } from '../kubeconfig.js';
import { stablePorts } from '../ports.js';
import type { Programs } from '../programs.js';
import type { StandInContext } from './controller.js';
import { startTunnel } from './tunnel.js';
import { Workloads, type WorkloadsSpec } from './workloads.js';

/** What runs in a vCluster pod. */
export interface Container {
  stop(): Promise<void>;
}

/** Plays vCluster: a real cluster on the pod's volume, and the Secret with its kubeconfig. Nothing is synced to the host. */
export class VirtualClusters {
  constructor(
    private readonly context: StandInContext,
    private readonly programs: Programs,
    /** Holds a folder for each volume. */
    private readonly volumes: string,
    /** With it, a virtual cluster runs what a plane needs. */
    private readonly planes?: Pick<WorkloadsSpec, 'caFile' | 'upstream'>,
  ) {}

  /** Writes a well-formed kubeconfig with nothing behind it. */
  async startHollow(release: NamespacedRef): Promise<Container> {
    const server = (await this.#publicServer(release)) ?? 'https://localhost:8443';
    await this.#publish(release, { server, ca: '', token: 'hollow' });
    return { stop: () => Promise.resolve() };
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
      const server = await this.#publicServer(release);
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
      return { stop };
    } catch (error) {
      await stop();
      throw error;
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

  async #publicServer({ namespace, name }: NamespacedRef): Promise<string | undefined> {
    const config = await this.context.kube.get(Secrets, { namespace, name: `vc-config-${name}` });
    const values: unknown = parse(Buffer.from(config?.data?.['config.yaml'] ?? '', 'base64').toString());
    return isMap(values) ? exportedServer(values) : undefined;
  }

  async #publish({ namespace, name }: NamespacedRef, access: ClusterAccess): Promise<void> {
    await this.context.kube.put(Secrets, {
      metadata: {
        namespace,
        name: NAME.kubeconfig.of(name),
        labels: { app: 'vcluster', 'vcluster-name': name },
      },
      data: { [KUBECONFIG_KEY]: btoa(kubeconfigText(name, access)) },
    });
  }
}
