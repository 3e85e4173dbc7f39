import { describe, expect, test } from 'vitest';
import { swapStatus } from '../../src/activities/writes.js';
import { ManagedServices, ServiceBindings } from '../../src/api/services/kinds.js';
import { sharedWorld } from '../support/shared.js';

const world = sharedWorld();

/** The registrar is off in this stack, so nothing else writes to a binding. */
async function binding(name: string, status?: object) {
  const created = await world.make(ServiceBindings, {
    metadata: { namespace: 'default', name },
    spec: { serviceRef: { name: 'orders' }, consumer: { namespace: 'shop' }, delivery: { secretName: 'db' } },
  });
  return status ? world.kube.replaceStatus(ServiceBindings, created, status) : created;
}

describe.concurrent.for([
  ['absent', undefined],
  ['present', { dataPlane: 'dp-first' }],
] as const)('a write over a status that was %s', ([name, status]) => {
  test('is a conflict and changes nothing if the status has changed since', async () => {
    const stale = await binding(`stale-${name}`, status);
    const newer = await world.kube.replaceStatus(ServiceBindings, stale, { dataPlane: 'dp-newer' });

    await expect(
      world.kube.replaceStatus(ServiceBindings, stale, { dataPlane: 'dp-late' }),
    ).rejects.toMatchObject({ status: 409 });
    expect(await world.get(ServiceBindings, stale.metadata)).toEqual(newer);
  });

  test('is a conflict and changes nothing if a namesake has replaced the object', async () => {
    const stale = await binding(`replaced-${name}`, status);
    await world.remove(ServiceBindings, stale.metadata);
    const namesake = await binding(`replaced-${name}`, status);

    await expect(
      world.kube.replaceStatus(ServiceBindings, stale, { dataPlane: 'dp-late' }),
    ).rejects.toMatchObject({ status: 409 });
    expect(await world.get(ServiceBindings, stale.metadata)).toEqual(namesake);
  });

  test('succeeds if only the spec has changed, and keeps that change', async () => {
    const created = await world.make(ManagedServices, {
      metadata: { namespace: 'default', name: `respecified-${name}` },
      spec: { classRef: { name: 'postgresql' }, planRef: { name: 'small' } },
    });
    const read = status
      ? await world.kube.replaceStatus(ManagedServices, created, { phase: 'Pending' })
      : created;
    await world.edit(ManagedServices, read.metadata, ({ spec }) => (spec.topology = { instances: 2 }));

    await world.kube.replaceStatus(ManagedServices, read, { phase: 'Ready' });
    expect(await world.get(ManagedServices, read.metadata)).toMatchObject({
      spec: { topology: { instances: 2 } },
      status: { phase: 'Ready' },
    });
  });
});

test('a write that lands after its own retry, and after the next write, changes nothing', async () => {
  const { metadata } = await binding('late');
  const write = async (report: object, before: object) =>
    (await swapStatus({ kube: world.kube } as any, ServiceBindings, metadata, { report, before })).state;
  const [first, next] = ['dp-first', 'dp-next'].map((dataPlane) => ({ dataPlane, conditions: [] }));

  expect([await write(first, {}), await write(next, first)]).toEqual(['Done', 'Done']);
  expect(await write(first, {})).toBe('Superseded');
  expect((await world.get(ServiceBindings, metadata)).status).toEqual(next);
});

test('a status with characters that the API server escapes can be replaced', async () => {
  const read = await binding('escaped', { dataPlane: '<a&b>' });
  const written = await world.kube.replaceStatus(ServiceBindings, read, { dataPlane: 'dp-next' });
  expect(written.status).toEqual({ dataPlane: 'dp-next' });
});

test('a status that the schema refuses is not taken for a conflict', async () => {
  const read = await binding('invalid');
  await expect(world.kube.replaceStatus(ServiceBindings, read, { dataPlane: 7 })).rejects.toMatchObject({
    status: 422,
  });
});
