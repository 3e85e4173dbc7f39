/** One isolated tenant, from its first workload to its teardown. */
import { beforeAll, expect, test } from 'vitest';
import { kind, ResourceQuotas, Secrets, Services, VolumeClaims } from '../../src/api/kinds.js';
import { census } from '../support/census.js';
import { inside, until, untilEqual } from '../support/world.js';
import { serverPod, world } from './support/cluster.js';
import { api, appHost, apps, routeFor, throughApiGateway, throughAppsGateway } from './support/gateway.js';
import { ISOLATED, ownTenants } from './support/tenant.js';

const { shop } = ownTenants({ shop: { ...ISOLATED, resources: { cpu: 3, memory: '6Gi', storage: '10Gi' } } });

beforeAll(() => shop.serve('store').then(() => undefined));

const restarts = async () =>
  (await world.events(shop.name)).filter(({ reason }) => reason === 'ControlPlaneRestarted').length;

test('a Ready tenant has a kubeconfig that works', async () => {
  const { status } = await world.reaches(shop.name, 'Ready');
  expect(status).toMatchObject({ kubeconfigSecretRef: { name: `vc-${shop.name}` }, ...ISOLATED });
  expect(await shop.kubectl(['get', 'namespace', 'store', '-o', 'name'])).toBe('namespace/store');
});

test('a workload runs, and resolves its Service by DNS', async () => {
  expect(await shop.answers('store')).toBe(shop.name);
});

test('a workload counts against the quota, beside the 2 CPU and 4266Mi of an idle tenant', async () => {
  const limits = async () => {
    const { used } = (await world.get(ResourceQuotas, inside(shop.name, `${shop.name}-quota`))).status;
    return [used['limits.cpu'], used['limits.memory']];
  };
  await untilEqual('the limits in use', limits, ['2100m', `${4266 + 64}Mi`]);

  const greedy: any = serverPod('greedy', '');
  greedy.spec.containers[0].resources.limits.cpu = '1';
  await shop.apply('store', greedy);
  await shop.refusal('store', 'greedy', /exceeded quota/);
  expect(await shop.hostPods('app=greedy')).toEqual([]);
  await shop.kubectl(['delete', 'pod', 'greedy', '-n', 'store']);
});

test('its API is reached through the Gateway with the exported kubeconfig', async ({ skip }) => {
  skip(!api.url, api.missing);
  const answer = await until(
    'the API to answer',
    () => throughApiGateway(shop, '/api/v1/namespaces/store'),
    ({ status }) => status === 200,
  );
  expect(JSON.parse(answer.body).metadata.name).toBe('store');
});

test('an app outside the default namespace is served through the Gateway, with its own certificate', async ({
  skip,
}) => {
  skip(!apps.url, apps.missing);
  const host = appHost(shop, 'www');
  await shop.apply('store', routeFor('www', host));
  const { names } = await until(
    'the app to answer',
    () => throughAppsGateway(host),
    ({ body }) => body === shop.name,
  );
  expect(names).toContain(host.replace('www', 'DNS:*'));
});

test('it sleeps with no pod running, and wakes with its workload, while a Job with no retries has failed', async () => {
  const { metadata, spec } = serverPod('once', '');
  const template = { metadata: { labels: metadata.labels }, spec: { ...spec, restartPolicy: 'Never' } };
  await shop.apply('store', {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata,
    spec: { backoffLimit: 0, template },
  });
  await shop.runningPod('app=once');
  await world.change(shop.name, { sleep: true });
  await world.reaches(shop.name, 'Sleeping');
  expect((await shop.hostPods()).filter(({ status }) => status.phase === 'Running')).toEqual([]);
  await untilEqual('its pods', () => shop.hostPods(), []);

  await world.change(shop.name, { sleep: null });
  await world.reaches(shop.name, 'Ready');
  expect(await shop.answers('store')).toBe(shop.name);
  await shop.kubectl(['wait', 'job/once', '-n', 'store', '--for=condition=Failed', '--timeout=3m']);
});

test('a deleted kubeconfig is written again, after one restart', async () => {
  const before = await restarts();
  const secret = inside(shop.name, `vc-${shop.name}`);
  await world.remove(Secrets, secret);
  await until('a new kubeconfig', () => world.get(Secrets, secret));
  await world.reaches(shop.name, 'Ready');
  expect(await shop.answers('store')).toBe(shop.name);
  expect(await restarts()).toBe(before + 1);
});

test('after its Service is deleted, a new workload is synced and stays', async () => {
  const before = await restarts();
  await world.remove(Services, inside(shop.name));
  await until('a restart', restarts, (count) => count > before);
  await world.reaches(shop.name, 'Ready');
  const { uid } = (await world.get(Services, inside(shop.name))).metadata;
  await shop.apply('store', serverPod('late', ''));
  expect((await shop.runningPod('app=late')).metadata.ownerReferences).toMatchObject([{ uid }]);
  expect(await restarts()).toBe(before + 1);
});

test("while it is protected, a workload's volume claim can be deleted only in the virtual cluster", async ({
  onTestFinished,
}) => {
  const protect = async (deletionProtection: boolean) => {
    await world.change(shop.name, { deletionProtection });
    await world.reaches(shop.name, 'Ready');
  };
  await protect(true);
  onTestFinished(() => protect(false));
  const metadata = { name: 'orders', labels: { app: 'orders' } };
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await shop.apply('store', { apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec });
  const synced = () =>
    world.kube.list(VolumeClaims, { namespace: shop.namespace, labelSelector: 'app=orders' });
  const claim = await until('the claim on the host', async () => (await synced())[0]);

  await expect(world.remove(VolumeClaims, claim.metadata)).rejects.toThrow(
    'delete it in the virtual cluster',
  );
  await shop.kubectl(['delete', 'persistentvolumeclaim', 'orders', '-n', 'store', '--wait=false']);
  await untilEqual('the claims on the host', synced, []);
});

test('its teardown leaves nothing', async () => {
  const volumes = async () =>
    (await world.kube.list<any>(kind('PersistentVolume', 'persistentvolumes'))).filter(
      ({ spec }) =>
        spec.claimRef?.namespace === shop.namespace && spec.persistentVolumeReclaimPolicy === 'Delete',
    );
  const traces = async () => (await census(world)).filter((line) => line.includes(shop.name));
  expect(await traces()).toContain(`StatefulSet ${shop.namespace} ${shop.name}`);
  await world.destroy(shop.name);
  expect(await traces()).toEqual([]);
  await untilEqual('its volumes', volumes, []);
});
