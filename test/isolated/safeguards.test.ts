/**
 * A worker among rivals, wrong clocks, old backups and floods.
 * @module-tag slow
 */
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Definitions, Leases, Tenants, StatefulSets } from '../../src/api/kinds.js';
import { timestamp } from '../../src/domain/conditions.js';
import { Daemon } from '../../src/sandbox/daemon.js';
import { freePort } from '../../src/sandbox/ports.js';
import { startChartServer } from '../support/chart-server.js';
import { Shell } from '../support/command.js';
import { backUpTemporal, skewedBy, backUpEtcd } from '../support/disturbances.js';
import { ownStack } from '../support/isolated.js';
import { HOUR_MS } from '../support/sleep.js';
import { until, withPodMode, inside } from '../support/world.js';

const rig = ownStack({ withoutWorker: true });
const logs = (pattern: RegExp) =>
  until(
    `${pattern} in the log`,
    () => rig.world.workerLog(),
    (log) => pattern.test(log),
  );
const expiryOf = (name: string, holds: (expiry: any) => unknown) =>
  until(
    `the expiry of ${name}`,
    async () => (await rig.world.tenant(name)).status?.expiry,
    (it) => it && holds(it),
  );

/** Moves an expired tenant to its final stage, while no worker runs. */
async function backdate(name: string, deleteAt: number) {
  await expiryOf(name, (it) => it.deleteAt);
  await rig.world.reaches(name, 'Sleeping');
  await rig.stack.worker.stop();
  const expiry = { stage: 'Final', deleteAt: timestamp(deleteAt) };
  await rig.world.edit(Tenants, { name }, ({ status }) => Object.assign(status.expiry, expiry), 'status');
}

test('a worker whose clock is 7 hours fast says so, deletes nothing, and leaves no lease that blocks a teardown', async () => {
  const { world } = rig;
  const grace = { TENURE_EXPIRY_GRACE: '1s' };
  await rig.restartWorker({ TENURE_EXPIRY_GRACE: '6h' });
  await world.create('early', { expiresAfter: '1s' });
  await backdate('early', Date.now() + 6 * HOUR_MS);
  await rig.startWorker({ ...grace, ...skewedBy(7 * HOUR_MS) });
  await logs(/the worker's clock is [67]h.* ahead of the API server's; no deadline deletes/);
  await world.settle('early');
  expect((await world.tenant('early')).metadata.deletionTimestamp).toBeUndefined();

  await world.create('due', { expiresAfter: '1s' });
  await world.fails('due', 'ProvisioningFailed', /nothing is done until they agree/);

  const { uid } = (await world.tenant('early')).metadata;
  const renewTime = new Date(Date.now() + 7 * HOUR_MS).toISOString().replace('Z', '000Z');
  const metadata = { namespace: 'tenure-system', name: `release-${uid}` };
  await world.make(Leases, { metadata, spec: { renewTime, leaseDurationSeconds: 2 } });
  await world.destroy('early');

  await rig.restartWorker(grace);
  await world.gone('due');
});

test('a stored 6M expires nothing, and blocks no edit of another field', async () => {
  const { world } = rig;
  await rig.restartWorker();
  const setRules = (rules) =>
    world.edit(Definitions, { name: 'tenants.kubespaces.io' }, ({ spec }) => {
      const { expiresAfter } = spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
      [rules.saved, expiresAfter['x-kubernetes-validations']] = [
        expiresAfter['x-kubernetes-validations'],
        rules.next,
      ];
    });
  const tryCreate = (name: string) =>
    world.create(name, { expiresAfter: '0.01M' }).then(Boolean, () => false);
  const rules: any = {};
  await setRules(rules);
  await until('the older CRD', () => tryCreate('months'));
  await setRules({ next: rules.saved });
  const tenant = { metadata: { name: 'refused' }, spec: { owner: 'o', expiresAfter: '6M' } };
  await until('the current CRD', () =>
    world.kube
      .dryRun()
      .create(Tenants, tenant)
      .then(() => false, Boolean),
  );

  await world.change('months', { displayName: 'edited' });
  await world.fails('months', 'InvalidSpec', /is ambiguous/);
  const { status } = await until(
    'it to serve',
    () => world.tenant('months'),
    (it) => it.status.kubeconfigSecretRef,
  );
  expect([status.expiry, status.sleep]).toEqual([undefined, undefined]);
});

test('after a restore of an old Temporal backup, a workflow that has missed an edit keeps its deadline', async () => {
  const { world, stack } = rig;
  await rig.restartWorker({ TENURE_EXPIRY_GRACE: '20s' });
  await world.provision('forgotten');
  const restore = await backUpTemporal(stack);
  await world.change('forgotten', { expiresAfter: '1s' });
  await world.reaches('forgotten', 'Sleeping');
  await restore();
  await logs(/Temporal may have lost wake-ups/);
  await world.gone('forgotten');
});

test('after a restore of an old etcd snapshot, the worker follows it, and an overdue deletion gets a fresh warning period', async () => {
  const { world, stack } = rig;
  await rig.restartWorker();
  await world.create('extended', { expiresAfter: '1s' });
  await backdate('extended', Date.now() - HOUR_MS);
  const hourAgo = timestamp(Date.now() - HOUR_MS);
  const restore = await backUpEtcd(stack);
  await world.change('extended', { expiresAfter: '30d' });
  await rig.startWorker();
  await world.reaches('extended', 'Ready');
  await world.provision('newer');

  await restore();
  const { deleteAt } = await expiryOf('extended', (it) => it.deleteAt > hourAgo);
  expect(Date.parse(deleteAt)).toBeGreaterThan(Date.now() + 23 * HOUR_MS);
  await until(
    'the end of a workflow whose Tenant is gone',
    () => world.workflow('newer').describe(),
    (it) => it.status.name === 'COMPLETED',
  );
  await world.provision('newest');
});

test('after a restore that gives Tenants new UIDs and their old statuses, one command hands all their objects over', async () => {
  const { world, stack } = rig;
  const names = ['restored-a', 'restored-b'];
  await rig.restartWorker();
  const backup = await Promise.all(names.map((name) => world.provision(name)));
  const incarnations = await Promise.all(names.map((name) => world.incarnation(name)));
  await stack.worker.stop();
  for (const { metadata, spec, status } of backup) {
    await world.edit(Tenants, metadata, (it) => (it.metadata.finalizers = []));
    await world.delete(metadata.name);
    const storage = { ...status.storage, namespaceUID: 'earlier', volumeUIDs: ['earlier'] };
    await world.kube.replaceStatus(Tenants, await world.create(metadata.name, spec), { ...status, storage });
  }
  await rig.startWorker();
  for (const name of names) await world.fails(name, 'NamespaceFailed', /earlier Tenant/);

  const { adopted } = await new Shell(world).json('tenant', 'adopt', '--all', '--yes');
  expect(adopted.map(({ tenant }) => tenant)).toEqual(names);
  for (const name of names) expect((await world.reaches(name, 'Ready')).status.dataLoss).toBeUndefined();
  expect(await Promise.all(names.map((name) => world.incarnation(name)))).toEqual(incarnations);
});

async function secondWorker(env: NodeJS.ProcessEnv) {
  const address = `127.0.0.1:${await freePort()}`;
  const worker = new Daemon({ ...rig.stack.worker.spec, probe: undefined }, console.error);
  onTestFinished(() => worker.stop());
  worker.launch({ TENURE_HEALTH_ADDRESS: address, ...env });
  const readiness = () =>
    fetch(`http://${address}/readyz`).then(
      (it) => it.text(),
      () => '',
    );
  return (pattern: RegExp) =>
    until(`the second worker to say ${pattern}`, readiness, (text) => pattern.test(text));
}

test('a worker with other settings is unready, says which, and takes over only when the first has stopped', async () => {
  const { world, stack } = rig;
  await rig.restartWorker();
  const says = await secondWorker({
    TENURE_POD_SECURITY: 'baseline',
    TENURE_EXPIRY_GRACE: '3d',
    TENURE_LOG_LEVEL: 'warn',
  });
  await says(/runs on this cluster with other settings \(TENURE_POD_SECURITY\)/);
  expect((await world.provision('contested')).status.isolation.podSecurity).toBe('privileged');

  await stack.worker.stop();
  await says(/^ok/);
  await until(
    'its settings',
    () => world.tenant('contested'),
    (it) => it.status.isolation?.podSecurity === 'baseline',
  );
});

test("a worker is unready while its Temporal namespace serves another cluster, until that cluster's lock is terminated", async () => {
  const { world, stack } = rig;
  await stack.worker.stop();
  await world.temporal.workflow.start('installationLock', {
    ...{ workflowId: 'installation', taskQueue: 'other', memo: { cluster: 'another-uid' } },
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
  });
  await world.create('latecomer');
  const says = await secondWorker({});
  await says(/serves another cluster, whose kube-system has UID another-uid/);
  expect((await world.tenant('latecomer')).status).toEqual({ observedGeneration: -1 });

  await world.temporal.workflow.getHandle('installation').terminate();
  await world.reaches('latecomer', 'Ready');
});

test('a worker whose temporary folder is emptied gets the chart again, from a folder or a repository', async () => {
  const { world, stack } = rig;
  const server = await startChartServer(world, ['0.35.2']);
  onTestFinished(server.close);
  const folder = stack.worker.spec.env?.TMPDIR ?? '';
  for (const [name, env] of [
    ['local', {}],
    ['pulled', { VCLUSTER_CHART_REF: `https://${server.host}` }],
  ] as const) {
    await rig.restartWorker(env);
    await world.provision(`${name}-before`);
    for (const entry of await readdir(folder)) {
      await rm(join(folder, entry), { recursive: true, force: true, maxRetries: 5 });
    }
    await world.provision(`${name}-after`);
  }
  expect(server.downloads.length).toBeGreaterThan(1);
});

test('status puts a missing worker first and a control plane that is down next, and why uses the settings of the worker', async () => {
  const { world, stack } = rig;
  const shell = new Shell(world, [
    '--kubeconfig',
    stack.cluster.kubeconfig,
    '--temporal-ui',
    stack.temporal.ui,
  ]);
  await rig.restartWorker({ TENURE_POD_SECURITY: 'baseline' });
  await world.provision('outage', withPodMode('hollow'));
  expect(await shell.json('why', 'tenant/outage')).toMatchObject({ exitCode: 0 });

  await world.edit(StatefulSets, inside('outage'), ({ metadata, spec }) => {
    [metadata.annotations['loft.sh/paused'], spec.replicas] = ['true', 0];
  });
  await world.reaches('outage', 'Provisioning');
  await stack.worker.stop();
  const { attention, links } = await shell.json('status');
  expect(attention[0]).toMatchObject({ reason: 'NoWorkerReady' });
  expect(attention[1]).toMatchObject({ reason: 'Unavailable' });
  expect(attention).toContainEqual(
    expect.objectContaining({ subject: 'tenant/outage', reason: 'Unavailable' }),
  );

  const query = new URL(links['Tenants not Ready']).searchParams.get('query') ?? '';
  await until(
    'the filter to find it',
    () => world.temporal.workflow.count(`${query} AND WorkflowId="tenant/outage"`),
    (it) => it.count === 1,
  );
});
