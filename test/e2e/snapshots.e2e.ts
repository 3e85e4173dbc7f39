/** vCluster's own snapshot controller and restore command, for an isolated tenant. */
import { resolve } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Pods, TenantRestores, TenantSnapshots, VolumeClaims } from '../../src/api/kinds.js';
import { Snapshots } from '../support/snapshots.js';
import { until } from '../support/world.js';
import { named, settings, world } from './support/cluster.js';
import { ISOLATED, ownTenants, TestTenant } from './support/tenant.js';

const { namespace, snapshots } = settings.platform;
const own = new Snapshots(world, namespace);
const tenure = async (...args: string[]) =>
  (await world.run(process.execPath, [resolve('dist/cli.js'), 'tenant', ...args])).stdout;

const noteIn = (tenant: TestTenant) =>
  until(`the note in ${tenant.name}`, () =>
    tenant.kubectl(['get', 'configmap', 'note', '-n', 'shop', '-o', 'jsonpath={.data.text}']).catch(() => ''),
  );
const volume = (name: string) => ({
  ...{ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata: { name } },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '10Mi' } } },
});

describe.runIf(snapshots.store)('with a snapshot store', () => {
  const clone = new TestTenant(named('clone'));
  const { source } = ownTenants({
    source: { ...ISOLATED, resources: { cpu: 4, memory: '8Gi', storage: '10Gi' } },
  });
  const hostVolumes = async () =>
    (
      await world.kube.list(VolumeClaims, {
        namespace: source.namespace,
        labelSelector: 'vcluster.loft.sh/managed-by',
      })
    ).map(({ metadata }) => [metadata.annotations?.['vcluster.loft.sh/object-name'], metadata.uid]);

  afterAll(async () => {
    await world.destroy(clone.name);
    for (const kind of [TenantRestores, TenantSnapshots] as any[]) {
      for (const { metadata } of await world.kube.list(kind, { namespace })) {
        if (metadata.name.startsWith(named(''))) {
          await world.remove(kind, metadata).then(() => own.gone(metadata.name, kind));
        }
      }
    }
  });

  test('objects that were deleted come back, an older volume stays, and a newer one is named first', async () => {
    await source.serve('shop');
    await source.apply('shop', {
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'note' },
      data: { text: 'kept' },
    });
    await source.apply('default', volume('older'));
    const [older] = await until('the volume on the host', hostVolumes, ({ length }) => length === 1);
    expect(await tenure('snapshot', source.name)).toMatch(/has completed/);
    await source.kubectl(['delete', 'namespace', 'shop']);
    await source.apply('default', volume('newer'));
    await until('the newer volume on the host', hostVolumes, ({ length }) => length === 2);

    const [{ metadata }] = (await own.list()).filter(({ spec }) => spec.tenantName === source.name);
    const { status } = await own.restore(
      source.name,
      { snapshotName: metadata.name },
      'AwaitingConfirmation',
    );
    expect(status.volumes).toEqual(['default/newer']);
    await own.confirm(source.name);
    const pod = await until('the restore pod', async () => (await source.hostPods('tenure.dev/restore'))[0]);
    expect(pod.spec.containers[0].env.at(-1)).toEqual({
      name: 'VCLUSTER_STORAGE_OPTIONS',
      valueFrom: expect.anything(),
    });
    await own.restoreReaches(source.name, 'Completed');
    await world.reaches(source.name, 'Ready');
    expect(await noteIn(source)).toBe('kept');
    await source.answers('shop');
    expect(await hostVolumes()).toContainEqual(older);
  });

  test('a restore whose pod is deleted puts the cluster back as it was', async () => {
    const name = `${source.name}-interrupted`;
    const { metadata } = await own.take(name, { tenantName: source.name });
    await source.kubectl(['patch', 'configmap', 'note', '-n', 'shop', '-p', '{"data":{"text":"changed"}}']);
    await own.begin(name, metadata.name);
    const pod = await until('the restore pod', async () => (await source.hostPods('tenure.dev/restore'))[0]);
    await world.remove(Pods, pod.metadata);
    await own.restoreReaches(name, 'Failed', /put back/);
    expect(await noteIn(source)).toBe('changed');
  });

  test('a clone has the objects, under credentials of its own', async () => {
    await tenure('restore', source.name, '--into', clone.name);
    await world.reaches(clone.name, 'Ready');
    expect(await noteIn(clone)).toBe('kept');
    const [theirs, ours] = [parse(await source.kubeconfig()), parse(await clone.kubeconfig())];
    expect(ours.clusters[0].cluster['certificate-authority-data']).not.toBe(
      theirs.clusters[0].cluster['certificate-authority-data'],
    );
    const borrowed = new TestTenant(clone.name);
    borrowed.kubeconfig = () =>
      Promise.resolve(JSON.stringify({ ...ours, users: [{ ...ours.users[0], user: theirs.users[0].user }] }));
    await expect(borrowed.kubectl(['get', 'namespaces'])).rejects.toThrow(
      /Unauthorized|must be logged in|Forbidden/,
    );
    await clone.runningPod('app=web');
    await world.destroy(clone.name);
  });

  test('a deleted tenant comes back from its final snapshot', async () => {
    await source.kubectl(['patch', 'configmap', 'note', '-n', 'shop', '-p', '{"data":{"text":"last"}}']);
    await world.change(source.name, { deletionPolicy: 'SnapshotAndDelete' });
    await world.destroy(source.name);
    await tenure('restore', source.name, '--into', source.name);
    await world.reaches(source.name, 'Ready');
    expect(await noteIn(source)).toBe('last');
    await source.answers('shop');
  });
});
