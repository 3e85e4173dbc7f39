/** From a grant through a revocation to retirement, with the default grace and retention. */
import { expect, test } from 'vitest';
import { ConfigMaps, Deployments, Namespaces } from '../../../src/api/kinds.js';
import { CapiClusters, TenantControlPlanes } from '../../../src/api/services/kinds.js';
import { controlPlaneOf } from '../../../src/sandbox/fakes/chain.js';
import type { Hub } from '../../support/hub.js';
import { conditionOf, FAMILY_LABEL, inRunner, OPT_IN } from '../../support/site.js';

const HOUR = 3_600_000;
const near = (time: number) => expect.toSatisfy((it: number) => Math.abs(it - time) < 60_000);

export function lifecycle(hub: Hub) {
  test('an opt-in waits for a grant without touching the cluster, and a grant makes the plane Active', async () => {
    const site = await hub.site('first');
    await site.reaches('Bootstrapping', /^RegistrationAwaitingGrant: .*create a ServiceDataPlaneGrant/);
    await site.shows('AcceptingPlacements', /^False RegistrationNotActive/);
    expect(site.link.calls).toEqual([]);

    const grant = await site.grant('consent');
    const { generation, grantRef, binding } = await site.reaches('Active');
    const uidOf = async (world, kind, ref) => (await world.get(kind, ref)).metadata.uid;
    expect({ generation, grantRef, binding }).toEqual({
      generation: 1,
      grantRef: { name: 'consent', uid: grant.metadata.uid },
      binding: {
        clusterUID: await uidOf(hub.world, CapiClusters, site.ref),
        controlPlaneUID: await uidOf(hub.world, TenantControlPlanes, controlPlaneOf(site.ref)),
        kubeSystemUID: await uidOf(hub.tenant.world, Namespaces, { name: 'kube-system' }),
      },
    });
    const { spec, status } = await site.shows('BackupAdmissionReady', /^True/);
    expect(spec).toEqual({
      source: { kind: 'KdcCluster', ...site.ref, uid: site.uid },
      providerProfileRef: { name: 'example' },
      ...{
        isolation: 'TenantCluster',
        connectivity: 'tenant-native',
        allowedProjects: ['first'],
        families: ['postgresql'],
      },
      storageBudgets: [{ storageClass: 'standard', budget: '100Gi' }],
    });
    expect(status).toMatchObject({ ready: true, capabilities: ['projectObjectStore', 'volumeExpansion'] });
    expect(status.conditions.filter((it) => it.status !== 'True').map((it) => it.type)).toEqual([
      'RemoteReleasePending',
      'PlaneDeletion',
    ]);
    expect(await site.grantIs('consent', /^Bound/)).toMatchObject({
      dataPlane: site.name,
      servedGeneration: 1,
    });
    expect((await hub.world.get(CapiClusters, site.ref)).metadata.labels[FAMILY_LABEL]).toBe('enabled');
    expect(await site.installed()).toEqual(['1', '1', '1']);
    expect(await site.writers()).toEqual(['test']);
  });

  test('a withdrawal starts a real 72-hour timer, and only a new grant reinstates, at the same generation', async () => {
    const site = await hub.active('grace');
    await site.grant('spare');
    await site.grantIs('spare', /^Refused DuplicateGrant/);
    await site.revoke();
    const { revocation } = await site.reaches('Revoking', /^GrantDeleted/);
    const deadline = Date.parse(revocation.deadline);
    expect([deadline, await site.timer('Revocation grace')]).toEqual([
      near(Date.now() + 72 * HOUR),
      near(deadline),
    ]);
    expect(await site.workflow.query('status')).toMatchObject({
      phase: 'Revoking',
      deadline: revocation.deadline,
    });
    expect((await site.shows('AcceptingPlacements', /^False RegistrationNotActive/)).status.ready).toBe(
      false,
    );
    await site.grantIs('spare', /^Refused NotAfterWatermark/);

    await site.annotate(OPT_IN, undefined);
    const refused = await site.workflow.executeUpdate('reinstate', { args: [{ actor: 'on-call' }] });
    expect(refused).toMatchObject({
      accepted: false,
      phase: 'Revoking',
      unmet: [
        expect.stringContaining('lacks the opt-in annotation'),
        expect.stringContaining('no grant qualifies (spare was created before'),
      ],
    });
    await site.event('plane', /^Warning ActionRefused: reinstate by temporal:on-call was refused/);

    await site.annotate(OPT_IN, ' Enabled ');
    await site.grant('second');
    expect(await site.workflow.executeUpdate('reinstate')).toMatchObject({
      accepted: true,
      phase: 'Active',
      generation: 1,
    });
    expect(await site.reaches('Active', /^Reinstated/)).not.toHaveProperty('revocation');
    expect(await site.grantIs('second', /^Bound/)).toMatchObject({ servedGeneration: 1 });
  });

  test('at the deadline the plane retires and its state is released; a new grant starts generation 2', async () => {
    const site = await hub.active('again');
    await site.annotate(OPT_IN, undefined);
    await site.reaches('Revoking', /^OptInRemoved/);
    await site.expire();
    const { terminalAt } = await site.reaches('Retired', /^GraceExpired/);
    await site.grantIs('first', /^Consumed/, ({ remoteRelease }) => remoteRelease?.state === 'Released');
    expect(await site.releaseWorkflow().result()).toBe('Released');
    await site.event('cluster', /^Normal RemoteReleaseReleased/);
    expect(conditionOf(await site.plane(), 'RunnerStateProtected').reason).toBe('InstallGated');
    expect(await site.timer('Retention')).toEqual(near(Date.parse(terminalAt) + 365 * 24 * HOUR));

    expect(await site.installed()).toEqual([undefined, undefined, undefined]);
    const kept = [
      hub.tenant.world.get(Deployments, inRunner('runner')),
      hub.tenant.world.get(ConfigMaps, inRunner('runner-enrolment')),
    ];
    expect(await Promise.all(kept)).not.toContain(undefined);
    expect((await hub.world.get(CapiClusters, site.ref)).metadata.labels).toHaveProperty([FAMILY_LABEL]);

    await site.annotate(OPT_IN, 'enabled');
    await site.grant('second');
    expect(await site.reaches('Active')).toMatchObject({ generation: 2, grantRef: { name: 'second' } });
    expect(await site.installed()).toEqual(['2', '2', '2']);
    expect(await site.writers()).toEqual(['test']);
    expect(await site.grantIs('first', /^Consumed/)).toMatchObject({
      servedGeneration: 1,
      remoteRelease: { state: 'Released' },
    });

    // A lost plane is Stalled, and its release is recorded beside that condition.
    await site.setSpec({ declareLost: 'it burnt down' });
    await site.reaches('PlaneLost');
    await site.release('Released');
  });
}
