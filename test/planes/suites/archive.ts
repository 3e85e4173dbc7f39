/** What a service's status and records promise, while its archive changes. */
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { AdmissionPolicies, ConfigMaps, PolicyBindings } from '../../../src/api/kinds.js';
import { ManagedServices, ServiceBackups } from '../../../src/api/services/kinds.js';
import { DAY_MS } from '../../../src/domain/duration.js';
import {
  PostgresBackups,
  PostgresClusters,
  PostgresSchedules,
} from '../../../src/families/postgresql/kinds.js';
import type { Hub } from '../../support/hub.js';
import { scrape } from '../../support/metrics.js';
import { createBucket, Operation } from '../../support/operation.js';
import { createPlan, Service } from '../../support/service.js';
import { Site } from '../../support/site.js';
import { testInSteps } from '../../support/steps.js';
import { until, untilEqual } from '../../support/world.js';

export function archive(hub: Hub, metrics: string) {
  let site: Site;
  let orders: Service;
  let first: { namespace: string; name: string };
  const at = (name: string) => ({ namespace: 'moving', name });
  const restore = (name: string, stop: object) =>
    Operation.create(hub.world, orders.ref, name, {
      type: 'RestoreToNew',
      restore: { backupRef: { name: first.name }, target: { name }, ...stop },
    });

  beforeAll(async () => {
    await createPlan(hub.world, 'unscheduled', { backup: { schedule: null } });
    site = await new Site(hub.world, hub.tenant, 'moving').open();
    await createBucket(hub.world, 'moving');
    await site.grant('first');
    await site.reaches('Active');
    orders = await new Service(hub, at('orders')).create({
      planRef: { name: 'unscheduled' },
      parameters: { backup: { retentionDays: 3 } },
    });
  });
  afterAll(() => site.close());

  /** Has the cluster refuse this retention, until the returned function is called. */
  async function forbid(retentionPolicy: string) {
    const { world } = hub.tenant;
    const metadata = { name: 'short-retention' };
    const rule = { apiGroups: ['postgresql.cnpg.io'], apiVersions: ['*'], resources: ['clusters'] };
    await world.make(AdmissionPolicies, {
      metadata,
      spec: {
        matchConstraints: { resourceRules: [{ ...rule, operations: ['UPDATE'] }] },
        validations: [{ expression: `object.spec.backup.retentionPolicy != '${retentionPolicy}'` }],
      },
    });
    await world.make(PolicyBindings, {
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    });
    const allow = () => world.kube.remove(AdmissionPolicies, metadata);
    onTestFinished(allow);
    const attempt = async () =>
      world.kube
        .dryRun()
        .patch(PostgresClusters, await orders.engine(), { spec: { backup: { retentionPolicy } } });
    await expect.poll(() => attempt().catch(String)).toEqual(expect.stringContaining(metadata.name));
    return allow;
  }

  const step = testInSteps('a service promises no more than its archive holds');

  step('with no schedule in its plan it gets the default, and its status has its endpoints', async () => {
    const { lastBackup, endpoints } = await orders.shows('BackupReady', /^Ready Archiving/);
    first = at(lastBackup.name);
    const schedule = { namespace: orders.namespace, name: 'scheduled' };
    const { spec } = await until('the schedule', () => hub.tenant.world.get(PostgresSchedules, schedule));
    expect(spec.schedule).toBe('0 0 2 * * *');
    expect(endpoints[0].addresses).toEqual([
      { host: `orders-rw.${orders.namespace}.svc.cluster.local`, port: 5432 },
    ]);
  });

  step('a restore to a time before its first backup creates nothing', async () => {
    const early = await restore('early', { targetTime: '2020-01-01T00:00:00Z' });
    await early.shows(/^Rejected OutsideRecoveryWindow: .*no earlier backup/);
    expect(await hub.world.get(ManagedServices, at('early'))).toBeUndefined();
  });

  step(
    'a longer retention reaches the records only when the engine has it, and the metric says so',
    async () => {
      const failing = async () => (await scrape(metrics))['tenure_services_with_bad_backups{state=failing}'];
      async function daysKept() {
        const { backup, recovery } = (await hub.world.get(ServiceBackups, first)).status;
        return (Date.parse(recovery.retainUntil) - Date.parse(backup.completedAt)) / DAY_MS;
      }
      await expect.poll(failing).toBe(0);
      const allow = await forbid('10d');
      await orders.change({ parameters: { backup: { retentionDays: 10 } } });
      await orders.shows('BackupReady', /^Ready ArchivingFailing: the cluster refuses it/);
      await expect.poll(failing).toBe(1);
      expect(await daysKept()).toBe(3);
      await allow();
      await untilEqual('the days that the record is kept', daysKept, 10);
    },
  );

  step('in another bucket it takes a first backup again, and an earlier one has no latest', async () => {
    await orders.setBackups('hang');
    await hub.world.edit(ConfigMaps, at('db-backups'), ({ data }) => (data.BUCKET_NAME = 'another'));
    const pending = await orders.shows('BackupReady', /^Ready FirstBackupPending/);
    expect([pending.lastBackup, pending.recoveryWindow]).toEqual([undefined, undefined]);
    await (
      await restore('stale', { latest: true })
    ).shows(/^Rejected OutsideRecoveryWindow: .*bucket changed, at/);

    const running = await until('a backup to run', async () =>
      (await hub.tenant.world.kube.list(PostgresBackups, { namespace: orders.namespace })).find(
        ({ metadata, status }) => metadata.name.startsWith('first-') && status?.phase === 'running',
      ),
    );
    await orders.finishBackup(running.metadata.name, { phase: 'completed', backupId: 'moved' });
    const { lastBackup } = await orders.shows('BackupReady', /^Ready Archiving/);
    expect((await hub.world.get(ServiceBackups, at(lastBackup.name))).status.recovery.archive).toMatchObject({
      bucket: 'another',
      retentionDays: 10,
    });
  });
}
