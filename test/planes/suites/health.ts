/** Each condition, failed for real and fixed, with what its failure withholds. */
import { expect, onTestFinished, test } from 'vitest';
import { ConfigMaps, EndpointSlices, kind, Nodes } from '../../../src/api/kinds.js';
import { Plans } from '../../../src/api/services/kinds.js';
import { freePort } from '../../../src/sandbox/ports.js';
import { healthyPlane } from '../../support/healthy-plane.js';
import type { Hub } from '../../support/hub.js';
import { conditionOf, HUB, inRunner } from '../../support/site.js';
import { textIn, until } from '../../support/world.js';

const Webhooks = kind(
  'ValidatingWebhookConfiguration',
  'validatingwebhookconfigurations.admissionregistration.k8s.io',
);

const closedPort = await freePort();

export function health(hub: Hub) {
  const { site, profile, healthy, fails } = healthyPlane(hub, 'health');

  test('a healthy idle plane adds nothing to its history and writes nothing, and no secret is in that history', async () => {
    const beat = async () =>
      (await hub.tenant.world.get(ConfigMaps, inRunner('runner-report'))).metadata.resourceVersion;
    const reads = () => site().link.calls.filter(({ url }) => url.endsWith('/runner-report')).length;
    const snapshot = async () => [
      (await site().history()).length,
      (await site().plane()).metadata.resourceVersion,
    ];
    // What began before it was Active may still be ending, so a quiet spell is waited for.
    await until('three heartbeats, each read by the hub, that change nothing', async () => {
      const before = await snapshot();
      for (let count = 0; count < 3; count++) {
        const last = await beat();
        await until('a heartbeat', beat, (it) => it !== last);
        const readsBefore = reads();
        await until('a read', reads, (it) => it > readsBefore);
      }
      return String(before) === String(await snapshot());
    });

    const payloads = textIn(await site().history());
    expect(payloads).toContain('kubeSystemUID');
    expect(payloads).not.toMatch(new RegExp(`${site().link.access.token}|BEGIN |LS0tLS1CRUdJTi`));
  });

  test('a chain that cannot be read is not taken for a missing profile or a deleted cluster', async () => {
    const restore = hub.proxy.intercept(
      ({ url }) => url.includes('/namespaces/health/tenantcontrolplanes'),
      (response) => response.writeHead(503).end(),
    );
    const answer = await site().workflow.executeUpdate('reinstate');
    await site().timer('Retry what could not be read');
    expect([answer, conditionOf(await site().plane(), 'WorkerShapeQualified').status]).toMatchObject([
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
      defaultEgressProbeURLs: [hub.stack.objectStore?.endpoint, site().link.access.server],
    });
    await fails('EgressReady', /^False ProbeFailed: https:\S+: self-signed certificate/, false);
    expect((await site().plane()).spec.storageBudgets).toEqual([
      { storageClass: 'standard', budget: '256Gi' },
    ]);
    await profile({
      defaultEgressProbeURLs: [hub.stack.objectStore?.endpoint],
      qualifiedFamilies: ['valkey'],
    });
    const { spec, status } = await site().shows('EgressReady', /^True .*1 of 1/);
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
    const untrusted = { ...backup, objectStoreEndpoint: site().link.access.server };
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
    onTestFinished(() => hub.tenant.world.kube.remove(Nodes, { name: 'tiny' }));
    await fails('NodesReady', /^False NodesNotReady: NotReady: tiny/, true);
    await site().shows('CapacityInventoryReady', /^True .*Ready workers: 3, with 16 CPU/);
    await profile({ minWorkerCPU: '9' });
    await fails('WorkerShapeQualified', /^False WorkersTooSmall: .*4125m CPU where 9 is needed/, false);
    await profile({ minWorkerCPU: 2, minWorkerMemory: '33Gi' });
    await fails('WorkerShapeQualified', /allocate 16640Mi of memory where 33Gi is needed$/, false);
    await hub.tenant.world.edit(
      Nodes,
      { name: 'tiny' },
      (node) => (node.status.conditions[0].status = 'True'),
      'status',
    );
    await site().shows('CapacityInventoryReady', /Ready workers: 4, with 16.5 CPU/);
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

  test('the hub attests backup admission only for a hosted control plane, and nothing else depends on it', async () => {
    const { data } = await hub.tenant.world.get(ConfigMaps, inRunner('runner-backup-admission'));
    expect(JSON.parse(data['record.json'])).toEqual({
      audience: `${site().name}/g1`,
      controlPlaneAddresses: [new URL(site().link.access.server).host],
    });
    await profile({ controlPlane: undefined });
    await fails('BackupAdmissionReady', /^False ControlPlaneNotHosted/, true);
    await profile({ controlPlane: 'Hosted' });
    await healthy();
  });

  test('a ledger that is lost shows as no inventory, and is created again', async () => {
    const ledger = { namespace: HUB, name: 'ledger-health' };
    const rebuilding = hub.proxy.hold(
      ({ method, url }) => method === 'POST' && url.includes(`${HUB}/configmaps`),
    );
    await hub.world.remove(ConfigMaps, ledger);
    await fails('CapacityInventoryReady', /^False NoInventory/, false);
    rebuilding.release();
    await healthy();
  });
}
