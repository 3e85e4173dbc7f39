/** Barman Cloud in both its forms: built into the operator up to 1.30, and as a plugin. They write the same archive. */
import { BUCKET_KEYS, INSTANCE_SECRET } from '../../api/services/names.js';
import type { Archive } from '../../api/services/shared.js';
import type { Kube } from '../../kube/client.js';
import { UnservedError } from '../../kube/errors.js';
import type { RestoreOrder } from '../../protocol/instructions.js';
import type { Home } from '../adapter.js';
import { ObjectStores, type PostgresBackup, type PostgresCluster } from './kinds.js';

export const PLUGIN = 'barman-cloud.cloudnative-pg.io';
/** On a Cluster. Those of the first release lack it, and may be running with no archive yet. */
export const PREFERS_PLUGIN = 'tenure/prefers-plugin';
const BUILT_IN = 'barmanObjectStore';
const SERVER_NAME = 'postgresql';
const ORIGIN = 'tenure-origin';

/** The AWS SDK's default checksums make uploads fail on Ceph, and on other S3-compatible stores. */
export const S3_ENV = ['AWS_REQUEST_CHECKSUM_CALCULATION', 'AWS_RESPONSE_CHECKSUM_VALIDATION'].map(
  (name) => ({
    name,
    value: 'when_required',
  }),
);

export const usesPlugin = (cluster: PostgresCluster | undefined): boolean =>
  cluster?.spec.plugins?.some(({ name }) => name === PLUGIN) ?? false;

export async function servesPlugin(kube: Kube, namespace: string): Promise<boolean> {
  try {
    await kube.first(ObjectStores, { namespace }, 1);
    return true;
  } catch (error) {
    if (error instanceof UnservedError) return false;
    throw error;
  }
}

/** For a Backup or a ScheduledBackup of this Cluster. */
export const methodFor = (cluster: PostgresCluster | undefined) =>
  usesPlugin(cluster) ? { method: 'plugin', pluginConfiguration: { name: PLUGIN } } : { method: BUILT_IN };

export const isByBarman = ({ method = BUILT_IN, pluginConfiguration }: PostgresBackup['spec']): boolean =>
  method === BUILT_IN || (method === 'plugin' && pluginConfiguration?.name === PLUGIN);

/** The path is the instance's own, so a restored cluster finds its archive empty, as it must. */
const storeOf = ({ endpoint, bucket, path }: Archive, secret: string) => ({
  endpointURL: endpoint,
  destinationPath: `s3://${bucket}/${path}`,
  s3Credentials: {
    accessKeyId: { name: secret, key: BUCKET_KEYS.id },
    secretAccessKey: { name: secret, key: BUCKET_KEYS.secret },
  },
});

const builtIn = (archive: Archive, secret: string) => ({
  [BUILT_IN]: { ...storeOf(archive, secret), serverName: SERVER_NAME },
});

/** Writes the plugin's ObjectStore, and returns the reference to it. */
async function putStore(kube: Kube, { namespace, labels }: Home, name: string, spec: object) {
  await kube.put(ObjectStores, {
    metadata: { namespace, name, labels },
    spec: { ...spec, instanceSidecarConfiguration: { env: S3_ENV } },
  });
  return { name: PLUGIN, parameters: { barmanObjectName: name, serverName: SERVER_NAME } };
}

/** The changes to a Cluster's spec that make it write to the archive. The operator wants a move in one change. */
export async function archiveSections(
  kube: Kube,
  home: Home,
  archive: Archive,
  plugin: false | { beside: PostgresCluster['spec']['plugins'] },
) {
  // A standby's backup can be called completed before the log that it needs has been archived.
  const target = 'primary';
  const retentionPolicy = `${archive.retentionDays}d`;
  if (!plugin) return { backup: { target, retentionPolicy, ...builtIn(archive, INSTANCE_SECRET.archive) } };
  const configuration = storeOf(archive, INSTANCE_SECRET.archive);
  const store = await putStore(kube, home, 'tenure-archive', { configuration, retentionPolicy });
  const others = plugin.beside?.filter(({ name }) => name !== PLUGIN) ?? [];
  return {
    backup: { target, retentionPolicy: null, [BUILT_IN]: null },
    plugins: [...others, { ...store, enabled: true, isWALArchiver: true }],
  };
}

function stopAt(order: RestoreOrder) {
  // In PostgreSQL's own form. It refuses a `Z`, which the operator passes on up to 1.27.2 and in 1.28.0.
  if (order.type === 'RestoreToTime') {
    return { targetTime: order.targetTime.replace('T', ' ').replace('Z', '+00') };
  }
  return order.toEnd ? {} : { targetImmediate: true };
}

/** The origin has no retention, so a restore never prunes it. */
export async function recoverySections(kube: Kube, home: Home, order: RestoreOrder) {
  const { archive, backupId } = order;
  const { database, owner } = archive;
  const source = (await servesPlugin(kube, home.namespace))
    ? {
        plugin: await putStore(kube, home, ORIGIN, {
          configuration: storeOf(archive, INSTANCE_SECRET.restore),
        }),
      }
    : builtIn(archive, INSTANCE_SECRET.restore);
  const recoveryTarget = { backupID: backupId, ...stopAt(order) };
  return {
    bootstrap: { recovery: { source: ORIGIN, database, owner, recoveryTarget } },
    externalClusters: [{ name: ORIGIN, ...source }],
  };
}
