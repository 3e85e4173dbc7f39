/** Each condition, failed for real and mended, with what its failure withholds. */
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ConfigMaps, EndpointSlices, kind, Nodes, PolicyBindings, Secrets } from '../../../src/api/kinds.js';
import { FamilyBundles, Plans, ProviderProfiles } from '../../../src/api/services/kinds.js';
import { freePort } from '../../../src/sandbox/ports.js';
import type { Hub } from '../../support/hub.js';
import { conditionOf, FAMILIES, GUARD, HUB, inRunner, Site } from '../../support/site.js';
import { textIn, until } from '../../support/world.js';
import { slowTest } from '../../support/tiers.js';

const Webhooks = kind(
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations.admissionregistration.k8s.io',
);

export function health(hub: Hub) {
  let site: Site;
  let closedPort: number;
  const profile = (changes) =>
    hub.world.edit(ProviderProfiles, { name: 'example' }, ({ spec }) => Object.assign(spec, changes));
  const healthy = () =>
    until(
      'every check to pass',
      () => site.plane(),
      ({ status }) => status.conditions.filter((it) => it.status !== 'True').length === 2,
    );

  /** Waits for the failure, and for the plane to be in service or not. The phase never follows a check. */
  async function fails(type: string, pattern: RegExp, ready: boolean) {
    await site.shows(type, pattern);
    const plane = await until(
      `ready to be ${ready}`,
      () => site.plane(),
      (it) => it.status.ready === ready,
    );
    expect([plane.status.registration.phase, conditionOf(plane, type).status]).toEqual(['Active', 'False']);
    expect(conditionOf(plane, 'AcceptingPlacements').status).toBe(ready ? 'True' : 'False');
    return plane.status;
  }

  beforeAll(async () => {
    closedPort = await freePort();
    site = await new Site(hub.world, hub.tenant, 'health').open();
    await site.grant('first', { families: ['postgresql', 'valkey'] });
    await site.reaches('Active');
  });
  afterAll(() => site.close());

  test('a healthy idle plane adds nothing to its history and writes nothing, and no secret is in that history', async () => {
    await healthy();
    const beat = async () =>
      (await hub.tenant.world.get(ConfigMaps, inRunner('runner-report'))).metadata.resourceVersion;
    const looks = () => site.link.calls.filter(({ url }) => url.endsWith('/runner-report')).length;
    const snapshot = async () => [
      (await site.history()).length,
      (await site.plane()).metadata.resourceVersion,
    ];
    // What began before it was Active may still be ending, so a quiet spell is waited for.
    await until('three heartbeats, each seen by the hub, that change nothing', async () => {
      const before = await snapshot();
      for (let count = 0; count < 3; count++) {
        const last = await beat();
        await until('a heartbeat', beat, (it) => it !== last);
        const seen = looks();
        await until('a look', looks, (it) => it > seen);
      }
      return String(before) === String(await snapshot());
    });

    const payloads = textIn(await site.history());
    expect(payloads).toContain('kubeSystemUID');
    expect(payloads).not.toMatch(new RegExp(`${site.link.access.token}|BEGIN |LS0tLS1CRUdJTi`));
  });

  test('a chain that cannot be read is not taken for a missing profile or a deleted cluster', async () => {
    const restore = hub.proxy.intercept(
      ({ url }) => url.includes('/namespaces/health/tenantcontrolplanes'),
      (response) => response.writeHead(503).end(),
    );
    const verdict = await site.workflow.executeUpdate('reinstate');
    await site.timer('Retry what could not be read');
    expect([verdict, conditionOf(await site.plane(), 'WorkerShapeQualified').status]).toMatchObject([
      { phase: 'Active' },
      'True',
    ]);
    restore();
  });

  test('a profile edit reaches the plane: a failing egress probe takes it out of service, and qualifiedFamilies does not', async () => {
    const storageClasses = [{ name: 'standard', planeStorageBudget: '256Gi', expansion: true }];
    // The tenant's API server answers too, but its certificate is not one that the runner may trust for egress.
    await profile({
      storageClasses,
      defaultEgressProbeURLs: [hub.stack.objectStore?.endpoint, site.link.access.server],
    });
    await fails('EgressReady', /^False ProbeFailed: https:\S+: self-signed certificate/, false);
    expect((await site.plane()).spec.storageBudgets).toEqual([{ storageClass: 'standard', budget: '256Gi' }]);
    await profile({
      defaultEgressProbeURLs: [hub.stack.objectStore?.endpoint],
      qualifiedFamilies: ['valkey'],
    });
    const { spec, status } = await site.shows('EgressReady', /^True .*1 of 1/);
    expect([...spec.families, status.ready]).toEqual(['postgresql', true]);
  });

  test('an unreachable or untrusted object store, or two of them, withdraws projectObjectStore alone', async () => {
    const { spec } = await hub.world.get(Plans, { name: 'postgresql-tenant' });
    const backup = { ...spec.backup, objectStoreEndpoint: `https://127.0.0.1:${closedPort}` };
    const annotations = { 'services.kube-dc.com/postgresql-monitoring': 'none' };
    await hub.world.make(Plans, { metadata: { name: 'second', annotations }, spec: { ...spec, backup } });
    const withdrawn = async (why: RegExp) =>
      expect((await fails('ObjectStoreReachable', why, true)).capabilities).toEqual(['volumeExpansion']);
    await withdrawn(/^False ObjectStoreEndpointsConflict/);
    const disable = (disabled: boolean) =>
      hub.world.edit(Plans, { name: 'postgresql-tenant' }, (plan) => (plan.spec.disabled = disabled));
    await disable(true);
    await withdrawn(/^False ProbeFailed: .*ECONNREFUSED/);
    const untrusted = { ...backup, objectStoreEndpoint: site.link.access.server };
    await hub.world.edit(Plans, { name: 'second' }, (plan) => (plan.spec.backup = untrusted));
    await withdrawn(/^False ProbeFailed: .*self-signed certificate/);
    await Promise.all([disable(false), hub.world.remove(Plans, { name: 'second' })]);
    expect((await healthy()).status.capabilities).toContain('projectObjectStore');
  });

  test('a NotReady node is only reported and not counted, while workers that are too small withhold placement', async () => {
    const status = {
      allocatable: { cpu: '500m', memory: '1Gi' },
      conditions: [{ type: 'Ready', status: 'False' }],
    };
    await hub.tenant.world.make(Nodes, { metadata: { name: 'tiny' }, status });
    await fails('NodesReady', /^False NodesNotReady: NotReady: tiny/, true);
    await site.shows('CapacityInventoryReady', /^True .*Ready workers: 1, with 16 CPU/);
    await profile({ minWorkerCPU: '9' });
    await fails('WorkerShapeQualified', /^False WorkersTooSmall: .*8250m CPU where 9 is needed/, false);
    await profile({ minWorkerCPU: 2, minWorkerMemory: '33Gi' });
    await fails('WorkerShapeQualified', /allocate 33280Mi of memory where 33Gi is needed$/, false);
    await hub.tenant.world.edit(
      Nodes,
      { name: 'tiny' },
      (node) => (node.status.conditions[0].status = 'True'),
      'status',
    );
    await site.shows('CapacityInventoryReady', /Ready workers: 2, with 16.5 CPU/);
    await Promise.all([
      hub.tenant.world.remove(Nodes, { name: 'tiny' }),
      profile({ minWorkerMemory: '4Gi' }),
    ]);
    await healthy();
  });

  test('an API server address that does not answer, or no EndpointSlice, withholds placement', async () => {
    const ref = { namespace: 'default', name: 'kubernetes' };
    const { addressType, endpoints, ports } = await hub.tenant.world.get(EndpointSlices, ref);
    await hub.tenant.world.edit(EndpointSlices, ref, (slice) =>
      slice.endpoints.push({ addresses: ['127.0.0.2'] }),
    );
    await fails('InClusterAPIHealthy', /^False AddressUnreachable: 127.0.0.2:\d+: /, false);
    await hub.tenant.world.remove(EndpointSlices, ref);
    await fails('InClusterAPIHealthy', /^False EndpointSliceUnusable/, false);
    await hub.tenant.world.make(EndpointSlices, { metadata: ref, addressType, endpoints, ports });
    await healthy();
  });

  test("a dry run that does not reach the operator's webhook withholds the family", async () => {
    const rules = [
      {
        apiGroups: ['postgresql.cnpg.io'],
        apiVersions: ['v1'],
        resources: ['clusters'],
        operations: ['CREATE'],
      },
    ];
    const clientConfig = { url: `https://127.0.0.1:${closedPort}` };
    const webhook = {
      name: 'clusters.tenure.test',
      rules,
      clientConfig,
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    };
    await hub.tenant.world.make(Webhooks, { metadata: { name: 'operator' }, webhooks: [webhook] });
    expect(
      (
        await fails(
          'FamilyAdmissionReady',
          /^False DryRunFailed: postgresql: .*failed calling webhook/,
          false,
        )
      ).readyFamilies,
    ).toEqual([]);
    await hub.tenant.world.remove(Webhooks, { name: 'operator' });
    expect((await healthy()).status.readyFamilies).toEqual(['postgresql']);
  });

  slowTest(
    'a bundle that pins another runner, or a family that the runner lacks, shows; the other family stays admitted',
    async () => {
      const { spec } = await hub.world.get(FamilyBundles, { name: 'postgresql' });
      await hub.world.make(FamilyBundles, {
        metadata: { name: 'valkey' },
        spec: { runner: { ...spec.runner, version: '9.9.9' } },
      });
      await site.annotate(FAMILIES, 'postgresql,valkey');
      await fails('BundleReady', /^False VersionMismatch: .*bundle valkey pins 9.9.9/, false);
      await fails('AdapterCoverage', /^False AdapterMissing: the runner has no adapter for valkey/, false);
      expect(
        (await fails('FamilyAdmissionReady', /^False DryRunFailed: valkey/, false)).readyFamilies,
      ).toEqual(['postgresql']);
      await hub.world.remove(FamilyBundles, { name: 'valkey' });
      await healthy();
    },
  );

  test('a runner that cannot discover capabilities says so', async () => {
    const Roles = kind('ClusterRole', 'clusterroles.rbac.authorization.k8s.io');
    const { rules } = await hub.tenant.world.get(Roles, { name: 'tenure-runner' });
    const setRules = (chosen) =>
      hub.tenant.world.edit(Roles, { name: 'tenure-runner' }, (role) => (role.rules = chosen));
    await setRules(rules.filter(({ resources }) => !resources.includes('storageclasses')));
    await fails('CapabilitiesDiscovered', /^False DiscoveryFailed: .*forbidden/, false);
    await setRules(rules);
    await healthy();
  });

  test('a runner that stops withholds placement, and a report that is not one counts as none', async () => {
    await hub.tenant.managed.runner?.stop();
    await fails('RunnerHeartbeatFresh', /^False HeartbeatStale/, false);
    await hub.tenant.world.edit(ConfigMaps, inRunner('runner-report'), ({ data }) => {
      data['record.json'] = JSON.stringify({
        ...JSON.parse(data['record.json']),
        beat: 'forged',
        version: 'x'.repeat(100_000),
      });
    });
    await fails('RunnerHeartbeatFresh', /^False NoReport/, false);
    hub.tenant.managed.runner?.launch();
    await healthy();
  });

  test('trust and guard that are removed show as missing, and are put back', async () => {
    const repairs = site.link.hold(({ method, url }) => method !== 'GET' && !url.includes('dryRun'));
    await hub.tenant.world.remove(PolicyBindings, GUARD);
    await hub.tenant.world.remove(ConfigMaps, inRunner('runner-trust'));
    await fails('RunnerStateProtected', /^False/, false);
    await fails('Enrolled', /^False/, false);
    await site.shows('BackupAdmissionReady', /^False NotRecorded/);
    repairs.release();
    await healthy();
    expect(await site.installed()).toEqual(['1', '1', '1']);
  });

  test("the guard keeps the runner's records from a cluster-wide editor, and the runner may list no Secret", async () => {
    const kubectl = (line: string) =>
      hub.tenant.world.run('kubectl', `-n kube-dc-service-runner ${line}`.split(' '));
    await kubectl('create clusterrolebinding editor --clusterrole=edit --user=editor');
    await until('the editor to be let in', () =>
      kubectl('create configmap other --as=editor').catch(() => undefined),
    );
    await expect(kubectl('delete configmap runner-enrolment --as=editor')).rejects.toThrow(
      /runner-state-guard.*only the cluster's administrators/,
    );
    const runner = '--as=system:serviceaccount:kube-dc-service-runner:runner';
    await expect(kubectl(`get secrets ${runner}`)).rejects.toThrow(/forbidden/);
  });

  test('the hub attests backup admission only for a hosted control plane, and nothing else depends on it', async () => {
    const { data } = await hub.tenant.world.get(ConfigMaps, inRunner('runner-backup-admission'));
    expect(JSON.parse(data['record.json'])).toEqual({
      audience: `${site.name}/g1`,
      controlPlaneAddresses: [new URL(site.link.access.server).host],
    });
    await profile({ controlPlane: undefined });
    await fails('BackupAdmissionReady', /^False ControlPlaneNotHosted/, true);
    await profile({ controlPlane: 'Hosted' });
    await healthy();
  });

  test('a ledger that is lost shows as no inventory, and is made again', async () => {
    const ledger = { namespace: HUB, name: 'ledger-health' };
    const rebuilding = hub.proxy.hold(
      ({ method, url }) => method === 'POST' && url.includes(`${HUB}/configmaps`),
    );
    await hub.world.remove(ConfigMaps, ledger);
    await fails('CapacityInventoryReady', /^False NoInventory/, false);
    rebuilding.release();
    await healthy();
  });

  test("the runner trusts the public half of the hub's key, and a new key reaches it", async () => {
    const ref = { namespace: HUB, name: 'tenure-signing-keys' };
    const keys = async () =>
      JSON.parse((await hub.tenant.world.get(ConfigMaps, inRunner('runner-trust'))).data['record.json']).keys;
    const [first] = await keys();
    expect(Object.keys(first).sort()).toEqual(['crv', 'kid', 'kty', 'x']);
    await hub.world.remove(Secrets, ref);
    await until('a new key', keys, ([key]) => key.kid !== first.kid);
  });
}
