/** @module-tag slow */
import { expect, onTestFinished, test } from 'vitest';
import { startChartServer } from '../support/chart-server.js';
import { ownStack } from '../support/isolated.js';
import { isWrite } from '../support/proxy.js';
import { until } from '../support/world.js';

// Temporal orders by priority within a partition, and puts each task in a random one of four.
const rig = ownStack({
  withoutWorker: true,
  temporalConfig: { 'matching.numTaskqueueReadPartitions': 1, 'matching.numTaskqueueWritePartitions': 1 },
});

test('during a fleet-wide change with slow Helm, most tenants stay Ready, and a deletion and a new tenant go first', async () => {
  const { world, proxy } = rig;
  const server = await startChartServer(world, ['0.35.2', '0.36.0']);
  onTestFinished(server.close);
  const settings = {
    VCLUSTER_CHART_REF: `https://${server.host}`,
    TENURE_HELM_CONCURRENCY: '1',
    TENURE_HELM_TIMEOUT: '2m',
  };
  await rig.restartWorker(settings);
  const fleet = Array.from({ length: 8 }, (_, index) => `fleet-${index}`);
  await Promise.all(
    [...fleet, 'leaving'].map((name) =>
      world.provision(name, name === 'leaving' ? { vcluster: { version: '0.35.2' } } : {}),
    ),
  );

  const stalled = proxy.hold(({ byHelm, method }) => byHelm && method !== 'GET');
  await rig.restartWorker({ ...settings, VCLUSTER_CHART_VERSION: '0.36.0' });
  await stalled.reached;
  await Promise.all([world.delete('leaving'), world.create('arriving')]);
  for (const [name, step] of [
    ['leaving', 'uninstallVCluster'],
    ['arriving', 'installVCluster'],
  ] as const) {
    await until(
      `${name} to wait for Helm`,
      () => world.steps(name).catch(() => []),
      (steps) => steps.includes(step),
    );
  }
  const phases = await Promise.all(fleet.map(async (name) => (await world.tenant(name)).status.phase));
  expect(phases.filter((it) => it === 'Ready').length).toBeGreaterThanOrEqual(4);

  proxy.calls.length = 0;
  stalled.release();
  for (const name of fleet) {
    await until(
      `the upgrade of ${name}`,
      () => world.revisions(name),
      (it) => it[2] === 'deployed',
    );
  }
  const written = proxy.calls.filter((call) => call.byHelm && isWrite(call));
  const order = [
    ...new Set(written.flatMap(({ url }) => /kubespaces-tenant-([-\w]+)\/secrets/.exec(url)?.[1] ?? [])),
  ];
  expect(order.slice(1, 3)).toEqual(['leaving', 'arriving']);
});
