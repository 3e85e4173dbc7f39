/** Checks the snapshot store with its key, by writing, reading and deleting one small object. */
import { randomUUID } from 'node:crypto';
import { openBucket } from '../../activities/snapshot/store.js';
import { Tenants } from '../../api/kinds.js';
import { NO_STORE } from '../../domain/snapshot/store.js';
import { some } from '../../domain/text.js';
import { StoreError, type Bucket } from '../../s3/bucket.js';
import { failed, ok, skipped, warning, type Check } from './finding.js';

async function roundTrip(bucket: Bucket, prefix: string): Promise<boolean> {
  const content = randomUUID();
  const key = `${prefix}doctor-${content}`;
  await bucket.put(key, content);
  try {
    return (await bucket.text(key)) === content;
  } finally {
    await bucket.delete(key);
  }
}

export const snapshots: Check = async ({ session: { kube }, installation: { settings } }) => {
  const { platform } = settings;
  const { store } = platform.snapshots;
  if (!store) {
    const counting = (await kube.list(Tenants))
      .filter(({ spec }) => spec.snapshots?.schedule ?? spec.deletionPolicy === 'SnapshotAndDelete')
      .map(({ metadata }) => metadata.name);
    return counting.length > 0
      ? failed(`${NO_STORE}, and these tenants need it: ${some(counting)}`)
      : skipped(NO_STORE);
  }

  const bucket = await openBucket({ kube, platform });
  const where = `s3://${store.bucket}/${store.prefix}`;
  try {
    if (!(await roundTrip(bucket, store.prefix))) {
      return failed(`${where} does not return what was written to it`);
    }
  } catch (error) {
    const isInside = error instanceof StoreError && error.status === 0 && /\.svc\b/.test(store.endpoint);
    if (!isInside) throw error;
    return skipped(
      `${store.endpoint} cannot be reached from here; try it with: tenure tenant snapshot <name>`,
    );
  }
  const risks = [
    (await bucket.mayList(store.prefix)) &&
      "it may also list the bucket, so whoever stole it from one control plane could find every tenant's snapshots",
    platform.overridesPolicy?.enforced !== true &&
      'tenants.overridesPolicy is not enforce, so whoever may edit a Tenant that has no class can get it',
    store.endpoint.startsWith('http:') &&
      "the endpoint has no TLS, and snapshots hold their clusters' Secrets",
  ].filter(Boolean);
  const message = `the key can write, read and delete in ${where}`;
  return risks.length > 0 ? warning(`${message}, but ${risks.join('; and ')}`) : ok(message);
};
