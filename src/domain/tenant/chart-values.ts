import { pathOf } from '../../api/names.js';
import type { TenantSpec } from '../../api/tenant.js';
import { valueAt, type JsonMap } from '../json.js';
import { mergeValues } from '../values.js';
import type { ApiPlan, AppsPlan, Blueprint } from './blueprint.js';
import { kubernetesTag } from './spec.js';

const apiValues = ({ host, url }: ApiPlan): JsonMap => ({
  controlPlane: { proxy: { extraSANs: [host] } },
  exportKubeConfig: { server: url },
});

// TLSRoutes are not synced: a tenant's own passthrough route could claim another tenant's API host.
const appsValues = ({ gateway }: AppsPlan): JsonMap => ({
  sync: {
    toHost: { gatewayApi: { enabled: true, httpRoutes: { enabled: true } } },
    fromHost: {
      gateways: { enabled: true, mappings: { byName: { [pathOf(gateway)]: `default/${gateway.name}` } } },
    },
  },
});

// vCluster syncs a route only if a listener of the Gateway, as the tenant sees it, admits the route, and the tenant's
// own is not among those. The host's listeners still decide what is served.
const LISTENER_SET_VALUES = {
  sync: { fromHost: { gateways: { allowedRoutes: { defaultVirtualNamespacePolicy: { from: 'All' } } } } },
};

/** The values of a tenant's release. They may hold passwords. */
export function chartValues({ vcluster }: TenantSpec, { api, apps }: Blueprint): JsonMap {
  const tag = kubernetesTag(vcluster?.kubernetesVersion);
  const layers = [
    tag === undefined ? undefined : { controlPlane: { distro: { k8s: { image: { tag } } } } },
    api && apiValues(api),
    apps && appsValues(apps),
    apps?.listenerSet && LISTENER_SET_VALUES,
    vcluster?.valuesOverrides,
  ];
  return layers.reduce<JsonMap>((merged, layer) => mergeValues(merged, layer ?? {}), {});
}

export const deploysEtcd = (values: JsonMap): boolean =>
  valueAt(values, 'controlPlane.backingStore.etcd.deploy.enabled') === true &&
  valueAt(values, 'controlPlane.backingStore.etcd.deploy.statefulSet.enabled') !== false;

/** Whether the control plane keeps its data in its pod alone. */
export const isVolatile = (values: JsonMap): boolean =>
  valueAt(values, 'controlPlane.statefulSet.persistence.volumeClaim.enabled') === false &&
  valueAt(values, 'controlPlane.statefulSet.persistence.dataVolume') === undefined &&
  ['etcd.deploy', 'etcd.external', 'database.external'].every(
    (store) => valueAt(values, `controlPlane.backingStore.${store}.enabled`) !== true,
  );

/** The server that the exported kubeconfig should name, if the values choose one. */
export function exportedServer(values: JsonMap): string | undefined {
  const server = valueAt(values, 'exportKubeConfig.server');
  return typeof server === 'string' && server !== '' ? server : undefined;
}

/** How the overrides have undone API exposure, which they may, but which the owner should hear of. */
export function exposureCaveat(values: JsonMap, { host, url }: ApiPlan): string | undefined {
  if (exportedServer(values) !== url) {
    return 'valuesOverrides points its kubeconfig away from the public address';
  }
  const names = valueAt(values, 'controlPlane.proxy.extraSANs');
  return Array.isArray(names) && names.includes(host)
    ? undefined
    : `its certificate does not cover ${host}; add that to controlPlane.proxy.extraSANs in valuesOverrides`;
}
