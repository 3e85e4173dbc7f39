/** vCluster's snapshot controller and its restore command, with its messages. They use the store for real. */
import { buffer } from 'node:stream/consumers';
import { z } from 'zod';
import { ConfigMaps, metadataOf, Namespaces, Pods, Secrets } from '../../api/kinds.js';
import { LABEL } from '../../api/names.js';
import type { ConfigMap, Pod, Ref } from '../../api/objects.js';
import { OPTIONS_VARIABLE, REQUEST, requestState } from '../../domain/snapshot/vcluster.js';
import { messageOf } from '../../domain/text.js';
import { retryingConflicts } from '../../kube/client.js';
import { Bucket } from '../../s3/bucket.js';
import { control, MODE_ANNOTATION, type FakeContext } from './controller.js';
import { pack, unpack, type KeyStore } from './keys.js';

/** The stores of the fake control planes. */
export interface Stores {
  /** Absent while no control plane runs in the namespace. */
  running(namespace: string): KeyStore | undefined;
  /** Opens the one on the pod's volume. */
  stopped(pod: Pod, work: (store: KeyStore) => Promise<void>): Promise<void>;
}

const FINALIZER = 'vcluster.loft.sh/snapshot-controller';

const options = z.object({
  s3: z.object({
    ...{ bucket: z.string(), key: z.string(), region: z.string(), url: z.string() },
    ...{ 'access-key-id': z.string(), 'secret-access-key': z.string(), 'ca-cert': z.string().optional() },
  }),
});

function objectAt(json: string) {
  const { bucket, key, region, url: endpoint, ...rest } = options.parse(JSON.parse(json)).s3;
  const login = {
    accessKeyId: rest['access-key-id'],
    secretAccessKey: rest['secret-access-key'],
    ca: rest['ca-cert'],
  };
  return { bucket: new Bucket({ endpoint, region, bucket }, login), key };
}

const secretValue = async ({ kube }: FakeContext, ref: Ref, key: string) =>
  atob((await kube.get(Secrets, ref))?.data?.[key] ?? '');

/** A test that plays vCluster itself sets the mode on the tenant's namespace. */
const isManual = async ({ kube }: FakeContext, { namespace = '' }: Ref, what: 'snapshots' | 'restores') =>
  (await kube.get(metadataOf(Namespaces), { name: namespace }))?.metadata.annotations?.[MODE_ANNOTATION] ===
  `manual-${what}`;

async function answer(context: FakeContext, stores: Stores, request: ConfigMap): Promise<void> {
  const { kube } = context;
  const { metadata, data } = request;
  if (metadata.deletionTimestamp || requestState(data?.[REQUEST.key]).state !== 'Running') return;
  if (!metadata.finalizers) {
    await kube.patch(ConfigMaps, request, { metadata: { finalizers: [FINALIZER] } });
    return;
  }
  if (await isManual(context, metadata, 'snapshots')) return;
  const store = stores.running(metadata.namespace ?? '');
  if (!store) throw new Error('its control plane does not run');
  const write = async () => {
    const { bucket, key } = objectAt(await secretValue(context, metadata, REQUEST.optionsKey));
    await bucket.put(key, pack(await store.read()));
  };
  const status = await write().then(
    () => ({ phase: 'Completed' }),
    (error: unknown) => ({
      phase: 'Failed',
      error: { message: `failed to write snapshot: ${messageOf(error)}` },
    }),
  );
  await kube.remove(Secrets, metadata);
  const answered = {
    metadata: { ...metadata, finalizers: [] },
    data: { [REQUEST.key]: JSON.stringify({ status }) },
  };
  await kube.update(ConfigMaps, answered);
}

async function restore(context: FakeContext, stores: Stores, pod: Pod): Promise<void> {
  const { kube } = context;
  const { metadata, status: { phase = 'Pending' } = {} } = pod;
  if (metadata.deletionTimestamp || phase !== 'Pending' || (await isManual(context, metadata, 'restores'))) {
    return;
  }
  if (stores.running(metadata.namespace ?? '')) throw new Error('the control plane has its volume');
  const { bucket, key } = objectAt(atob(await secretValue(context, metadata, OPTIONS_VARIABLE)));
  const failing = (step: string) => (error: unknown) =>
    Promise.reject(new Error(`${step}: ${messageOf(error)}`));
  const run = async () => {
    const archive = await bucket.read(key, buffer).catch(failing('failed to get snapshot'));
    await stores
      .stopped(pod, async (store) => store.replace(await unpack(archive)))
      .catch(failing('restore key-value snapshot'));
  };
  const message = await run().then(
    () => undefined,
    (error: unknown) => `error ${messageOf(error)}`,
  );
  const containerStatuses = [
    { name: 'syncer', state: { terminated: { exitCode: message ? 1 : 0, message } } },
  ];
  await retryingConflicts(async () => {
    const latest = await kube.get(Pods, metadata);
    if (latest) {
      await kube.patch(Pods, latest, {
        status: { phase: message ? 'Failed' : 'Succeeded', containerStatuses },
      });
    }
  });
}

export async function fakeSnapshots(context: FakeContext, stores: Stores): Promise<void> {
  await Promise.all([
    control(
      context,
      { kind: ConfigMaps, selection: { labelSelector: REQUEST.label } },
      async (it) => it && answer(context, stores, it),
    ),
    control(
      context,
      { kind: Pods, selection: { labelSelector: LABEL.restore } },
      async (it) => it && restore(context, stores, it),
    ),
  ]);
}
