import { expect, onTestFinished, test } from 'vitest';
import { Definitions, resourceName } from '../../../src/api/kinds.js';
import { ObjectStores, PostgresClusters, PostgresSchedules } from '../../../src/families/postgresql/kinds.js';
import { define, PLUGIN_DEFINITION } from '../../../src/sandbox/third-party.js';
import type { Hub } from '../../support/hub.js';
import { createBucket, Operation, restoreOf } from '../../support/operation.js';
import { Service } from '../../support/service.js';
import { upstream } from '../../support/stack.js';

export function plugin(hub: Hub) {
  test('an instance moves to the Barman Cloud plugin with its archive when asked, and backups of either form restore in the other', async () => {
    const { world } = hub.tenant;
    const at = (name: string) => ({ namespace: 'barman', name });
    await hub.active('barman');
    await createBucket(hub.world, 'barman');
    const old = await new Service(hub, at('old')).create();
    const succeed = async (name: string, spec) =>
      (await Operation.create(hub.world, old.ref, name, spec)).shows(/^Succeeded/);
    async function backUp(data: string) {
      await world.edit(
        PostgresClusters,
        old.engineRef,
        (it) => (it.metadata.annotations = { 'sandbox.tenure/data': data }),
      );
      return (await succeed(data, { type: 'Backup' })).backupRef;
    }
    async function restore(backupRef, name: string) {
      await succeed(name, restoreOf(backupRef, name));
      const target = new Service(hub, at(name));
      await target.shows('BackupReady', /^Ready Archiving/);
      const { metadata, spec } = await target.engine();
      return [
        metadata.annotations['sandbox.tenure/data'],
        'plugin' in spec.externalClusters[0],
        'plugins' in spec,
      ];
    }
    await old.shows('BackupReady', /^Ready Archiving/);
    const { serverName, ...configuration } = (await old.engine()).spec.backup.barmanObjectStore;
    const builtIn = await backUp('built-in');
    await old.change({ parameters: { backup: { method: 'plugin' } } });
    await old.shows('BackupReady', /^Ready PluginUnavailable/);

    const uninstall = () => world.remove(Definitions, { name: resourceName(ObjectStores) });
    await define(world.kube, PLUGIN_DEFINITION, upstream);
    onTestFinished(uninstall);
    await old.shows('BackupReady', /^Ready Archiving/);
    const { spec } = await old.engine();
    const inside = (name: string) => ({ namespace: old.namespace, name });
    expect(spec.backup).toEqual({ target: 'primary' });
    expect(spec.plugins).toMatchObject([{ isWALArchiver: true, parameters: { serverName } }]);
    const store = await world.get(ObjectStores, inside(spec.plugins[0].parameters.barmanObjectName));
    expect(store.spec).toMatchObject({
      configuration,
      retentionPolicy: '14d',
      instanceSidecarConfiguration: { env: spec.env },
    });
    const byPlugin = await backUp('by-plugin');
    expect((await world.get(PostgresSchedules, inside('scheduled'))).spec.method).toBe('plugin');
    expect(await restore(builtIn, 'new')).toEqual(['built-in', true, true]);

    await uninstall();
    expect(await restore(byPlugin, 'without')).toEqual(['by-plugin', false, false]);
  }, 300_000);
}
