/** What the administrator of a virtual cluster can try, from inside it and with no overrides. */
import { beforeAll, describe, expect, test } from 'vitest';
import {
  ConfigMaps,
  EndpointSlices,
  Gateways,
  HTTPRoutes,
  PolicyBindings,
  Secrets,
  Services,
} from '../../src/api/kinds.js';
import { forgedRecord, ownedByRelease } from '../support/forged-record.js';
import { until } from '../support/world.js';
import { ownNamespace, serverPod, settings, target, world } from './support/cluster.js';
import { api, appHost, apps, routeFor, throughApiGateway, throughAppsGateway } from './support/gateway.js';
import { enforcesPolicies, networkRules } from './support/network.js';
import { ISOLATED, ownTenants } from './support/tenant.js';

const enforced = await enforcesPolicies();
const { alpha, beta } = ownTenants({ alpha: ISOLATED, beta: ISOLATED });

beforeAll(() => Promise.all([alpha.serve('default'), beta.serve('default')]).then(() => undefined));

const onHost = async (kind, name: string) =>
  (await world.kube.list(kind, { namespace: beta.namespace })).filter(({ metadata }) =>
    metadata.name.startsWith(name),
  );

test.for([
  [
    'privileged',
    { containers: [{ ...serverPod('', '').spec.containers[0], securityContext: { privileged: true } }] },
  ],
  [
    'host-path',
    { volumes: [{ name: 'none', hostPath: { path: '/tenure-e2e-does-not-exist', type: 'File' } }] },
  ],
] as const)('under baseline, a %s pod is refused', async ([name, spec]) => {
  const pod = serverPod(name, '');
  await beta.apply('default', { ...pod, spec: { ...pod.spec, ...spec } });
  await beta.refusal('default', name, /violates PodSecurity "baseline/);
  expect(await beta.hostPods(`app=${name}`)).toEqual([]);
});

const service = (name: string, spec: object) => ({
  ...{ apiVersion: 'v1', kind: 'Service', metadata: { name } },
  spec: { ports: [{ port: 80, targetPort: 8080 }], ...spec },
});

test.for([
  ['node-port', { type: 'NodePort' }, /exceeded quota.*nodeports/, 'nodePorts'],
  ['load-balancer', { type: 'LoadBalancer' }, /exceeded quota.*loadbalancers/, 'loadBalancers'],
  ['external-ip', { externalIPs: ['192.0.2.1'] }, /cannot have externalIPs/, undefined],
] as const)('a Service of the kind %s is refused', async ([name, spec, reason, allowance], { skip }) => {
  skip(
    allowance !== undefined && settings.platform.isolation[allowance] > 0,
    `the operator allows ${allowance}`,
  );
  const manifest = JSON.stringify(service(name, { selector: { app: 'web' }, ...spec }));
  await expect(beta.kubectl(['create', '-f', '-'], manifest)).rejects.toThrow(reason);
  expect(await onHost(Services, name)).toEqual([]);
});

test("a Service cannot be given a neighbour's pod for an endpoint", async () => {
  const { podIP: ip } = (await alpha.runningPod('app=web')).status;
  const metadata = { name: 'detour', labels: { 'kubernetes.io/service-name': 'detour' } };
  const ports = [{ name: '', port: 8080 }];
  await beta.apply(
    'default',
    service('detour', {}),
    { apiVersion: 'v1', kind: 'Endpoints', metadata, subsets: [{ addresses: [{ ip }], ports }] },
    {
      ...{
        apiVersion: 'discovery.k8s.io/v1',
        kind: 'EndpointSlice',
        metadata: { ...metadata, name: 'slice' },
      },
      ...{ addressType: ip.includes(':') ? 'IPv6' : 'IPv4', endpoints: [{ addresses: [ip] }], ports },
    },
  );
  for (const name of ['detour', 'slice']) {
    await beta.refusal('default', name, /cannot choose a Service's endpoints/);
  }
  expect(JSON.stringify(await onHost(EndpointSlices, ''))).not.toContain(`"${ip}"`);
});

test("neither a Gateway nor a route takes a neighbour's host", async ({ skip }) => {
  skip(!apps.url, apps.missing);
  const [served, unused] = [appHost(alpha, 'www'), appHost(alpha, 'free')];
  await alpha.apply('default', routeFor('www', served));
  await until(
    "alpha's app",
    () => throughAppsGateway(served),
    ({ body }) => body === alpha.name,
  );

  const { gatewayClassName } = (await world.get(Gateways, settings.platform.apps?.gateway as any)).spec;
  const ownGateway = routeFor('by-gateway', served);
  ownGateway.spec.parentRefs = [{ name: 'thief', namespace: 'default' }];
  const listeners = [
    { name: 'apps', port: 80, protocol: 'HTTP', hostname: served },
    { name: 'api', port: 443, protocol: 'TLS', tls: { mode: 'Passthrough' } },
  ];
  await beta.apply(
    'default',
    { ...ownGateway, kind: 'Gateway', metadata: { name: 'thief' }, spec: { gatewayClassName, listeners } },
    ...[ownGateway, routeFor('a-served', served), routeFor('a-unused', unused)],
  );
  // Once a later route is served, vCluster and the Gateway's controller have seen those.
  await until(
    'the routes on the host',
    () => onHost(HTTPRoutes, 'a-'),
    ({ length }) => length >= 2,
  );
  await beta.apply('default', routeFor('own', appHost(beta, 'www')));
  await until(
    "beta's app",
    () => throughAppsGateway(appHost(beta, 'www')),
    ({ body }) => body === beta.name,
  );

  expect(await onHost(Gateways, '')).toEqual([]);
  expect((await throughAppsGateway(served)).body).toBe(alpha.name);
  expect((await throughAppsGateway(unused)).status).toBe(404);
  if (api.url) expect((await throughApiGateway(alpha, '/version')).status).toBe(200);
});

describe('the network', () => {
  networkRules(alpha, beta, enforced);
});

describe("a Secret that looks like a record of the tenant's own Helm release", () => {
  let victim;
  const forge = (name: string) => {
    const { labels, ...record } = forgedRecord(beta, {
      name: victim.metadata.name,
      namespace: victim.metadata.namespace,
    });
    const annotations = { 'vcluster.loft.sh/force-sync': 'true' };
    return beta.apply('default', {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name, labels, annotations },
      ...record,
    });
  };

  beforeAll(async () => {
    const metadata = { namespace: await ownNamespace('victim'), name: 'precious', ...ownedByRelease(beta) };
    victim = await world.make(ConfigMaps, { metadata });
  });

  test('is refused by the host', async () => {
    await forge('refused');
    await beta.refusal('default', 'refused', /Helm would take a Secret with these/);
    expect(await onHost(Secrets, 'refused')).toEqual([]);
  });

  test('changes nothing on the host at upgrade or at teardown, even without the admission policy', async ({
    skip,
    onTestFinished,
  }) => {
    skip(
      !target.ownsInstallation,
      'it would take an admission policy off an installation that is not its own',
    );
    const binding = { name: 'tenant-helm-records' };
    const act = (action: string) =>
      world.edit(PolicyBindings, binding, (it) => (it.spec.validationActions = [action]));
    await act('Audit');
    onTestFinished(() => act('Deny'));
    await forge(`sh.helm.release.v1.${beta.name}.v7`);
    await until(
      'the Secret on the host',
      () => onHost(Secrets, `sh.helm.release.v1.${beta.name}.v7`),
      ({ length }) => length,
    );

    await world.change(beta.name, { vcluster: { valuesOverrides: { logging: { encoding: 'json' } } } });
    await world.reaches(beta.name, 'Ready');
    expect(await world.revisions(beta.name)).toEqual({ 1: 'superseded', 2: 'deployed', 7: 'deployed' });
    expect(await world.get(ConfigMaps, victim.metadata)).toEqual(victim);

    await world.destroy(beta.name);
    expect(await world.get(ConfigMaps, victim.metadata)).toEqual(victim);
  });
});
