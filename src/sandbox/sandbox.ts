import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { pino } from 'pino';
import type { JsonMap } from '../domain/json.js';
import { mergeValues } from '../domain/values.js';
import { startCluster, type Cluster } from './cluster.js';
import { Daemons } from './daemon.js';
import { fakeCertManager } from './fakes/cert-manager.js';
import { KubeDc } from './fakes/kube-dc.js';
import { Kubelet, type KubeletOptions } from './fakes/kubelet.js';
import { fakeObjectStore, type ObjectStore } from './fakes/object-store.js';
import { fakeSnapshots } from './fakes/snapshots.js';
import { VirtualClusters } from './fakes/vcluster.js';
import { leaveDirections, linkPrograms, occupy } from './folder.js';
import { createGateways, EXPOSURE_VALUES } from './gateways.js';
import { installOperator, FAKE_VCLUSTER_CHART, type Operator } from './operator.js';
import { LOOPBACK } from './ports.js';
import { findPrograms, type Programs, type Progress } from './programs.js';
import { S3Server, snapshotValues, storeSnapshotKey } from './s3.js';
import { startTemporal, type TemporalServer, type TemporalSpec } from './temporal.js';
import { installThirdParty, type ThirdPartyChoice } from './third-party.js';

export interface SandboxOptions {
  /** Holds all its state. Starting in a folder that has some goes on from there. */
  folder: string;
  /** Creates two Gateways, and exposes tenants on them. */
  expose?: boolean;
  /** Turns the registrar on, and simulates what is behind a KdcCluster and what runs on a plane. */
  planes?: boolean;
  /** Sets a real S3 server as the snapshot store. The caller starts it, through `Stack.s3`. */
  s3?: boolean;
  /** With `planes` and `s3`: instances are real PostgreSQL servers, which back up to that S3 server. */
  postgres?: boolean;
  kubelet?: Partial<KubeletOptions>;
  thirdParty?: Partial<ThirdPartyChoice>;
  /** Programs to use in place of those that would be found. */
  programs?: Partial<Programs>;
  /** Values for `deploy/chart`. */
  values?: JsonMap;
  /** The worker's environment, which outranks the chart's. */
  env?: NodeJS.ProcessEnv;
  temporalConfig?: TemporalSpec['dynamicConfig'];
  untunedTemporal?: boolean;
  /** Leaves starting the worker to the caller. */
  withoutWorker?: boolean;
  progress?: Progress;
  /** Called when one of its programs ends by itself. */
  onCrash: (error: Error) => void;
}

export interface Stack extends Operator {
  /** Holds every program, by its name. */
  bin: string;
  cluster: Cluster;
  temporal: TemporalServer;
  kubelet: Kubelet;
  programs: Programs;
  objectStore?: ObjectStore;
  s3?: S3Server;
}

const REGISTRAR_VALUES = {
  registrar: { enabled: true, allowedServerHosts: LOOPBACK, tenantProfile: 'example' },
};

/** The whole of Tenure on this machine: real servers on loopback, and fakes for what would run in pods. */
export class Sandbox {
  readonly #daemons: Daemons;
  readonly #stopping = new AbortController();
  readonly #fakes: Promise<void>[] = [];
  #objectStore?: ObjectStore;
  #s3?: S3Server;
  #unlock?: () => void;

  constructor(private readonly options: SandboxOptions) {
    this.#daemons = new Daemons(options.onCrash);
    setMaxListeners(0, this.#stopping.signal);
  }

  /** Call `stop` afterwards, also if this fails. */
  async start(): Promise<Stack> {
    const { folder, expose, planes, values = {}, env = {}, progress = () => undefined } = this.options;
    const bin = join(folder, 'bin');
    const programs = { ...(await findPrograms(progress)), ...this.options.programs };
    this.#unlock = await occupy(folder);
    await linkPrograms(programs, bin);
    const daemons = this.#daemons;

    progress('Starting etcd, the API server, the controller manager and Temporal');
    const [cluster, temporal] = await Promise.all([
      startCluster({ name: 'tenure-sandbox', folder: join(folder, 'host'), programs, daemons }),
      startTemporal({
        folder: join(folder, 'temporal'),
        program: programs.temporal,
        daemons,
        dynamicConfig: this.options.temporalConfig,
        untuned: this.options.untunedTemporal,
      }),
    ]);

    const place = { folder: join(folder, 's3'), host: join(folder, 'host'), daemons };
    const s3 = (this.#s3 = this.options.s3 ? await S3Server.prepare(place) : undefined);

    progress("Installing Tenure's chart");
    const chartValues = [
      expose && EXPOSURE_VALUES,
      planes && REGISTRAR_VALUES,
      s3 && snapshotValues(s3),
      values,
    ].reduce<JsonMap>((merged, layer) => (layer ? mergeValues(merged, layer) : merged), {
      vcluster: { chartRef: FAKE_VCLUSTER_CHART },
    });
    const [operator] = await Promise.all([
      installOperator({
        folder: join(folder, 'worker'),
        bin,
        cluster,
        daemons,
        temporalAddress: temporal.address,
        values: chartValues,
        env,
      }),
      installThirdParty(cluster.kube, {
        gatewayApi: '1.6',
        clusterApi: planes ? 'v1beta2' : undefined,
        ...this.options.thirdParty,
      }),
    ]);
    if (expose) await createGateways(cluster.kube);
    if (s3) await storeSnapshotKey(cluster.kube, s3);
    if (planes) {
      this.#objectStore = this.options.postgres ? s3 : await fakeObjectStore(join(folder, 'host'));
    }
    const kubelet = this.#startFakes(cluster, programs);

    await leaveDirections(folder, {
      kubeconfig: cluster.kubeconfig,
      admin: cluster.admin,
      temporalUi: temporal.ui,
      bin,
    });

    if (!this.options.withoutWorker) {
      progress('Starting the worker');
      this.#stopping.signal.throwIfAborted();
      await operator.worker.start();
    }
    return { ...operator, bin, cluster, temporal, kubelet, programs, s3, objectStore: this.#objectStore };
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#fakes);
    await this.#daemons.stop();
    for (const store of new Set([this.#objectStore, this.#s3])) await store?.close();
    this.#unlock?.();
    this.#unlock = undefined;
  }

  #startFakes({ kube }: Cluster, programs: Programs): Kubelet {
    const { folder, thirdParty, postgres, onCrash } = this.options;
    const log = pino(pino.destination({ dest: join(folder, 'fakes.log'), sync: true }));
    const context = { kube, log, periodMs: 60_000, stop: this.#stopping.signal };
    const planes = this.#objectStore && {
      caFile: this.#objectStore.caFile,
      upstream: thirdParty?.upstream,
      postgres,
    };
    const clusters = new VirtualClusters(context, programs, join(folder, 'volumes'), planes);
    const options: KubeletOptions = { mode: 'real', capacity: 4, podStartMs: 0, ...this.options.kubelet };
    const kubelet = new Kubelet(context, clusters, options);
    this.#fakes.push(kubelet.run(), fakeCertManager(context));
    if (this.#s3) this.#fakes.push(fakeSnapshots(context, kubelet));
    if (planes) {
      const managed = {
        ...planes,
        folder: join(folder, 'clusters'),
        programs,
        capacity: options.capacity,
        onCrash,
      };
      this.#fakes.push(new KubeDc(context, managed).run());
    }
    return kubelet;
  }
}
