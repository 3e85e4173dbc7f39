/** Ordinary mistakes that must destroy no tenant's data, or else must not go unnoticed. */
import { describe, expect, test } from 'vitest';
import {
  Certificates,
  Namespaces,
  Pods,
  Secrets,
  Services,
  TLSRoutes,
  VolumeClaims,
} from '../../src/api/kinds.js';
import { Shell } from '../support/command.js';
import { sharedWorld } from '../support/shared.js';
import { warningsOf } from '../support/sleep.js';
import { slowTest } from '../support/tiers.js';
import { atGateways, inside, namespaceOf, until, withPod } from '../support/world.js';

const world = sharedWorld();
const shell = new Shell(world);
const kubectl = (line: string) => world.run('kubectl', line.split(' '));
const WITH_ETCD = {
  vcluster: { valuesOverrides: { controlPlane: { backingStore: { etcd: { deploy: { enabled: true } } } } } },
};

const SERVICE = { classRef: { name: 'postgresql' }, planRef: { name: 'small' } };

const lossOf = (name: string) =>
  until(
    `${name} to have lost its data`,
    () => world.tenant(name),
    ({ status }) => status.conditions.some(({ type, status }) => type === 'DataLost' && status === 'True'),
  );

describe.concurrent('data', () => {
  test('a running tenant refuses another store, replicas of SQLite, the deletion of its storage, and an orphaning deletion', async () => {
    const name = 'careful';
    await world.provision(name, { deletionProtection: true });
    await world.change(name, WITH_ETCD);
    await world.fails(name, 'InvalidSpec', /switch from SQLite to a deployed etcd.*would start empty/);
    await expect(kubectl(`delete namespace ${namespaceOf(name)}`)).rejects.toThrow(
      /holds the data of Tenant careful, which has deletionProtection/,
    );

    for (const object of [`service/${name}`, `pvc/data-${name}-0`]) {
      await expect(kubectl(`delete ${object} -n ${namespaceOf(name)}`)).rejects.toThrow(
        /would delete data of a Tenant/,
      );
    }

    await world.make(VolumeClaims, {
      metadata: { ...inside(name, 'synced'), labels: { 'vcluster.loft.sh/managed-by': name } },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } } },
    });
    const deletion = `delete pvc/synced -n ${namespaceOf(name)} --wait=false`;
    await expect(kubectl(deletion)).rejects.toThrow('delete it in the virtual cluster');
    await kubectl(
      `${deletion} --as=system:serviceaccount:${namespaceOf(name)}:vc-${name} --as-group=system:masters`,
    );

    await world.change(name, { vcluster: null, deletionProtection: false });
    await world.change(name, withPod({ highAvailability: { replicas: 2 } }));
    await world.fails(name, 'InvalidSpec', /replicas .* must be 1 with SQLite/);
    expect(await world.revisions(name)).toEqual({ 1: 'deployed' });
    await kubectl(`delete namespace ${namespaceOf(name)} --dry-run=server`);
    await expect(kubectl(`delete tenant ${name} --cascade=orphan`)).rejects.toThrow(
      'To keep it, set spec.deletionPolicy to Retain',
    );
  });

  test.for([
    ['TenantClaim', 'tenure.dev', { className: 'none', reclaimPolicy: 'Delete' }, { className: 'none' }],
    ['TenantSnapshot', 'tenure.dev', { claimName: 'none' }, undefined],
    ['ManagedService', 'services.kube-dc.com', { ...SERVICE, deletionPolicy: 'Delete' }, SERVICE],
  ] as const)(
    'a %s refuses an orphaning deletion that would keep nothing',
    async ([kind, group, losing, keeping]) => {
      const orphan = async (name: string, spec: object) => {
        const manifest = {
          apiVersion: `${group}/v1alpha1`,
          kind,
          metadata: { namespace: 'default', name },
          spec,
        };
        await world.run('kubectl', ['create', '-f', '-'], JSON.stringify(manifest));
        const deletion = `delete ${kind} ${name} -n default --wait=false`;
        return kubectl(`${deletion} --cascade=orphan --dry-run=server`).finally(() => kubectl(deletion));
      };
      await expect(orphan('losing', losing)).rejects.toThrow('--cascade=orphan would not keep the data');
      if (keeping) await orphan('keeping', keeping);
    },
  );

  slowTest("another store is still refused when Helm's records have been deleted", async () => {
    const name = 'unrecorded';
    await world.provision(name);
    await world.change(name, WITH_ETCD);
    await world.fails(name, 'InvalidSpec', /switch from SQLite/);
    await kubectl(`delete secrets -l owner=helm -n ${namespaceOf(name)}`);
    await world.change(name, withPod({ persistence: { volumeClaim: { enabled: false } } }));
    await world.change(name, { vcluster: { valuesOverrides: { controlPlane: { backingStore: null } } } });
    await world.fails(name, 'InvalidSpec', /take SQLite from its volume/);
    expect(await world.revisions(name)).toEqual({});

    await world.change(name, { vcluster: null });
    expect((await world.reaches(name, 'Ready')).status.dataLoss).toBeUndefined();
  });

  slowTest('a control plane that has never started may still change its store', async () => {
    await world.create('undecided', withPod({ scheduling: { nodeSelector: { no: 'node' } } }));
    await world.reaches('undecided', 'Provisioning', /cannot be scheduled/);
    await world.change('undecided', WITH_ETCD);
    await until(
      'the upgrade',
      () => world.revisions('undecided'),
      (it) => it[2] === 'deployed',
    );
  });

  slowTest(
    'the loss of a namespace is reported until someone acknowledges it, and so is the next loss',
    async () => {
      const name = 'bereft';
      await world.provision(name);
      await world.remove(Namespaces, { name: namespaceOf(name) });
      expect((await lossOf(name)).status.dataLoss.message).toMatch(/its namespace was deleted/);
      await until(
        'a new cluster',
        () => world.tenant(name),
        ({ status }) => status.storage && status.phase === 'Ready',
      );
      expect((await warningsOf(world, name)).filter((it) => it === 'DataLost')).toHaveLength(1);
      expect((await shell.json('status')).attention).toContainEqual(
        expect.objectContaining({ subject: `tenant/${name}`, reason: 'DataLost', concern: 'Broken' }),
      );

      expect((await shell.unblock(`tenant/${name}`)).unmet).toEqual(['intact']);
      await until(
        'the acknowledgement',
        () => world.tenant(name),
        ({ status }) => !status.dataLoss && status.conditions.length === 1,
      );

      await world.remove(VolumeClaims, inside(name, `data-${name}-0`));
      // Kubernetes protects only the claim of a pod that is on a node, so it may have removed the finalizer already.
      await until('the claim to go', async () => {
        const claim = await world.get(VolumeClaims, inside(name, `data-${name}-0`));
        if (!claim?.metadata.deletionTimestamp) return true;
        await world.kube.patch(VolumeClaims, claim, { metadata: { finalizers: [] } }).catch(() => undefined);
        return false;
      });
      await world.remove(Pods, inside(name, `${name}-0`));
      expect((await lossOf(name)).status.dataLoss.message).toMatch(/volume was deleted/);
    },
  );

  slowTest('the loss of a Service does not hide the loss of the namespace that follows it', async () => {
    const name = 'twice';
    await world.provision(name);
    await world.remove(Services, inside(name));
    expect((await lossOf(name)).status.dataLoss.message).toMatch(/its Service was deleted/);
    await world.remove(Namespaces, { name: namespaceOf(name) });
    await until(
      'the greater loss',
      () => world.tenant(name),
      ({ status }) => /its namespace was deleted/.test(status.dataLoss.message),
    );
  });

  slowTest(
    'objects that a restore has left with another UID stay if their Tenant is deleted, and one command adopts them',
    async () => {
      const name = 'reborn';
      await world.provision(name);
      const incarnation = await world.incarnation(name);
      const restored = [
        [Namespaces, { name: namespaceOf(name) }],
        [TLSRoutes, atGateways(`tenant-api-${name}`)],
        [Certificates, atGateways(`${name}-apps-tls`)],
        [Secrets, atGateways(`${name}-apps-tls`)],
      ] as const;
      // A Tenant that goes without a teardown, and is created again, leaves the same as a restore.
      await kubectl(`label namespace ${namespaceOf(name)} --overwrite kubespaces.io/tenant-uid=earlier`);
      await world.fails(name, 'NamespaceFailed', /earlier Tenant/);
      const saved = await Promise.all(
        restored.slice(1).map(([kind, ref]) => until('it', () => world.get(kind, ref))),
      );
      await world.destroy(name);
      await until(
        'the Event',
        () => world.events(name),
        (all) =>
          all.some(({ message }) =>
            message.endsWith(`not its own, and stay: Namespace ${namespaceOf(name)}`),
          ),
      );
      for (const [index, [kind]] of restored.slice(1).entries()) {
        const { metadata, ...body } = saved[index];
        await world.kube.put(kind as any, {
          ...body,
          metadata: { ...atGateways(metadata.name), labels: metadata.labels },
        });
      }

      await world.create(name);
      await world.fails(name, 'NamespaceFailed', /earlier Tenant named reborn.*tenure tenant adopt reborn$/);
      expect((await shell.tenure('tenant', 'adopt', name)).stderr).toContain('pass --yes');
      expect((await shell.unblock(`tenant/${name}`)).output).toContain('has adopted 4 objects');
      expect((await world.reaches(name, 'Ready')).status.dataLoss).toBeUndefined();
      expect(await world.incarnation(name)).toEqual(incarnation);
      expect((await shell.json('tenant', 'adopt', name)).adopted).toEqual([]);

      await world.destroy(name);
      for (const [kind, ref] of restored) expect(await world.get(kind, ref)).toBeUndefined();
    },
  );

  slowTest(
    'extending a Tenant that is applied from git says that the next apply conflicts, as it then does',
    async () => {
      const manifest =
        'apiVersion: kubespaces.io/v1alpha1\nkind: Tenant\nmetadata: {name: from-git}\nspec: {owner: o, expiresAfter: 30d}';
      const apply = () =>
        world.run('kubectl', ['apply', '--server-side', '--field-manager=flux', '-f', '-'], manifest);
      await apply();
      const { stderr } = await shell.tenure('tenant', 'extend', 'from-git', '7d');
      expect(stderr).toMatch(
        /applied by flux, whose next apply will conflict.*set it to "37d" in the source/,
      );
      await expect(apply()).rejects.toThrow(/conflict/);
      expect((await shell.tenure('tenant', 'extend', 'from-git', '6M')).stderr).toContain(
        'write 180d for months',
      );
      await world.delete('from-git');
    },
  );
});
