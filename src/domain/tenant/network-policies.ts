/**
 * The policies of an isolated tenant. Specs spell out the API server's defaults, so that they compare equal. A peer
 * outside the namespace always names its own namespace, since any tenant can give its pods any of their labels.
 */
import { CiliumPolicies, NetworkPolicies } from '../../api/kinds.js';
import { LABEL } from '../../api/names.js';
import type { Labels } from '../../api/objects.js';
import type { DesiredState, Planned } from './desired-state.js';
import { labelsOf } from './identity.js';
import type { Peer } from './isolation.js';
import type { Platform } from './platform.js';

/** Where the host's API server is reached. */
export interface ApiServerAddress {
  cidr: string;
  port: number;
}

/** What is not the internet: private, shared, link-local and reserved ranges, and Azure's agent endpoint. */
const NOT_PUBLIC = [
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '168.63.129.16/32', '169.254.0.0/16'],
  ...['172.16.0.0/12', '192.0.0.0/24', '192.168.0.0/16', '198.18.0.0/15', '224.0.0.0/3'],
];

/** Only the cluster's primary address family: a block of the other can make a plugin stop enforcing all policies. */
const publicAddresses = ([first]: ApiServerAddress[]) => ({
  ipBlock: first?.cidr.includes(':') ? { cidr: '2000::/3' } : { cidr: '0.0.0.0/0', except: NOT_PUBLIC },
});

const VCLUSTER_PORT = 8443;
const DNS_PORT = 53;

const OWN_PODS = { podSelector: {} };
/** Also matches its etcd, and the pods that restore it or rotate its certificates. */
const CONTROL_PLANE = { matchExpressions: [{ key: LABEL.syncedBy, operator: 'DoesNotExist' }] };
const WORKLOADS = { matchExpressions: [{ key: LABEL.syncedBy, operator: 'Exists' }] };

const podsIn = (namespace: string, matchLabels?: Labels) => ({
  namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
  podSelector: matchLabels && { matchLabels },
});

const selectorOf = (peer: Peer) =>
  'cidr' in peer ? { ipBlock: { cidr: peer.cidr } } : podsIn(peer.namespace);

const ports = (port: number | undefined, protocols = ['TCP', 'UDP']) =>
  port === undefined ? undefined : protocols.map((protocol) => ({ protocol, port }));

/** The API server drops an empty list. */
const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

const everyPod = ({ isolation }: Platform, apiServers: ApiServerAddress[]) => ({
  podSelector: {},
  policyTypes: ['Ingress', 'Egress'],
  ingress: [{ from: [OWN_PODS] }],
  egress: [
    { to: [OWN_PODS] },
    { to: [podsIn('kube-system', { 'k8s-app': 'kube-dns' })], ports: ports(DNS_PORT) },
    { to: [publicAddresses(apiServers)] },
    ...isolation.egressTo.map((peer) => ({ to: [selectorOf(peer)], ports: ports(peer.port) })),
  ],
});

function controlPlane(
  { claimNamespace }: DesiredState,
  { namespace, api, isolation, snapshots }: Platform,
  apiServers: ApiServerAddress[],
) {
  const from = [
    podsIn(namespace, { 'app.kubernetes.io/name': 'tenure' }),
    ...(api ? [podsIn(api.gateway.namespace)] : []),
    ...isolation.apiFrom.map(selectorOf),
    ...(claimNamespace ? [podsIn(claimNamespace)] : []),
  ];
  return {
    podSelector: CONTROL_PLANE,
    policyTypes: ['Ingress', 'Egress'],
    ingress: [{ from, ports: ports(VCLUSTER_PORT, ['TCP']) }],
    egress: unlessEmpty(
      [...apiServers, ...(snapshots.store?.peers ?? [])].map((peer) => ({
        to: [selectorOf(peer)],
        ports: ports(peer.port, ['TCP']),
      })),
    ),
  };
}

function workloads({ apps, isolation }: Platform) {
  const peers: Peer[] = [...(apps ? [{ namespace: apps.gateway.namespace }] : []), ...isolation.appsFrom];
  return {
    podSelector: WORKLOADS,
    policyTypes: ['Ingress'],
    ingress: unlessEmpty(peers.map((peer) => ({ from: [selectorOf(peer)], ports: ports(peer.port) }))),
  };
}

const planned = (plan: DesiredState, kind: Planned['kind'], name: string, spec: object): Planned => ({
  kind,
  namespace: plan.namespace,
  name,
  labels: labelsOf(plan),
  spec: plan.isolation.network === 'Isolated' ? spec : undefined,
});

/** Each one denies what it does not allow, so while they are created or deleted in turn, traffic is briefly cut. */
export const networkPolicies = (
  plan: DesiredState,
  platform: Platform,
  apiServers: ApiServerAddress[],
): Planned[] => [
  planned(plan, NetworkPolicies, 'tenure-isolation', everyPod(platform, apiServers)),
  planned(plan, NetworkPolicies, 'tenure-control-plane', controlPlane(plan, platform, apiServers)),
  planned(plan, NetworkPolicies, 'tenure-workloads', workloads(platform)),
];

/** Cilium matches an API server on a node by its identity, and never by an `ipBlock`. */
export const ciliumPolicy = (plan: DesiredState): Planned =>
  planned(plan, CiliumPolicies, 'tenure-control-plane', {
    endpointSelector: CONTROL_PLANE,
    egress: [{ toEntities: ['kube-apiserver'] }],
  });
