/** The ConfigMap and the Secret by which a control plane is asked for a snapshot. */
import { ConfigMaps, metadataOf, Secrets } from '../../api/kinds.js';
import type { TenantSnapshot } from '../../api/tenant-snapshot.js';
import { REQUEST, requestState, storageOptions } from '../../domain/snapshot/vcluster.js';
import { retryingConflicts } from '../../kube/client.js';
import { withoutAnswer } from '../../kube/errors.js';
import { recordId } from '../../kube/ids.js';
import type { TenantContext } from '../tenant/context.js';
import type { StoredArchive } from './store.js';

/** vCluster gives nothing that it syncs a name of this form, so a tenant's pod cannot mount the Secret. */
const refOf = ({ plan }: TenantContext, { metadata }: TenantSnapshot) => ({
  namespace: plan.namespace,
  name: `tenure-snapshot-${recordId(metadata.uid)}`,
});

export async function readRequest(context: TenantContext, snapshot: TenantSnapshot) {
  const request = await context.kube.get(ConfigMaps, refOf(context, snapshot));
  return request && requestState(request.data?.[REQUEST.key]);
}

export async function removeRequest(context: TenantContext, snapshot: TenantSnapshot): Promise<void> {
  const { kube } = context;
  const ref = refOf(context, snapshot);
  await kube.remove(Secrets, ref);
  await kube.remove(ConfigMaps, ref);
  // A control plane that has stopped would never remove its finalizer, and the namespace could not be deleted.
  await retryingConflicts(async () => {
    const left = await kube.get(metadataOf(ConfigMaps), ref);
    if (left) await kube.patch(ConfigMaps, left, { metadata: { finalizers: [] } });
  });
}

/** `isWanted` is asked between the two, so that a step that runs late cannot have a finished archive written again. */
export async function createRequest(
  context: TenantContext,
  snapshot: TenantSnapshot,
  { bucket, keys }: StoredArchive,
  isWanted: () => Promise<unknown>,
): Promise<void> {
  const { kube } = context;
  const metadata = { ...refOf(context, snapshot), labels: { [REQUEST.label]: '' } };
  const options = Buffer.from(storageOptions(bucket, keys.archive)).toString('base64');
  await withoutAnswer(
    `write Secret ${metadata.name}`,
    kube.ensure(Secrets, { metadata, data: { [REQUEST.optionsKey]: options } }),
  );
  if (!(await isWanted())) return kube.remove(Secrets, metadata);
  const request = {
    metadata: { name: metadata.name, creationTimestamp: snapshot.status?.startedAt },
    spec: { url: snapshot.status?.archive?.url },
  };
  await kube.ensure(ConfigMaps, { metadata, data: { [REQUEST.key]: JSON.stringify(request) } });
}
