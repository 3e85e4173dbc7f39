import { createPrivateKey, X509Certificate } from 'node:crypto';
import { z } from 'zod';
import type { RegistrarSettings } from '../activities/plane/context.js';
import type { RolloutSettings } from '../api/tenant-rollout.js';
import { attempt } from '../domain/attempt.js';
import { formatDuration } from '../domain/duration.js';
import { Refusal } from '../domain/refusal.js';
import type { Platform } from '../domain/tenant/platform.js';
import type { TemporalSettings } from '../temporal/connection.js';
import * as is from './setting-types.js';
import { SNAPSHOT_VARIABLES, snapshotSettings } from './snapshot-settings.js';

const text = z.string();

export const VARIABLES = z.object({
  KUBECONFIG: text.optional(),

  TEMPORAL_ADDRESS: is.serverAddress.prefault('localhost:7233'),
  TEMPORAL_NAMESPACE: text.prefault('default'),
  TEMPORAL_TASK_QUEUE: text.prefault('tenure'),
  TEMPORAL_API_KEY: text.optional(),
  TEMPORAL_API_KEY_PATH: is.fileContent.optional(),
  TEMPORAL_TLS: is.flag.optional(),
  TEMPORAL_TLS_SERVER_NAME: text.optional(),
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: is.fileContent.optional(),
  TEMPORAL_TLS_SERVER_CA_CERT_DATA: text.optional(),
  TEMPORAL_TLS_CLIENT_CERT_PATH: is.fileContent.optional(),
  TEMPORAL_TLS_CLIENT_CERT_DATA: text.optional(),
  TEMPORAL_TLS_CLIENT_KEY_PATH: is.fileContent.optional(),
  TEMPORAL_TLS_CLIENT_KEY_DATA: text.optional(),

  TENURE_NAMESPACE: is.namespaceName.prefault('tenure-system'),
  TENURE_HEALTH_ADDRESS: is.listenAddress.prefault(':8081'),
  TENURE_METRICS_ADDRESS: is.listenAddress.optional(),
  TENURE_LOG_LEVEL: is.oneOf('debug', 'info', 'warn', 'error').prefault('info'),
  TENURE_HELM_CONCURRENCY: is.count(1, 64).prefault('3'),
  TENURE_HELM_TIMEOUT: is.duration('5s', '10m').prefault('45s'),
  TENURE_EXPIRY_GRACE: is.duration('1s', '365d').prefault('72h'),
  TENURE_LOGIN_LIFETIME: is.duration('10m', '24h').prefault('1h'),
  TENURE_SWEEP_INTERVAL: is.duration('1s', '1h').prefault('15s'),
  TENURE_WATCH_PERIOD: is.duration('1s', '10m').prefault('20s'),
  TENURE_REGISTRY_CONFIG: is.filePath.optional(),
  TENURE_REGISTRY_CA_PATH: is.filePath.optional(),

  VCLUSTER_CHART_REF: is.chartSource.prefault('oci://ghcr.io/kubespaces-io/charts/vcluster'),
  VCLUSTER_CHART_VERSION: is.version.prefault('0.35.2'),
  TENURE_KUBERNETES_VERSION: is.kubernetesVersion.optional(),
  TENURE_OVERRIDES_POLICY: is.oneOf('off', 'warn', 'enforce').prefault('warn'),
  TENURE_ALLOWED_OVERRIDES: is.valuePaths.prefault('default'),

  TENURE_ROLLOUT_WAVES: is.waves.prefault('1, 10%, 50%, 100%'),
  TENURE_ROLLOUT_MAX_UNAVAILABLE: is.amount.prefault('10%'),
  TENURE_ROLLOUT_SOAK: is.duration('0s', '90d').prefault('0s'),
  TENURE_ROLLOUT_READY_TIMEOUT: is.duration('1s', '24h').prefault('10m'),
  TENURE_ROLLOUT_MAX_FAILURES: is.amount.prefault('0'),
  TENURE_ROLLOUT_WINDOW_CRON: is.schedule.optional(),
  TENURE_ROLLOUT_WINDOW_DURATION: is.duration('1s', '30d').optional(),
  TENURE_ROLLOUT_WINDOW_TIME_ZONE: is.timeZone.optional(),

  ...SNAPSHOT_VARIABLES.shape,

  TENURE_POD_SECURITY: is.oneOf('privileged', 'baseline').prefault('privileged'),
  TENURE_NETWORK_ISOLATION: is.oneOf('Open', 'Isolated').prefault('Open'),
  TENURE_ISOLATION_API_FROM: is.peersWithoutPorts.optional(),
  TENURE_ISOLATION_APPS_FROM: is.peers.optional(),
  TENURE_ISOLATION_EGRESS_TO: is.peers.optional(),
  TENURE_ISOLATION_LOAD_BALANCERS: is.count(0, 1000).prefault('0'),
  TENURE_ISOLATION_NODE_PORTS: is.count(0, 1000).prefault('0'),

  KUBESPACES_GATEWAY_NAMESPACE: is.namespaceName.optional(),
  KUBESPACES_GATEWAY_NAME: is.objectName.optional(),
  KUBESPACES_API_DOMAIN: is.domain.optional(),
  KUBESPACES_GATEWAY_SECTION: is.objectName.optional(),
  KUBESPACES_EXTERNAL_DNS_TARGET: text.optional(),

  KUBESPACES_APPS_GATEWAY_NAMESPACE: is.namespaceName.optional(),
  KUBESPACES_APPS_GATEWAY_NAME: is.objectName.optional(),
  KUBESPACES_APPS_DOMAIN: is.domain.optional(),
  KUBESPACES_APPS_CLUSTER_ISSUER: is.objectName.optional(),
  TENURE_APPS_LISTENER_SETS: is.flag.prefault('false'),

  SERVICES_REGISTRAR: is.flag.prefault('false'),
  SERVICES_REVOCATION_GRACE: is.duration('0s', '3650d').prefault('72h'),
  SERVICES_RECEIPT_WINDOW: is.duration('0s', '3650d').prefault('120s'),
  SERVICES_RETIREMENT_STALL: is.duration('0s', '3650d').prefault('24h'),
  SERVICES_RETENTION: is.duration('0s', '36500d').prefault('8760h'),
  SERVICES_SUSPEND_AFTER: is.duration('0s', '24h').prefault('30s'),
  SERVICES_HEARTBEAT_TIMEOUT: is.duration('1s', '24h').prefault('60s'),
  SERVICES_ALLOWED_SERVER_HOSTS: is.hostList.optional(),
  SERVICES_CONTROL_PLANE_SERVICE: is.oneOf('internal', 'external').prefault('internal'),
  SERVICES_DELIVERY: is.oneOf('auto', 'sveltos', 'helm', 'external').prefault('auto'),
  SERVICES_TENANT_PROFILE: is.objectName.optional(),
  SERVICES_HUB_NAMESPACE: is.namespaceName.prefault('kube-dc-services'),
});

type Variables = z.infer<typeof VARIABLES>;
type Name = keyof Variables;
type Given = Partial<Record<string, string>>;

/** Settings that make sense only together. */
const GROUPS: { purpose: string; required: Name[]; optional?: Name[] }[] = [
  {
    purpose: 'the rollout window',
    required: ['TENURE_ROLLOUT_WINDOW_CRON', 'TENURE_ROLLOUT_WINDOW_DURATION'],
    optional: ['TENURE_ROLLOUT_WINDOW_TIME_ZONE'],
  },
  {
    purpose: 'the snapshot store',
    required: ['TENURE_SNAPSHOT_URL', 'TENURE_SNAPSHOT_SECRET'],
    optional: ['TENURE_SNAPSHOT_ENDPOINT', 'TENURE_SNAPSHOT_EGRESS_TO'],
  },
  {
    purpose: 'API exposure',
    required: ['KUBESPACES_GATEWAY_NAMESPACE', 'KUBESPACES_GATEWAY_NAME', 'KUBESPACES_API_DOMAIN'],
    optional: ['KUBESPACES_GATEWAY_SECTION', 'KUBESPACES_EXTERNAL_DNS_TARGET'],
  },
  {
    purpose: 'apps exposure',
    required: [
      'KUBESPACES_APPS_GATEWAY_NAMESPACE',
      'KUBESPACES_APPS_GATEWAY_NAME',
      'KUBESPACES_APPS_DOMAIN',
      'KUBESPACES_APPS_CLUSTER_ISSUER',
    ],
  },
];

function* groupMistakes(given: Given): Generator<string> {
  for (const { purpose, required, optional = [] } of GROUPS) {
    const set = [...required, ...optional].filter((name) => given[name]);
    const missing = required.filter((name) => !given[name]);
    if (set.length > 0 && missing.length > 0) {
      yield `${purpose} is set in part: it also needs ${missing.join(', ')}`;
    }
  }
  if (!given.KUBECONFIG && !given.KUBERNETES_SERVICE_HOST) {
    yield 'KUBECONFIG must be set when the worker does not run in a pod';
  }
}

function* tlsMistakes(given: Given): Generator<string> {
  const forms = (part: string) =>
    ['PATH', 'DATA'].filter((form) => given[`TEMPORAL_TLS_${part}_${form}`]).length;
  for (const part of ['SERVER_CA_CERT', 'CLIENT_CERT', 'CLIENT_KEY']) {
    if (forms(part) > 1) {
      yield `TEMPORAL_TLS_${part}_PATH and TEMPORAL_TLS_${part}_DATA are both set; keep one`;
    }
  }
  if (given.TEMPORAL_API_KEY && given.TEMPORAL_API_KEY_PATH) {
    yield 'TEMPORAL_API_KEY and TEMPORAL_API_KEY_PATH are both set; keep one';
  }
  if (forms('CLIENT_CERT') > 0 !== forms('CLIENT_KEY') > 0) {
    yield 'mutual TLS is set in part: it needs both TEMPORAL_TLS_CLIENT_CERT_* and TEMPORAL_TLS_CLIENT_KEY_*';
  }
}

/** Checked here, since the libraries report these only as OpenSSL codes or as a failed connection. */
function* credentialMistakes({ apiKey, tls }: TemporalSettings): Generator<string> {
  if (apiKey !== undefined && !/^[!-~]+$/.test(apiKey)) {
    yield 'TEMPORAL_API_KEY must be one word of printable characters';
  }
  if (typeof tls !== 'object') return;
  const { serverRootCACertificate: ca, clientCertPair: pair } = tls;
  const certificateIn = (pem: Uint8Array) => attempt(() => new X509Certificate(Buffer.from(pem).toString()));
  if (ca && !certificateIn(ca)) yield 'TEMPORAL_TLS_SERVER_CA_CERT_* is not a certificate in PEM';
  if (!pair) return;
  const certificate = certificateIn(pair.crt);
  const key = attempt(() => createPrivateKey({ key: Buffer.from(pair.key), passphrase: '' }));
  if (!certificate) yield 'TEMPORAL_TLS_CLIENT_CERT_* is not a certificate in PEM';
  if (!key) yield 'TEMPORAL_TLS_CLIENT_KEY_* is not a private key in PEM without a passphrase';
  if (certificate && key && !certificate.checkPrivateKey(key)) {
    yield 'TEMPORAL_TLS_CLIENT_KEY_* is not the key of TEMPORAL_TLS_CLIENT_CERT_*';
  }
}

function temporalSettings(env: Variables): TemporalSettings {
  const pem = (file?: Buffer, data?: string) => file ?? (data === undefined ? undefined : Buffer.from(data));
  const crt = pem(env.TEMPORAL_TLS_CLIENT_CERT_PATH, env.TEMPORAL_TLS_CLIENT_CERT_DATA);
  const key = pem(env.TEMPORAL_TLS_CLIENT_KEY_PATH, env.TEMPORAL_TLS_CLIENT_KEY_DATA);
  const tls = {
    serverNameOverride: env.TEMPORAL_TLS_SERVER_NAME,
    serverRootCACertificate: pem(env.TEMPORAL_TLS_SERVER_CA_CERT_PATH, env.TEMPORAL_TLS_SERVER_CA_CERT_DATA),
    clientCertPair: crt && key && { crt, key },
  };
  const apiKey = env.TEMPORAL_API_KEY ?? env.TEMPORAL_API_KEY_PATH?.toString().trim();
  const secure = env.TEMPORAL_TLS ?? [apiKey, ...Object.values(tls)].some(Boolean);
  return {
    address: env.TEMPORAL_ADDRESS,
    namespace: env.TEMPORAL_NAMESPACE,
    taskQueue: env.TEMPORAL_TASK_QUEUE,
    apiKey,
    tls: secure && tls,
  };
}

function rolloutSettings(env: Variables): RolloutSettings {
  const { TENURE_ROLLOUT_WINDOW_CRON: cron, TENURE_ROLLOUT_WINDOW_DURATION: openMs = 0 } = env;
  return {
    waves: env.TENURE_ROLLOUT_WAVES,
    maxUnavailable: env.TENURE_ROLLOUT_MAX_UNAVAILABLE,
    soak: formatDuration(env.TENURE_ROLLOUT_SOAK),
    readyTimeout: formatDuration(env.TENURE_ROLLOUT_READY_TIMEOUT),
    maxFailures: env.TENURE_ROLLOUT_MAX_FAILURES,
    window: cron
      ? { cron, duration: formatDuration(openMs), timeZone: env.TENURE_ROLLOUT_WINDOW_TIME_ZONE }
      : undefined,
  };
}

function platformOf(env: Variables): Platform {
  const ref = (namespace?: string, name?: string) => (namespace && name ? { namespace, name } : undefined);
  const api = ref(env.KUBESPACES_GATEWAY_NAMESPACE, env.KUBESPACES_GATEWAY_NAME);
  const apps = ref(env.KUBESPACES_APPS_GATEWAY_NAMESPACE, env.KUBESPACES_APPS_GATEWAY_NAME);
  return {
    namespace: env.TENURE_NAMESPACE,
    hubNamespace: env.SERVICES_HUB_NAMESPACE,
    expiryGraceMs: env.TENURE_EXPIRY_GRACE,
    kubernetesVersion: env.TENURE_KUBERNETES_VERSION,
    rollout: rolloutSettings(env),
    snapshots: snapshotSettings(env),
    isolation: {
      floor: { podSecurity: env.TENURE_POD_SECURITY, network: env.TENURE_NETWORK_ISOLATION },
      apiFrom: env.TENURE_ISOLATION_API_FROM ?? [],
      appsFrom: env.TENURE_ISOLATION_APPS_FROM ?? [],
      egressTo: env.TENURE_ISOLATION_EGRESS_TO ?? [],
      loadBalancers: env.TENURE_ISOLATION_LOAD_BALANCERS,
      nodePorts: env.TENURE_ISOLATION_NODE_PORTS,
    },
    overridesPolicy:
      env.TENURE_OVERRIDES_POLICY === 'off'
        ? undefined
        : { enforced: env.TENURE_OVERRIDES_POLICY === 'enforce', allowed: env.TENURE_ALLOWED_OVERRIDES },
    api: api && {
      gateway: api,
      domain: env.KUBESPACES_API_DOMAIN ?? '',
      section: env.KUBESPACES_GATEWAY_SECTION,
      dnsTarget: env.KUBESPACES_EXTERNAL_DNS_TARGET,
    },
    apps: apps && {
      gateway: apps,
      domain: env.KUBESPACES_APPS_DOMAIN ?? '',
      clusterIssuer: env.KUBESPACES_APPS_CLUSTER_ISSUER ?? '',
      listenerSets: env.TENURE_APPS_LISTENER_SETS,
    },
  };
}

const registrarSettings = (env: Variables): RegistrarSettings => ({
  enabled: env.SERVICES_REGISTRAR,
  timers: {
    revocationGraceMs: env.SERVICES_REVOCATION_GRACE,
    receiptWindowMs: env.SERVICES_RECEIPT_WINDOW,
    retirementStallMs: env.SERVICES_RETIREMENT_STALL,
    retentionMs: env.SERVICES_RETENTION,
    heartbeatTimeoutMs: env.SERVICES_HEARTBEAT_TIMEOUT,
  },
  suspendAfterMs: env.SERVICES_SUSPEND_AFTER,
  allowedServerHosts: env.SERVICES_ALLOWED_SERVER_HOSTS ?? [],
  controlPlaneService: env.SERVICES_CONTROL_PLANE_SERVICE,
  delivery: env.SERVICES_DELIVERY,
  tenantProfile: env.SERVICES_TENANT_PROFILE,
  hubNamespace: env.SERVICES_HUB_NAMESPACE,
});

export type Settings = ReturnType<typeof parseSettings>;

/** Reports every mistake at once, and quotes no value, since some are secret. An empty variable is an unset one. */
export function parseSettings(environment: NodeJS.ProcessEnv) {
  const trimmed = Object.entries(environment).map(([name, value = '']) => [name, value.trim()] as const);
  const given: Given = Object.fromEntries(trimmed.filter(([, value]) => value !== ''));
  const { data: env, error } = VARIABLES.safeParse(given);
  const mistakes = [
    ...(error?.issues ?? []).map(({ path, message }) => `${String(path[0])} ${message}`),
    ...groupMistakes(given),
    ...tlsMistakes(given),
    ...(env ? credentialMistakes(temporalSettings(env)) : []),
  ];
  if (!env || mistakes.length > 0) throw new Refusal(`the settings are not valid: ${mistakes.join('; ')}`);

  return {
    kubeconfig: env.KUBECONFIG,
    temporal: { ...temporalSettings(env), helmConcurrency: env.TENURE_HELM_CONCURRENCY },
    platform: platformOf(env),
    registrar: registrarSettings(env),
    charts: {
      source: env.VCLUSTER_CHART_REF,
      defaultVersion: env.VCLUSTER_CHART_VERSION,
    },
    registries: { configPath: env.TENURE_REGISTRY_CONFIG, caPath: env.TENURE_REGISTRY_CA_PATH },
    helmTimeoutMs: env.TENURE_HELM_TIMEOUT,
    loginLifetimeMs: env.TENURE_LOGIN_LIFETIME,
    sweepIntervalMs: env.TENURE_SWEEP_INTERVAL,
    watchPeriodMs: env.TENURE_WATCH_PERIOD,
    healthAddress: env.TENURE_HEALTH_ADDRESS,
    metricsAddress: env.TENURE_METRICS_ADDRESS,
    logLevel: env.TENURE_LOG_LEVEL,
  };
}
