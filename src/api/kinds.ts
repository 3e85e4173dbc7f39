import type * as k8s from './objects.js';
import type { TenantClaim } from './tenant-claim.js';
import type { TenantClass } from './tenant-class.js';
import type { TenantLogin } from './tenant-login.js';
import type { TenantRestore } from './tenant-restore.js';
import type { TenantRollout } from './tenant-rollout.js';
import type { TenantSnapshot } from './tenant-snapshot.js';
import type { Tenant } from './tenant.js';

/** Where a kind is served. `T` is the type of its objects. */
export interface Kind<T extends k8s.KubeObject = k8s.KubeObject> {
  readonly kind: string;
  readonly group: string;
  /** The versions that Tenure supports, in order of preference. Discovery chooses among them. */
  readonly versions: readonly string[];
  readonly plural: string;
  /** The project that provides the CRD; absent for kinds built into Kubernetes. */
  readonly provider?: string;
  readonly metadataOnly?: true;
  /** Never set: it only carries `T`. */
  readonly object?: T;
}

/** `resource` is written as kubectl takes it: `deployments.apps`. */
export function kind<T extends k8s.KubeObject>(
  name: string,
  resource: string,
  { versions = ['v1'], provider }: { versions?: string[]; provider?: string } = {},
): Kind<T> {
  const [plural = resource, ...group] = resource.split('.');
  return { kind: name, plural, group: group.join('.'), versions, provider };
}

/** The same kind, read without its body: cheaper, and a Secret's data never leaves the API server. */
export const metadataOf = (of: Kind): Kind => ({ ...of, metadataOnly: true });

export const resourceName = ({ plural, group }: Kind): string => (group ? `${plural}.${group}` : plural);

export const Namespaces = kind<k8s.Namespace>('Namespace', 'namespaces');
export const Secrets = kind<k8s.Secret>('Secret', 'secrets');
export const ConfigMaps = kind<k8s.ConfigMap>('ConfigMap', 'configmaps');
export const ServiceAccounts = kind('ServiceAccount', 'serviceaccounts');
export const Nodes = kind<k8s.Node>('Node', 'nodes');
export const Services = kind<k8s.Service>('Service', 'services');
export const Pods = kind<k8s.Pod>('Pod', 'pods');
export const VolumeClaims = kind<k8s.VolumeClaim>('PersistentVolumeClaim', 'persistentvolumeclaims');
export const ResourceQuotas = kind<k8s.ResourceQuota>('ResourceQuota', 'resourcequotas');
export const LimitRanges = kind<k8s.Specified>('LimitRange', 'limitranges');
export const Events = kind<k8s.Event>('Event', 'events');
export const StatefulSets = kind<k8s.Workload>('StatefulSet', 'statefulsets.apps');
export const Deployments = kind<k8s.Workload>('Deployment', 'deployments.apps');
export const Leases = kind<k8s.Lease>('Lease', 'leases.coordination.k8s.io');
export const Roles = kind('Role', 'roles.rbac.authorization.k8s.io');
export const RoleBindings = kind('RoleBinding', 'rolebindings.rbac.authorization.k8s.io');
export const ClusterRoles = kind('ClusterRole', 'clusterroles.rbac.authorization.k8s.io');
export const ClusterRoleBindings = kind(
  'ClusterRoleBinding',
  'clusterrolebindings.rbac.authorization.k8s.io',
);
export const RBAC_KINDS = [ClusterRoleBindings, ClusterRoles, RoleBindings, Roles];
export const EndpointSlices = kind<k8s.EndpointSlice>('EndpointSlice', 'endpointslices.discovery.k8s.io');
export const NetworkPolicies = kind<k8s.Specified>('NetworkPolicy', 'networkpolicies.networking.k8s.io');
export const StorageClasses = kind<k8s.StorageClass>('StorageClass', 'storageclasses.storage.k8s.io');
export const AdmissionPolicies = kind<k8s.Specified>(
  'ValidatingAdmissionPolicy',
  'validatingadmissionpolicies.admissionregistration.k8s.io',
);
export const PolicyBindings = kind<k8s.PolicyBinding>(
  'ValidatingAdmissionPolicyBinding',
  'validatingadmissionpolicybindings.admissionregistration.k8s.io',
);
export const Definitions = kind<k8s.Specified & { status?: { conditions?: k8s.Condition[] | null } }>(
  'CustomResourceDefinition',
  'customresourcedefinitions.apiextensions.k8s.io',
);

const OWN = { versions: ['v1alpha1'], provider: "Tenure's chart" };

export const Tenants = kind<Tenant>('Tenant', 'tenants.kubespaces.io', OWN);
export const TenantClasses = kind<TenantClass>('TenantClass', 'tenantclasses.tenure.dev', OWN);
export const TenantClaims = kind<TenantClaim>('TenantClaim', 'tenantclaims.tenure.dev', OWN);
export const TenantLogins = kind<TenantLogin>('TenantLogin', 'tenantlogins.tenure.dev', OWN);
export const TenantRollouts = kind<TenantRollout>('TenantRollout', 'tenantrollouts.tenure.dev', OWN);
export const TenantSnapshots = kind<TenantSnapshot>('TenantSnapshot', 'tenantsnapshots.tenure.dev', OWN);
export const TenantRestores = kind<TenantRestore>('TenantRestore', 'tenantrestores.tenure.dev', OWN);

const gatewayApi = <T extends k8s.KubeObject>(name: string, versions = ['v1'], provider = 'Gateway API') =>
  kind<T>(name, `${name.toLowerCase()}s.gateway.networking.k8s.io`, { versions, provider });

export const Gateways = gatewayApi<k8s.Gateway>('Gateway');
export const ListenerSets = gatewayApi<k8s.ListenerSet>('ListenerSet', ['v1'], 'Gateway API 1.5 or later');
export const HTTPRoutes = gatewayApi<k8s.HTTPRoute>('HTTPRoute');
export const TLSRoutes = gatewayApi<k8s.Route>('TLSRoute', ['v1', 'v1alpha3', 'v1alpha2']);
export const ReferenceGrants = gatewayApi<k8s.Specified>('ReferenceGrant', ['v1', 'v1beta1']);
export const Certificates = kind<k8s.Specified>('Certificate', 'certificates.cert-manager.io', {
  provider: 'cert-manager',
});
export const CiliumPolicies = kind<k8s.Specified>('CiliumNetworkPolicy', 'ciliumnetworkpolicies.cilium.io', {
  versions: ['v2'],
  provider: 'Cilium',
});
