/** @module-tag slow */
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { expect, onTestFinished, test } from 'vitest';
import { ownStack } from '../support/isolated.js';
import { inside, until } from '../support/world.js';

const rig = ownStack({ env: { TENURE_WATCH_PERIOD: '4s' } });

const watchOf =
  (plural: string) =>
  ({ url }) =>
    url.includes(`/${plural}?`) && url.includes('watch=true');

test('a watch that stays open and goes silent shows in readiness, is replaced, and catches up', async () => {
  const { world, proxy } = rig;
  const silenced = proxy.intercept(watchOf('tenants'), (response) => response.writeHead(200).flushHeaders());
  proxy.mute(watchOf('tenants'));
  await world.create('unseen');

  const { status } = await until(
    'readiness to tell',
    () => rig.health('/readyz'),
    ({ text }) => /watch of tenants.kubespaces.io: .*silent/.test(text),
  );
  expect(status).toBe(503);
  expect((await rig.health('/healthz')).status).toBe(200);
  expect((await world.tenant('unseen')).status).toEqual({ observedGeneration: -1 });

  silenced();
  await world.reaches('unseen', 'Ready');
  await rig.stack.worker.ready();
});

test('a Tenant that is replaced by a namesake within a gap is served as a new one', async () => {
  const { world, proxy } = rig;
  await world.provision('twin', { targetNamespace: 'first-twin' });
  await world.settle('twin');
  const { runId } = await world.workflow('twin').describe();
  const blind = proxy.hold(({ url }) => url.includes('/tenants?'));
  proxy.cut(watchOf('tenants'));
  await world.run('kubectl', [
    'patch',
    'tenant',
    'twin',
    '--type=merge',
    '-p',
    '{"metadata":{"finalizers":null}}',
  ]);
  await world.destroy('twin');
  const { uid } = (await world.create('twin', { targetNamespace: 'second-twin' })).metadata;
  blind.release();

  await world.reaches('twin', 'Ready');
  expect(await world.workflow('twin').query('status')).toMatchObject({ uid });
  expect((await world.workflow('twin', runId).describe()).status.name).toBe('CONTINUED_AS_NEW');
  // Taking the finalizer off is how to keep what a tenant had.
  await world.run('kubectl', ['get', 'statefulset', 'twin', '-n', 'first-twin']);
});

test.for([
  ['403', 403, { kind: 'Status', message: 'namespaces is forbidden' }],
  ['404 that names no object', 404, {}],
] as const)('a %s for the namespace is not taken for its absence', async ([, code, body]) => {
  const { world, proxy } = rig;
  const name = `unreadable-${code}`;
  await world.provision(name);
  const refusing = proxy.intercept(
    ({ url }) => url === `/api/v1/namespaces/${inside(name).namespace}`,
    (response) => response.writeHead(code).end(JSON.stringify(body)),
  );
  await world.delete(name);
  expect(
    (await world.reaches(name, 'Deleting', /cannot remove .* will try again/)).metadata.finalizers,
  ).toHaveLength(1);
  refusing();
  await world.gone(name);
});

test('a 429 with Retry-After, and a lost connection, are ridden out without a failure', async () => {
  const { world, proxy } = rig;
  const once = (path: string, handle) => {
    const end = proxy.intercept(
      ({ method, url }) => method === 'POST' && url.includes(path),
      (response) => {
        end();
        handle(response);
      },
    );
  };
  once('/throttled/resourcequotas', (response) => response.writeHead(429, { 'retry-after': '1' }).end());
  once('/throttled/limitranges', (response) => response.destroy());
  await world.provision('throttled', { targetNamespace: 'throttled', resources: { cpu: 4 } });
  expect(
    proxy.calls.filter(
      ({ method, url }) => method === 'POST' && /\/throttled\/(resourcequotas|limitranges)/.test(url),
    ),
  ).toHaveLength(4);
  expect((await world.events('throttled')).filter(({ type }) => type === 'Warning')).toEqual([]);
});

test.skipIf(!existsSync('/proc/self/fd'))('a hundred reconnects leave no descriptor behind', async () => {
  const { proxy, stack } = rig;
  await rig.restartWorker({ TENURE_WATCH_PERIOD: '1s' });
  onTestFinished(() => rig.restartWorker());
  const descriptors = async () => (await readdir(`/proc/${stack.worker.pid}/fd`)).length;
  const before = await descriptors();
  const isWatch = ({ url }) => url.includes('watch=true');
  proxy.calls.length = 0;
  await until('a hundred reconnects', () => (proxy.cut(isWatch), proxy.calls.filter(isWatch).length >= 100));
  await stack.worker.ready();
  // Observations of tenants may have grown the pool of kept-alive connections a little.
  await expect.poll(descriptors).toBeLessThan(before + 30);
});
