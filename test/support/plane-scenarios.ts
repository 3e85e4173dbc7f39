import { randomUUID } from 'node:crypto';
import type { WorkflowHandle } from '@temporalio/client';
import { createBucket, Operation, restoreOf } from './operation.js';
import { forceContinueAsNew } from './continue-as-new.js';
import { createPlan, Service } from './service.js';
import { secondsAgo, Site } from './site.js';
import type { TenantCluster } from './tenant-cluster.js';
import { PROJECT, TenantSite } from './tenant-site.js';
import type { World } from './world.js';

type Save = (name: string, workflow: WorkflowHandle) => Promise<void>;

/** One plane's whole life, with its services. A history holds every phase before its last, so only a few are saved. */
export async function runPlanes(world: World, tenant: TenantCluster, save: Save) {
  const site = await new Site(world, tenant, 'acme').open();
  await site.reaches('Bootstrapping');
  await site.grant('stray', { kdcCluster: { name: 'other', uid: randomUUID() } });
  await site.grantIs('stray', /^Refused/);
  await save('grant-stray', world.temporal.workflow.getHandle('grant/acme/stray'));

  await site.grant('first');
  await site.reaches('Active');
  const service = (name: string, spec = {}) =>
    new Service({ world, tenant }, { namespace: 'acme', name }).create(spec);
  const workflowOf = ({ ref }: Service) => world.temporal.workflow.getHandle(`service/acme/${ref.name}`);
  const doomed = await service('doomed', { deletionPolicy: 'Delete' });
  await doomed.shows('Accepted', /^Rejected/);
  await createPlan(world, 'small');
  await doomed.ready();
  await doomed.delete();
  await doomed.shows('Ready', /DeletionConfirmationNeeded/);
  await doomed.confirm();
  await workflowOf(doomed).result();
  await save('service-destroyed', workflowOf(doomed));
  await save('disposition-destroyed', doomed.dispositionWorkflow);
  const orders = await (await service('orders')).ready();
  await orders.change({ topology: { instances: 2 } });
  await orders.shows('Ready', /^Ready .*2 of 2/);
  await world.run('kubectl', ['apply', '-f', 'examples/binding.yaml']);
  await world.run('kubectl', ['wait', '-f', 'examples/binding.yaml', '--for=condition=Ready']);
  await world.run('kubectl', ['delete', '-f', 'examples/binding.yaml']);
  const binding = world.temporal.workflow.getHandle('binding/acme/orders');
  await binding.result();
  await save('binding-withdrawn', binding);

  const operate = async (name: string, spec, pattern = /^Succeeded/) => {
    const status = await (await Operation.create(world, orders.ref, name, spec)).shows(pattern);
    const workflow = world.temporal.workflow.getHandle(`operation/acme/${name}`);
    await (status.completedAt ? workflow.result() : forceContinueAsNew(workflow));
    await save(`operation-${name}`, workflow);
    return status;
  };
  await operate('waiting', { type: 'Backup' }, /^Pending/);
  await createBucket(world, 'acme');
  const { backupRef } = await operate('backup', { type: 'Backup' });
  await operate('expansion', { type: 'ExpandStorage', parameters: { size: '2Gi' } });
  await operate('restore', restoreOf(backupRef, 'copy'));
  await operate('resize', { type: 'Resize', parameters: { cpu: '200m' } });
  await operate('rotation', { type: 'RotateCredentials' });
  const timed = restoreOf(backupRef, 'timed');
  await operate(
    'restore-to-time',
    { ...timed, restore: { ...timed.restore, targetTime: new Date().toISOString() } },
    /^Pending AwaitingArchive/,
  );
  const retention = world.temporal.workflow.getHandle('backups/acme');
  await forceContinueAsNew(retention);
  await save('backups-retaining', retention);
  const copy = await new Service({ world, tenant }, { namespace: 'acme', name: 'copy' }).ready();
  await copy.change({ deletionPolicy: 'SnapshotAndDelete' });
  await copy.delete();
  await workflowOf(copy).result();
  await save('service-snapshot', workflowOf(copy));
  const kept = await (await service('kept')).ready();
  await kept.delete();
  await kept.guard(/^Released/);
  await save('disposition-retained', kept.dispositionWorkflow);
  await kept.deleteNamespace();
  await kept.outcome('Destroyed');

  await site.setKubeconfig('garbage');
  await site.reaches('Suspended');
  await site.setKubeconfig(site.kubeconfig);
  await site.reaches('Active');
  await site.revoke();
  await site.workflow.executeUpdate('reinstate');
  await site.grant('second');
  await site.reaches('Active', /^Reinstated/);
  await site.revoke('second');
  const reconnect = site.cutOff();
  await site.expire();
  await site.timer('stalled');

  await site.workflow.signal('declareLost', 'it does not answer');
  await site.release('Pending', ({ lastError }) => lastError);
  await site.timer('Retention');
  for (const it of [site.releaseWorkflow(), workflowOf(orders), orders.dispositionWorkflow]) {
    await forceContinueAsNew(it);
  }
  reconnect();
  await site.releaseWorkflow().result();
  await save('release-retried', site.releaseWorkflow());

  await orders.dispositionWorkflow.executeUpdate('resolve', {
    args: [{ kind: 'AcceptedUnresolved', reason: 'agreed' }],
  });
  await orders.shows('Ready', /has settled/);
  await save('service-outlived', workflowOf(orders));
  await save('disposition-resolved', orders.dispositionWorkflow);
  await site.setSpec({ declareLost: undefined });
  await site.grant('third');
  await site.reaches('Active');
  await site.revoke('third');
  await site.expire();
  await site.release('Released');
  await site.backdate((registration) => (registration.terminalAt = secondsAgo(400 * 24 * 3600)));
  await site.workflow.result();
  await save('plane-collected', site.workflow);
  await site.close();
}

/** A Tenant that names its Project late, and is deleted with an instance that had been retained. */
export async function runTenantPlane(world: World, save: Save) {
  const site = await new TenantSite(world, 'globex', 'virtual').open('real', { [PROJECT]: undefined });
  await site.event('cluster', /UnknownProject/);
  await site.workflow.result();
  await save('plane-without-project', site.workflow);

  await site.annotate(PROJECT, site.project);
  await site.grant('first');
  await site.reaches('Active');
  const kept = await (await site.service('kept')).ready();
  await kept.delete();
  await kept.guard(/^Released/);
  await world.destroy('virtual');
  await kept.outcome('SourceDestroyed');
  await site.timer('Retention');
  await save('plane-tenant-deleted', site.workflow);
  await save('disposition-source-destroyed', kept.dispositionWorkflow);
}
