/**
 * An upgrade from the first release, with its workflows running.
 * @module-tag slow
 */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ConfigMaps, StatefulSets } from '../../src/api/kinds.js';
import { Plans } from '../../src/api/services/kinds.js';
import { ReportRecord } from '../../src/protocol/report.js';
import { certificateIn } from '../../src/sandbox/cluster.js';
import { Daemons } from '../../src/sandbox/daemon.js';
import { installOperator } from '../../src/sandbox/operator.js';
import { packaged } from '../../src/sandbox/paths.js';
import { define, PLUGIN_DEFINITION } from '../../src/sandbox/third-party.js';
import { startChartServer } from '../support/chart-server.js';
import { backupsOf, createBucket, Operation } from '../support/operation.js';
import { buildRelease, hasReleasedCommit, RELEASED_COMMIT } from '../support/release.js';
import { chartVersions, provisionAll, rolloutReaches, watchOutages } from '../support/rollouts.js';
import { createPlan, Service } from '../support/service.js';
import { Site } from '../support/site.js';
import { startStack, upstream, type TestStack } from '../support/stack.js';
import { publishCatalog, startTenantCluster, type TenantCluster } from '../support/tenant-cluster.js';
import { SYSTEM } from '../support/worker-pod.js';
import { inside, until, untilEqual, World } from '../support/world.js';

async function release() {
  const folder = await mkdtemp(join(tmpdir(), 'tenure-test-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return buildRelease(folder);
}

/** A tenant, and a service on a plane in its revocation grace. Apps exposure is off: it restarts a tenant once. */
async function startRelease(onCrash: (error: Error) => void) {
  const { Sandbox, ManagedCluster } = await release();
  const stack = await startStack({ planes: true }, Sandbox);
  onTestFinished(() => stack.stop());
  const world = new World(stack.coordinates);
  const tenant = await startTenantCluster(stack, onCrash, ManagedCluster);
  onTestFinished(() => tenant.managed.stop());
  await publishCatalog(stack, world, '--validate=false');
  await createPlan(world, 'small');

  await world.provision('veteran', { resources: { cpu: 8, memory: '16Gi' }, expiresAfter: '720h' });
  const site = await new Site(world, tenant, 'acme').open();
  onTestFinished(() => site.link.close());
  await site.grant('first');
  await site.reaches('Active');
  const orders = await new Service({ world, tenant }, { namespace: 'acme', name: 'orders' }).create();
  await createBucket(world, 'acme');
  await orders.shows('BackupReady', /^Ready Archiving/);
  await (await Operation.create(world, orders.ref, 'before', { type: 'Backup' })).shows(/^Succeeded/);
  await site.revoke();
  await site.reaches('Revoking');
  await orders.shows('Ready', /DataPlaneRevoking/);
  return { stack, world, tenant, site, orders };
}

/** The chart with the values that it has, and then the worker. */
async function upgradeOperator(stack: TestStack, daemons: Daemons, env?: NodeJS.ProcessEnv) {
  const { folder, bin, cluster, temporal, coordinates } = stack;
  const helm = await new World(coordinates).run('helm', ['get', 'values', 'tenure', '-n', SYSTEM, '-ojson']);
  await stack.worker.stop();
  const { worker } = await installOperator({
    ...{ folder: join(folder, 'worker'), bin, cluster, daemons, temporalAddress: temporal.address },
    values: JSON.parse(helm.stdout),
    env: { TENURE_SWEEP_INTERVAL: '2s' },
  });
  await worker.start(env);
}

async function upgradeRunner(tenant: TenantCluster, daemons: Daemons) {
  const runner = await until('the runner', () => tenant.managed.runner);
  await runner.stop();
  daemons.add({ ...runner.spec, args: [packaged('dist/cli.js'), ...runner.spec.args.slice(1)] }).launch();
}

async function runningWorkflows({ temporal }: World) {
  const runs: { workflowId: string; runId: string }[] = [];
  for await (const { workflowId, runId } of temporal.workflow.list({
    query: 'ExecutionStatus = "Running" AND WorkflowId != "installation"',
  })) {
    runs.push({ workflowId, runId });
  }
  return runs;
}

/** Wakes a run, waits until it has observed again, and returns the causes of its failed workflow tasks. */
async function failuresAfterWakeUp({ temporal }: World, { workflowId, runId }) {
  const handle = temporal.workflow.getHandle(workflowId, runId);
  const events = async () => (await handle.fetchHistory()).events ?? [];
  const { length } = await events();
  await handle.signal('changed');
  await until(`${workflowId} to observe again`, async () =>
    (await events())
      .slice(length)
      .some((it) => it.activityTaskCompletedEventAttributes ?? it.workflowTaskFailedEventAttributes),
  );
  await handle.query('status');
  expect((await handle.describe()).status.name).toBe('RUNNING');
  return (await events()).flatMap(({ workflowTaskFailedEventAttributes: it }) => it?.failure?.message ?? []);
}

test('an upgrade from the first release restarts nothing, moves no deadline, and continues every workflow run', async ({
  skip,
}) => {
  skip(!(await hasReleasedCommit()), `the git history does not have commit ${RELEASED_COMMIT}`);
  const crashes: Error[] = [];
  const { stack, world, tenant, site, orders } = await startRelease((error) => crashes.push(error));
  const identity = ({ metadata: { uid, generation } }) => ({ uid, generation });
  async function snapshot() {
    const { metadata, status } = await world.tenant('veteran');
    const { phase, generation, revocation, binding } = await site.registration();
    const engine = await orders.engine();
    return {
      tenant: [metadata.generation, status.expiry, status.phase, status.conditions[0].lastTransitionTime],
      controlPlane: [
        await world.incarnation('veteran'),
        identity(await world.get(StatefulSets, inside('veteran'))),
      ],
      helmRevisions: await world.revisions('veteran'),
      plane: { phase, generation, revocation, binding },
      // A disruption budget is no part of a pod.
      database: [
        engine.metadata.uid,
        { ...engine.spec, enablePDB: undefined },
        (await orders.deployment()).spec.revision,
      ],
    };
  }
  const before = await snapshot();
  const runs = await runningWorkflows(world);
  expect(runs.map(({ workflowId }) => workflowId.split('/')[0])).toEqual(
    expect.arrayContaining(['tenant', 'plane', 'service', 'disposition']),
  );

  const daemons = new Daemons((error) => crashes.push(error));
  onTestFinished(() => daemons.stop());
  await upgradeOperator(stack, daemons);
  await world.settle('veteran');
  for (const run of runs) expect(await failuresAfterWakeUp(world, run), run.workflowId).toEqual([]);
  expect(await snapshot()).toEqual(before);
  expect(await site.timer('Revocation grace')).toBeCloseTo(Date.parse(before.plane.revocation.deadline), -4);

  // The new worker takes the plane back into service, with the old runner.
  await site.grant('second');
  expect(await site.reaches('Active', /^Reinstated/)).toMatchObject({ generation: 1 });
  await orders.ready();
  const ask = (name: string, spec) => Operation.create(world, orders.ref, name, spec);
  await (
    await ask('too-early', { type: 'RotateCredentials' })
  ).shows(/^Rejected RunnerTooOld: .*does not understand/);
  const [record] = await backupsOf(world, orders);
  expect(record.metadata.labels['services.kube-dc.com/service-uid']).toBe(orders.uid);

  // The new runner leaves the database as it is, also where the plugin is served.
  await define(tenant.world.kube, PLUGIN_DEFINITION, upstream);
  await upgradeRunner(tenant, daemons);
  await until(
    'the new runner',
    () => tenant.world.get(ConfigMaps, ReportRecord.ref),
    (it) => ReportRecord.read(it)?.orders,
  );

  await untilEqual('its disruption budget', async () => (await orders.engine()).spec.enablePDB, false);
  await (await ask('after', { type: 'Backup' })).shows(/^Succeeded/);
  for (const run of runs) expect(await failuresAfterWakeUp(world, run), run.workflowId).toEqual([]);
  expect({ ...(await snapshot()), plane: before.plane }).toEqual(before);

  // The first release recorded no terms, yet an edit does not take those of a plan that has since been lowered.
  await world.edit(Plans, { name: 'small' }, ({ spec }) =>
    Object.assign(spec.backup, { retentionDays: 1, schedule: '0 0 1 1 *' }),
  );
  await orders.change({ deletionPolicy: 'Delete' });
  expect((await orders.shows('Ready', /^Ready/)).effectiveConfiguration).toMatchObject({
    retentionDays: 14,
    backupSchedule: '0 2 * * *',
  });
  expect(crashes).toEqual([]);
}, 600_000);

test('an upgrade from the first release with a new chart version reaches every tenant, one at a time', async ({
  skip,
}) => {
  skip(!(await hasReleasedCommit()), `the git history does not have commit ${RELEASED_COMMIT}`);
  const stack = await startStack({ withoutWorker: true, expose: true }, (await release()).Sandbox);
  onTestFinished(() => stack.stop());
  const world = new World(stack.coordinates);
  const server = await startChartServer(world, ['0.35.2', '0.36.1']);
  onTestFinished(server.close);
  const env = {
    VCLUSTER_CHART_REF: `https://${server.host}`,
    SSL_CERT_FILE: certificateIn(join(stack.folder, 'host')),
  };
  const names = ['first', 'second', 'third'];
  await stack.worker.start(env);
  await provisionAll(world, [...names, 'asleep']);
  await world.change('asleep', { sleep: true });
  await world.reaches('asleep', 'Sleeping');
  const outages = await watchOutages(world, names);

  const crashes: Error[] = [];
  const daemons = new Daemons((error) => crashes.push(error));
  onTestFinished(() => daemons.stop());
  await upgradeOperator(stack, daemons, { ...env, VCLUSTER_CHART_VERSION: '0.36.1' });
  await rolloutReaches(world, 'fleet-1', 'Completed', ({ counts }) => counts.updated === 4);
  for (const name of [...names, 'asleep']) {
    expect(await world.revisions(name), name).toEqual({ 1: 'superseded', 2: 'deployed' });
  }
  expect([outages.ever.size, outages.most]).toEqual([3, 1]);
  await world.reaches('asleep', 'Sleeping');
  expect((await world.get(StatefulSets, inside('asleep'))).spec.replicas).toBe(0);
  await world.change('asleep', { sleep: false });
  await world.reaches('asleep', 'Ready');
  expect([await chartVersions(world), crashes]).toEqual([{ '0.36.1': 4 }, []]);
}, 600_000);
