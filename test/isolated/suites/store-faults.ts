import { expect, test } from 'vitest';
import {
  ClusterRoles,
  Events,
  Pods,
  Secrets,
  TenantRestores,
  TenantSnapshots,
} from '../../../src/api/kinds.js';
import { checkOf, Shell } from '../../support/command.js';
import type { Rig } from '../../support/isolated.js';
import { holdRestorePods, operators, restorePodOf } from '../../support/snapshot-stack.js';
import { slowTest } from '../../support/tiers.js';
import { textIn } from '../../support/world.js';
import { expectWhole, untilItsPod } from './restores.js';

export function storeFaults(rig: Rig) {
  slowTest(
    'a wrong key and an unreachable store fail a snapshot in words, and SnapshotAndDelete then destroys nothing',
    async () => {
      const { world, stack } = rig;
      const [own, shell] = [operators(rig), new Shell(world)];
      await world.provision('outage', { deletionPolicy: 'SnapshotAndDelete' });
      const before = await world.incarnation('outage');
      const { data } = await world.get(Secrets, own.ref('snapshot-store'));
      const setKey = (key: string) =>
        world.edit(Secrets, own.ref('snapshot-store'), (it) => (it.data.AWS_SECRET_ACCESS_KEY = key));
      await setKey(btoa('wrong'));
      await own.take('wrong-key', { tenantName: 'outage' }, 'Failed', /answers SignatureDoesNotMatch/);
      await setKey(data.AWS_SECRET_ACCESS_KEY);

      await stack.s3?.daemon?.stop(0);
      await world.delete('outage');
      await world.reaches(
        'outage',
        'Deleting',
        /final snapshot .*: the store at .* cannot be reached.*It is Ready/,
      );
      expect(await world.incarnation('outage')).toEqual(before);
      expect(checkOf(await shell.json('doctor'), 'Snapshot store').state).toBe('failed');
      expect((await shell.json('why', 'tenant/outage')).remedies.at(-1).command).toMatch(
        /deletionPolicy":"Delete/,
      );

      await stack.s3?.daemon?.start();
      await world.gone('outage');
      await own.automatic('Final', 'outage');
    },
  );

  slowTest('a refused request does not start a cluster whose restore pod may be writing', async () => {
    const { world } = rig;
    const own = operators(rig);
    await untilItsPod(rig, 'refused');
    const { rules } = await world.get(ClusterRoles, { name: 'tenure' });
    const allow = (some) => world.edit(ClusterRoles, { name: 'tenure' }, (it) => (it.rules = some));
    await allow(rules.filter(({ resources }) => !resources?.includes('pods')));
    await own.restoreReaches('refused', 'Restoring', /forbidden/).finally(() => allow(rules));
    expect((await world.tenant('refused')).status.restore.stopped).toBe(true);

    await holdRestorePods(rig, 'refused', false);
    await world.edit(
      Pods,
      (await restorePodOf(rig, 'refused')).metadata,
      (it) => (it.metadata.labels.seen = 'again'),
    );
    await own.restoreReaches('refused', 'Completed');
    await expectWhole(rig, 'refused', 'old');
  });

  test("the store's key is in no history, log, Event or status", async () => {
    const { world, stack } = rig;
    const { accessKeyId = '', secretAccessKey = '' } = (await stack.s3?.snapshotKey()) ?? {};
    const sources: unknown[] = [await world.workerLog()];
    for (const kind of [Events, TenantSnapshots, TenantRestores]) {
      sources.push(await world.kube.list<any>(kind));
    }
    for await (const { workflowId, runId } of world.temporal.workflow.list()) {
      sources.push(await world.temporal.workflow.getHandle(workflowId, runId).fetchHistory());
    }
    const text = textIn(sources);
    const spellings = [accessKeyId, secretAccessKey].flatMap((it) => [
      it,
      ...[0, 1, 2].map((at) => btoa(it.slice(at)).slice(0, -4)),
    ]);
    expect(text).toContain('startSnapshot');
    expect(spellings.filter((it) => text.includes(it))).toEqual([]);
  });
}
