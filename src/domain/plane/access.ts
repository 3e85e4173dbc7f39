/** A kubeconfig from a Project is untrusted. Only the fields that are listed here are used. */
import { attempt } from '../attempt.js';
import { isMap } from '../json.js';
import { currentContext, readKubeconfig } from '../kubeconfig.js';
import { Refusal } from '../refusal.js';
import { plain, some } from '../text.js';

/** The certificates and the key are PEM. */
export interface Access {
  server: string;
  /** The name in the server's certificate, if that is not its host. */
  servername?: string;
  ca: string;
  credentials: { token: string } | { cert: string; key: string };
}

const CLUSTER_KEYS = ['server', 'certificate-authority-data', 'disable-compression', 'extensions'];
const USER_KEYS = ['client-certificate-data', 'client-key-data', 'token', 'extensions'];

/** Writers leave unused fields as null, false or empty. */
const isSet = (value: unknown): boolean => (isMap(value) ? Object.keys(value).length > 0 : Boolean(value));

const foreignKeys = (entry: object, allowed: string[]): string[] =>
  Object.entries(entry).flatMap(([key, value]) =>
    isSet(value) && !allowed.includes(key) ? plain(key, 40) : [],
  );

function pem(data: unknown): string | undefined {
  const text = typeof data === 'string' ? attempt(() => atob(data)) : undefined;
  return text?.includes('-----BEGIN ') ? text : undefined;
}

export const isAtHost = (url: URL, hosts: string[]): boolean =>
  hosts.includes(url.hostname) || hosts.includes(`${url.hostname}:${url.port || '443'}`);

function serverOf(text: string, hosts: string[], ownServer?: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const allowed = url && isAtHost(url, hosts);
  if (ownServer && !allowed) {
    if (URL.canParse(ownServer)) return ownServer;
    throw new Refusal(
      `names no host of SERVICES_ALLOWED_SERVER_HOSTS, and ${ownServer} is no address, since its namespace reads as a number`,
    );
  }
  if (url?.protocol !== 'https:' || url.href !== `${url.origin}/`) {
    throw new Refusal('must name an https:// server, with no path and no login');
  }
  if (!allowed) {
    throw new Refusal(
      `names the server ${plain(url.host, 100)}, which is neither ${hosts[0] ?? ''} nor in SERVICES_ALLOWED_SERVER_HOSTS`,
    );
  }
  return url.origin;
}

function credentialsOf(user: Record<string, unknown>): Access['credentials'] {
  const [cert, key] = [user['client-certificate-data'], user['client-key-data']].map(pem);
  if (cert && key) return { cert, key };
  if (typeof user.token === 'string' && /^[!-~]+$/.test(user.token)) return { token: user.token };
  throw new Refusal('holds neither a token nor an inline client certificate with its key');
}

/**
 * `ownServer` replaces a server that is not at one of the `hosts`. Without it such a server is refused, and `hosts`
 * begins with the control plane's own. A refusal's message follows the kubeconfig's name, and quotes no secret.
 */
export function readAccess(text: string, hosts: string[], ownServer?: string): Access {
  const config = readKubeconfig(text);
  if (typeof config === 'string') throw new Refusal(config);
  const foreign = new Set([
    ...config.clusters.flatMap(({ cluster }) => foreignKeys(cluster, CLUSTER_KEYS)),
    ...config.users.flatMap(({ user }) => foreignKeys(user, USER_KEYS)),
  ]);
  if (foreign.size > 0) {
    throw new Refusal(
      `sets ${some([...foreign])}, but only a server, an inline CA and inline credentials are accepted`,
    );
  }
  const { cluster, user } = currentContext(config) ?? {};
  if (!cluster || !user) throw new Refusal('has no current context that names a cluster and a user');
  const server = serverOf(cluster.server, hosts, ownServer);
  const ca = pem(cluster['certificate-authority-data']);
  if (!ca) throw new Refusal('has no inline CA');
  return { server, ca, credentials: credentialsOf(user) };
}
