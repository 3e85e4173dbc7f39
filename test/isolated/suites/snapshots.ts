import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ConfigMaps, Namespaces, Secrets, Tenants, TenantSnapshots } from '../../../src/api/kinds.js';
import { timestamp } from '../../../src/domain/conditions.js';
import { checkOf, Shell } from '../../support/command.js';
import type { Rig } from '../../support/isolated.js';
import { HOUR_MS } from '../../support/sleep.js';
import { noteIn, operators, holdRequests, storeOf, writeNote } from '../../support/snapshot-stack.js';
import { Snapshots } from '../../support/snapshots.js';
import { Claim, makeClass, makeTeam, person, refusalOf } from '../../support/team.js';
import { slowTest } from '../../support/tiers.js';
import { inside, namespaceOf, until, untilEqual, withEnv } from '../../support/world.js';

export function snapshots(rig: Rig) {
  const requestsOf = async (tenant: string) => {
    const selection = { namespace: namespaceOf(tenant), labelSelector: 'vcluster.loft.sh/snapshot-request' };
    return [
      ...(await rig.world.kube.list(Secrets, selection)),
      ...(await rig.world.kube.list(ConfigMaps, selection)),
    ];
  };

  test('a snapshot outlives its tenant, and is collected with its data when its retention ends', async () => {
    const { world } = rig;
    const own = operators(rig);
    await world.provision('kept');
    const taken = await own.take(
      'kept',
      { tenantName: 'kept', retention: '900d' },
      'Completed',
      /nor the data of its volumes.*365d/,
    );
    expect(taken.status).toMatchObject({ chartVersion: '0.35.2', archive: { objects: 1 } });
    expect(await requestsOf('kept')).toEqual([]);
    await world.destroy('kept');
    const { present } = await storeOf(rig, taken);
    expect(await present()).toEqual([true, true, true]);
    expect((await new Shell(world).tenure('tenant', 'snapshots', 'kept')).stdout).toMatch(
      /tenure-system\/kept +kept +Requested +Completed/,
    );

    // As after a restore of etcd to the time before its retention was extended.
    const retainUntil = timestamp(Date.now() - 2 * HOUR_MS);
    await world.edit(
      TenantSnapshots,
      own.ref('kept'),
      (it) => (it.status.retainUntil = retainUntil),
      'status',
    );
    const { status } = await own.reaches(TenantSnapshots, 'kept', 'Completed', /kept for another day/);
    expect(Date.parse(status.retainUntil)).toBeGreaterThan(Date.now() + 23 * HOUR_MS);
    expect((await new Shell(world).tenure('status')).stdout).toMatch(
      /snapshot\/tenure-system\/kept.*is deleted/,
    );

    await world.edit(TenantSnapshots, own.ref('kept'), ({ spec }) => (spec.retention = '1s'));
    await own.gone('kept');
    expect(await present()).toEqual([false, false, false]);
  });

  slowTest('a schedule takes one, and one that falls in a sleep is skipped and says so', async () => {
    const { world } = rig;
    const own = operators(rig);
    await makeClass(world, 'scheduled', { snapshots: { retention: '3d' } });
    await Promise.all([world.provision('awake', { className: 'scheduled' }), world.provision('asleep')]);
    await world.change('asleep', { sleep: true });
    await world.reaches('asleep', 'Sleeping');
    const schedule = `${new Date(Date.now() + 62_000).getUTCMinutes()} * * * *`;
    for (const name of ['awake', 'asleep']) await world.change(name, { snapshots: { schedule } });

    const { status } = await own.automatic('Scheduled', 'awake');
    expect(Date.parse(status.retainUntil) - Date.parse(status.completedAt)).toBe(3 * 86_400_000);
    expect((await own.automatic('Scheduled', 'asleep', 'Skipped')).status.message).toMatch(/asleep/);
    await world.change('awake', { snapshots: { schedule: '*/5 * * * *' } });
    await world.fails('awake', 'InvalidSpec', /more often than once an hour/);
  });

  slowTest('a deleted tenant is woken for its final snapshot, and comes back from it', async () => {
    const { world } = rig;
    await world.provision('final', {
      deletionPolicy: 'SnapshotAndDelete',
      resources: { cpu: 4 },
      members: [],
      snapshots: { retention: '30d' },
    });
    await writeNote(rig, 'final', 'last words');
    await world.change('final', { sleep: true });
    await world.reaches('final', 'Sleeping');
    await world.destroy('final');
    expect(await world.get(Namespaces, { name: namespaceOf('final') })).toBeUndefined();
    expect((await operators(rig).automatic('Final', 'final')).spec.retention).toBe('30d');

    const { exitCode, all } = await new Shell(world).tenure('tenant', 'restore', 'final', '--into', 'final');
    expect([exitCode, all]).toEqual([0, expect.stringContaining('No data of volumes was restored')]);
    expect((await world.reaches('final', 'Ready')).spec).toEqual({
      ...{ owner: 'owner@example.com', resources: { cpu: 4 } },
      vcluster: { version: '0.35.2', kubernetesVersion: expect.stringMatching(/^1\./) },
    });
    expect(await noteIn(rig, 'final')).toBe('last words');
  });

  slowTest('Retain keeps the namespace and the running cluster for a new Tenant to adopt', async () => {
    const { world } = rig;
    await world.provision('retained', { deletionPolicy: 'Retain' });
    const before = await world.incarnation('retained');
    await world.destroy('retained');
    await world.create('retained');
    await world.fails('retained', 'NamespaceFailed', /tenure tenant adopt retained/);
    expect((await new Shell(world).tenure('tenant', 'adopt', 'retained', '--yes')).exitCode).toBe(0);
    await world.reaches('retained', 'Ready');
    expect(await world.incarnation('retained')).toEqual(before);
  });

  slowTest(
    'Kubernetes gets another minor version only after a snapshot, and a patch version without one',
    async () => {
      const { world } = rig;
      const own = operators(rig);
      const upgrade = (kubernetesVersion: string) =>
        world.change('upgraded', { vcluster: { kubernetesVersion } });
      await world.provision('upgraded', { vcluster: { kubernetesVersion: '1.33.1' } });
      await upgrade('1.33.2');
      await world.reaches('upgraded', 'Ready');
      await upgrade('1.34.1');
      expect((await world.reaches('upgraded', 'Ready')).status.kubernetesVersion).toBe('1.34.1');
      const taken = (await own.list()).filter(({ spec }) => spec.tenantName === 'upgraded');
      expect(taken.map(({ status }) => [status.phase, status.kubernetesVersion])).toEqual([
        ['Completed', '1.33.2'],
      ]);

      await world.change('upgraded', { sleep: true });
      await world.reaches('upgraded', 'Sleeping');
      await upgrade('1.35.1');
      expect((await own.automatic('Upgrade', 'upgraded', 'Skipped')).status.message).toMatch(/asleep/);
    },
  );

  slowTest(
    "a team takes and clones its own snapshots, and can neither read, adopt nor restore another's",
    async () => {
      const { world } = rig;
      await makeClass(world, 'teams');
      for (const name of ['red', 'blue']) await makeTeam(world, name);
      const [ann, bob] = [await person(world, 'red', 'ann'), await person(world, 'blue', 'bob')];
      const [red, blue] = [new Snapshots(ann.world, 'red'), new Snapshots(bob.world, 'blue')];
      const claim = new Claim(ann.world, 'red', 'dev');
      await claim.provision({ className: 'teams' });
      await writeNote(rig, claim.tenantName, 'red only');
      expect((await ann.shell.tenure('tenant', 'snapshot', 'dev')).all).toMatch(
        /has completed.*nor the data of its volumes/,
      );
      const [{ metadata, status }] = await red.list();

      await expect(bob.world.get(TenantSnapshots, metadata)).rejects.toThrow(/forbidden/);
      await blue.take(
        'by-tenant',
        { tenantName: claim.tenantName },
        'Failed',
        /only in namespace tenure-system/,
      );
      await blue.take('by-claim', { claimName: 'dev' }, 'Failed', /claim dev has no virtual cluster/);
      await blue.restore('by-name', { snapshotName: metadata.name, into: 'loot' }, 'Failed', /no snapshot/);
      const annotations = { 'tenure.dev/archive': status.archive.url };
      await bob.world.make(TenantSnapshots, {
        metadata: { ...blue.ref('by-url'), annotations },
        spec: { claimName: 'dev' },
      });
      await blue.reaches(TenantSnapshots, 'by-url', 'Failed', /no snapshot of this namespace/);
      await bob.world.remove(TenantSnapshots, blue.ref('by-url'));
      await blue.gone('by-url');

      expect((await ann.shell.tenure('tenant', 'restore', 'dev', '--into', 'copy')).exitCode).toBe(0);
      expect(await noteIn(rig, new Claim(world, 'red', 'copy').tenantName)).toBe('red only');
      await red.restore(
        'again',
        { snapshotName: metadata.name, into: 'copy' },
        'Failed',
        /claim copy exists/,
      );

      // The deletion of the namespace takes none of its data before its time.
      await world.remove(Namespaces, { name: 'red' });
      await until(
        'the snapshot in the namespace of Tenure',
        () => operators(rig).list(),
        (all) =>
          all.some((it) => it.status.archive?.url === status.archive.url && it.status.phase === 'Completed'),
      );
      await new Snapshots(world, 'red').gone(metadata.name);
      expect(await (await storeOf(rig, { status })).present()).toEqual([true, true, true]);
    },
  );

  slowTest('the manifest in the store brings back a snapshot whose resource was lost', async () => {
    const { world } = rig;
    const own = operators(rig);
    await world.provision('lost');
    const before = await own.take('lost', { tenantName: 'lost' });
    const { bucket, keys } = await storeOf(rig, before);
    const manifest = parse(await bucket.text(keys.manifest));
    await world.make(TenantSnapshots, { ...manifest, metadata: { ...manifest.metadata, name: 'twin' } });
    await own.reaches(TenantSnapshots, 'twin', 'Failed', /snapshot tenure-system\/lost has this data/);

    // Without its finalizer it leaves its data, as when the host's etcd is lost.
    await until('the resource to go', async () => {
      const found = await world.get(TenantSnapshots, own.ref('lost'));
      const stripped = await world.kube.patch(TenantSnapshots, found, { metadata: { finalizers: [] } });
      return world.kube.delete(TenantSnapshots, stripped).then(
        () => true,
        () => false,
      );
    });
    await own.gone('lost');
    await world.make(TenantSnapshots, manifest);
    expect((await own.reaches(TenantSnapshots, 'lost', 'Completed')).status.archive).toEqual(
      before.status.archive,
    );
  });

  slowTest(
    "a tenant that could get at the store's key gets no snapshot, and cannot forge a request",
    async () => {
      const { world } = rig;
      const own = operators(rig);
      await world.provision('loose', withEnv('outside the policy'));
      await own.take('loose', { tenantName: 'loose' }, 'Failed', /could expose the store's key/);
      const labels = { 'vcluster.loft.sh/managed-by': 'loose', 'vcluster.loft.sh/snapshot-request': '' };
      const forge = () =>
        world.kube.dryRun().create(ConfigMaps, { metadata: { ...inside('loose', 'forged'), labels } });
      expect(await refusalOf(forge)).toMatch(/create a TenantSnapshot/);

      await world.edit(
        Tenants,
        { name: 'loose' },
        (it) => (it.metadata.annotations = { 'tenure/overrides-exempt': 'true' }),
      );
      await holdRequests(rig, 'loose', true);
      await own.take('unanswered', { tenantName: 'loose' }, 'Running');
      await until(
        'the finalizer of vCluster',
        () => requestsOf('loose'),
        (all) => all[1]?.metadata.finalizers,
      );
      await world.destroy('loose');
      await own.reaches(TenantSnapshots, 'unanswered', 'Failed', /deleted meanwhile/);
      await untilEqual('its request', () => requestsOf('loose'), []);
    },
  );

  test('doctor writes to the store, and names what puts its key at risk', async () => {
    expect(checkOf(await new Shell(rig.world).json('doctor'), 'Snapshot store')).toMatchObject({
      state: 'warning',
      message: expect.stringMatching(
        /^the key can write, read and delete in s3:\/\/snapshots\/tenants\/, but tenants.overridesPolicy/,
      ),
    });
  });
}
