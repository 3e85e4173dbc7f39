/**
 * Sleep, expiry and protection, with the workflows continuing as new after nearly every reconcile.
 * @module-tag slow
 */
import { describe, expect, test } from 'vitest';
import { Definitions, Namespaces, StatefulSets, Tenants, TenantSnapshots } from '../../src/api/kinds.js';
import { timestamp } from '../../src/domain/conditions.js';
import { freePort } from '../../src/sandbox/ports.js';
import { untilServed } from '../../src/sandbox/third-party.js';
import { Shell } from '../support/command.js';
import { ownStack } from '../support/isolated.js';
import { scrape } from '../support/metrics.js';
import { Snapshots } from '../support/snapshots.js';
import { nightAround, replicasOf, volumeOf, warningsOf } from '../support/sleep.js';
import { inside, namespaceOf, readyOf, until } from '../support/world.js';

const metrics = `127.0.0.1:${await freePort()}`;
const temporalConfig = { 'limit.historyCount.suggestContinueAsNew': 20 };

describe('sleep and expiry', () => {
  const rig = ownStack({ temporalConfig });

  test('the timers of a schedule and of a grace outlast a killed worker', async () => {
    const { world } = rig;
    const env = { TENURE_EXPIRY_GRACE: '20s', TENURE_METRICS_ADDRESS: metrics };
    await world.create('lasting', { expiresAfter: '1s' });
    const { expiry } = (await world.reaches('lasting', 'Sleeping')).status;
    await rig.restartWorker(env);
    await Promise.all([world.provision('brief'), world.provision('evening')]);
    const { sleepSchedule } = nightAround(Date.now());
    const awakeUntil = timestamp(Date.now() + 20_000);
    await world.change('evening', { sleepSchedule: { ...sleepSchedule, awakeUntil } });
    await world.change('brief', { expiresAfter: '1s' });
    const { status } = await until(
      'the grace',
      () => world.tenant('brief'),
      (it) => it.status.expiry?.deleteAt,
    );

    await rig.killWorker();
    await rig.startWorker(env);
    await world.gone('brief');
    expect(await world.get(Namespaces, { name: namespaceOf('brief') })).toBeUndefined();
    const warnings = (await warningsOf(world, 'brief')).filter((it) => it !== 'ExpiringSoon');
    expect([...new Set(warnings)]).toEqual(['Expired', 'DeletionSoon', 'GraceEnded']);
    const events = await world.events('brief');
    const eventOf = (reason: string) => events.find((it) => it.reason === reason);
    expect(eventOf('GraceEnded')?.firstTimestamp).toSatisfy((at) => at >= status.expiry.deleteAt);
    expect(readyOf(await world.reaches('evening', 'Sleeping')).lastTransitionTime).toSatisfy(
      (at) => at >= awakeUntil,
    );

    // Its 72 hours began before both restarts, and before the grace was shortened.
    await world.change('lasting', { displayName: 'Observed again' });
    expect((await world.reaches('lasting', 'Sleeping')).status.expiry).toEqual(expiry);
    await expect
      .poll(() => scrape(metrics))
      .toMatchObject({
        'tenure_expiring_tenants{stage=Grace}': 1,
        'tenure_next_deadline_timestamp_seconds{type=tenant_deletion}': Date.parse(expiry.deleteAt) / 1000,
      });
  });

  test('a tenant stays awake while it cannot be told whether it serves as a plane', async () => {
    const { world, proxy } = rig;
    await world.provision('unsure');
    const refusing = proxy.intercept(
      ({ url }) => url.includes('/servicedataplanes/'),
      (response) => response.writeHead(403).end(JSON.stringify({ kind: 'Status', message: 'forbidden' })),
    );
    await world.change('unsure', { sleep: true });
    await world.reaches('unsure', 'Failed', /cannot tell whether it serves as a data plane: .*forbidden/);
    expect(await replicasOf(world, 'unsure')).toBe(1);
    refusing();
    await world.reaches('unsure', 'Sleeping');
  });
});

describe('protection', () => {
  const rig = ownStack({ temporalConfig, env: { TENURE_METRICS_ADDRESS: metrics } });

  test('deleting the CRD leaves protected tenants running and repaired, to be ended as why says or kept as the docs say', async () => {
    const { world } = rig;
    await world.provision('precious', { deletionProtection: true });
    await world.provision('kept', { deletionProtection: true });
    await world.provision('ordinary');
    const volume = await volumeOf(world, 'precious');
    const crd = { name: 'tenants.kubespaces.io' };
    const { spec: definition } = await world.get(Definitions, crd);
    const kept = [await volumeOf(world, 'kept'), await world.incarnation('kept')];
    await world.remove(Definitions, crd);
    const held = await world.reaches(
      'precious',
      'Deleting',
      /deletionProtection holds its teardown.* It is Ready/,
    );
    expect([readyOf(held).reason, held.status.kubeconfigSecretRef.name]).toEqual([
      'DeletionHeld',
      'vc-precious',
    ]);
    await world.gone('ordinary');

    await world.remove(StatefulSets, inside('precious'));
    await until(
      'the repair',
      () => world.revisions('precious'),
      (it) => it[2] === 'deployed',
    );
    await world.reaches('precious', 'Deleting', /It is Ready/);
    expect(await volumeOf(world, 'precious')).toBe(volume);
    await expect.poll(() => scrape(metrics)).toMatchObject({ 'tenure_held_tenants{from=teardown}': 2 });

    const label = (...labels: string[]) =>
      world.run('kubectl', ['label', 'namespace', namespaceOf('kept'), ...labels]);
    await label('kubespaces.io/tenant-', 'kubespaces.io/tenant-uid-');
    await world.change('kept', { deletionProtection: false });

    await new Shell(world).unblock('tenant/precious');
    await expect
      .poll(() => world.kube.ifDefined(Tenants, world.kube.list(Tenants)).then((it) => it ?? []))
      .toEqual([]);
    expect(await world.get(Namespaces, { name: namespaceOf('precious') })).toBeUndefined();

    await expect.poll(() => world.get(Definitions, crd)).toBeUndefined();
    await world.make(Definitions, { metadata: crd, spec: definition });
    await untilServed(world.kube, Tenants);
    await world.create('kept', { deletionProtection: true });
    await label('kubespaces.io/tenant=kept');
    await world.reaches('kept', 'Ready');
    expect([await volumeOf(world, 'kept'), await world.incarnation('kept')]).toEqual(kept);
  });
});

describe('scheduled snapshots', () => {
  const rig = ownStack({ env: { TENURE_METRICS_ADDRESS: metrics } });

  test('a schedule counts as failing from its second failure in a row', async () => {
    const own = new Snapshots(rig.world, 'tenure-system');
    const labels = { 'tenure.dev/snapshot-trigger': 'Scheduled' };
    for (const [index, tenantName] of ['once', 'twice', 'twice'].entries()) {
      const name = `${tenantName}-${index}`;
      await rig.world.make(TenantSnapshots, { metadata: { ...own.ref(name), labels }, spec: { tenantName } });
      await own.reaches(TenantSnapshots, name, 'Failed');
    }
    await expect
      .poll(() => scrape(metrics))
      .toMatchObject({
        'tenure_objects{kind=TenantSnapshot,phase=Failed}': 3,
        tenure_failing_snapshot_schedules: 1,
      });
  });
});
