import { Gateways, Namespaces } from '../api/kinds.js';
import type { Draft, Gateway, Listener } from '../api/objects.js';
import type { Kube } from '../kube/client.js';

export const GATEWAY_NAMESPACE = 'gateway-system';

/** The chart values that expose tenants on the two Gateways below. */
export const EXPOSURE_VALUES = {
  tenants: {
    api: {
      domain: 'tenure.test',
      gateway: { namespace: GATEWAY_NAMESPACE, name: 'api', section: 'passthrough' },
    },
    apps: {
      domain: 'tenure.test',
      gateway: { namespace: GATEWAY_NAMESPACE, name: 'apps' },
      clusterIssuer: 'sandbox',
    },
  },
};

function gateway(name: string, listener: Listener, more?: Partial<Gateway['spec']>): Draft<Gateway> {
  const spec = { gatewayClassName: 'sandbox', listeners: [listener], ...more };
  return { metadata: { namespace: GATEWAY_NAMESPACE, name }, spec };
}

/** Creates those that are missing. No controller serves them. */
export async function createGateways(kube: Kube): Promise<void> {
  await kube.put(Namespaces, { metadata: { name: GATEWAY_NAMESPACE } });
  for (const draft of [
    gateway('api', { name: 'passthrough', port: 443, protocol: 'TLS', tls: { mode: 'Passthrough' } }),
    gateway(
      'apps',
      { name: 'http', port: 80, protocol: 'HTTP' },
      { allowedListeners: { namespaces: { from: 'Same' } } },
    ),
  ]) {
    if (!(await kube.get(Gateways, draft.metadata))) await kube.create(Gateways, draft);
  }
}
