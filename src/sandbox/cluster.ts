import { generateKeyPairSync, randomBytes, X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { EndpointSlices } from '../api/kinds.js';
import { API_SERVER } from '../api/names.js';
import type { Kube } from '../kube/client.js';
import { httpOk, type Daemon, type Daemons } from './daemon.js';
import { clientFor, kubeconfigText, type ClusterAccess } from './kubeconfig.js';
import { LOOPBACK, stablePorts } from './ports.js';
import type { Programs } from './programs.js';

export interface Cluster {
  /** As `system:masters`. */
  admin: ClusterAccess;
  kubeconfig: string;
  kube: Kube;
  apiServer: Daemon;
  etcd: Daemon;
  etcdUrl: string;
  controllerManager: Daemon;
}

export interface ClusterSpec {
  name: string;
  folder: string;
  programs: Programs;
  daemons: Daemons;
}

// None that needs a node or a storage provider.
const CONTROLLERS = [
  ...['namespace', 'garbagecollector', 'serviceaccount', 'resourcequota', 'clusterrole-aggregation'],
  ...['statefulset', 'deployment', 'replicaset', 'pvc-protection'],
];

const MIN_CERTIFICATE_LIFE_MS = 30 * 24 * 3_600_000;

export const flags = (values: Record<string, string | number | boolean>): string[] =>
  Object.entries(values).map(([name, value]) => `--${name}=${String(value)}`);

const daemonOf =
  ({ name, folder, programs, daemons }: ClusterSpec) =>
  (program: keyof Programs, args: string[], more: { probe?: () => Promise<unknown>; graceMs?: number }) =>
    daemons.add({
      name: `${program} of ${name}`,
      program: programs[program],
      args,
      logFile: join(folder, `${program}.log`),
      ...more,
    });

export async function startEtcd(spec: ClusterSpec) {
  const ports = await stablePorts(join(spec.folder, 'ports.json'), ['etcd', 'peer', 'api']);
  const etcdUrl = `http://${LOOPBACK}:${ports.etcd}`;
  const etcd = daemonOf(spec)('etcd', etcdFlags(spec.folder, etcdUrl, `http://${LOOPBACK}:${ports.peer}`), {
    probe: () => httpOk(`${etcdUrl}/health`),
    graceMs: 3000,
  });
  await etcd.start();
  return { etcd, etcdUrl, ports };
}

/** A real etcd, API server and controller manager, whose state is all in `folder`. */
export async function startCluster(spec: ClusterSpec): Promise<Cluster> {
  const { name, folder } = spec;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  const { etcd, etcdUrl, ports } = await startEtcd(spec);
  const token = await prepareKeys(folder);
  const kubeconfig = join(folder, 'kubeconfig');
  const add = daemonOf(spec);

  // The API server signs its own certificate, so the kubeconfig can be written only once it has.
  const connect = async () => {
    const admin = {
      server: `https://${LOOPBACK}:${ports.api}`,
      ca: await readFile(certificateIn(folder), 'utf8'),
      token,
    };
    await writeFile(kubeconfig, kubeconfigText(name, admin), { mode: 0o600 });
    const kube = clientFor(admin);
    await kube.transport.text({ method: 'GET', path: '/readyz' });
    return { admin, kube };
  };
  const apiServer = add('kube-apiserver', apiServerFlags(folder, etcdUrl, ports.api), { probe: connect });
  await apiServer.start();
  const connection = await connect();

  const controllerManager = add('kube-controller-manager', controllerFlags(kubeconfig), {});
  controllerManager.launch();
  await publishEndpoint(connection.kube, ports.api);
  return { ...connection, kubeconfig, apiServer, etcd, etcdUrl, controllerManager };
}

/** The API server would do this itself, but not for a loopback address. It creates the namespace soon after it is ready. */
async function publishEndpoint(kube: Kube, port: number): Promise<void> {
  const slice = {
    metadata: API_SERVER,
    // A slice of type IPv4 refuses a loopback address.
    addressType: 'FQDN',
    endpoints: [{ addresses: [LOOPBACK] }],
    ports: [{ name: 'https', port }],
  };
  await pRetry(() => kube.put(EndpointSlices, slice), { retries: 100, factor: 1, minTimeout: 100 });
}

export const certificateIn = (folder: string): string => join(folder, 'tls', 'apiserver.crt');
export const keyIn = (folder: string): string => join(folder, 'tls', 'apiserver.key');

/** Makes the cluster's keys unless it has them, and gives the administrator's token. */
async function prepareKeys(folder: string): Promise<string> {
  const tokens = join(folder, 'tokens.csv');
  if (!existsSync(tokens)) {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await writeFile(join(folder, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }), {
      mode: 0o600,
    });
    await writeFile(tokens, `${randomBytes(24).toString('hex')},admin,admin,system:masters\n`, {
      mode: 0o600,
    });
  }
  const expiry = await readFile(certificateIn(folder))
    .then((pem) => Date.parse(new X509Certificate(pem).validTo))
    .catch(() => 0);
  if (expiry - Date.now() < MIN_CERTIFICATE_LIFE_MS) {
    await rm(join(folder, 'tls'), { recursive: true, force: true });
  }
  const [token = ''] = (await readFile(tokens, 'utf8')).split(',');
  return token;
}

const etcdFlags = (folder: string, client: string, peer: string) =>
  flags({
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': client,
    'advertise-client-urls': client,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
    // A single member has nobody to wait for.
    'heartbeat-interval': 50,
    'election-timeout': 250,
  });

const apiServerFlags = (folder: string, etcd: string, port: number) =>
  flags({
    'etcd-servers': etcd,
    'bind-address': LOOPBACK,
    'advertise-address': LOOPBACK,
    'endpoint-reconciler-type': 'none',
    'secure-port': port,
    'cert-dir': join(folder, 'tls'),
    'token-auth-file': join(folder, 'tokens.csv'),
    'authorization-mode': 'RBAC',
    'allow-privileged': true,
    'enable-priority-and-fairness': false,
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': join(folder, 'accounts.key'),
    'service-account-signing-key-file': join(folder, 'accounts.key'),
    'service-cluster-ip-range': '10.96.0.0/16',
  });

const controllerFlags = (kubeconfig: string) =>
  flags({
    kubeconfig,
    controllers: CONTROLLERS.join(','),
    'leader-elect': false,
    'secure-port': 0,
    'kube-api-qps': 200,
    'kube-api-burst': 400,
  });
