/** Turns a control plane's kubeconfig Secret into validated credentials. */
import { LRUCache } from 'lru-cache';
import { Secrets } from '../../../api/kinds.js';
import type { NamespacedRef, Secret } from '../../../api/objects.js';
import { readAccess, type Access } from '../../../domain/plane/access.js';
import type { VerifiedChain } from '../../../domain/plane/observation.js';
import { Refusal } from '../../../domain/refusal.js';
import { messageOf, plain } from '../../../domain/text.js';
import { digestOf } from '../../../helm/chart.js';
import type { Kube } from '../../../kube/client.js';

export interface KubeconfigPlace {
  secret: NamespacedRef;
  key: string;
  /** The required controller of the Secret, where the control plane shares its namespace. */
  controller?: { kind: string; uid: string };
  /** The control plane's Service: a `host` that the kubeconfig must name, or a `server` that replaces its own. */
  service: { host: string; /** Where that host is reached. */ via?: string } | { server: string };
}

/** The hub cannot connect to the bound cluster. `reason` goes into the ConnectorHealthy condition. */
export class ConnectorFault extends Refusal {
  constructor(
    readonly reason: 'KubeconfigMissing' | 'KubeconfigRefused' | 'ClusterMismatch' | 'Unreachable',
    message: string,
  ) {
    super(message);
  }
}

/** The Secret's text, if the Secret is the bound control plane's. */
export function kubeconfigIn(
  secret: Secret | undefined,
  { secret: { name }, key, controller }: KubeconfigPlace,
): string {
  const data = secret?.data?.[key];
  if (!data) {
    throw new ConnectorFault('KubeconfigMissing', `the kubeconfig, key ${key} of Secret ${name}, is missing`);
  }
  const owner = secret.metadata.ownerReferences?.find((it) => it.controller);
  if (controller && (owner?.kind !== controller.kind || owner.uid !== controller.uid)) {
    throw new ConnectorFault(
      'KubeconfigRefused',
      `Secret ${name} is not controlled by the bound ${controller.kind}`,
    );
  }
  return Buffer.from(data, 'base64').toString();
}

// Every observation reads the kubeconfig, which seldom changes and can be crafted to parse slowly.
const results = new LRUCache<string, { access: Access } | { fault: string }>({
  max: 1000,
  ttl: 120_000,
  ttlAutopurge: true,
});

function parseAccess(text: string, { service }: KubeconfigPlace, allowedHosts: string[]) {
  try {
    if ('server' in service) return { access: readAccess(text, allowedHosts, service.server) };
    const access = readAccess(text, [service.host, ...allowedHosts]);
    const url = new URL(access.server);
    if (!service.via || url.hostname !== service.host) return { access };
    url.hostname = service.via;
    return { access: { ...access, server: url.origin, servername: service.host } };
  } catch (error) {
    return { fault: messageOf(error) };
  }
}

export function accessFrom(text: string, place: KubeconfigPlace, allowedHosts: string[]): Access {
  const key = digestOf([text, place.service, allowedHosts]);
  const result = results.get(key) ?? parseAccess(text, place, allowedHosts);
  results.set(key, result);
  if ('access' in result) return result.access;
  throw new ConnectorFault(
    'KubeconfigRefused',
    `the kubeconfig in Secret ${place.secret.name} ${result.fault}`,
  );
}

/** The version of the kubeconfig, and why it cannot be used. `find` may throw a `ConnectorFault`. */
export async function observeCredentials(
  kube: Kube,
  find: () => KubeconfigPlace,
  allowedHosts: string[],
): Promise<Pick<VerifiedChain, 'credentialVersion' | 'credentialFault'>> {
  let credentialVersion: string | undefined;
  try {
    const place = find();
    const secret = await kube.get(Secrets, place.secret);
    credentialVersion = secret?.metadata.resourceVersion;
    accessFrom(kubeconfigIn(secret, place), place, allowedHosts);
    return { credentialVersion };
  } catch (error) {
    if (!(error instanceof ConnectorFault)) throw error;
    return { credentialVersion, credentialFault: plain(error.message) };
  }
}
