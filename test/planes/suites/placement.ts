/** From an apply to a running instance, and all that refuses one. */
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ConfigMaps } from '../../../src/api/kinds.js';
import {
  Dispositions,
  KdcClusters,
  ManagedServices,
  Planes,
  Plans,
  ProviderProfiles,
} from '../../../src/api/services/kinds.js';
import { PostgresClusters } from '../../../src/families/postgresql/kinds.js';
import { Daemon, httpOk } from '../../../src/sandbox/daemon.js';
import { freePort } from '../../../src/sandbox/ports.js';
import type { Hub } from '../../support/hub.js';
import { createPlan, Service } from '../../support/service.js';
import { conditionOf, HUB } from '../../support/site.js';
import { until, untilEqual } from '../../support/world.js';

export function placement(hub: Hub) {
  const service = (namespace: string, name: string, spec = {}) =>
    new Service(hub, { namespace, name }).create(spec);

  test('the example becomes a PostgreSQL cluster, which follows its edits and not those of its plan or its tenant', async () => {
    const site = await hub.active('acme');
    await hub.world.run('kubectl', ['apply', '-f', 'examples/service.yaml']);
    const orders = await new Service(hub, { namespace: 'acme', name: 'orders' }).ready();
    const resources = { cpu: '1', memory: '2Gi' };
    expect((await orders.engine()).spec).toMatchObject({
      instances: 1,
      imageName: expect.stringMatching(/postgresql:17\.10-/),
      resources: { requests: resources, limits: resources },
      storage: { size: '10Gi', storageClass: 'standard' },
      bootstrap: { initdb: { database: 'orders', owner: 'orders' } },
    });
    expect(await orders.disposition()).toMatchObject({
      metadata: {
        labels: {
          'services.kube-dc.com/project': 'acme',
          'services.kube-dc.com/service': 'orders',
          'services.kube-dc.com/placement': (await orders.deployment()).metadata.name,
        },
      },
      spec: {
        project: 'acme',
        dataPlane: site.name,
        generation: 1,
        binding: (await site.registration()).binding,
        capacity: { ...resources, storage: '10Gi' },
      },
      status: { outcome: 'Active' },
    });
    expect((await hub.world.run('kubectl', ['get', 'msvc', '-n', 'acme'])).stdout).toMatch(
      /orders +postgresql-tenant +prod +Ready/,
    );

    const { engineVersion } = (await hub.world.get(Plans, { name: 'postgresql-tenant' })).spec;
    const setVersion = (version: number) =>
      hub.world.edit(Plans, { name: 'postgresql-tenant' }, ({ spec }) => (spec.engineVersion = version));
    onTestFinished(() => setVersion(engineVersion));
    await setVersion(18);
    await orders.change({ topology: { instances: 4 } });
    await orders.shows('Accepted', /^Ready PlanNotEntitled: .*from 1 to 3, not 4/);
    await orders.change({ topology: { instances: 2 } });
    await orders.shows('Ready', /^Ready .*2 of 2/);
    const { revision, signedRevision } = (await orders.deployment()).spec;
    expect([revision, signedRevision]).toEqual([2, (await orders.record('order-revision')).token]);
    expect((await orders.disposition()).status.capacity).toMatchObject({ cpu: '2', storage: '20Gi' });

    const charged = async () => (await orders.disposition()).status.capacity.cpu;
    await orders.change({ topology: { instances: 3 } });
    await orders.shows('Ready', /^Ready .*3 of 3/);
    const sending = site.link.hold(({ method, url }) => method === 'PUT' && url.includes('runner-order-'));
    await orders.change({ topology: { instances: 2 } });
    await sending.reached;
    expect(await charged()).toBe('3');
    sending.release();
    await untilEqual('the charge', charged, '2');
    await orders.shows('Ready', /^Ready .*2 of 2/);

    const engine = (change, subresource?) =>
      hub.tenant.world.edit(PostgresClusters, orders.engineRef, change, subresource);
    await engine(
      ({ metadata, spec }) =>
        Object.assign(metadata, { annotations: { 'sandbox.tenure/mode': 'manual' } }) &&
        (spec.imageName = 'other'),
    );
    await until(
      'the image to be put back',
      () => orders.engine(),
      ({ spec }) => spec.imageName.includes(':17.10-'),
    );
    await engine(({ status }) => (status.readyInstances = 1), 'status');
    await orders.shows('Ready', /^Degraded EngineDegraded: 1 of 2/);
    await engine(({ status }) => (status.phase = 'Cluster is unrecoverable <b>\u001b[2J`x`'), 'status');
    await orders.shows('Ready', /^Failed EngineFailed: .*unrecoverable <b> \[2J`x`$/);
    await hub.tenant.world.remove(PostgresClusters, orders.engineRef);
    await orders.shows('Ready', /^Failed .*is not created again/);
  });

  test('what a plan does not allow is rejected in words, and is placed once it is allowed', async () => {
    await hub.active('admission');
    const cases = [
      [{ planRef: { name: 'later' } }, /PlanNotEntitled: there is no ManagedServicePlan later/],
      [
        { placement: { mode: 'ProviderShared' } },
        /PlanNotEntitled: .*must be TenantCluster, not ProviderShared/,
      ],
      [
        { parameters: { database: 'template1', databse: 'x' } },
        /ParameterSchemaRejected: .*database is reserved.*has no field databse/,
      ],
    ] as const;
    const [later] = await Promise.all(
      cases.map(async ([spec, message], index) => {
        const rejected = await service('admission', `wrong-${index}`, spec);
        expect((await rejected.shows('Accepted', message)).phase).toBe('Rejected');
        return rejected;
      }),
    );
    await createPlan(hub.world, 'later', { capacity: { storageClass: null } });
    await later?.ready();
    expect((await later?.engine())?.spec.storage.storageClass).toBe('standard');
  });

  test('each refusal of a placement names its cause, and is tried again when that clears', async () => {
    const earlier = await hub.site('refusals', { unchained: true });
    await earlier.reaches('Bootstrapping');
    const orders = await service('refusals', 'orders');
    await orders.shows('Placed', /^Pending ClusterNotRegistered: .*its plane is Bootstrapping/);
    await earlier.destroy();
    await orders.shows('Placed', /^Pending ClusterNotFound/);
    const site = await hub.site('refusals', {
      annotations: { 'services.kube-dc.com/data-plane': undefined },
    });
    await orders.shows('Placed', /^Pending ClusterIncarnationChanged/);

    const { storageClasses } = (await hub.world.get(ProviderProfiles, { name: 'example' })).spec;
    const setClasses = (classes) =>
      hub.world.edit(ProviderProfiles, { name: 'example' }, ({ spec }) => (spec.storageClasses = classes));
    await setClasses([{ name: 'standard' }]);
    await site.annotate('services.kube-dc.com/data-plane', 'enabled');
    await site.grant('first');
    await orders.shows('Placed', /^Pending ClusterNotEligible: Capacity: the plane's storage is unknown/);
    await setClasses([{ name: 'standard' }, { name: 'fast', planeStorageBudget: '1Ti' }]);
    await orders.shows(
      'Placed',
      /ClusterNotEligible: Capacity: it needs 1Gi of the budget of storage class standard, where 0 of 0 is free/,
    );
    await setClasses(storageClasses);
    await orders.ready();

    // There is only one cluster, so the second plane's phase is set by hand.
    const { metadata, spec } = await hub.world.get(KdcClusters, site.ref);
    const second = await hub.world.make(KdcClusters, {
      metadata: { namespace: 'refusals', name: 'second', annotations: metadata.annotations },
      spec,
    });
    const plane = { name: `dp-${second.metadata.uid}` };
    await until(
      'its plane',
      () => hub.world.get(Planes, plane),
      (it) => it?.status?.registration,
    );
    await hub.world.edit(Planes, plane, ({ status }) => (status.registration.phase = 'Suspended'), 'status');
    const anywhere = await service('refusals', 'anywhere', { placement: null });
    await anywhere.shows('Placed', /^Pending ClusterAmbiguous: .*(prod; second|second; prod)/);
    await hub.world.remove(KdcClusters, second.metadata);
    await anywhere.ready();
  });

  test('twenty services racing on two workers overdraw neither five slots nor a storage budget, nor a ledger that was lost', async () => {
    const { spec } = hub.stack.worker;
    const address = `127.0.0.1:${await freePort()}`;
    const second = new Daemon(
      {
        ...spec,
        logFile: join(hub.stack.folder, 'second.log'),
        probe: () => httpOk(`http://${address}/readyz`),
      },
      expect.fail.bind(undefined, 'it crashed'),
    );
    onTestFinished(() => second.stop());
    await Promise.all([
      second.start({ TENURE_HEALTH_ADDRESS: address }),
      createPlan(hub.world, 'five', { maxInstancesPerProject: 5 }),
      createPlan(hub.world, 'large', { capacity: { storage: '30Gi' } }),
    ]);
    await hub.active('race');

    async function race(plan: string, count: number, refusal: string, winners: number) {
      await Promise.all(
        Array.from({ length: count }, (_, index) =>
          service('race', `${plan}-${index}`, { planRef: { name: plan } }),
        ),
      );
      const reasons = async () => {
        const all = await hub.world.kube.list(ManagedServices, { namespace: 'race' });
        return all
          .filter((it) => it.spec.planRef.name === plan)
          .map((it) => conditionOf(it, 'Ready')?.reason);
      };
      const ready = (all: string[]) => all.filter((it) => it === 'EngineReady').length;
      // A late heartbeat makes the plane refuse them all for a moment.
      const settled = await until(
        'every result',
        reasons,
        (all) => ready(all) >= winners && all.every((it) => it === refusal || it === 'EngineReady'),
      );
      expect(ready(settled)).toBe(winners);
    }
    await race('five', 20, 'PlanQuotaExceeded', 5);
    await race('large', 20, 'ClusterNotEligible', 3);
    const held = () =>
      hub.world.kube.list(Dispositions, {
        namespace: HUB,
        labelSelector: 'services.kube-dc.com/project=race',
      });
    expect(await held()).toHaveLength(8);

    await hub.world.remove(ConfigMaps, { namespace: HUB, name: 'ledger-race' });
    await (
      await service('race', 'late', { planRef: { name: 'large' } })
    ).shows('Placed', /it needs 30Gi .* where 5Gi of 100Gi is free/);
    await untilEqual('the dispositions', async () => (await held()).length, 8);
  });
}
