/** How Tenure is set up in a cluster, as its Deployment says. */
import { ConfigMaps, Deployments, metadataOf, Secrets } from '../api/kinds.js';
import { ANNOTATION, pathOf } from '../api/names.js';
import type { Labels, Workload } from '../api/objects.js';
import type { PreflightCase } from '../domain/explain/preflight.js';
import { Refusal } from '../domain/refusal.js';
import { messageOf } from '../domain/text.js';
import type { Kube } from '../kube/client.js';
import { hasStatus, unlessForbidden } from '../kube/errors.js';
import { runningWorkers } from '../kube/worker-leases.js';
import { parseSettings, type Settings } from '../runtime/settings.js';

interface Source {
  name: string;
  key?: string;
}

interface Container {
  name: string;
  env?: { name: string; value?: string; valueFrom?: { secretKeyRef?: Source; configMapKeyRef?: Source } }[];
  envFrom?: { prefix?: string; secretRef?: Source; configMapRef?: Source }[];
}

export type WorkerDeployment = Omit<Workload, 'spec'> & {
  spec: Omit<Workload['spec'], 'template'> & {
    template: {
      metadata?: { annotations?: Labels };
      spec: { serviceAccountName?: string; containers: Container[] };
    };
  };
};

export interface Installation {
  deployment: WorkerDeployment;
  /** The worker's settings, except those for Temporal. */
  settings: Settings;
  /** How the worker connects to Temporal, without its credentials. */
  temporal: NodeJS.ProcessEnv;
  temporalUi?: string;
  /** Whether the worker has logins or certificates of its own for charts. */
  privateRegistry: boolean;
  /** The Secrets and ConfigMaps with settings that this user may not read. */
  unread: string[];
}

const NAME = 'tenure';
export const DEFAULT_NAMESPACE = 'tenure-system';
const TEMPORAL_CONNECTION =
  /^TEMPORAL_(ADDRESS|NAMESPACE|TASK_QUEUE|TLS|TLS_SERVER_NAME|TLS_SERVER_CA_CERT_DATA)$/;

const isTemporalCredential = (name: string): boolean =>
  name.startsWith('TEMPORAL_') && !TEMPORAL_CONNECTION.test(name);

export class NotInstalled extends Refusal {}

export async function findDeployment(kube: Kube, namespace?: string): Promise<WorkerDeployment | undefined> {
  const first = await kube.get(Deployments, { namespace: namespace ?? DEFAULT_NAMESPACE, name: NAME });
  if (first ?? namespace) return first as WorkerDeployment | undefined;
  const [only, ...others] = await kube.list(Deployments, { fieldSelector: `metadata.name=${NAME}` });
  if (others.length === 0) return only as WorkerDeployment | undefined;
  throw new Refusal(`several namespaces have a Deployment ${NAME}; choose one with --tenure-namespace`);
}

async function environmentOf(kube: Kube, { metadata: { namespace }, spec }: WorkerDeployment) {
  const unread = new Set<string>();
  async function read(secret?: Source, configMap?: Source): Promise<Record<string, string>> {
    const [kind, name] = secret
      ? ([Secrets, secret.name] as const)
      : ([ConfigMaps, configMap?.name] as const);
    try {
      const { data = {} } = (name ? await kube.get(kind, { namespace, name }) : undefined) ?? {};
      const decoded = (value: string) => (secret ? Buffer.from(value, 'base64').toString() : value);
      return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, decoded(value)]));
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      unread.add(`${kind.kind} ${name ?? ''}`);
      return {};
    }
  }

  const { containers } = spec.template.spec;
  const { env = [], envFrom = [] } = containers.find(({ name }) => name === 'worker') ?? containers[0] ?? {};
  const variables: NodeJS.ProcessEnv = {};
  for (const { prefix = '', secretRef, configMapRef } of envFrom) {
    for (const [key, value] of Object.entries(await read(secretRef, configMapRef))) {
      variables[prefix + key] = value;
    }
  }
  for (const { name, value, valueFrom: { secretKeyRef, configMapKeyRef } = {} } of env) {
    // The presence of a credential implies TLS. Its value is never read.
    variables[name] = isTemporalCredential(name)
      ? 'set'
      : (value ?? (await read(secretKeyRef, configMapKeyRef))[(secretKeyRef ?? configMapKeyRef)?.key ?? '']);
  }
  return { variables, unread: [...unread] };
}

const only = (variables: NodeJS.ProcessEnv, keep: (name: string) => boolean): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(variables).filter(([name, value]) => value?.trim() && keep(name)));

/** As for the worker, any credential turns TLS on. */
export function whereabouts(variables: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const secured = Object.keys(variables).some((name) => /^TEMPORAL_(TLS_|API_KEY)/.test(name));
  return {
    ...(secured && { TEMPORAL_TLS: 'true' }),
    ...only(variables, (name) => TEMPORAL_CONNECTION.test(name)),
  };
}

/** Sets KUBECONFIG to skip the worker's check that it has one, which does not apply here. */
function settingsIn(variables: NodeJS.ProcessEnv, origin: string): Settings {
  try {
    return parseSettings({ ...variables, KUBECONFIG: '-' });
  } catch (error) {
    throw new Refusal(`in ${origin}, ${messageOf(error)}`);
  }
}

const outsideWorkers = async (kube: Kube, { metadata, spec }: WorkerDeployment) =>
  spec.replicas === 0 ? runningWorkers(kube, metadata.namespace ?? '') : [];

/** Reads the Deployment afresh. A worker outside it that was killed counts until its Lease expires. */
export async function hasReadyWorker(kube: Kube, { metadata }: WorkerDeployment): Promise<boolean> {
  const deployment = await findDeployment(kube, metadata.namespace);
  if (!deployment) return false;
  return (deployment.status?.readyReplicas ?? 0) > 0 || (await outsideWorkers(kube, deployment)).length > 0;
}

/** Where the Deployment has no pods, a worker may run outside it, with settings of its own. */
export async function readInstallation(kube: Kube, namespace?: string): Promise<Installation> {
  const deployment = await findDeployment(kube, namespace);
  if (deployment) {
    return installationOf(
      kube,
      deployment,
      (await outsideWorkers(kube, deployment).catch(unlessForbidden))?.[0]?.variables,
    );
  }
  throw new NotInstalled(
    `there is no Deployment ${NAME} in ${namespace ? `namespace ${namespace} of ` : ''}the cluster at ${kube.transport.server}; install Tenure's chart, or check --context`,
  );
}

export async function installationOf(
  kube: Kube,
  deployment: WorkerDeployment,
  overrides?: NodeJS.ProcessEnv,
): Promise<Installation> {
  const { variables, unread } = await environmentOf(kube, deployment);
  const all = { TENURE_NAMESPACE: deployment.metadata.namespace, ...only(variables, Boolean), ...overrides };
  return {
    deployment,
    settings: settingsIn(
      only(all, (name) => !name.startsWith('TEMPORAL_')),
      `Deployment ${pathOf(deployment.metadata)}`,
    ),
    temporal: whereabouts(all),
    temporalUi: variables.TENURE_TEMPORAL_UI,
    privateRegistry: Object.keys(all).some((name) => name.startsWith('TENURE_REGISTRY_')),
    unread,
  };
}

/** The user's variables take precedence. With another address, the worker's TLS settings do not apply. */
export function temporalSettings(worker: NodeJS.ProcessEnv, user: NodeJS.ProcessEnv): Settings['temporal'] {
  const own = only(user, (name) => name.startsWith('TEMPORAL_'));
  const elsewhere = own.TEMPORAL_ADDRESS !== undefined && own.TEMPORAL_ADDRESS !== worker.TEMPORAL_ADDRESS;
  const variables = { ...only(worker, (name) => !elsewhere || !name.startsWith('TEMPORAL_TLS')), ...own };
  if (!variables.TEMPORAL_ADDRESS) {
    throw new Refusal("Temporal's address is not known; set TEMPORAL_ADDRESS or --temporal-address");
  }
  return settingsIn(variables, 'your flags and environment').temporal;
}

export async function releaseOf(
  kube: Kube,
  { metadata }: WorkerDeployment,
): Promise<PreflightCase['release']> {
  const { [ANNOTATION.helmRelease]: name, [ANNOTATION.helmNamespace]: namespace } =
    metadata.annotations ?? {};
  if (!name || !namespace) return undefined;
  const labelSelector = `owner=helm,name=${name},status=deployed`;
  const records = await kube.list(metadataOf(Secrets), { namespace, labelSelector }).catch(unlessForbidden);
  const revision = records?.[0]?.metadata.labels?.version;
  return revision ? { name, namespace, revision } : undefined;
}
