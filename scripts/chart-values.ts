/** The values of `deploy/chart`, from which its schema and its reference are generated. Defaults are in values.yaml. */
import { z } from 'zod';
import { valueAt } from '../src/domain/json.js';

const group = (shape: z.ZodRawShape) => z.strictObject(shape).partial();
const text = (description: string) => z.string().describe(description);
const flag = (description: string) => z.boolean().describe(description);
/** `--set` and YAML make a number of whatever looks like one. */
const scalar = (description: string) => z.union([z.string(), z.number()]).describe(description);
const map = (description: string) => z.looseObject({}).describe(description);
const list = (description: string) => z.array(z.looseObject({})).describe(description);
const labels = (description: string) =>
  z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).describe(description);

/** The worker takes these in any case and with spaces around them. */
const lenient = (source: string) => {
  const anyCase = source.replace(/(?<!\\)[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
  return z.string().regex(new RegExp(`^\\s*(${anyCase})?\\s*$`));
};
const word = (description: string, choices: string) => lenient(choices).describe(description);
const duration = (description: string) =>
  z.union([lenient('0|([0-9.]+\\s*(ns|us|ms|s|m|h|d)\\s*)+'), z.literal(0)]).describe(description);
const secretKey = (description: string) =>
  group({ secretName: text(description), key: text('The key in that Secret') });
const words = (description: string) => z.union([z.string(), z.array(z.string())]).describe(description);
const count = (description: string) =>
  z.union([z.int().min(0).max(1000), z.string().regex(/^\d{0,3}$/)]).describe(description);
const amount = z.union([z.int().min(0), lenient('[0-9]{1,6}|([0-9]{1,2}|100)\\s*%')]);
const gateway = { namespace: text("The Gateway's namespace"), name: text("The Gateway's name") };

const pods = {
  image: group({
    repository: text('The image that `deploy/Dockerfile` builds'),
    tag: scalar("Empty means the chart's `appVersion`"),
    digest: z
      .string()
      .regex(/^(sha256:[0-9a-f]{64})?$/)
      .describe('Pins the image, as `sha256:…`'),
    pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).describe('As in a container'),
  }),
  imagePullSecrets: z.array(z.strictObject({ name: z.string() })).describe('As in a pod'),
  replicas: z.int().min(0).describe('The number of workers. With 0, run the worker elsewhere.'),
  podDisruptionBudget: group({
    enabled: flag('Creates a PodDisruptionBudget if there is more than one replica'),
    maxUnavailable: scalar('A number or a percentage'),
  }),
  terminationGracePeriodSeconds: z.int().min(0).describe('Keep it 10 seconds above `helm.timeout`'),
  resources: map('For the worker and its Helm processes'),
  podAnnotations: labels("Additional annotations for the workers' pods"),
  podLabels: labels("Additional labels for the workers' pods"),
  priorityClassName: text('As in a pod'),
  nodeSelector: labels('As in a pod'),
  tolerations: list('As in a pod'),
  affinity: map('As in a pod'),
  topologySpreadConstraints: list('Empty means that replicas prefer different nodes and zones'),
  extraEnv: z
    .array(z.looseObject({ name: z.string() }))
    .describe("[Settings](settings.md) that have no chart value, as in a container's `env`"),
  extraVolumes: list('As in a pod, such as a volume with a local chart'),
  extraVolumeMounts: list('As in a container'),
  logLevel: word('`debug`, `info`, `warn` or `error`', 'debug|info|warn|error'),
};

const temporal = group({
  address: z
    .string()
    .regex(/^[^/]*$/)
    .describe("The `host:port` of Temporal's gRPC frontend, with no scheme"),
  namespace: scalar('Use one for each cluster; empty means `default`'),
  taskQueue: scalar('Empty means `tenure`'),
  apiKey: secretKey('A Secret with an API key'),
  tls: group({
    enabled: z
      .union([z.boolean(), z.literal('')])
      .describe('Empty means on if an API key or any value below is set'),
    serverName: text("The name in the server's certificate, if it differs from the address"),
    ca: secretKey("A Secret with the CA of the server's certificate, if that CA is private"),
    clientCertificate: group({ secretName: text('For mutual TLS: a Secret with `tls.crt` and `tls.key`') }),
  }),
  devServer: group({
    enabled: flag("**Not for production.** Runs Temporal's development server, instead of using `address`."),
    image: text("The image of Temporal's CLI"),
    storage: text('The size of its volume, which cannot change later'),
    storageClass: text("Empty means the cluster's default"),
    resources: map('As in a container'),
  }),
});

const tenants = {
  helm: group({
    concurrency: z
      .union([z.int().min(1).max(64), z.string().regex(/^\d{0,2}$/)])
      .describe('The number of concurrent Helm processes in each worker; empty means 3'),
    timeout: duration('The timeout of a Helm run; empty means `45s`'),
  }),
  chartRegistries: group({
    credentials: group({
      secretName: text('A Secret of type `kubernetes.io/dockerconfigjson`, for registries and repositories'),
    }),
    ca: secretKey("A Secret with the registries' CA, which is trusted in addition to the system's CAs"),
  }),
  vcluster: group({
    chartRef: text('[Where the vCluster chart comes from](settings.md#the-vcluster-chart)'),
    chartVersion: scalar('The version for tenants that do not specify one'),
  }),
  tenants: group({
    kubernetesVersion: lenient('v?[0-9]+[.][0-9]+[.][0-9]\\S*').describe(
      "[The version of Kubernetes](rollouts.md#versions) for tenants that name none, such as `1.35.2`; empty means the chart's",
    ),
    rollout: group({
      waves: z
        .union([z.string(), z.array(amount)])
        .describe(
          'How many tenants have a change after each [wave](rollouts.md#settings); empty means `[1, 10%, 50%, 100%]`',
        ),
      maxUnavailable: amount.describe('How many tenants may be changing at once; empty means `10%`'),
      soak: duration('The wait between waves; empty means `0s`'),
      readyTimeout: duration('How long a tenant may take to be `Ready` again; empty means `10m`'),
      maxFailures: amount.describe('How many tenants may fail without a halt; empty means 0'),
      window: group({
        cron: text('When the window opens, as five cron fields; empty means that it is always open'),
        duration: duration('How long it stays open'),
        timeZone: text('Such as `Europe/Berlin`; empty means UTC'),
      }),
    }),
    // YAML reads a bare `off` as false.
    overridesPolicy: z
      .union([lenient('off|warn|enforce'), z.literal(false)])
      .describe('[`off`, `warn` or `enforce`](overrides.md); empty means `warn`'),
    allowedOverrides: words(
      '[The paths that a Tenant may override](overrides.md#allowed-paths): a list, or comma-separated; empty means `default`',
    ),
    isolation: group({
      podSecurity: word(
        '[The minimum](isolation.md) for all tenants: `privileged` or `baseline`; empty means `privileged`',
        'privileged|baseline',
      ),
      network: word('The minimum for all tenants: `Open` or `Isolated`; empty means `Open`', 'open|isolated'),
      apiFrom: words(
        "Additional [peers](isolation.md#allow-more-traffic) that may reach an isolated tenant's API",
      ),
      appsFrom: words('Additional peers that may reach the workloads of an isolated tenant'),
      egressTo: words('Peers that an isolated tenant may reach, in addition to public addresses'),
      loadBalancers: count('How many Services of type LoadBalancer an isolated tenant may have'),
      nodePorts: count('How many node ports an isolated tenant may have, including those of load balancers'),
    }),
    api: group({
      domain: text('Together with the Gateway, turns on [API exposure](exposure.md#api-exposure)'),
      gateway: group({ ...gateway, section: text('Optional: the listener to attach to') }),
      externalDnsTarget: text(
        'Optional: the address that external-dns should publish. [Also annotate the Gateway](exposure.md#api-exposure).',
      ),
    }),
    apps: group({
      domain: text(
        'Together with the Gateway and the issuer, turns on [apps exposure](exposure.md#apps-exposure)',
      ),
      gateway: group(gateway),
      clusterIssuer: text("cert-manager's ClusterIssuer for the wildcard certificates"),
      listenerSets: flag(
        'Gives each tenant [a ListenerSet](exposure.md#listenersets), which allows more than 64 tenants',
      ),
    }),
    snapshots: group({
      url: text(
        'Together with the Secret, turns on [snapshots](snapshots.md#set-up-the-store): `s3://<bucket>/<prefix>`',
      ),
      secretName: text(
        'A Secret with `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and, for a private CA, `ca.crt`',
      ),
      endpoint: text("The store's URL; empty means AWS"),
      region: text('Empty means `us-east-1`'),
      egressTo: words(
        "The store as [peers](isolation.md#allow-more-traffic), for isolated control planes; empty means the endpoint's IP address or Service",
      ),
      retention: duration('How long a snapshot that names no retention is kept; empty means `14d`'),
      maxRetention: duration('The longest that one is kept; empty means `365d`'),
    }),
    loginLifetime: duration("How long a [member's credential](members.md) lasts; empty means `1h`"),
    expiryGrace: duration(
      'How long an [expired tenant](guardrails.md#expiry) sleeps before its deletion; empty means `72h`',
    ),
  }),
};

const services = {
  registrar: group({
    enabled: flag(
      'Turns on [data planes and managed services](settings.md#registrar), and grants the permissions for them',
    ),
    revocationGrace: duration('The time from a withdrawal of consent to retirement'),
    receiptWindow: duration("How long the hub waits for the receipts of a terminating Project's instances"),
    retirementStall: duration('How long a retirement can take before it is `RetirementStalled`'),
    retention: duration('The time from the end of a registration or a disposition to its collection'),
    suspendAfter: duration('How long requests must fail before a plane is `Suspended`'),
    heartbeatTimeout: duration('How long a runner can be silent before it is stale'),
    allowedServerHosts: words('Additional hosts that a kubeconfig may use: a list, or comma-separated'),
    controlPlaneService: word(
      "`internal`, or `external` to reach KdcClusters across Kube-DC's networks",
      'internal|external',
    ),
    delivery: word('`auto`, `sveltos`, `helm` or `external`', 'auto|sveltos|helm|external'),
    tenantProfile: scalar('The ProviderProfile of [Tenants that are planes](planes.md#register-a-tenant)'),
  }),
  hubNamespace: z
    .string()
    .regex(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/)
    .describe("The namespace for the hub's records and keys. Do not change it later."),
  admissionPolicy: group({
    operatorGroups: z
      .array(z.string())
      .describe(
        'The groups of platform operators, who may make [reserved changes](security.md#admission-policies)',
      ),
  }),
};

const metrics = group({
  enabled: flag('Serves [metrics](monitoring.md), behind the Service `tenure`'),
  port: z.int().min(1024).max(65535).describe('Any port except 8081, which the health probes use'),
  serviceMonitor: group({
    enabled: flag('Creates a  ServiceMonitor for the Prometheus Operator'),
    interval: text('The scrape interval'),
    labels: labels('The labels by which your Prometheus selects it'),
  }),
  rules: group({
    enabled: flag('Creates a  PrometheusRule with the alerts'),
    labels: labels('The labels by which your Prometheus selects it'),
    runbookUrl: text('Where you publish [the runbook](runbook.md); each alert links to its section'),
  }),
  dashboard: group({
    enabled: flag('Creates a  ConfigMap with the Grafana dashboard'),
    labels: labels("The labels by which Grafana's sidecar finds it"),
  }),
});

const VALUES = group({ ...pods, temporal, ...tenants, ...services, metrics });

/** Helm adds `global` to a chart that is another's dependency, whose condition is by custom `enabled`. */
export const valuesSchema = () =>
  z.toJSONSchema(VALUES.extend({ global: z.looseObject({}).optional(), enabled: z.boolean().optional() }), {
    target: 'draft-7',
  });

function* rows(shape: z.ZodRawShape, defaults: unknown, prefix = ''): Generator<string> {
  for (const [name, optional] of Object.entries(shape)) {
    const field = (optional as z.ZodOptional<z.ZodType>).unwrap();
    const path = prefix + name;
    if (field instanceof z.ZodObject && !field.description) {
      yield* rows(field.shape, defaults, `${path}.`);
      continue;
    }
    const value = JSON.stringify(valueAt(defaults, path)) as string | undefined;
    if (value === undefined) throw new Error(`values.yaml has no ${path}`);
    const shown = ['""', '[]', '{}'].includes(value)
      ? ''
      : `\`${value.replaceAll('"', '').replaceAll(',', ', ')}\``;
    yield `| \`${path}\` | ${value.startsWith('{"requests') ? 'see `values.yaml`' : shown} | ${field.description ?? ''} |`;
  }
}

export const valuesReference = (defaults: unknown): string =>
  [
    '<!-- Generated from scripts/chart-values.ts by `npm run generate`. -->\n',
    '# Chart values\n',
    'Helm rejects a value that is not listed here. Secrets must be in the namespace of the Helm release.',
    "[Install](install.md) has examples, and [Settings](settings.md) has the worker's defaults and limits.\n",
    '| Value | Default | Meaning |\n| - | - | - |',
    ...rows(VALUES.shape, defaults),
  ].join('\n');
