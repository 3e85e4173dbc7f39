/** The store as the worker uses it. Its key is read for each step, so a rotation needs no restart. */
import pRetry from 'p-retry';
import { stringify } from 'yaml';
import { z } from 'zod';
import { Secrets, TenantSnapshots } from '../../api/kinds.js';
import { ANNOTATION } from '../../api/names.js';
import { snapshotStatus, type TenantSnapshot } from '../../api/tenant-snapshot.js';
import { tenantSpec } from '../../api/tenant.js';
import { attempt } from '../../domain/attempt.js';
import { Refusal } from '../../domain/refusal.js';
import { textIn } from '../../domain/secret.js';
import { locate, NO_STORE } from '../../domain/snapshot/store.js';
import { Bucket, StoreError } from '../../s3/bucket.js';
import type { Readers } from '../tenant/context.js';

type Access = Pick<Readers, 'kube' | 'platform'>;

export async function openBucket(
  { kube, platform }: Access,
  bucket?: string,
  signal?: AbortSignal,
): Promise<Bucket> {
  const { store } = platform.snapshots;
  if (!store) throw new Refusal(NO_STORE);
  const secret = await kube.get(Secrets, { namespace: platform.namespace, name: store.secretName });
  const [accessKeyId, secretAccessKey, ca] = ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'ca.crt'].map(
    (key) => textIn(secret, key).trim(),
  );
  if (!accessKeyId || !secretAccessKey) {
    const lack = secret ? 'needs the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY' : 'does not exist';
    throw new Refusal(`the snapshot store's Secret ${platform.namespace}/${store.secretName} ${lack}`);
  }
  const key = { accessKeyId, secretAccessKey, ...(ca && { ca }) };
  return new Bucket({ ...store, bucket: bucket ?? store.bucket }, key, signal);
}

/** The bucket in the URL counts, so that earlier snapshots stay usable when the settings name another. */
export async function openArchive(access: Access, url: string | undefined, signal?: AbortSignal) {
  const keys = locate(url ?? '');
  if (!keys) throw new Refusal(`${ANNOTATION.archive} must be s3://<bucket>/<key>.tar.gz`);
  return { bucket: await openBucket(access, keys.bucket, signal), keys };
}

export type StoredArchive = Awaited<ReturnType<typeof openArchive>>;

/** Covers a dropped connection, and still reports an outage within seconds. */
export const retrying = <T>(request: () => Promise<T>): Promise<T> =>
  pRetry(request, {
    retries: 2,
    minTimeout: 500,
    shouldRetry: ({ error }) => error instanceof StoreError && error.transient,
  });

/** Shows that the store answers and accepts the key, and writes nothing. */
export async function probe({ bucket, keys }: StoredArchive): Promise<void> {
  await retrying(() => bucket.text(keys.record)).catch((error: unknown) => {
    if (!(error instanceof StoreError && error.mayBeAbsent)) throw error;
  });
}

export const orMissing = <T>(reading: () => Promise<T>): Promise<T> =>
  retrying(reading).catch((error: unknown) => {
    if (!(error instanceof StoreError && error.mayBeAbsent)) throw error;
    throw new Refusal(
      `the snapshot's data is missing from the store, or its key may not read it: ${error.message}`,
    );
  });

/** What the store keeps beside an archive, so that it can be used when the cluster's resources are lost. */
const snapshotRecord = z.object({
  format: z.literal(1),
  namespace: z.string(),
  status: snapshotStatus.omit({ conditions: true }),
  /** What a new tenant takes over. Its overrides may hold passwords, so it is in no status. */
  spec: tenantSpec.pick({ owner: true, className: true, resources: true, isolation: true, vcluster: true }),
});

export type SnapshotRecord = z.infer<typeof snapshotRecord>;

export async function writeRecord(
  { bucket, keys }: StoredArchive,
  { metadata: { namespace, name, labels }, spec }: TenantSnapshot,
  record: SnapshotRecord,
): Promise<void> {
  const annotations = { [ANNOTATION.archive]: record.status.archive?.url };
  const manifest = {
    ...{ apiVersion: `${TenantSnapshots.group}/v1alpha1`, kind: TenantSnapshots.kind },
    ...{ metadata: { namespace, name, labels, annotations }, spec },
  };
  await retrying(() => bucket.put(keys.record, JSON.stringify(snapshotRecord.parse(record))));
  await retrying(() => bucket.put(keys.manifest, stringify(manifest)));
}

export async function readRecord({ bucket, keys }: StoredArchive): Promise<SnapshotRecord> {
  const text = await orMissing(() => bucket.text(keys.record));
  const record = attempt(() => snapshotRecord.parse(JSON.parse(text)));
  if (!record) throw new Refusal(`the snapshot's record ${keys.record} is damaged`);
  return record;
}

export async function deleteArchive({ bucket, keys }: StoredArchive): Promise<void> {
  for (const key of [keys.manifest, keys.record, keys.archive]) await retrying(() => bucket.delete(key));
}
