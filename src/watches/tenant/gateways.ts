import { Gateways, metadataOf, Namespaces } from '../../api/kinds.js';
import { NAME } from '../../api/names.js';
import type { Gateway, NamespacedRef } from '../../api/objects.js';
import { canonical } from '../../domain/json.js';
import { apiGatewayFault, listenerOpinion } from '../../domain/tenant/gateway.js';
import type { ApiExposure, AppsExposure, Platform } from '../../domain/tenant/platform.js';
import { Watch, type WatchContext } from '../../kube/watch.js';
import type { TenantDirectory } from './directory.js';

const only = ({ namespace, name }: NamespacedRef) => ({
  kind: Gateways,
  optional: true,
  selection: { namespace, fieldSelector: `metadata.name=${name}` },
});

export function gatewayWatches(context: WatchContext, tenants: TenantDirectory, { api, apps }: Platform) {
  return [
    ...(api ? [apiGatewayWatch(context, tenants, api)] : []),
    ...(apps ? [appsGatewayWatch(context, tenants, apps)] : []),
    ...(apps?.listenerSets ? [gatewayNamespaceWatch(context, tenants, apps)] : []),
  ];
}

function apiGatewayWatch(context: WatchContext, tenants: TenantDirectory, api: ApiExposure) {
  return new Watch(context, {
    ...only(api.gateway),
    mirrored: true,
    summarize: (gateway) => apiGatewayFault(api, gateway) ?? 'usable',
    onChange({ before, after }) {
      if (before !== after) tenants.wakeAll();
    },
  });
}

const factsByListener = (gateway: Gateway) =>
  new Map(gateway.spec.listeners.map((it) => [it.name, canonical([it, listenerOpinion(gateway, it.name)])]));

/** All tenants share this object, so a change wakes only those whose listener it touches. */
function appsGatewayWatch(context: WatchContext, tenants: TenantDirectory, apps: AppsExposure) {
  return new Watch(context, {
    ...only(apps.gateway),
    mirrored: true,
    summarize: (gateway) => ({
      listeners: factsByListener(gateway),
      allowedListeners: apps.listenerSets && canonical(gateway.spec.allowedListeners),
    }),
    onChange({ before, after }) {
      if (!before || !after || before.allowedListeners !== after.allowedListeners) {
        tenants.wakeAll();
        return;
      }
      // A new listener is no news: a tenant that lacked its own has either just added it, or will retry.
      for (const [name, facts] of before.listeners) {
        if (facts !== after.listeners.get(name)) tenants.wake({ tenant: NAME.listener.baseOf(name) });
      }
      const slotFreed = [...before.listeners.keys()].some((name) => !after.listeners.has(name));
      if (slotFreed) tenants.wakeAll(['AppsNetworkingFailed']);
    },
  });
}

/** A Gateway may allow ListenerSets by the labels of their namespace. */
function gatewayNamespaceWatch(context: WatchContext, tenants: TenantDirectory, { gateway }: AppsExposure) {
  return new Watch(context, {
    kind: metadataOf(Namespaces),
    selection: { fieldSelector: `metadata.name=${gateway.namespace}` },
    summarize: ({ metadata }) => canonical(metadata.labels),
    onChange({ before, after }) {
      if (before !== after) tenants.wakeAll();
    },
  });
}
