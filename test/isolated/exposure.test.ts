/** @module-tag slow */
import { beforeEach, describe, expect, test } from 'vitest';
import { Certificates, Gateways, ReferenceGrants, Secrets, TLSRoutes } from '../../src/api/kinds.js';
import { createGateways, EXPOSURE_VALUES } from '../../src/sandbox/gateways.js';
import { installThirdParty } from '../../src/sandbox/third-party.js';
import { census } from '../support/census.js';
import { expectExposure } from '../support/exposure.js';
import { ownStack } from '../support/isolated.js';
import { upstream } from '../support/stack.js';
import { atGateways, readyOf, until } from '../support/world.js';

const foreign = (index: number) => ({
  name: `foreign-${index}`,
  port: 8000 + index,
  protocol: 'HTTP',
  allowedRoutes: { namespaces: { from: 'All' } },
});

const env = { KUBESPACES_EXTERNAL_DNS_TARGET: 'edge.tenure.test' };
const VERSIONS = [
  ['1.3', 'v1alpha2', 'v1beta1'],
  ['1.6', 'v1', 'v1'],
] as const;

describe.for(VERSIONS)('before Gateway API %s is installed', ([gatewayApi]) => {
  const rig = ownStack({
    values: EXPOSURE_VALUES,
    thirdParty: { gatewayApi, without: [Gateways, TLSRoutes, ReferenceGrants, Certificates] },
  });

  test('a missing CRD or Gateway is named with its fix, blocks no deletion, and the tenant goes on when it appears', async () => {
    const { world } = rig;
    const fails = (reason: string, message: RegExp) => world.fails('acme', reason, message);
    await Promise.all([world.create('acme'), world.create('unwanted')]);
    await fails('NetworkingFailed', /does not serve Gateway .*; install the CRDs of Gateway API/);
    await world.reaches('unwanted', 'Failed');
    await world.destroy('unwanted');
    expect((await rig.health('/readyz')).status).toBe(200);

    await installThirdParty(world.kube, { gatewayApi, upstream, without: [Certificates, TLSRoutes] });
    await fails(
      'NetworkingFailed',
      /Gateway gateway-system\/api does not exist; create it, or correct KUBESPACES_GATEWAY_NAMESPACE/,
    );
    await createGateways(world.kube);
    await fails('NetworkingFailed', /does not serve TLSRoute/);
    await installThirdParty(world.kube, { gatewayApi, upstream, without: [Certificates] });
    await fails('AppsNetworkingFailed', /does not serve Certificate .*; install the CRDs of cert-manager/);
    await world.wakes('acme', () => installThirdParty(world.kube, { gatewayApi, upstream }));
    await world.reaches('acme', 'Ready');

    await world.remove(Gateways, atGateways('apps'));
    await fails('AppsNetworkingFailed', /Gateway gateway-system\/apps does not exist/);
    await createGateways(world.kube);
    await world.reaches('acme', 'Ready');
  });
});

describe.for(VERSIONS)('on Gateway API %s', ([gatewayApi, routeVersion, grantVersion]) => {
  const rig = ownStack({ expose: true, env, thirdParty: { gatewayApi } });
  const listeners = async () => (await rig.world.get(Gateways, atGateways('apps'))).spec.listeners;
  const setListeners = (change) =>
    rig.world.edit(Gateways, atGateways('apps'), (it) => (it.spec.listeners = change(it.spec.listeners)));

  beforeEach(async () => {
    const before = await listeners();
    return async () => {
      await rig.world.run('kubectl', ['delete', 'tenants', '--all']);
      await setListeners(() => before);
    };
  });

  test("a tenant's route, grant, listener and certificate serve that tenant alone", () =>
    expectExposure(rig.world, routeVersion, grantVersion));

  test("someone else's Secret that appears after a new tenant was observed gets no Certificate", async () => {
    const { world, proxy } = rig;
    const held = proxy.hold(({ method, url }) => method === 'POST' && url.includes('/tlsroutes'));
    await world.create('overtaken');
    await held.reached;
    const ref = atGateways('overtaken-apps-tls');
    await world.make(Secrets, { metadata: ref, data: { 'tls.key': btoa('theirs') } });
    held.release();

    await world.fails('overtaken', 'AppsNetworkingFailed', /Secret .* was not created for this Tenant/);
    expect(await world.get(Certificates, ref)).toBeUndefined();
  });

  test('at the moment a Tenant disappears, the cluster has the objects that it had before', async () => {
    const { world } = rig;
    const before = await census(world);
    await world.provision('transient', { resources: { memory: '8Gi' } });
    const during = await census(world);
    expect(during.filter((line) => line.includes('transient')).length).toBeGreaterThan(15);

    await world.delete('transient');
    await world.gone('transient');
    expect(await census(world)).toEqual(before);
  });

  test('the tenant that would be the 65th listener says the Gateway is full, and goes on when a slot frees', async () => {
    const { world } = rig;
    await world.provision('acme');
    await setListeners((all) => [
      ...all,
      ...Array.from({ length: 64 - all.length }, (_, index) => foreign(index)),
    ]);
    await world.create('latecomer');
    const tenant = await world.reaches(
      'latecomer',
      'Failed',
      /Gateway gateway-system\/apps is full: it has the 64 listeners/,
    );
    expect(readyOf(tenant).reason).toBe('AppsNetworkingFailed');
    expect((await world.tenant('acme')).status.phase).toBe('Ready');

    expect(await world.get(Certificates, atGateways('latecomer-apps-tls'))).toBeUndefined();
    await world.wakes('latecomer', () => setListeners((all) => [...all.slice(0, -1), foreign(99)]));

    await world.delete('acme');
    await world.reaches('latecomer', 'Ready');
    expect(await listeners()).toHaveLength(64);
  });

  test('tenants created while the Gateway is applied again without their listeners all get them, and foreign ones are untouched', async () => {
    const { world } = rig;
    const theirs = [foreign(1), foreign(2)];
    const names = Array.from({ length: 20 }, (_, index) => `crowd-${index}`);
    await setListeners(() => theirs);
    await Promise.all(names.map((name) => world.create(name)));
    for (const count of [3, 6, 9]) {
      await until(
        `${count} listeners of tenants`,
        listeners,
        ({ length }) => length >= theirs.length + count,
      );
      await setListeners(() => theirs);
    }

    const expected = [...theirs.map(({ name }) => name), ...names.map((name) => `t-${name}`)].sort();
    await expect.poll(async () => (await listeners()).map(({ name }) => name).sort()).toEqual(expected);
    await Promise.all(names.map((name) => world.reaches(name, 'Ready')));
    expect((await listeners()).slice(0, 2)).toEqual(theirs);
  });
});
