/** What still works once a plane has retired and its remote release has finished. */
import { afterAll, beforeAll, expect } from 'vitest';
import { ConfigMaps, Events, Namespaces, Secrets } from '../../../src/api/kinds.js';
import { ServiceBackups } from '../../../src/api/services/kinds.js';
import {
  PostgresBackups,
  PostgresClusters,
  PostgresSchedules,
} from '../../../src/families/postgresql/kinds.js';
import type { Hub } from '../../support/hub.js';
import { backupsOf, createBucket, Operation, restoreOf } from '../../support/operation.js';
import { expectNoSecret } from '../../support/secrets.js';
import { Service } from '../../support/service.js';
import { HUB, inRunner, secondsAgo, Site } from '../../support/site.js';
import { testInSteps } from '../../support/steps.js';
import { until } from '../../support/world.js';

const NAMES = ['plain', 'doomed', 'unfenced', 'unpublished', 'expired', 'forgotten'] as const;

export function retirement(hub: Hub) {
  let site: Site;
  let backupRef;
  const it = {} as Record<(typeof NAMES)[number] | 'restoring', Service>;
  const at = (name: string) => ({ namespace: 'ended', name });
  const ask = (service: Service, name: string, spec) => Operation.create(hub.world, service.ref, name, spec);
  const hanging = async (service: Service) => {
    const isRunning = ({ status }) => status?.backup.phase === 'Running';
    return (
      await until('a running backup', async () => (await backupsOf(hub.world, service)).find(isRunning))
    ).spec.engineBackup;
  };
  async function startHanging(service: Service) {
    await service.setBackups('hang');
    await ask(service, `${service.ref.name}-hangs`, { type: 'Backup' });
    return hanging(service);
  }

  beforeAll(async () => {
    site = await new Site(hub.world, hub.tenant, 'ended').open();
    await createBucket(hub.world, 'ended');
    await site.grant('first');
    await site.shows('BackupAdmissionReady', /^True/);
    for (const name of NAMES) it[name] = await new Service(hub, at(name)).create();
    for (const name of NAMES) await it[name].shows('BackupReady', /^Ready Archiving/);
  });
  afterAll(() => site.close());

  const step = testInSteps('the instances of a retired plane are released, and their backups are restored');

  step('the hub lifts the guard by itself, but for the six cases that never release', async () => {
    const { plain, doomed, unfenced, unpublished, expired, forgotten } = it;
    await hub.tenant.world.edit(PostgresClusters, plain.engineRef, ({ metadata }) => {
      metadata.annotations = { 'sandbox.tenure/data': 'from before' };
    });
    ({ backupRef } = await (await ask(plain, 'good', { type: 'Backup' })).shows(/^Succeeded/));

    // A restore whose backup is not in the bucket never finishes, and so keeps its credential.
    const lost = (await (await ask(doomed, 'lost', { type: 'Backup' })).shows(/^Succeeded/)).backupRef;
    await hub.world.edit(
      ServiceBackups,
      at(lost.name),
      ({ status }) => (status.backup.id = 'other'),
      'status',
    );
    await (await ask(doomed, 'hopeless', restoreOf(lost, 'restoring'))).shows(/^Failed TargetFailed/);
    it.restoring = new Service(hub, at('restoring'));
    await it.restoring.shows('Ready', /^Failed/);

    const [unfinished] = await Promise.all([startHanging(plain), startHanging(forgotten)]);
    await expired.setBackups('hang');
    await expired.change({ deletionPolicy: 'SnapshotAndDelete' });
    await expired.delete();
    const final = await hanging(expired);
    await expired.change({ deletionPolicy: 'Retain' });
    await expired.shows('Ready', new RegExp(`^Deleting BackupsPending: waiting to record ${final}`));

    await site.revoke();
    await site.reaches('Revoking');
    // Through the grace the schedule stays, and what it starts is taken and recorded.
    const schedule = { namespace: unfenced.namespace, name: 'scheduled' };
    await hub.tenant.world.make(PostgresBackups, {
      metadata: { ...schedule, name: 'scheduled-1', labels: { 'cnpg.io/scheduled-backup': schedule.name } },
      spec: { cluster: { name: 'unfenced' } },
    });
    const late = await ask(unfenced, 'late', { type: 'Backup' });
    await late.shows(/^Pending DataPlaneRevoking/);
    await doomed.change({ deletionPolicy: 'SnapshotAndDelete' });
    await doomed.delete();
    await doomed.shows('Ready', /^Deleting DeletionBlocked/);
    await unfenced.workflow.signal('changed');
    await until(
      'the scheduled backup',
      () => backupsOf(hub.world, unfenced),
      (all) =>
        all.some(({ spec, status }) => spec.origin === 'Scheduled' && status?.backup.phase === 'Completed'),
    );
    expect(await hub.tenant.world.get(PostgresSchedules, schedule)).toBeDefined();

    // Only the release of a namespace reads a fence.
    const readable = site.link.intercept(
      ({ url }) => url.includes('/runner-fence-'),
      (response) => response.writeHead(503).end(),
    );
    await site.expire();
    await site.release('Released');
    await late.shows(/^Rejected DataPlaneRetired/);
    await plain.guard(/^Pending ClusterUnreadable/);
    await expect(hub.tenant.world.remove(Namespaces, { name: plain.namespace })).rejects.toThrow(
      /is guarded/,
    );

    await hub.tenant.world.remove(ConfigMaps, inRunner(`runner-fence-${unfenced.id}`));
    await unpublished.forge('publication', { closed: false, backups: [] });
    const completed = (ago: number) => ({ phase: 'completed', backupId: 'late', stoppedAt: secondsAgo(ago) });
    await expired.finishBackup(final, completed(15 * 86_400));
    await forgotten.delete();
    await Promise.all([forgotten.gone(), expired.gone()]);
    readable();
    for (const service of Object.values(it)) await service.dispositionWorkflow.signal('changed');

    await plain.guard(/^Pending BackupRunning/);
    await plain.finishBackup(unfinished, completed(0));
    await plain.dispositionWorkflow.signal('changed');
    await plain.guard(/^Released/);
    expect((await backupsOf(hub.world, plain)).map(({ status }) => status.backup.phase)).toEqual([
      'Completed',
      'Completed',
    ]);

    for (const [service, reason] of [
      [doomed, 'NotARetainDetach'],
      [unfenced, 'FenceGone'],
      [unpublished, 'PublicationNotClosed'],
      [expired, 'FinalBackupExpired'],
      [forgotten, 'BackupNotAcknowledged'],
      [it.restoring, 'RestoreCredentialActive'],
    ] as const) {
      await service.guard(new RegExp(`^Skipped ${reason}`));
      const fieldSelector = `reason=NamespaceReleaseSkipped,type=Warning,involvedObject.name=${service.dispositionRef.name}`;
      expect(await hub.world.kube.list(Events, { namespace: HUB, fieldSelector })).toHaveLength(1);
      await expect(hub.tenant.world.remove(Namespaces, { name: service.namespace })).rejects.toThrow(
        /is guarded/,
      );
    }
  });

  step(
    'a backup is restored on another plane, also once its cluster is gone, unless its source is unresolved, unreachable or closed to the runner',
    async () => {
      const other = await new Site(hub.world, hub.tenant, 'ended', 'next').open();
      await other.grant('for-next');
      const placement = { clusterRef: { name: 'next' } };
      const restore = (name: string) => ask(it.plain, name, restoreOf(backupRef, name, { placement }));
      await other.reaches('Active');

      await (await restore('too-soon')).shows(/^Rejected SourceUnresolved/);
      await it.plain.deleteNamespace();
      await it.plain.outcome('Destroyed');

      const isCredential = ({ url }) => url.endsWith(`runner-order-recovery-${it.plain.id}`);
      const allow = site.link.intercept(isCredential, (response) => response.writeHead(403).end());
      await (await restore('forbidden')).shows(/^Rejected ImpersonationRefused/);
      allow();
      const reconnect = site.link.intercept(isCredential, (response) => response.destroy());
      await (await restore('unreachable')).shows(/^Rejected SourceUnreachable/);
      reconnect();

      await (await restore('revived')).shows(/^Succeeded/);
      const revived = await new Service(hub, at('revived')).ready();
      expect((await revived.engine()).metadata.annotations['sandbox.tenure/data']).toBe('from before');
      expect(
        new Set(site.link.calls.filter((call) => isCredential(call) && call.as).map(({ as }) => as)),
      ).toEqual(new Set(['system:serviceaccount:kube-dc-service-runner:runner']));

      await site.destroy();
      await hub.world.remove(Secrets, at('db-backups'));
      await (await restore('keyless')).shows(/^Rejected RecoveryCredentialMissing: .*cluster is gone/);
      await createBucket(hub.world, 'ended');
      await (await restore('rescued')).shows(/^Succeeded/);
      await other.close();
    },
  );

  step('no secret is in any history, log, Event or status', () =>
    expectNoSecret(hub, ['"reason":"SourceUnreachable"']),
  );
}
