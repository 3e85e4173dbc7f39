/** Installs `deploy/chart`, and runs the worker beside the cluster as its Deployment would run it in a pod. */
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { Deployments, Tenants } from '../api/kinds.js';
import type { JsonMap } from '../domain/json.js';
import { Refusal } from '../domain/refusal.js';
import { isLocked } from '../domain/tenant/release.js';
import { mergeValues } from '../domain/values.js';
import { Helm } from '../helm/command.js';
import { ReleaseRecords } from '../helm/records.js';
import type { Kube } from '../kube/client.js';
import { accessAs } from './accounts.js';
import { httpOk, type Daemon, type Daemons } from './daemon.js';
import { kubeconfigText, type ClusterAccess } from './kubeconfig.js';
import { packaged } from './paths.js';
import { LOOPBACK, stablePorts } from './ports.js';
import { untilServed } from './third-party.js';

export const OPERATOR_NAMESPACE = 'tenure-system';
export const FAKE_VCLUSTER_CHART = packaged('sandbox/vcluster');

/** As the install guide recommends. */
export const ISOLATION_VALUES = { tenants: { isolation: { podSecurity: 'baseline', network: 'Isolated' } } };

/** What the image sets for the worker, beside the chart's variables. */
export const IMAGE_ENV = { MALLOC_ARENA_MAX: '2' };

/** Node's arguments for the chart's command, whose script is in this package and not in the image. */
export const nodeArguments = (command: string[]): string[] =>
  command.slice(1).map((it) => (it.startsWith('--') ? it : packaged(it)));

const SETTING = /^(TEMPORAL|TENURE|VCLUSTER|KUBESPACES|SERVICES)_/;

export const settingsAmong = (env: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name, value]) => value && SETTING.test(name)));

// A user's own Temporal or Kubernetes credentials must not reach the sandbox's programs.
const FOREIGN = /^(TEMPORAL_|KUBERNETES_|HELM_(KUBE|DRIVER|NAMESPACE))/;

export interface Operator {
  worker: Daemon;
  /** The base URL of the worker's health endpoints. */
  health: string;
  /** As the chart's ServiceAccount. */
  access: ClusterAccess;
}

/** The cluster that Tenure is installed on, as its administrator reaches it. */
export interface Host {
  kube: Kube;
  /** One path, or a list as in KUBECONFIG. */
  kubeconfig: string;
  context?: string;
  admin: Omit<ClusterAccess, 'token'>;
}

export interface OperatorSpec {
  folder: string;
  /** Holds the programs, by their names. */
  bin: string;
  cluster: Host;
  daemons: Daemons;
  temporalAddress: string;
  values: JsonMap;
  /** Settings of the worker, which outrank the chart's. */
  env: NodeJS.ProcessEnv;
}

const podTemplate = z.object({
  template: z.object({
    spec: z.object({
      serviceAccountName: z.string(),
      containers: z.tuple([
        z.object({
          command: z.array(z.string()),
          env: z.array(z.object({ name: z.string(), value: z.string().optional() })),
        }),
      ]),
    }),
  }),
});

/** The worker is made but not started. */
export async function installOperator(spec: OperatorSpec): Promise<Operator> {
  const { folder, bin, cluster, daemons } = spec;
  const scratch = join(folder, 'tmp');
  await rm(scratch, { recursive: true, force: true });
  await mkdir(scratch, { recursive: true });
  const inherited = Object.fromEntries(
    Object.entries(spec.env).filter(([name, value]) => value && !FOREIGN.test(name)),
  );
  const base = { ...inherited, PATH: [bin, process.env.PATH].join(delimiter), TMPDIR: scratch };
  await installChart(spec, {
    ...base,
    KUBECONFIG: cluster.kubeconfig,
    HELM_KUBECONTEXT: cluster.context,
    KUBECACHEDIR: scratch,
    HELM_CACHE_HOME: scratch,
  });

  const deployment = await cluster.kube.get(Deployments, { namespace: OPERATOR_NAMESPACE, name: 'tenure' });
  const { serviceAccountName, containers } = podTemplate.parse(deployment?.spec).template.spec;
  const access = await accessAs(cluster, { namespace: OPERATOR_NAMESPACE, name: serviceAccountName });
  const kubeconfig = join(folder, 'kubeconfig');
  await writeFile(kubeconfig, kubeconfigText('worker', access), { mode: 0o600 });

  const address = `${LOOPBACK}:${(await stablePorts(join(folder, 'ports.json'), ['health'])).health}`;
  const rendered = Object.fromEntries(containers[0].env.map(({ name, value }) => [name, value]));
  const worker = daemons.add({
    name: 'the worker',
    program: process.execPath,
    args: nodeArguments(containers[0].command),
    env: {
      ...IMAGE_ENV,
      ...rendered,
      HOME: scratch,
      ...base,
      KUBECONFIG: kubeconfig,
      TENURE_NAMESPACE: OPERATOR_NAMESPACE,
      TENURE_HEALTH_ADDRESS: address,
    },
    logFile: join(folder, 'worker.log'),
    probe: () => httpOk(`http://${address}/readyz`),
    graceMs: 5000,
  });
  return { worker, health: `http://${address}`, access };
}

async function installChart(
  { bin, cluster, temporalAddress, values }: OperatorSpec,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const beside = {
    replicas: 0,
    // The chart's address is on every interface.
    metrics: { enabled: false },
    temporal: { address: temporalAddress, devServer: { enabled: false } },
  };

  // A start that was interrupted here would otherwise leave the release locked for good.
  const records = new ReleaseRecords(cluster.kube);
  const latest = await records.latest({ namespace: OPERATOR_NAMESPACE, name: 'tenure' });
  if (latest && isLocked(latest.status)) await records.unlock(latest);

  const helm = await Helm.find(env, env.TMPDIR ?? '');
  const args = [
    ...['upgrade', '--install', 'tenure', packaged('deploy/chart'), `--namespace=${OPERATOR_NAMESPACE}`],
    ...[
      '--create-namespace',
      '--reset-values',
      '--values=-',
      '--history-max=2',
      '--disable-openapi-validation',
    ],
    // Someone may have tried kubectl set env on the Deployment.
    ...(helm.appliesOnServer ? ['--force-conflicts'] : []),
  ];
  const input = JSON.stringify(mergeValues(values, beside));
  const { failed, stderr } = await execa(join(bin, 'helm'), args, {
    env,
    extendEnv: false,
    input,
    reject: false,
  });
  if (failed) throw new Refusal(`cannot install Tenure's chart: ${stderr}`);
  await untilServed(cluster.kube, Tenants);
}
