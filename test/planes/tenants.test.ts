/** Tenants as planes, on a hub that has no CRD of Kube-DC, Cluster API or Kamaji. */
import { beforeAll, expect, test } from 'vitest';
import { accessFrom } from '../../src/activities/plane/sources/source.js';
import { TenantSource } from '../../src/activities/plane/sources/tenant.js';
import { ConfigMaps, Definitions, Namespaces, Tenants } from '../../src/api/kinds.js';
import { ClusterProfiles, Grants, Planes, ProviderProfiles } from '../../src/api/services/kinds.js';
import { freePort } from '../../src/sandbox/ports.js';
import { define, SVELTOS_DEFINITION } from '../../src/sandbox/third-party.js';
import { checkOf, projectAdmin, Shell } from '../support/command.js';
import { ownStack } from '../support/isolated.js';
import { scrape } from '../support/metrics.js';
import { makeBucket, Operation, restoreOf } from '../support/operation.js';
import { makePlan, Service } from '../support/service.js';
import { FAMILY_LABEL, HUB, OPT_IN } from '../support/site.js';
import { upstream } from '../support/stack.js';
import { publishCatalog } from '../support/tenant-cluster.js';
import { PROJECT, TenantSite } from '../support/tenant-site.js';
import { slowTest } from '../support/tiers.js';
import { namespaceOf, until, untilEqual } from '../support/world.js';

const metrics = `127.0.0.1:${await freePort()}`;
const hub = ownStack({
  planes: true,
  direct: true,
  thirdParty: { clusterApi: undefined },
  values: { registrar: { tenantProfile: 'virtual', suspendAfter: '1s' } },
  env: { TENURE_METRICS_ADDRESS: metrics },
});
let shell: Shell;

beforeAll(async () => {
  shell = new Shell(hub.world);
  // With it, any other plane would get its families from Sveltos.
  await define(hub.world.kube, SVELTOS_DEFINITION, upstream);
  await publishCatalog(hub.stack, hub.world);
  await makePlan(hub.world, 'small');
});

/** It does not say that the control plane is hosted. */
const publishProfile = () =>
  hub.world.kube.put(ProviderProfiles, {
    metadata: { name: 'virtual' },
    spec: {
      provider: 'virtual',
      kubernetesAccess: { type: 'VirtualCluster' },
      storageClasses: [{ name: 'standard', planeStorageBudget: '20Gi' }],
    },
  });

async function reservationsOf(project: string) {
  const { data } = await hub.world.get(ConfigMaps, { namespace: HUB, name: `ledger-${project}` });
  return Object.keys(JSON.parse(data['ledger.json']).reservations);
}

async function active(project: string, name: string) {
  await publishProfile();
  const site = await new TenantSite(hub.world, project, name).open('real');
  await site.grant('first');
  await site.reaches('Active');
  return site;
}

test('a Tenant is granted, runs a service, is revoked and reinstated, and its deletion releases the disposition', async () => {
  const { world } = hub;
  const definitions = (await world.kube.list(Definitions)).map(({ metadata }) => metadata.name);
  expect(definitions.filter((it) => /k8s.kube-dc.com|cluster.x-k8s.io|kamaji/.test(it))).toEqual([]);
  const site = await new TenantSite(world, 'acme', 'shop').open('real');
  await site.reaches('Bootstrapping', /^RegistrationAwaitingGrant/);

  const stranger = await site.from('globex');
  await stranger.grant('foreign');
  const { message } = await stranger.grantIs('foreign', /^Refused IncarnationMismatch/);
  expect(message).toMatch(/no Tenant shop with UID .* and the annotation .*project: globex$/);
  await site.grant('miscast', { tenant: undefined, kdcCluster: { name: 'shop', uid: site.uid } });
  await site.grantIs('miscast', /^Refused IncarnationMismatch/);

  await site.grant('first');
  await site.reaches('Bootstrapping', /^ProviderProfileMissing: registrar.tenantProfile names .* virtual,/);
  await publishProfile();
  const { binding } = await site.reaches('Active');
  const namespace = await world.get(Namespaces, { name: namespaceOf('shop') });
  expect(binding).toMatchObject({ clusterUID: site.uid, controlPlaneUID: namespace.metadata.uid });
  expect(namespace.metadata.labels[FAMILY_LABEL]).toBe('enabled');
  await site.shows('FamiliesDelivered', /^True Installed/);
  expect(await world.kube.list(ClusterProfiles)).toEqual([]);
  expect((await site.shows('BackupAdmissionReady', /^True Attested/)).spec).toMatchObject({
    source: { kind: 'Tenant', namespace: 'acme', name: 'shop', uid: site.uid },
    providerProfileRef: { name: 'virtual' },
    allowedProjects: ['acme'],
  });
  await untilEqual('the metric', async () => (await scrape(metrics))['tenure_live_planes{source=Tenant}'], 1);

  // Where it would connect if loopback were not allowed.
  const place = await new TenantSource(world.kube, []).locate(
    { kind: 'Tenant', ...site.ref, uid: site.uid },
    binding,
  );
  expect(accessFrom(await site.kubeconfig(), place, []).server).toBe(
    'https://shop.kubespaces-tenant-shop:443',
  );

  const orders = await (await site.service('orders')).ready();
  expect(await orders.engine()).toBeDefined();
  expect((await orders.disposition()).metadata.labels[OPT_IN]).toBe(`dp-${site.uid}`);
  await (
    await stranger.service('intruder')
  ).shows('Placed', /^Pending ClusterNotFound: the Project has no Tenant shop$/);

  const admin = await projectAdmin(hub, 'acme', 'alice');
  expect(await admin.tenure('plane', 'revoke', 'shop', '--yes')).toMatchObject({ exitCode: 0 });
  await site.reaches('Revoking', /^GrantDeleted/);
  await orders.shows('Ready', /DataPlaneRevoking/);
  const again = await admin.tenure(
    'plane',
    'grant',
    'shop',
    '--uid',
    site.uid,
    '--families=postgresql',
    '--yes',
  );
  expect(again).toMatchObject({ exitCode: 0 });
  expect(await site.reaches('Active', /^Reinstated/)).toMatchObject({ generation: 1 });
  await orders.ready();

  expect(await reservationsOf('acme')).toEqual([orders.dispositionRef.name]);
  await world.delete('shop');
  await orders.outcome('SourceDestroyed');
  expect(await world.get(Namespaces, { name: namespaceOf('shop') })).toBeUndefined();
  await untilEqual('the reservations', () => reservationsOf('acme'), []);
  // The runner may detach the instance, and be released, before the teardown stops it.
  await until(
    'the release to end',
    () => site.registration(),
    (it) => /^(IncarnationGone|Released)$/.test(it.remoteRelease.state),
  );
});

test('a Tenant is told of a missing or unknown Project, and is not bound before it serves', async () => {
  const site = await new TenantSite(hub.world, 'initech', 'slow').open('manual', { [PROJECT]: undefined });
  await site.event('cluster', /^Warning UnknownProject: .* a Project's namespace$/);
  await site.annotate(PROJECT, 'initek');
  await site.event('cluster', /^Warning UnknownProject: .* there is no initek$/);
  expect(await site.plane()).toBeUndefined();

  await site.grant('early');
  await site.grantIs('early', /^Refused IncarnationMismatch/);
  await site.annotate(PROJECT, ' Initech ');
  await site.grantIs('early', /^Bound/);
  const registration = await site.reaches(
    'Bootstrapping',
    /^BindingUnverifiable: Tenant slow is Provisioning, and its/,
  );
  expect(registration.binding).toBeUndefined();
});

slowTest(
  'a Tenant that names another Project withdraws, and serves that one once its plane is deleted',
  async () => {
    const { world } = hub;
    const site = await active('hooli', 'mover');
    const next = await site.from('raviga');
    await site.annotate(PROJECT);
    await site.reaches('Revoking', /^OptInRemoved.*lacks the annotation services.kube-dc.com.project: hooli/);
    await shell.unblock('plane/hooli/mover');
    await site.reaches('Active', /^Reinstated/);

    await site.annotate(PROJECT, 'raviga');
    await site.event('cluster', /^Warning ProjectChanged: it cannot serve Project raviga yet/);
    await next.grant('next');
    expect((await next.grantIs('next', /^Refused/)).message).toContain(
      `its plane ${site.name} belongs to another Project`,
    );
    expect((await shell.json('why', 'grant/raviga/next')).remedies[0].command).toContain(
      `why plane/${site.name}`,
    );
    expect((await shell.tenure('plane', 'grant', 'raviga/mover', '--yes')).stderr).toContain(
      'cannot serve this Project yet',
    );
    expect((await shell.tenure('plane', 'grant', 'hooli/mover', '--yes')).stderr).toContain(
      'belongs to Project raviga',
    );
    await site.expire();
    await site.release('Released');

    const { remedies } = await shell.json('why', `plane/${site.name}`);
    await shell.paste(remedies[0].command);
    expect(await next.reaches('Active')).toMatchObject({ generation: 2, grantRef: { name: 'next' } });
    expect((await world.get(Planes, { name: site.name })).spec.allowedProjects).toEqual(['raviga']);
    await world.destroy('mover');
  },
);

slowTest('a namespace or a Tenant that is made again is another incarnation', async () => {
  const { world } = hub;
  const site = await active('umbrella', 'phoenix');
  const first = await (await site.service('first')).ready();
  const { binding } = await site.registration();
  await world.remove(Namespaces, { name: namespaceOf('phoenix') });
  await first.outcome('SourceDestroyed');
  await site.grantIs('first', /^Consumed/);

  await site.grant('second');
  const renewed = await site.reaches('Active');
  expect(renewed).toMatchObject({ generation: 2, binding: { clusterUID: binding.clusterUID } });
  expect(renewed.binding.controlPlaneUID).not.toBe(binding.controlPlaneUID);
  await (await site.service('second')).ready();

  await world.destroy('phoenix');
  const heir = await new TenantSite(world, 'umbrella', 'phoenix').open('manual');
  await site.grant('stale');
  await site.grantIs('stale', /^Refused IncarnationMismatch/);
  await heir.reaches('Bootstrapping', /^RegistrationAwaitingGrant/);
});

slowTest('a namespace that outlives its Tenant keeps its instance unresolved until it goes too', async () => {
  const { world } = hub;
  const site = await active('wayne', 'saved');
  const orders = await (await site.service('orders')).ready();
  const namespace = { name: namespaceOf('saved') };
  await world.edit(Namespaces, namespace, ({ metadata }) =>
    Object.assign(metadata, { labels: {}, ownerReferences: [] }),
  );
  await site.reaches('Suspended', /^BindingUnverifiable: Tenant saved .* has no namespace of its own/);
  expect((await shell.json('why', 'plane/wayne/saved')).remedies[0].command).toContain('why tenant/saved');

  await world.destroy('saved');
  await site.reaches('Retired', /^SourceDeleting/);
  await site.release('Released');
  expect((await orders.disposition()).status.outcome).toBe('Retained');
  expect(await orders.hasData()).toBe(true);
  await world.remove(Namespaces, namespace);
  await orders.outcome('SourceDestroyed');
});

slowTest(
  'the command registers a Tenant only when told to, and backups are taken and restored there',
  async () => {
    const { world } = hub;
    await publishProfile();
    const site = await new TenantSite(world, 'stark', 'plain').open('real', null);
    await world.reaches('plain', 'Ready');
    expect((await shell.tenure('plane', 'grant', 'stark/plain', '--yes')).stderr).toContain(
      'takes --kind Tenant',
    );
    expect((await world.get(Tenants, { name: 'plain' })).metadata.annotations?.[PROJECT]).toBeUndefined();
    await site.grant('early');
    await site.grantIs('early', /^Refused/);
    const orders = await site.service('orders');
    await orders.shows('Placed', /ClusterNotFound/);
    expect((await shell.unblock('service/stark/orders')).command).toMatch(
      /plane grant stark.plain --kind Tenant/,
    );
    await orders.ready();
    expect(await world.kube.list(Grants, { namespace: 'stark' })).toHaveLength(1);
    expect((await world.run('kubectl', ['get', 'servicedataplanegrants', '-n', 'stark'])).stdout).toMatch(
      /\nearly +plain +Bound/,
    );
    expect(await shell.json('why', 'grant/stark/early')).toMatchObject({ phase: 'Bound', exitCode: 0 });
    expect((await shell.json('status', '-n', 'stark')).counts.plane).toEqual({ Active: 1 });
    expect(checkOf(await shell.json('doctor'), 'Tenant planes')).toMatchObject({ state: 'ok' });

    await makeBucket(world, 'stark');
    const { backupRef } = await (
      await Operation.create(world, orders.ref, 'backup', { type: 'Backup' })
    ).shows(/^Succeeded/);
    await (
      await Operation.create(world, orders.ref, 'restore', restoreOf(backupRef, 'copy'))
    ).shows(/^Succeeded/);
    await new Service({ world, tenant: await site.cluster() }, { namespace: 'stark', name: 'copy' }).ready();

    await world.remove(ProviderProfiles, { name: 'virtual' });
    await site.shows('AcceptingPlacements', /^False .*registrar.tenantProfile names/);
    expect(checkOf(await shell.json('doctor'), 'Tenant planes')).toMatchObject({ state: 'failed' });
    await world.destroy('plain');
  },
);

slowTest('a sleeping Tenant wakes to be a plane, and sleeps again once that has retired', async () => {
  const { world } = hub;
  await publishProfile();
  const site = await new TenantSite(world, 'oscorp', 'dozy').open('real', null);
  await world.change('dozy', { sleep: true });
  await world.reaches('dozy', 'Sleeping');
  const granted = await shell.tenure('plane', 'grant', 'oscorp/dozy', '--kind', 'tenant', '--yes');
  expect(granted).toMatchObject({ exitCode: 0 });
  expect((await world.reaches('dozy', 'Ready')).status.sleep.heldBy).toContain(site.name);
  await site.revoke('dozy');
  await site.expire();
  await world.reaches('dozy', 'Sleeping');
  await world.destroy('dozy');
});
