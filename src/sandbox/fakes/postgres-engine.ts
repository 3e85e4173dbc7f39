/** What the fake operator asks of the thing that holds the data, and how it reads a Cluster's stores. */
import { z } from 'zod';
import { Secrets } from '../../api/kinds.js';
import type { Ref } from '../../api/objects.js';
import { Refusal } from '../../domain/refusal.js';
import { PLUGIN } from '../../families/postgresql/barman.js';
import { ObjectStores, type PostgresCluster } from '../../families/postgresql/kinds.js';
import type { Kube } from '../../kube/client.js';

export interface Store {
  endpointURL: string;
  destinationPath: string;
  serverName: string;
  accessKeyId: string;
  secretAccessKey: string;
}

export interface Login {
  database: string;
  owner: string;
  password: string;
}

export interface Recovery {
  store: Store;
  backupID: string;
  targetTime?: string;
  targetImmediate?: boolean;
}

export interface Engine {
  /** Starts the database, unless it runs, and gives its owner that password. A `Refusal` is for good. */
  run(cluster: PostgresCluster, login: Login): Promise<{ port: number; ca: string }>;
  backUp(cluster: PostgresCluster, store: Store, id: string): Promise<void>;
  remove(ref: Ref): Promise<void>;
  stop(): Promise<void>;
}

const selector = z.object({ name: z.string(), key: z.string() });
const configuration = z.object({
  endpointURL: z.string(),
  destinationPath: z.string(),
  s3Credentials: z.object({ accessKeyId: selector, secretAccessKey: selector }),
});
const builtIn = configuration.extend({ serverName: z.string() });
const plugin = z.object({ parameters: z.object({ barmanObjectName: z.string(), serverName: z.string() }) });

async function storeOf(
  kube: Kube,
  namespace: string | undefined,
  forms: { barmanObjectStore?: unknown; plugin?: unknown },
): Promise<Store | undefined> {
  const { barmanObjectName: name, serverName } = plugin.safeParse(forms.plugin).data?.parameters ?? {};
  const object = name ? await kube.get(ObjectStores, { namespace, name }) : undefined;
  const ofPlugin = z.object({ configuration }).safeParse(object?.spec).data?.configuration;
  const { data } = builtIn.safeParse(ofPlugin ? { ...ofPlugin, serverName } : forms.barmanObjectStore);
  if (!data) return undefined;
  const { s3Credentials, ...location } = data;
  const read = async ({ name, key }: z.infer<typeof selector>) =>
    atob((await kube.get(Secrets, { namespace, name }))?.data?.[key] ?? '');
  const [accessKeyId, secretAccessKey] = await Promise.all([
    read(s3Credentials.accessKeyId),
    read(s3Credentials.secretAccessKey),
  ]);
  return accessKeyId && secretAccessKey ? { ...location, accessKeyId, secretAccessKey } : undefined;
}

export const archiveOf = (kube: Kube, { metadata, spec }: PostgresCluster) =>
  storeOf(kube, metadata.namespace, {
    ...spec.backup,
    plugin: spec.plugins?.find(({ name }) => name === PLUGIN),
  });

const recovering = z.object({
  bootstrap: z.object({
    recovery: z.object({
      source: z.string(),
      recoveryTarget: z.object({
        backupID: z.string(),
        targetTime: z.string().optional(),
        targetImmediate: z.boolean().optional(),
      }),
    }),
  }),
  externalClusters: z.array(
    z.object({ name: z.string(), barmanObjectStore: z.unknown().optional(), plugin: z.unknown().optional() }),
  ),
});

/** `undefined` for a Cluster that starts empty. */
export async function recoveryOf(
  kube: Kube,
  { metadata, spec }: PostgresCluster,
): Promise<Recovery | undefined> {
  const { bootstrap, externalClusters = [] } = recovering.safeParse(spec).data ?? {};
  if (!bootstrap) return undefined;
  const { source, recoveryTarget } = bootstrap.recovery;
  const store = await storeOf(
    kube,
    metadata.namespace,
    externalClusters.find(({ name }) => name === source) ?? {},
  );
  if (!store) throw new Refusal('its source has no object store with a key');
  return { store, ...recoveryTarget };
}
