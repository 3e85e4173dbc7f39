/** Runs Helm through a relay: it trusts the cluster's responses, and untrusted users write to every such cluster. */
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Kube } from '../kube/client.js';
import type { Credentials } from '../kube/credentials.js';
import { withRelay, type RelayRules } from '../kube/relay.js';
import { HelmError, type RunOptions } from './command.js';
import { listRecords } from './records.js';
import { newFolder } from './scratch.js';

const MAX_ANSWER_BYTES = 64 * 2 ** 20;
/** Helm unpacks its records whatever their size, and a tenant can write those of its own cluster. */
const MAX_MEMORY_MIB = 384;

type Use = (options: Pick<RunOptions, 'env' | 'limitMemoryMiB'>) => Promise<void>;

const kubeconfigFor = (server: string, name = 'relay') =>
  JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server } }],
    contexts: [{ name, context: { cluster: name } }],
    'current-context': name,
  });

/** Gives `use` the options that point Helm at a relay, and removes what Helm cached afterwards. */
async function throughRelay(
  scratch: string,
  credentials: Credentials,
  rules: RelayRules,
  use: Use,
): Promise<void> {
  const folder = await newFolder(scratch, 'relay-');
  const env = { KUBECONFIG: join(folder, 'kubeconfig'), KUBECACHEDIR: folder };
  try {
    await withRelay(credentials, rules, async (url) => {
      await writeFile(env.KUBECONFIG, kubeconfigFor(url), { mode: 0o600 });
      await use({ env }).catch((error: unknown) => {
        throw error instanceof HelmError
          ? new HelmError(error.message.replaceAll(url, credentials.server))
          : error;
      });
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/**
 * For a release in a tenant's host namespace. Helm finds its records by labels, which a tenant can put on a Secret that
 * vCluster syncs, and deletes whatever the newest record lists. So the relay shows it no Secrets but Helm's own.
 */
export function inHostNamespace(scratch: string, kube: Kube, namespace: string, use: Use): Promise<void> {
  // Helm asks three times.
  let version: Promise<object> | undefined;
  function answer({ pathname: path, searchParams }: URL): Promise<object> | undefined {
    if (path === '/version') return (version ??= kube.transport.json({ method: 'GET', path }));
    if (path !== `/api/v1/namespaces/${namespace}/secrets`) return undefined;
    const selection = { namespace, labelSelector: searchParams.get('labelSelector') ?? '' };
    return listRecords(kube, selection).then((items) => ({ apiVersion: 'v1', kind: 'SecretList', items }));
  }
  return throughRelay(scratch, kube.credentials, { answer }, use);
}

/** For a release on a plane's cluster. */
export async function inForeignCluster(scratch: string, credentials: Credentials, use: Use): Promise<void> {
  try {
    await throughRelay(scratch, credentials, { maxBytes: MAX_ANSWER_BYTES }, ({ env }) =>
      use({ env: { ...env, GOMEMLIMIT: `${MAX_MEMORY_MIB / 2}MiB` }, limitMemoryMiB: MAX_MEMORY_MIB }),
    );
  } catch (error) {
    if (!(error instanceof HelmError) || !/out of memory|cannot allocate memory/.test(error.message)) {
      throw error;
    }
    throw new HelmError(
      `Helm needs more than its ${MAX_MEMORY_MIB} MiB; check the release's records on the cluster`,
    );
  }
}
