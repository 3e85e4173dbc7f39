/** A credential's way to an application. */
import { expect, test } from 'vitest';
import { Events, Namespaces, Secrets } from '../../../src/api/kinds.js';
import { ServiceBindings } from '../../../src/api/services/kinds.js';
import { recordId } from '../../../src/kube/ids.js';
import type { Hub } from '../../support/hub.js';
import { Service } from '../../support/service.js';
import { conditionOf } from '../../support/site.js';
import { textIn, until, untilEqual } from '../../support/world.js';

const PASSWORD = 'marker-of-the-password';

export function bindings(hub: Hub) {
  const at = (name: string) => ({ namespace: 'bound', name });
  const bind = (name: string, namespace: string, delivery = {}) =>
    hub.world.make(ServiceBindings, {
      metadata: at(name),
      spec: {
        serviceRef: { name: 'orders' },
        consumer: { namespace },
        delivery: { secretName: name, ...delivery },
      },
    });
  const shows = (name: string, pattern: RegExp) =>
    until(
      `binding ${name} to be ${pattern}`,
      async () => conditionOf(await hub.world.get(ServiceBindings, at(name)), 'Ready'),
      (it) => pattern.test(`${it?.status} ${it?.reason}: ${it?.message}`),
    );
  const unbind = async (name: string) => {
    await hub.world.remove(ServiceBindings, at(name));
    await untilEqual(`binding ${name}`, () => hub.world.get(ServiceBindings, at(name)), undefined);
  };
  async function delivered(namespace: string, name: string): Promise<any> {
    const secret = await hub.tenant.world.get(Secrets, { namespace, name });
    return (
      secret &&
      Object.fromEntries(Object.entries<string>(secret.data).map(([key, value]) => [key, atob(value)]))
    );
  }

  test('a Secret is delivered inside the cluster, kept current, and taken back; no other is touched, and none reaches the hub', async () => {
    const site = await hub.active('bound');
    await hub.tenant.world.make(Secrets, {
      metadata: { namespace: 'default', name: 'taken' },
      data: { mine: btoa('mine') },
    });
    await Promise.all([
      bind('db', 'default'),
      bind('taken', 'default'),
      bind('system', 'kube-system'),
      bind('replicas', 'later', { endpointName: 'read-only' }),
    ]);
    await shows('db', /^False CredentialPending: the Project has no service orders/);
    await shows('system', /^False ConsumerNamespaceRejected/);
    const orders = await (
      await new Service(hub, at('orders')).create({ parameters: { database: 'orders' } })
    ).ready();

    await shows('db', /^True CredentialDelivered/);
    const source = { namespace: orders.namespace, name: 'orders-app' };
    const { password } = await delivered(source.namespace, source.name);
    expect(await delivered('default', 'db')).toEqual({
      ...{
        host: `orders-rw.${orders.namespace}.svc.cluster.local`,
        port: '5432',
        dbname: 'orders',
        username: 'orders',
      },
      ...{ password, 'ca.crt': 'a fake certificate', sslmode: 'verify-full' },
      uri: `postgresql://orders:${password}@orders-rw.${orders.namespace}.svc.cluster.local:5432/orders?sslmode=verify-full`,
    });
    await shows('taken', /^False CredentialPending: Secret default\/taken exists, and is not this binding's/);
    await shows('replicas', /^False ConsumerNamespaceRejected: the cluster has no namespace later/);
    await hub.tenant.world.make(Namespaces, { metadata: { name: 'later' } });
    await shows('replicas', /^True/);
    expect((await delivered('later', 'replicas')).host).toMatch(/^orders-ro\./);

    await hub.tenant.world.edit(Secrets, source, ({ data }) => (data.password = btoa(PASSWORD)));
    await hub.tenant.world.remove(Secrets, { namespace: 'later', name: 'replicas' });
    const passwords = async () => [
      (await delivered('default', 'db'))?.password,
      (await delivered('later', 'replicas'))?.password,
    ];
    await untilEqual('both passwords', passwords, [PASSWORD, PASSWORD]);

    const runner = '--as=system:serviceaccount:kube-dc-service-runner:runner';
    await expect(hub.tenant.world.run('kubectl', ['delete', 'secret', 'taken', runner])).rejects.toThrow(
      /only the Secrets of bindings/,
    );

    // What a Project is left with when its Tenant, and so the plane's name, has gone to another Project.
    const leftover = { namespace: 'default', name: 'leftover' };
    const { spec } = await hub.world.get(ServiceBindings, at('db'));
    const { uid } = (await hub.world.make(ServiceBindings, { metadata: leftover, spec })).metadata;
    const readLeftover = () => hub.world.get(ServiceBindings, leftover);
    await until('its status', readLeftover, ({ status }) => status);
    await hub.world.edit(ServiceBindings, leftover, ({ status }) => (status.dataPlane = site.name), 'status');
    await hub.world.remove(ServiceBindings, leftover);
    await untilEqual('the leftover', readLeftover, undefined);
    expect(site.link.calls.filter(({ url }) => url.includes(recordId(uid)))).toEqual([]);

    await hub.tenant.managed.runner?.stop();
    await Promise.all([unbind('replicas'), unbind('taken')]);
    expect([await delivered('later', 'replicas'), await delivered('default', 'taken')]).toEqual([
      undefined,
      { mine: 'mine' },
    ]);
    hub.tenant.managed.runner?.launch();

    await orders.delete();
    await orders.gone();
    await new Service(hub, at('orders')).create();
    await shows('db', /^False ServiceIdentityChanged/);
    expect((await delivered('default', 'db')).password).toBe(PASSWORD);

    const history = await hub.world.temporal.workflow.getHandle('binding/bound/db').fetchHistory();
    const said = textIn([history, await hub.world.kube.list(Events), await hub.world.workerLog()]);
    expect(said).toContain('"secretName":"db"');
    expect(said).not.toMatch(new RegExp(`${PASSWORD}|${btoa(PASSWORD)}`));
    expect(site.link.calls.filter(({ url }) => url.includes(`${orders.namespace}/secrets/orders-`))).toEqual(
      [],
    );
    await unbind('db');
    expect(await delivered('default', 'db')).toBeUndefined();
  });
}
