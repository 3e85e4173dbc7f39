import { ListenerSets, Namespaces } from '../../api/kinds.js';
import type { Gateway } from '../../api/objects.js';
import { attachmentFault } from '../../domain/tenant/listener-set.js';
import type { Kube } from '../../kube/client.js';

/** Why the Gateway cannot take tenants' ListenerSets. It throws if the cluster does not serve that kind. */
export async function listenerSetsFault(kube: Kube, gateway: Gateway): Promise<string | undefined> {
  await kube.discovery.apiVersionOf(ListenerSets);
  const home =
    gateway.spec.allowedListeners?.namespaces?.from === 'Selector'
      ? await kube.get(Namespaces, { name: gateway.metadata.namespace ?? '' })
      : undefined;
  return attachmentFault(gateway, home?.metadata.labels);
}
