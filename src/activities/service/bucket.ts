/** A Project's bucket. Its key goes only to the plane's cluster, and never into a result, a failure or a log. */
import { ConfigMaps, Secrets } from '../../api/kinds.js';
import type { Draft, Secret } from '../../api/objects.js';
import type { DeploymentSpec } from '../../api/services/deployment.js';
import { BUCKET_KEYS, DEFAULT_BUCKET_CLAIM } from '../../api/services/names.js';
import type { Archive } from '../../api/services/shared.js';
import { textIn } from '../../domain/secret.js';
import { DEFAULT_RETENTION_DAYS, DEFAULT_SCHEDULE } from '../../domain/service/backups.js';
import { digestOf } from '../../helm/chart.js';
import type { Kube } from '../../kube/client.js';
import { withoutAnswer } from '../../kube/errors.js';
import type { Hub } from '../plane/context.js';

const MAX_KEY_BYTES = 4096;

export type BucketKey = NonNullable<Secret['data']>;

export interface Bucket {
  archive: Archive;
  schedule: string;
  method?: 'Plugin';
  /** Changes when any other field does. It is derived from the Secret's version, and not from the key. */
  version: string;
  key: BucketKey;
}

/** Both parts of the key, without the line end that `echo` leaves, and nothing else of the Secret. */
export function keyIn(secret: Secret | undefined): BucketKey | undefined {
  const parts = Object.values(BUCKET_KEYS).map(
    (name) => [name, Buffer.from(textIn(secret, name).trim())] as const,
  );
  return parts.every(([, { length }]) => length > 0 && length <= MAX_KEY_BYTES)
    ? Object.fromEntries(parts.map(([name, bytes]) => [name, bytes.toString('base64')]))
    : undefined;
}

export async function readClaim({ kube }: Hub, project: string, claim = DEFAULT_BUCKET_CLAIM) {
  const ref = { namespace: project, name: claim };
  const [configMap, secret] = await Promise.all([kube.get(ConfigMaps, ref), kube.get(Secrets, ref)]);
  const bucket = configMap?.data?.BUCKET_NAME?.trim() ?? '';
  const key = keyIn(secret);
  const lacks = (what: string) => ({
    fault: `the Project has no ${what}; create the ObjectBucketClaim ${claim}, whose output that is`,
  });
  if (!/^[\w.-]{3,255}$/.test(bucket)) return lacks(`ConfigMap ${claim} with a bucket's name in BUCKET_NAME`);
  if (!secret || !key) return lacks(`Secret ${claim} with ${Object.values(BUCKET_KEYS).join(' and ')}`);

  return { bucket, key, secret: secret.metadata };
}

export async function bucketOf(
  hub: Hub,
  { project, service, instance }: DeploymentSpec,
): Promise<Bucket | { fault: string }> {
  const { family, engineVersion, database, owner, storage, backup } = instance;
  const { endpoint, schedule = DEFAULT_SCHEDULE, retentionDays = DEFAULT_RETENTION_DAYS, method } = backup;
  if (!endpoint) return { fault: 'its plan named no object store' };
  const found = await readClaim(hub, project, backup.claim);
  if ('fault' in found) return found;
  const { bucket, key, secret } = found;
  const path = `tenure/${service.name}-${service.uid}`;
  const claim = backup.claim === DEFAULT_BUCKET_CLAIM ? undefined : backup.claim;
  const archive = {
    endpoint,
    bucket,
    claim,
    path,
    retentionDays,
    family,
    engineVersion,
    database,
    owner,
    storage,
  };
  const version = digestOf([
    archive,
    schedule,
    secret.uid,
    secret.resourceVersion,
    ...(method ? [method] : []),
  ]);
  return { archive, schedule, method, version, key };
}

export async function deliverKey(
  kube: Kube,
  metadata: Draft<Secret>['metadata'],
  key: BucketKey,
): Promise<void> {
  await withoutAnswer(`write Secret ${metadata.name}`, kube.put(Secrets, { metadata, data: key }));
}
