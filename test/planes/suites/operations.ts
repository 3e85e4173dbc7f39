/** Backups, restores and expansions on a plane that stays Active. */
import { afterAll, beforeAll, expect } from 'vitest';
import { Namespaces, Secrets, VolumeClaims } from '../../../src/api/kinds.js';
import { ManagedServices, ServiceBackups } from '../../../src/api/services/kinds.js';
import {
  PostgresBackups,
  PostgresClusters,
  PostgresSchedules,
} from '../../../src/families/postgresql/kinds.js';
import { postgresql } from '../../../src/families/postgresql/engine.js';
import type { Hub } from '../../support/hub.js';
import { interruptions } from '../../support/interruptions.js';
import { backupsOf, BUCKET_KEY, createBucket, Operation, restoreOf } from '../../support/operation.js';
import { expectNoSecret, passwordsIn } from '../../support/secrets.js';
import { Service } from '../../support/service.js';
import { secondsAgo, Site } from '../../support/site.js';
import { testInSteps } from '../../support/steps.js';
import { until, untilEqual } from '../../support/world.js';

const DAY_MS = 86_400_000;

export function operations(hub: Hub) {
  let site: Site;
  let orders: Service;
  let passwords: string[];
  const at = (name: string) => ({ namespace: 'shop', name });
  const ask = (name: string, spec, service = orders) => Operation.create(hub.world, service.ref, name, spec);
  const inside = (name: string) => ({ namespace: orders.namespace, name });
  const engineBackups = async ({ namespace }: Service) =>
    (await hub.tenant.world.kube.list(PostgresBackups, { namespace })).filter(
      ({ metadata }) => !metadata.name.startsWith('first-'),
    );

  beforeAll(async () => {
    site = await new Site(hub.world, hub.tenant, 'shop').open();
    await site.grant('first');
    await site.shows('BackupAdmissionReady', /^True/);
    orders = await (
      await new Service(hub, at('orders')).create({ parameters: { database: 'orders' } })
    ).ready();
  });
  afterAll(() => site.close());

  const step = testInSteps('a service is backed up, expanded, restored and deleted with a final backup');

  step(
    "a backup waits for the Project's bucket, whose key reaches the instance and is kept current",
    async () => {
      await orders.shows('BackupReady', /^Ready BucketUnavailable: .*no ConfigMap db-backups/);
      const early = await ask('early', { type: 'Backup', idempotencyKey: 'once' });
      await early.shows(/^Pending BucketUnavailable/);
      await createBucket(hub.world, 'shop', 'the-first-key');
      await early.shows(/^Succeeded/);

      // A cluster that refuses the key, and quotes it.
      const quoting = site.link.intercept(
        ({ method, url }) => method === 'PUT' && url.includes('/secrets/'),
        (response) => {
          quoting();
          response
            .writeHead(422)
            .end(JSON.stringify({ kind: 'Status', message: `${BUCKET_KEY} is refused` }));
        },
      );
      await createBucket(hub.world, 'shop');
      const key = async () =>
        (await hub.tenant.world.get(Secrets, inside('tenure-bucket'))).data.AWS_SECRET_ACCESS_KEY;
      await untilEqual('the key', key, btoa(BUCKET_KEY));
      expect((await orders.engine()).spec.backup).toMatchObject({
        retentionPolicy: '14d',
        target: 'primary',
        barmanObjectStore: { destinationPath: `s3://shop-backups/tenure/orders-${orders.uid}` },
      });
      await orders.shows('BackupReady', /^Ready Archiving: the last backup completed/);
    },
  );

  step(
    'a repeated key has one effect, and another request under it, or of another type, is rejected',
    async () => {
      const [first] = await backupsOf(hub.world, orders);
      const again = await ask('again', { type: ' backup', idempotencyKey: 'once' });
      expect((await again.shows(/^Succeeded/)).backupRef.uid).toBe(first.metadata.uid);
      const conflict = await ask('conflict', {
        type: 'ExpandStorage',
        idempotencyKey: 'once',
        parameters: { size: '2Gi' },
      });
      await conflict.shows(/^Rejected IdempotencyConflict/);
      await (await ask('failover', { type: 'Failover' })).shows(/^Rejected UnsupportedOperation/);
      expect([(await engineBackups(orders)).length, (await backupsOf(hub.world, orders)).length]).toEqual([
        1, 1,
      ]);
      expect(
        Date.parse(first.status.recovery.retainUntil) - Date.parse(first.status.backup.completedAt),
      ).toBe(14 * DAY_MS);
    },
  );

  step('what the schedule starts is recorded, and BackupReady tells of an archive that fails', async () => {
    await orders.change({ parameters: { backup: { schedule: ' 30  4 * * 6-7' } } });
    const schedule = async () =>
      (await hub.tenant.world.get(PostgresSchedules, inside('scheduled'))).spec.schedule;
    await untilEqual('the schedule', schedule, '0 30 4 * * 6,0');
    await hub.tenant.world.make(PostgresBackups, {
      metadata: { ...inside('scheduled-1'), labels: { 'cnpg.io/scheduled-backup': 'scheduled' } },
      spec: { cluster: { name: 'orders' } },
    });
    await until(
      'a scheduled backup',
      () => backupsOf(hub.world, orders),
      (all) =>
        all.some(({ spec, status }) => spec.origin === 'Scheduled' && status?.backup.phase === 'Completed'),
    );

    const archiving = (status: string) =>
      hub.tenant.world.edit(
        PostgresClusters,
        orders.engineRef,
        (it) => {
          it.status.conditions[1] = {
            ...it.status.conditions[0],
            type: 'ContinuousArchiving',
            status,
            message: 'denied',
          };
        },
        'status',
      );
    await archiving('False');
    await orders.shows('BackupReady', /^Ready ArchivingFailing: .*denied/);
    await archiving('True');
    await orders.shows('BackupReady', /^Ready Archiving:/);
  });

  step('a first backup whose record the hub has lost is recorded as scheduled again', async () => {
    await hub.tenant.world.make(PostgresBackups, {
      metadata: inside('first-1'),
      spec: { cluster: { name: 'orders' } },
    });
    const record = async () =>
      (await hub.world.kube.list(ServiceBackups, { namespace: 'shop' })).find(
        ({ spec }) => spec.engineBackup === 'first-1',
      );
    const { spec } = await until('its record', record, (it) => it?.status?.backup?.phase === 'Completed');
    expect(spec.origin).toBe('Scheduled');
  });

  step('storage grows within the budget, and the operation succeeds once the volumes have', async () => {
    const expand = (name: string, size: string) => ask(name, { type: 'ExpandStorage', parameters: { size } });
    await (await expand('greedy', '101Gi')).shows(/^Rejected StorageBudgetExceeded: .*100Gi is free/);
    const resources = { requests: { storage: '1Gi' } };
    await hub.tenant.world.make(VolumeClaims, {
      metadata: inside('orders-1'),
      spec: { accessModes: ['ReadWriteOnce'], resources },
    });
    const resize = (storage: string) =>
      hub.tenant.world.edit(
        VolumeClaims,
        inside('orders-1'),
        ({ status }) => (status.capacity = { storage }),
        'status',
      );
    await resize('1Gi');

    const growing = await expand('grow', '3Gi');
    await untilEqual('the size', async () => (await orders.engine()).spec.storage.size, '3Gi');
    const reads = () => site.link.calls.filter(({ url }) => url.includes('/persistentvolumeclaims')).length;
    await until('the hub to have read the volumes twice', reads, (count) => count >= 2);
    await growing.shows(/^Running Expanding/);
    await resize('3Gi');
    await growing.shows(/^Succeeded/);
    expect((await orders.disposition()).status.capacity.storage).toBe('3Gi');
  });

  step(
    'a backup and a restore that are interrupted after each write create one backup and one service',
    async () => {
      await hub.tenant.world.edit(PostgresClusters, orders.engineRef, ({ metadata }) => {
        metadata.annotations = { 'sandbox.tenure/data': 'the orders' };
      });
      const before = (await engineBackups(orders)).length;
      const faults = await interruptions(hub, site, [
        'operation/shop/cut',
        'operation/shop/copy',
        'service/shop/copy',
      ]);
      const { backupRef } = await (await ask('cut', { type: 'Backup' })).shows(/^Succeeded/, faults.count);
      const { targetRef } = await (
        await ask('copy', restoreOf(backupRef, 'copy'))
      ).shows(/^Succeeded/, faults.count);
      const { worker, runner } = await faults.end();

      const copy = await new Service(hub, at('copy')).ready();
      await copy.shows('BackupReady', /^Ready Archiving/);
      const { metadata, spec } = await copy.engine();
      expect([
        metadata.annotations['sandbox.tenure/data'],
        spec.storage.size,
        spec.bootstrap.recovery.database,
      ]).toEqual(['the orders', '3Gi', 'orders']);
      expect(spec.backup.barmanObjectStore.destinationPath).toContain(targetRef.uid);
      expect(
        await hub.tenant.world.get(Secrets, { namespace: copy.namespace, name: 'tenure-restore' }),
      ).toBeUndefined();
      expect({
        backups: (await engineBackups(orders)).length - before,
        records: (await backupsOf(hub.world, orders)).length - before,
        services: (await hub.world.kube.list(ManagedServices, { namespace: 'shop' })).length,
        namespaces: (
          await hub.tenant.world.kube.list(Namespaces, { labelSelector: 'services.kube-dc.com/service=copy' })
        ).length,
      }).toEqual({ backups: 1, records: 1, services: 2, namespaces: 1 });
      expect(Math.min(worker, runner)).toBeGreaterThan(5);
      await (await ask('taken', restoreOf(backupRef, 'copy'))).shows(/^Rejected TargetExists/);
    },
  );

  step(
    'with no engine a final backup fails, and with no namespace there is nothing left to back up',
    async () => {
      passwords = await passwordsIn(hub.tenant);
      const copy = await new Service(hub, at('copy')).ready();
      await hub.tenant.world.remove(PostgresClusters, copy.engineRef);
      // As a runner would that had just observed it there.
      await postgresql.apply(hub.tenant.world.kube, { ...copy.engineRef, labels: {} }, {} as any);
      expect(await copy.engine()).toBeUndefined();
      await copy.change({ deletionPolicy: 'SnapshotAndDelete' });
      await copy.delete();
      await copy.shows('Ready', /^Deleting DeletionBlocked: .*the instance has no engine/);
      await copy.unguard();
      await copy.deleteNamespace();
      await hub.world.temporal.workflow.getHandle('service/shop/copy').signal('changed');
      await copy.outcome('Destroyed');
    },
  );

  step(
    'an unfinished or failed final backup destroys nothing, and its record outlives the service until its retention ends',
    async () => {
      await orders.change({ deletionPolicy: 'SnapshotAndDelete' });
      await orders.setBackups('hang');
      await orders.delete();
      const final = (phase: string) =>
        until(`a final backup to be ${phase}`, async () =>
          (await backupsOf(hub.world, orders)).find(
            ({ spec, status }) => spec.origin === 'Final' && status?.backup.phase === phase,
          ),
        );
      const { spec } = await final('Running');
      await orders.shows('Ready', /^Deleting FinalBackupRunning/);
      await orders.setBackups(undefined);
      await orders.finishBackup(spec.engineBackup, { phase: 'failed', error: 'the disk is full' });
      await orders.shows(
        'Ready',
        /^Deleting DeletionBlocked: .*final backup has failed \(the disk is full\)/,
      );
      expect([await orders.hasData(), await orders.record('order-end')]).toEqual([true, undefined]);

      const backdate = (record, change) => hub.world.edit(ServiceBackups, record.metadata, change, 'status');
      await backdate(await final('Failed'), ({ status }) => {
        status.backup.completedAt = secondsAgo(601);
        status.recovery.retainUntil = secondsAgo(-3600);
      });
      await orders.gone();
      await orders.outcome('Destroyed');
      const kept = await final('Completed');
      await backdate(kept, ({ status }) => (status.recovery.retainUntil = secondsAgo(-2)));
      await untilEqual('the record', () => hub.world.get(ServiceBackups, kept.metadata), undefined);
      expect(await backupsOf(hub.world, orders)).toHaveLength(4);
    },
  );

  step('no secret is in any history, log, Event or status', () =>
    expectNoSecret(hub, ['serviceOperation'], passwords),
  );
}
