import { Agent, type RequestOptions } from 'node:https';
import type { Access } from '../domain/plane/access.js';

/** How to reach one API server. */
export interface Credentials {
  server: string;
  /** TLS material and headers. Asked for again from time to time, since tokens rotate. */
  options(): Promise<RequestOptions>;
}

/** With the other fields of a kubeconfig's context. */
export interface OwnCredentials extends Credentials {
  context?: string;
  namespace?: string;
  proxyUrl?: string;
}

export const keptAlive = () => new Agent({ keepAlive: true, timeout: 60_000 });

/** Its idle connections close by themselves, so it needs no closing. */
export function fromAccess({ server, servername, ca, credentials }: Access): Credentials {
  const identity =
    'token' in credentials ? { headers: { authorization: `Bearer ${credentials.token}` } } : credentials;
  const options = { ...identity, ca, servername, agent: keptAlive() };
  return { server, options: () => Promise.resolve(options) };
}
