import { writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Logger } from 'pino';
import { z } from 'zod';
import { Nodes, Pods, StorageClasses } from '../../api/kinds.js';
import type { Pod } from '../../api/objects.js';
import { RUNNER } from '../../api/services/names.js';
import { findCondition } from '../../domain/conditions.js';
import { KeyedMutex } from '../../domain/keyed-mutex.js';
import { accessAs } from '../accounts.js';
import type { Cluster } from '../cluster.js';
import type { Daemon, Daemons } from '../daemon.js';
import { kubeconfigText } from '../kubeconfig.js';
import { packaged } from '../paths.js';
import { realPostgres } from '../postgres/engine.js';
import { define, PLUGIN_DEFINITION, POSTGRES_DEFINITIONS } from '../third-party.js';
import { control, type FakeContext } from './controller.js';
import { fakePostgresOperator } from './postgres.js';
import { hollowPostgres } from './hollow-postgres.js';

export interface WorkloadsSpec {
  name: string;
  folder: string;
  log: Logger;
  /** The CA of the object store, for its pods. The fakes keep backups beside it. */
  caFile: string;
  /** Runs real PostgreSQL servers, on a cluster that has the Barman Cloud plugin. */
  postgres?: boolean;
  /** The folder of real CRDs. */
  upstream?: string;
}

const runnerPod = z.object({
  serviceAccountName: z.string(),
  containers: z.tuple([z.object({ command: z.tuple([z.literal('node'), z.string()], z.string()) })]),
});

/** What runs on a plane: three made-up workers, a kubelet that runs the real runner, and the engine's operator. */
export class Workloads {
  readonly #stopping = new AbortController();
  readonly #turns = new KeyedMutex();
  readonly #context: FakeContext;
  readonly #kubelet: Promise<void>;
  #operator?: Promise<unknown>;
  #runner?: { pod: string; daemon: Daemon };

  /** It adds nothing to the cluster before the runner's pod is there. */
  constructor(
    private readonly cluster: Cluster,
    private readonly daemons: Daemons,
    private readonly spec: WorkloadsSpec,
  ) {
    this.#context = { kube: cluster.kube, log: spec.log, periodMs: 60_000, stop: this.#stopping.signal };
    const pods = { kind: Pods, selection: { namespace: RUNNER.namespace } };
    this.#kubelet = control(this.#context, pods, () => this.#syncRunner());
  }

  /** The runner's process, once its pod exists. */
  get runner(): Daemon | undefined {
    return this.#runner?.daemon;
  }

  /** Adds the workers and the engine's operator, unless it has. */
  furnish(): Promise<void> {
    const { cluster, spec } = this;
    return this.#turns.run('furnish', async () => {
      if (this.#operator) return;
      await Promise.all([
        makeFixtures(cluster),
        ...[...POSTGRES_DEFINITIONS, ...(spec.postgres ? [PLUGIN_DEFINITION] : [])].map((entry) =>
          define(cluster.kube, entry, spec.upstream),
        ),
      ]);
      this.#operator = fakePostgresOperator(
        this.#context,
        spec.postgres
          ? realPostgres(this.#context, spec)
          : hollowPostgres(cluster.kube, join(dirname(spec.caFile), 'buckets')),
      );
    });
  }

  /** The runner ends with the cluster's other daemons. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#kubelet;
    await this.#operator;
  }

  /** One at a time, since a pod's deletion and its successor's creation come together. */
  #syncRunner(): Promise<void> {
    const { cluster } = this;
    return this.#turns.run('runner', async () => {
      const pods = await cluster.kube.list(Pods, { namespace: RUNNER.namespace });
      const pod = pods.find(({ metadata }) => !metadata.deletionTimestamp);
      if (pod) await this.furnish();
      if (this.#runner?.pod !== pod?.metadata.uid) {
        await this.#runner?.daemon.stop();
        this.#runner = undefined;
        if (pod) this.#runner = { pod: pod.metadata.uid, daemon: await this.#launch(pod) };
      }
      if (pod && !findCondition(pod.status?.conditions, 'Ready', 'True')) {
        await cluster.kube.patch(Pods, pod, {
          status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
        });
      }
    });
  }

  async #launch(pod: Pod): Promise<Daemon> {
    const { cluster } = this;
    const { name, folder, caFile } = this.spec;
    const { serviceAccountName, containers } = runnerPod.parse(pod.spec);
    const [, script, ...args] = containers[0].command;
    const kubeconfig = join(folder, 'runner.kubeconfig');
    const access = await accessAs(cluster, { namespace: RUNNER.namespace, name: serviceAccountName });
    await writeFile(kubeconfig, kubeconfigText('runner', access), { mode: 0o600 });
    const daemon = this.daemons.add({
      name: `the runner of ${name}`,
      program: process.execPath,
      args: [packaged(script), ...args],
      env: { PATH: process.env.PATH, KUBECONFIG: kubeconfig, NODE_EXTRA_CA_CERTS: caFile },
      logFile: join(folder, 'runner.log'),
    });
    daemon.launch();
    return daemon;
  }
}

/** What a provider and a kubelet would have made. */
async function makeFixtures({ kube }: Cluster): Promise<void> {
  const workers = [
    ['worker', '6', '24Gi'],
    ['worker-2', '5', '20Gi'],
    ['worker-3', '5', '20Gi'],
  ] as const;
  for (const [name, cpu, memory] of workers) {
    const status = { allocatable: { cpu, memory }, conditions: [{ type: 'Ready', status: 'True' }] };
    await kube.ensure(Nodes, { metadata: { name }, status });
  }
  const storageClass = {
    metadata: { name: 'standard', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
    provisioner: 'sandbox.tenure/none',
    allowVolumeExpansion: true,
  };
  await kube.put(StorageClasses, storageClass);
}
