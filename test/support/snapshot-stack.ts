/** A stack with a real S3 server, and the keys that its hollow clusters hold. */
import { join } from 'node:path';
import { beforeAll } from 'vitest';
import { Namespaces, Pods, VolumeClaims } from '../../src/api/kinds.js';
import { locate } from '../../src/domain/snapshot/store.js';
import type { StoreError } from '../../src/s3/bucket.js';
import { keysInFile } from '../../src/sandbox/fakes/keys.js';
import { ownStack, type Options, type Rig } from './isolated.js';
import { Snapshots } from './snapshots.js';
import { inside, namespaceOf, until } from './world.js';

export function snapshotStack(options: Options = {}) {
  const rig = ownStack({ ...options, s3: true });
  beforeAll(() => rig.stack.s3?.start(() => undefined));
  return rig;
}

export const operators = ({ world }: Rig) => new Snapshots(world, 'tenure-system');

export async function keysOf({ world, stack }: Pick<Rig, 'world' | 'stack'>, tenant: string) {
  const { metadata } = await world.get(VolumeClaims, inside(tenant, `data-${tenant}-0`));
  return keysInFile(join(stack.folder, 'volumes', metadata.uid));
}

const NOTE = '/registry/configmaps/default/note';

/** One object that stands for all that is in a cluster. */
export const writeNote = async (rig: Pick<Rig, 'world' | 'stack'>, tenant: string, text: string, more = {}) =>
  (await keysOf(rig, tenant)).replace({ [NOTE]: btoa(text), ...more });

export const noteIn = async (rig: Pick<Rig, 'world' | 'stack'>, tenant: string) =>
  atob((await (await keysOf(rig, tenant)).read())[NOTE] ?? '');

export async function storeOf({ stack }: Rig, { status }) {
  const keys = locate(status.archive.url);
  const bucket = await stack.s3?.bucket(keys?.bucket ?? '');
  if (!keys || !bucket) throw new Error('the snapshot has no archive');
  const has = (key: string) =>
    bucket.text(key).then(
      () => true,
      (error: unknown) => (error as StoreError).code !== 'NoSuchKey',
    );
  return { bucket, keys, present: () => Promise.all([keys.archive, keys.record, keys.manifest].map(has)) };
}

const holding =
  (what: string) =>
  ({ world }: Rig, tenant: string, on: boolean) =>
    world.edit(Namespaces, { name: namespaceOf(tenant) }, ({ metadata }) => {
      metadata.annotations = {
        ...metadata.annotations,
        'sandbox.tenure/mode': on ? `manual-${what}` : undefined,
      };
    });

/** While it is on, the fake vCluster leaves new ones alone. */
export const holdRequests = holding('snapshots');
export const holdRestorePods = holding('restores');

export const restorePodOf = ({ world }: Rig, tenant: string) =>
  until(`a restore pod of ${tenant}`, async () => {
    const pods = await world.kube.list(Pods, {
      namespace: namespaceOf(tenant),
      labelSelector: 'tenure.dev/restore',
    });
    return pods[0] as any;
  });

/** A volume claim as vCluster syncs it, and its key in the virtual cluster. */
export async function syncVolume({ world }: Rig, tenant: string, name: string, uid = `uid-of-${name}`) {
  const annotations = Object.fromEntries(
    Object.entries({ name, namespace: 'default', uid }).map(([key, value]) => [
      `vcluster.loft.sh/object-${key}`,
      value,
    ]),
  );
  await world.make(VolumeClaims, {
    metadata: {
      ...inside(tenant, `${name}-x-default-x-${tenant}`),
      labels: { 'vcluster.loft.sh/managed-by': tenant },
      annotations,
    },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  });
  return { [`/registry/persistentvolumeclaims/default/${name}`]: btoa(`k8s\0${uid}`) };
}
