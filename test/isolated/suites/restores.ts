import { expect, test } from 'vitest';
import {
  Pods,
  ResourceQuotas,
  Secrets,
  StatefulSets,
  TenantRestores,
  TenantSnapshots,
} from '../../../src/api/kinds.js';
import { pack } from '../../../src/sandbox/fakes/keys.js';
import { Shell } from '../../support/command.js';
import type { Rig } from '../../support/isolated.js';
import { createPod, podNames } from '../../support/sleep.js';
import {
  noteIn,
  operators,
  holdRestorePods,
  restorePodOf,
  storeOf,
  syncVolume,
  writeNote,
} from '../../support/snapshot-stack.js';
import { slowTest } from '../../support/tiers.js';
import { inside, namespaceOf, until } from '../../support/world.js';

/** A tenant whose snapshot of the same name says `old`, and which now says `new`. */
export async function changedSinceSnapshot(rig: Rig, name: string, spec = {}) {
  await rig.world.provision(name, spec);
  await writeNote(rig, name, 'old');
  const snapshot = await operators(rig).take(name, { tenantName: name });
  await writeNote(rig, name, 'new');
  return snapshot;
}

export async function expectWhole(rig: Rig, name: string, note: string) {
  const { status } = await rig.world.reaches(name, 'Ready');
  const selection = { namespace: namespaceOf(name), labelSelector: 'tenure.dev/restore' };
  const left = [
    await rig.world.kube.list(Pods, selection),
    await rig.world.kube.list(Secrets, selection),
  ].flat();
  expect([await noteIn(rig, name), status.restore, left]).toEqual([note, undefined, []]);
}

/** Leaves it with its pod not run. The sandbox answers the request for the safety snapshot, and then stands by. */
export async function untilItsPod(rig: Rig, name: string, spec = {}) {
  await changedSinceSnapshot(rig, name, spec);
  await holdRestorePods(rig, name, true);
  await createPod(rig.world, name, 'synced', name);
  await operators(rig).begin(name, name);
  return restorePodOf(rig, name);
}

export function restores(rig: Rig) {
  const failPod = async (name: string, message: string) => {
    const pod = await restorePodOf(rig, name);
    const containerStatuses = [{ name: 'syncer', state: { terminated: { exitCode: 1, message } } }];
    await rig.world.edit(
      Pods,
      pod.metadata,
      (it) => (it.status = { phase: 'Failed', containerStatuses }),
      'status',
    );
  };

  test('a restore in place names the volumes that it would delete, asks again for a newer one, and can be undone', async () => {
    const { world } = rig;
    const [own, shell] = [operators(rig), new Shell(world)];
    await world.provision('inplace');
    const again = { '/registry/persistentvolumeclaims/default/again': btoa('an earlier UID') };
    await writeNote(rig, 'inplace', 'old', { ...(await syncVolume(rig, 'inplace', 'older')), ...again });
    await own.take('inplace', { tenantName: 'inplace' });
    await writeNote(rig, 'inplace', 'new');
    await syncVolume(rig, 'inplace', 'again');
    const before = await world.incarnation('inplace');

    const refused = await shell.tenure('tenant', 'restore', 'inplace', '--yes');
    expect([refused.exitCode, refused.all]).toEqual([
      1,
      expect.stringMatching(/default\/again is not in the snapshot[^]*--delete-volumes/),
    ]);
    const asked = await own.restore(
      'inplace',
      { snapshotName: 'inplace', confirm: 'inplace' },
      'AwaitingConfirmation',
    );
    expect(asked.status.volumes).toEqual(['default/again']);
    await syncVolume(rig, 'inplace', 'newer');
    await own.confirm('inplace');
    await own.restoreReaches('inplace', 'AwaitingConfirmation', /default\/again; default\/newer/);
    expect([await noteIn(rig, 'inplace'), await world.incarnation('inplace')]).toEqual(['new', before]);

    await shell.unblock('restore/tenure-system/inplace');
    const { status } = await own.restoreReaches('inplace', 'Completed');
    await expectWhole(rig, 'inplace', 'old');
    const undo = ['restore', 'inplace', '--from', status.safetySnapshotName, '--yes', '--delete-volumes'];
    expect((await shell.tenure('tenant', ...undo)).exitCode).toBe(0);
    await expectWhole(rig, 'inplace', 'new');
    expect(Object.keys(await world.revisions('inplace'))).toEqual(['1']);
  });

  test('a missing, cut or replaced archive fails the restore in words, and changes nothing', async () => {
    const own = operators(rig);
    const { bucket, keys } = await storeOf(rig, await changedSinceSnapshot(rig, 'damaged'));
    const before = await rig.world.incarnation('damaged');
    const other = pack({ '/registry/namespaces/other': '' });
    await own.restore('late', { snapshotName: 'damaged' }, 'AwaitingConfirmation');
    await bucket.put(keys.archive, other);
    await own.confirm('late');
    await own.restoreReaches('late', 'Failed', /has changed since it was taken. Nothing was changed/);
    await bucket.put(keys.archive, other.subarray(0, 40));
    await own.restore('cut', { snapshotName: 'damaged' }, 'Failed', /damaged: unexpected end of file/);
    await bucket.delete(keys.archive);
    await own.restore(
      'missing',
      { snapshotName: 'damaged', into: 'never' },
      'Failed',
      /missing from the store/,
    );
    expect([await rig.world.incarnation('damaged'), await rig.world.tenant('never')]).toEqual([
      before,
      undefined,
    ]);
    await expectWhole(rig, 'damaged', 'new');
  });

  slowTest(
    'repairs, sleep and the deletion of its snapshot wait for a restore, and one that fails halfway goes back',
    async () => {
      const { world } = rig;
      const own = operators(rig);
      const pod = await untilItsPod(rig, 'halfway', { resources: { cpu: 4 } });
      const quota = inside('halfway', 'halfway-quota');
      expect(await podNames(world, 'halfway')).toEqual([pod.metadata.name]);
      expect(JSON.stringify(pod)).not.toMatch(/"value":"ey|tenure-snapshot-writer/);
      await world.remove(ResourceQuotas, quota);
      await world.remove(TenantSnapshots, own.ref('halfway'));
      await world.change('halfway', { sleep: true });
      const { status } = await world.reaches(
        'halfway',
        'Provisioning',
        /stopped for restore tenure-system\/halfway/,
      );
      await own.reaches(TenantSnapshots, 'halfway', 'Completed', /restore halfway is using it/);
      expect([status.sleep, await world.get(ResourceQuotas, quota)]).toEqual([undefined, undefined]);
      expect((await new Shell(world).json('why', 'tenant/halfway')).waitingFor).toMatch(/end of restore/);

      await writeNote(rig, 'halfway', 'half of it');
      await holdRestorePods(rig, 'halfway', false);
      await world.remove(Pods, pod.metadata);
      await own.restoreReaches('halfway', 'Failed', /was deleted. The cluster has been put back/);
      await world.reaches('halfway', 'Sleeping');
      await world.change('halfway', { sleep: false });
      await expectWhole(rig, 'halfway', 'new');
      await own.gone('halfway');
      expect(await world.get(ResourceQuotas, quota)).toBeDefined();
    },
  );

  slowTest(
    'a workload that is deleted over a half-written store stays away until someone creates it again',
    async () => {
      const { world } = rig;
      const own = operators(rig);
      const pod = await untilItsPod(rig, 'unseated');
      const { metadata, spec } = await world.get(StatefulSets, inside('unseated'));
      await writeNote(rig, 'unseated', 'half of it');
      await world.remove(StatefulSets, metadata);
      await world.remove(Pods, pod.metadata);
      await until(
        'the restore to say so',
        () => world.get(TenantRestores, own.ref('unseated')),
        ({ status }) => /its workload was deleted.*create it again with no replica/.test(status.message),
      );
      expect(await world.get(StatefulSets, metadata)).toBeUndefined();

      await holdRestorePods(rig, 'unseated', false);
      const { labels, annotations } = metadata;
      await world.make(StatefulSets, { metadata: { ...inside('unseated'), labels, annotations }, spec });
      await own.restoreReaches('unseated', 'Failed', /The cluster has been put back/);
      await expectWhole(rig, 'unseated', 'new');
    },
  );

  slowTest(
    'a pod that cannot fetch the archive has written nothing, so the tenant starts again without the store',
    async () => {
      await untilItsPod(rig, 'unfetched');
      await failPod('unfetched', 'starting\nerror failed to get snapshot: connection refused');
      await operators(rig).restoreReaches(
        'unfetched',
        'Failed',
        /connection refused. No object of the cluster was changed/,
      );
      await expectWhole(rig, 'unfetched', 'new');
      expect((await new Shell(rig.world).json('status')).attention).toContainEqual(
        expect.objectContaining({ subject: 'restore/tenure-system/unfetched', concern: 'Broken' }),
      );
    },
  );

  slowTest(
    'a restore that is deleted while it writes is finished first, unless its finalizer is removed',
    async () => {
      const { world } = rig;
      const own = operators(rig);
      await untilItsPod(rig, 'given-up');
      await world.remove(TenantRestores, own.ref('given-up'));
      await own.restoreReaches('given-up', 'Restoring');
      await world.edit(TenantRestores, own.ref('given-up'), ({ metadata }) => (metadata.finalizers = []));
      await until(
        'its release',
        () => world.tenant('given-up'),
        ({ status }) => !status.restore,
      );
      await expectWhole(rig, 'given-up', 'new');
    },
  );
}
