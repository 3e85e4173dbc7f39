/** The CRDs of other projects that Tenure works with: minimal ones written here, or the real ones from a folder. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { parse } from 'yaml';
import {
  Certificates,
  Definitions,
  Gateways,
  HTTPRoutes,
  ListenerSets,
  ReferenceGrants,
  resourceName,
  TLSRoutes,
  type Kind,
} from '../api/kinds.js';
import type { Draft, Specified } from '../api/objects.js';
import {
  CapiClusters,
  ClusterProfiles,
  KamajiControlPlanes,
  KdcClusters,
  TenantControlPlanes,
} from '../api/services/kinds.js';
import {
  ObjectStores,
  PostgresBackups,
  PostgresClusters,
  PostgresSchedules,
} from '../families/postgresql/kinds.js';
import { MAX_LISTENERS } from '../domain/tenant/gateway.js';
import type { Kube } from '../kube/client.js';

export type GatewayApiRelease = '1.3' | '1.6';
export type ClusterApiVersion = 'v1beta1' | 'v1beta2';

const ANYTHING = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

const GATEWAY_SPEC = {
  ...ANYTHING,
  properties: {
    listeners: {
      type: 'array',
      minItems: 1,
      maxItems: MAX_LISTENERS,
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name'],
      items: { ...ANYTHING, required: ['name'], properties: { name: { type: 'string' } } },
    },
  },
};

interface ThirdParty {
  kind: Kind;
  version: string;
  spec?: object;
  scope?: 'Cluster' | 'Namespaced';
  /** The real CRD, if the upstream folder has it. */
  file?: string;
}

/** `older` names a release in the folder of older ones. */
const entry = (kind: Kind, version: string, older?: string): ThirdParty => ({
  kind,
  version,
  file: older ? `older/${kind.group}_${kind.plural}.${older}.yaml` : `crds/${kind.group}_${kind.plural}.yaml`,
});

export const SVELTOS_DEFINITION: ThirdParty = { ...entry(ClusterProfiles, 'v1beta1'), scope: 'Cluster' };

export const POSTGRES_DEFINITIONS = [PostgresClusters, PostgresBackups, PostgresSchedules].map((kind) =>
  entry(kind, 'v1'),
);

export const PLUGIN_DEFINITION = entry(ObjectStores, 'v1');

export const clusterDefinitions = (clusterApi: ClusterApiVersion): ThirdParty[] => [
  ...(clusterApi === 'v1beta1'
    ? [entry(CapiClusters, 'v1beta1', 'v1.8.1'), entry(KamajiControlPlanes, 'v1alpha1', 'v0.19.0')]
    : [entry(CapiClusters, 'v1beta2'), entry(KamajiControlPlanes, 'v1alpha2')]),
  entry(TenantControlPlanes, 'v1alpha1'),
  entry(KdcClusters, 'v1alpha1'),
];

function exposureDefinitions(release: GatewayApiRelease): ThirdParty[] {
  const older = release === '1.3';
  const gatewayApi = (kind: Kind, olderVersion: string) =>
    older ? entry(kind, olderVersion, 'v1.3.0') : entry(kind, 'v1');
  return [
    { ...gatewayApi(Gateways, 'v1'), spec: GATEWAY_SPEC },
    ...(older ? [] : [{ ...entry(ListenerSets, 'v1'), spec: GATEWAY_SPEC }]),
    { kind: HTTPRoutes, version: 'v1' },
    gatewayApi(TLSRoutes, 'v1alpha2'),
    gatewayApi(ReferenceGrants, 'v1beta1'),
    entry(Certificates, 'v1'),
  ];
}

export function minimalDefinition({
  kind,
  version,
  spec = ANYTHING,
  scope = 'Namespaced',
}: ThirdParty): Draft<Specified> {
  const openAPIV3Schema = { type: 'object', properties: { spec, status: ANYTHING } };
  return {
    metadata: {
      name: resourceName(kind),
      annotations: { 'api-approved.kubernetes.io': 'unapproved, a fake of the Tenure sandbox' },
    },
    spec: {
      group: kind.group,
      scope,
      names: { kind: kind.kind, plural: kind.plural },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}

export async function untilServed(kube: Kube, kind: Kind): Promise<void> {
  await pRetry(() => kube.list(kind), { retries: 300, factor: 1, minTimeout: 100 });
}

export interface ThirdPartyChoice {
  /** Without it, no CRD of exposure is installed. */
  gatewayApi?: GatewayApiRelease;
  /** Without it, none of managed clusters is. */
  clusterApi?: ClusterApiVersion;
  /** The folder of real CRDs. */
  upstream?: string;
  /** Kinds to leave out. */
  without?: Kind[];
}

export async function installThirdParty(
  kube: Kube,
  { gatewayApi, clusterApi, upstream, without = [] }: ThirdPartyChoice,
): Promise<void> {
  const all = [
    ...(gatewayApi ? exposureDefinitions(gatewayApi) : []),
    ...(clusterApi ? clusterDefinitions(clusterApi) : []),
  ];
  const chosen = all.filter(({ kind }) => !without.includes(kind));
  await Promise.all(chosen.map((it) => define(kube, it, upstream)));
}

/** Installs the real CRD if there is a folder of them, else a minimal one. */
export async function define(kube: Kube, which: ThirdParty, upstream: string | undefined): Promise<void> {
  const { metadata, spec } =
    upstream && which.file
      ? (parse(await readFile(join(upstream, which.file), 'utf8'), { uniqueKeys: false }) as Draft<Specified>)
      : minimalDefinition(which);
  await kube.put(Definitions, { metadata, spec });
  await untilServed(kube, { ...which.kind, versions: [which.version] });
}
