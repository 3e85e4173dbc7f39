/** The operations that change a running instance, and the terms that it keeps. */
import { afterAll, beforeAll, expect } from 'vitest';
import { Pods, Secrets, VolumeClaims } from '../../../src/api/kinds.js';
import {
  Planes,
  Plans,
  ServiceBackups,
  ServiceBindings,
  ServiceOperations,
} from '../../../src/api/services/kinds.js';
import { PostgresClusters } from '../../../src/families/postgresql/kinds.js';
import { Shell } from '../../support/command.js';
import type { Hub } from '../../support/hub.js';
import { createBucket, Operation } from '../../support/operation.js';
import { expectNoSecret } from '../../support/secrets.js';
import { createPlan, Service } from '../../support/service.js';
import { Site } from '../../support/site.js';
import { testInSteps } from '../../support/steps.js';
import { until, untilEqual } from '../../support/world.js';

const NEWER = 'images.example/postgresql:17.11';

export function changes(hub: Hub) {
  let site: Site;
  let orders: Service;
  const passwords: string[] = [];
  const at = (name: string) => ({ namespace: 'grow', name });
  const inside = (name: string) => ({ namespace: orders.namespace, name });
  const ask = (name: string, type: string, parameters?: object) =>
    Operation.create(hub.world, orders.ref, name, { type, parameters, execution: { window: 'Immediate' } });
  const effective = async () => (await orders.shows('Ready', /^Ready/)).effectiveConfiguration;
  const editPlan = (change) => hub.world.edit(Plans, { name: 'elastic' }, ({ spec }) => change(spec));

  beforeAll(async () => {
    await createPlan(hub.world, 'elastic', {
      allowedImages: [NEWER, 'images.example/postgresql:18.4'],
      topology: { maxInstances: 5 },
      capacity: { computeBounds: { maxCPU: 64 } },
    });
    site = await new Site(hub.world, hub.tenant, 'grow').open();
    await createBucket(hub.world, 'grow');
    await site.grant('first');
    await site.reaches('Active');
    orders = await new Service(hub, at('orders')).create({
      planRef: { name: 'elastic' },
      topology: { instances: 1 },
      compute: { memory: '512Mi' },
    });
  });
  afterAll(() => site.close());

  const step = testInSteps(
    'a service is scaled, resized, upgraded and given a new password, and keeps its terms',
  );

  step('it starts with a full tag, a node for each server, no disruption budget and a backup', async () => {
    const { lastBackup, recoveryWindow } = await orders.shows('BackupReady', /^Ready Archiving/);
    expect(Date.parse(recoveryWindow.earliest) - Date.parse(lastBackup.completedAt)).toBe(1000);
    expect((await orders.engine()).spec).toMatchObject({
      imageName: (await orders.deployment()).spec.instance.image.match(/.*:17\.\d+-system-\w+$/)[0],
      ...{
        enablePDB: false,
        affinity: { podAntiAffinityType: 'required' },
        resources: { limits: { memory: '512Mi' } },
      },
      env: ['REQUEST_CHECKSUM_CALCULATION', 'RESPONSE_CHECKSUM_VALIDATION'].map((it) => ({
        name: `AWS_${it}`,
        value: 'when_required',
      })),
    });
  });

  step(
    'a Scale needs a worker for each server, and an edit undoes neither it nor the terms of backups',
    async () => {
      await (
        await ask('four', 'Scale', { instances: 4 })
      ).shows(/^Rejected CapacityExceeded: .*the cluster has 3 Ready/);
      const { reason, message } = await (await ask('three', 'Scale', { instances: 3 })).shows(/^Succeeded/);
      expect([reason, message]).toEqual(['Changed', 'it runs with instances 3']);
      expect((await orders.engine()).spec).toMatchObject({ instances: 3, enablePDB: true });

      await editPlan(({ backup }) => Object.assign(backup, { retentionDays: 1, schedule: '0 0 1 1 *' }));
      await orders.change({ deletionPolicy: 'Delete' });
      expect(await effective()).toMatchObject({
        instances: 3,
        retentionDays: 14,
        backupSchedule: '0 2 * * *',
      });
      await orders.change({ topology: { instances: 2 }, parameters: { backup: { retentionDays: 3 } } });
      expect(await effective()).toMatchObject({ instances: 2, retentionDays: 3 });
      const [{ status }] = (await hub.world.kube.list(ServiceBackups, {
        labelSelector: `services.kube-dc.com/service-uid=${orders.uid}`,
      })) as any;
      expect(Date.parse(status.recovery.retainUntil) - Date.parse(status.backup.completedAt)).toBe(
        3 * 86_400_000,
      );
    },
  );

  step(
    'a Resize is reserved first, and ends when the pods have it; one that waits behind it is cancelled',
    async () => {
      const { world } = hub.tenant;
      await (await ask('huge', 'Resize', { cpu: 9 })).shows(/^Rejected CapacityExceeded: .*needs 18 of CPU/);
      const { imageName } = (await orders.engine()).spec;
      const runPod = async (name: string, cpu: string, image = imageName) => {
        const labels = { 'cnpg.io/cluster': 'orders', 'cnpg.io/podRole': 'instance' };
        const containers = [{ name: 'postgres', image, resources: { limits: { cpu, memory: '512Mi' } } }];
        const pod = await world.make(Pods, {
          metadata: { ...inside(name), labels },
          spec: { containers },
        });
        await world.kube.patch(Pods, pod, { status: { conditions: [{ type: 'Ready', status: 'True' }] } });
      };
      await runPod('orders-1', '100m');
      const resize = await ask('resize', 'Resize', { cpu: '0.75' });
      await untilEqual('its CPU', async () => (await orders.engine()).spec.resources.limits.cpu, '0.75');
      expect((await orders.disposition()).status.capacity.cpu).toBe('1500m');

      const queued = await ask('queued', 'Resize', { cpu: 2 });
      await queued.shows(/^Pending Queued/);
      const shell = new Shell(hub.world);
      const { remedies } = await shell.json('why', 'operation/grow/queued');
      await shell.paste(remedies.at(-1).command);
      await queued.shows(/^Cancelled/);
      await hub.world.edit(
        ServiceOperations,
        resize.ref,
        (it) => (it.metadata.annotations = { 'services.kube-dc.com/cancel': 'True' }),
      );
      await resize.shows(/^Running RollingOut: .*cannot be cancelled/);
      await runPod('orders-2', '750m');
      await world.remove(Pods, inside('orders-1'));
      await resize.shows(/^Succeeded/);

      const upgrade = await ask('upgrade', 'MinorUpgrade', { imageName: ` ${NEWER}` });
      await untilEqual('its image', async () => (await orders.engine()).spec.imageName, NEWER);
      await upgrade.shows(/^Running RollingOut/);
      await runPod('orders-3', '750m', NEWER);
      await world.remove(Pods, inside('orders-2'));
      await upgrade.shows(/^Succeeded/);
      await (
        await ask('major', 'MinorUpgrade', { imageName: 'images.example/postgresql:18.4' })
      ).shows(/^Rejected MajorVersionChange/);
      await (
        await ask('typo', 'Scale', { replicas: 1 })
      ).shows(/^Rejected InvalidRequest: Scale takes instances, and not replicas/);
    },
  );

  step('a rotation reaches the binding, once', async () => {
    const password = async () =>
      (await hub.tenant.world.get(Secrets, { namespace: 'default', name: 'grow' }))?.data.password;
    const spec = {
      serviceRef: { name: 'orders' },
      consumer: { namespace: 'default' },
      delivery: { secretName: 'grow' },
    };
    await hub.world.make(ServiceBindings, { metadata: at('db'), spec });
    const old = await until('the Secret', password);
    await (await ask('rotate', 'RotateCredentials', { role: 'owner' })).shows(/^Succeeded/);
    const fresh = await until('another password', password, (it) => it !== old);
    await orders.change({ deletionPolicy: 'Retain', topology: { instances: 1 } });
    await untilEqual('the next revision', async () => (await orders.engine()).status.readyInstances, 1);
    expect((await hub.tenant.world.get(Secrets, inside('orders-app'))).data.password).toBe(fresh);
    expect(await new Shell(hub.world).json('why', 'binding/grow/db')).toMatchObject({
      phase: 'Ready',
      exitCode: 0,
    });
    passwords.push(atob(old), atob(fresh));
  });

  step('on a full disk the runner grows the volume claims itself', async () => {
    const { world } = hub.tenant;
    const labels = { 'cnpg.io/cluster': 'orders', 'cnpg.io/pvcRole': 'PG_DATA' };
    const spec = {
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1Gi' } },
      storageClassName: 'standard',
    };
    await world.make(VolumeClaims, { metadata: { ...inside('orders-1'), labels }, spec });
    const report = (storage: string) =>
      world.edit(
        VolumeClaims,
        inside('orders-1'),
        (it) => (it.status = { phase: 'Bound', capacity: { storage } }),
        'status',
      );
    await report('1Gi');
    await world.edit(
      PostgresClusters,
      orders.engineRef,
      ({ status }) => (status.phase = 'Not enough disk space'),
      'status',
    );
    const expansion = await ask('expand', 'ExpandStorage', { size: '2Gi' });
    await untilEqual(
      'the claim',
      async () => (await world.get(VolumeClaims, inside('orders-1'))).spec.resources.requests.storage,
      '2Gi',
    );
    await report('2Gi');
    await expansion.shows(/^Succeeded/);
  });

  step(
    'a plane with no allowed Project takes no new service, and cannot be given another Project',
    async () => {
      const allow = (projects: string[]) =>
        hub.world.edit(Planes, { name: site.name }, ({ spec }) => (spec.allowedProjects = projects));
      await expect(allow(['grow', 'other'])).rejects.toThrow(/cannot be shared with other Projects/);
      await allow([]);
      const late = await new Service(hub, at('late')).create();
      await late.shows('Placed', /^Pending ClusterNotEligible: AllowedProjects/);
      await allow(['grow']);
      await late.ready();
    },
  );

  step('no password is in any history, log, Event or status', () =>
    expectNoSecret(hub, ['serviceOperation'], passwords),
  );
}
