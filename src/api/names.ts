/** Every name that Tenure sets or reads. They are public: portals, scripts and running workflows depend on them. */
import type { Ref } from './objects.js';

export const MANAGER = 'tenure';
export const TENANT_FINALIZER = 'kubespaces.io/finalizer';
export const CLAIM_FINALIZER = 'tenure.dev/claim';
export const SNAPSHOT_FINALIZER = 'tenure.dev/snapshot';
export const RESTORE_FINALIZER = 'tenure.dev/restore';

export const LABEL = {
  tenant: 'kubespaces.io/tenant',
  tenantUid: 'kubespaces.io/tenant-uid',
  managedBy: 'app.kubernetes.io/managed-by',
  /** vCluster puts it on all that it syncs to the host, and a tenant can neither change nor remove it. */
  syncedBy: 'vcluster.loft.sh/managed-by',
  podSecurity: 'pod-security.kubernetes.io/enforce',
  /** On a namespace: Tenure has set its Pod Security level, and may remove it again. */
  ownPodSecurity: 'tenure/pod-security',
  /** On a namespace: the admission policy for isolated tenants applies. */
  network: 'tenure/network',
  /** On a namespace: an admission policy refuses its deletion. */
  protected: 'tenure/deletion-protection',
  /** On a claim's kubeconfig Secret: the Tenant that it is for. */
  kubeconfigOf: 'tenure.dev/kubeconfig-of',
  /** On a claimed Tenant. */
  claimNamespace: 'tenure.dev/claim-namespace',
  /** On a Tenant: a rollout reaches lower numbers first. */
  rolloutOrder: 'tenure.dev/rollout-order',
  /** On a Secret in Tenure's namespace that holds a fleet revision, or a chart's source. */
  fleetRecord: 'tenure.dev/fleet-record',
  /** On a TenantSnapshot that Tenure has created: why. */
  snapshotTrigger: 'tenure.dev/snapshot-trigger',
  /** On the pods and Secrets of a restore: its UID. */
  restore: 'tenure.dev/restore',
} as const;

export const ANNOTATION = {
  dnsHostname: 'external-dns.alpha.kubernetes.io/hostname',
  dnsTarget: 'external-dns.alpha.kubernetes.io/target',
  helmRelease: 'meta.helm.sh/release-name',
  helmNamespace: 'meta.helm.sh/release-namespace',
  defaultStorageClass: 'storageclass.kubernetes.io/is-default-class',
  wakeReplicas: 'tenure/wake-replicas',
  vclusterPaused: 'loft.sh/paused',
  vclusterRestoring: 'loft.sh/restoring',
  restartedFor: 'tenure/restarted-for',
  admissionSeen: 'tenure/admission-seen',
  overridesExempt: 'tenure/overrides-exempt',
  isolationExempt: 'tenure/isolation-exempt',
  versionsExempt: 'tenure/versions-exempt',
  lossAcknowledged: 'tenure/data-loss-acknowledged',
  defaultClass: 'tenure.dev/is-default-class',
  /** On a tenant's namespace once someone has logged in: the version of the Tenant whose members are in force. */
  membersApplied: 'tenure.dev/members-applied',
  /** On a member's ServiceAccount in a virtual cluster: the entry of `members` by which they have it. */
  member: 'tenure.dev/member',
  /** On a TenantSnapshot: where its data is. One that is created with it adopts that data. */
  archive: 'tenure.dev/archive',
  /** On a Tenant or a claim: the UID of the TenantRestore that created it. */
  restoredBy: 'tenure.dev/restored-by',
} as const;

export const SYSTEM_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

export const KUBECONFIG_KEY = 'config';
export const REFERENCE_GRANT = 'kubespaces-tenant-api';
export const EXEMPTION_POLICY = 'tenant-overrides-exemption';
export const LOGIN_POLICY = 'tenant-login-identity';
export const SELF_SERVICE_POLICIES = [
  LOGIN_POLICY,
  'tenant-class-and-claim',
  'tenant-class-limits',
  'tenantclaim-class-limits',
  'tenantclass-in-use',
];
export const ISOLATION_POLICIES = [
  'tenant-isolation',
  'tenant-versions-exemption',
  'tenant-helm-records',
  'tenant-synced-kinds',
  'tenant-service-addresses',
  'tenant-snapshot-requests',
];

/** The Service and the EndpointSlice of a cluster's own API server. */
export const API_SERVER = { namespace: 'default', name: 'kubernetes' } as const;

/** A name derived from another, and the reverse mapping. */
export interface NamePattern {
  of(base: string): string;
  baseOf(name: string): string | undefined;
}

export function pattern(prefix: string, suffix = ''): NamePattern {
  return {
    of: (base) => prefix + base + suffix,
    baseOf: (name) =>
      name.startsWith(prefix) && name.endsWith(suffix)
        ? name.slice(prefix.length, name.length - suffix.length)
        : undefined,
  };
}

export const NAME = {
  namespace: pattern('kubespaces-tenant-'),
  quota: pattern('', '-quota'),
  limitRange: pattern('', '-limits'),
  route: pattern('tenant-api-'),
  certificate: pattern('', '-apps-tls'),
  listener: pattern('t-'),
  routeCopy: pattern('', '.listener-set'),
  kubeconfig: pattern('vc-'),
  config: pattern('vc-config-'),
  etcd: pattern('', '-etcd'),
  workflow: pattern('tenant/'),
  claimKubeconfig: pattern('', '-kubeconfig'),
  claimWorkflow: pattern('claim/'),
  loginWorkflow: pattern('login/'),
  membersWorkflow: pattern('members/'),
  rolloutWorkflow: pattern('rollout/'),
  snapshotWorkflow: pattern('snapshot/'),
  scheduleWorkflow: pattern('snapshots/'),
  restoreWorkflow: pattern('restore/'),
  revision: pattern('revision-'),
  chartSource: pattern('chart-source-'),
  /** In a virtual cluster, the namespace of the members with one role, and the bindings of that role. */
  role: pattern('tenure-'),
} as const;

export const TENANT_WORKFLOW = 'tenantLifecycle';
export const CLAIM_WORKFLOW = 'claimLifecycle';
export const LOGIN_WORKFLOW = 'memberLogin';
export const MEMBERS_WORKFLOW = 'memberRevocation';
export const ROLLOUT_WORKFLOW = 'tenantRollout';
export const SNAPSHOT_WORKFLOW = 'tenantSnapshot';
export const SCHEDULE_WORKFLOW = 'snapshotSchedule';
export const RESTORE_WORKFLOW = 'tenantRestore';
export const ROLLOUT_ACTIONS = ['pause', 'resume', 'abort'] as const;
/** The workflow that creates rollouts. */
export const PLANNER = { type: 'rolloutPlanning', id: 'rollouts' } as const;
export const CHANGED_SIGNAL = 'changed';
export const STATUS_QUERY = 'status';

export const SEARCH_ATTRIBUTE = {
  phase: 'TenurePhase',
  reason: 'TenureReason',
  owner: 'TenureOwner',
} as const;

/** A plane's `project/cluster`. The others work without it, where only they have been registered. */
export const CLUSTER_ATTRIBUTE = 'TenureCluster';

/** The workflow that ties a Temporal namespace to one cluster. */
export const INSTALLATION = { type: 'installationLock', id: 'installation' } as const;

export const helmQueue = (taskQueue: string): string => `${taskQueue}-helm`;
export const archiveQueue = (taskQueue: string): string => `${taskQueue}-archives`;

export const pathOf = ({ namespace, name }: Ref): string => (namespace ? `${namespace}/${name}` : name);

/** Temporal's task priority for withdrawals and deletions. Everything else has its default, which is 3. */
export const URGENT = { priorityKey: 2 };
/** For Helm runs that no person has just asked for. */
export const BULK = { priorityKey: 4 };

/** A Kubernetes quantity that is not negative. Its groups are the number and the suffix. */
export const QUANTITY_PATTERN =
  '^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$';
