/** The preflight, the provider profile, and how the runner and an engine's operator get to a cluster. */
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import {
  ConfigMaps,
  Definitions,
  Deployments,
  PolicyBindings,
  Secrets,
  StatefulSets,
} from '../../../src/api/kinds.js';
import { CapiClusters, ClusterProfiles, FamilyBundles } from '../../../src/api/services/kinds.js';
import { define, SVELTOS_DEFINITION } from '../../../src/sandbox/third-party.js';
import { startChartServer } from '../../support/chart-server.js';
import type { Hub } from '../../support/hub.js';
import { FAMILY_LABEL, HUB, inRunner } from '../../support/site.js';
import { upstream } from '../../support/stack.js';
import { until, untilEqual } from '../../support/world.js';

export function delivery(hub: Hub, metricsAddress: string) {
  const preflightMetric = async () =>
    /^kdc_services_registrar_preflight_ok\S* (\d)$/m.exec(
      await (await fetch(`http://${metricsAddress}/metrics`)).text(),
    )?.[1];

  const helm = (line: string) => hub.tenant.world.run('helm', `${line} -n kube-dc-service-runner`.split(' '));
  async function uninstallRunner() {
    await helm('uninstall runner --ignore-not-found');
    await untilEqual('the runner', () => hub.tenant.managed.runner, undefined);
  }

  async function pinOperator(operator) {
    const pin = (value) =>
      hub.world.edit(FamilyBundles, { name: 'postgresql' }, ({ spec }) => (spec.operator = value));
    await pin(operator);
    onTestFinished(() => pin(undefined));
  }

  test('a failing preflight stops registration and reinstatement, and no withdrawal or deadline', async () => {
    const site = await hub.active('preflight');
    await untilEqual('the metric', preflightMetric, '1');
    const setActions = (actions: string[]) =>
      hub.world.edit(
        PolicyBindings,
        { name: 'reserve-service-selection-labels' },
        ({ spec }) => (spec.validationActions = actions),
      );
    await setActions(['Warn']);
    await untilEqual('the metric', preflightMetric, '0');
    expect(await hub.world.workerLog()).toMatch(
      /registrar preflight does not hold: the policy reserve-service-selection-labels is not bound with Deny/,
    );

    const newcomer = await hub.site('newcomer', { provider: 'elsewhere' });
    await newcomer.grant('first');
    await newcomer.event('cluster', /^Warning PreflightFailed/);
    await newcomer.grantIs('first', /^Pending PreflightFailed/);
    expect(await newcomer.plane()).toBeUndefined();
    await site.revoke();
    await site.grant('second');
    await site.grantIs('second', /^Pending PreflightFailed/);
    await site.expire();
    await site.release('Released');
    await site.revoke('second');

    await setActions(['Deny']);
    await untilEqual('the metric', preflightMetric, '1');
    await newcomer.reaches(
      'Bootstrapping',
      /^ProviderProfileMissing: no ProviderProfile has spec.provider: elsewhere/,
    );
    expect((await newcomer.plane()).spec.providerProfileRef).toEqual({ name: 'elsewhere' });
    expect((await hub.world.get(CapiClusters, newcomer.ref)).metadata.labels).not.toHaveProperty([
      FAMILY_LABEL,
    ]);
  });

  test("Helm installs the bundle's operator, says why it cannot, puts back a runner that was removed, and leaves both after retirement", async () => {
    await uninstallRunner();
    const charts = await startChartServer(hub.world, ['1.0.0']);
    onTestFinished(() => charts.close());
    const operator = {
      repository: `https://${charts.host}`,
      chart: 'vcluster',
      version: '2.0.0',
      namespace: 'engine',
    };
    await pinOperator(operator);
    const site = await hub.active('helm');
    await site.shows('FamiliesDelivered', /^False DeliveryFailed: .*2.0.0/);
    await pinOperator({ ...operator, version: '1.0.0' });
    await site.shows('FamiliesDelivered', /^True Installed/);
    const revisions = async (namespace: string) =>
      (await hub.tenant.world.kube.list(Secrets, { namespace, labelSelector: 'owner=helm' })).map(
        ({ metadata }) => metadata.name,
      );
    expect(await revisions('engine')).toEqual(['sh.helm.release.v1.postgresql-operator.v1']);
    expect(await revisions('kube-dc-service-runner')).toEqual(['sh.helm.release.v1.runner.v1']);

    await hub.tenant.world.remove(Deployments, inRunner('runner'));
    await until('the runner to be back', () => hub.tenant.world.get(Deployments, inRunner('runner')));
    await site.shows('RunnerHeartbeatFresh', /^True/);

    await site.revoke();
    await site.expire();
    await site.release('Released');
    await site.releaseWorkflow().result();
    expect(await revisions('engine')).toEqual(['sh.helm.release.v1.postgresql-operator.v1']);
    const workloads = [
      await hub.tenant.world.get(StatefulSets, { namespace: 'engine', name: 'postgresql-operator' }),
      await hub.tenant.world.get(Deployments, inRunner('runner')),
    ];
    expect(workloads.map((it) => it?.spec.replicas)).toEqual([1, 1]);
  });

  test('with external delivery Tenure installs nothing, and the plane waits for a runner from others', async () => {
    await hub.restartWorker({ SERVICES_DELIVERY: 'external' });
    onTestFinished(() => hub.restartWorker());
    await uninstallRunner();

    const site = await hub.site('external');
    await site.grant('first');
    await site.shows('FamiliesDelivered', /^Unknown External/);
    await untilEqual('the trust', () => site.installed(), ['1', '1', '1']);
    await site.reaches('Bootstrapping', /^AwaitingChecks: .*RunnerHeartbeatFresh/);
    await helm('install runner deploy/runner');
    await site.reaches('Active');
    expect((await hub.world.get(CapiClusters, site.ref)).metadata.labels[FAMILY_LABEL]).toBe('enabled');
    expect(site.link.calls.filter(({ byHelm }) => byHelm)).toEqual([]);
  });

  test("Helm follows no redirect of a tenant's, and a record that unpacks to 720 MiB costs only that plane its delivery", async () => {
    const site = await hub.active('bomb');
    const stopRedirecting = site.link.intercept(
      ({ byHelm }) => byHelm,
      (response) => response.writeHead(307, { location: `${site.link.access.server}/redirected` }).end(),
    );
    const setImage = (image: string) =>
      hub.world.edit(FamilyBundles, { name: 'postgresql' }, ({ spec }) => (spec.runner.image = image));
    await setImage('tenure:redirected');
    await site.shows('FamiliesDelivered', /^False DeliveryFailed/);
    expect(site.link.calls.filter(({ byHelm }) => byHelm).map(({ url }) => url.split('?')[0])).toEqual(
      expect.toSatisfy((urls) => urls.length > 0 && !urls.includes('/redirected')),
    );

    const packed = Buffer.concat(Array(45).fill(gzipSync(Buffer.alloc(2 ** 24))));
    const record = {
      ...inRunner('sh.helm.release.v1.runner.v0'),
      labels: { owner: 'helm', name: 'runner', version: '0' },
    };
    await hub.tenant.world.make(Secrets, {
      metadata: record,
      data: { release: btoa(packed.toString('base64')) },
    });
    stopRedirecting();
    await site.shows('FamiliesDelivered', /^False DeliveryFailed: Helm needs more than its 384 MiB/);
    await setImage('tenure:0.1.0');
    await hub.tenant.world.remove(Secrets, record);
    await site.shows('FamiliesDelivered', /^True/);
  });

  test('where Sveltos is installed, a ClusterProfile delivers, and one that would withdraw fails the preflight', async () => {
    await hub.installRunner();
    await define(hub.world.kube, SVELTOS_DEFINITION, upstream);
    onTestFinished(() => hub.world.remove(Definitions, { name: 'clusterprofiles.config.projectsveltos.io' }));
    await pinOperator({
      chart: 'oci://127.0.0.1:1/charts/engine',
      version: '1.0.0',
      namespace: 'engine',
      values: { replicas: 2 },
    });
    const site = await hub.active('sveltos');
    await site.shows('FamiliesDelivered', /^True Published/);
    expect(site.link.calls.filter(({ byHelm }) => byHelm)).toEqual([]);

    const name = 'tenure-family-postgresql';
    expect((await hub.world.get(ClusterProfiles, { name })).spec).toMatchObject({
      clusterSelector: { matchLabels: { [FAMILY_LABEL]: 'enabled' } },
      stopMatchingBehavior: 'LeavePolicies',
      helmCharts: [
        {
          repositoryURL: 'oci://127.0.0.1:1/charts',
          chartName: 'engine',
          chartVersion: '1.0.0',
          values: '{"replicas":2}',
        },
      ],
      policyRefs: [{ kind: 'ConfigMap', namespace: HUB, name }],
    });
    const [{ resource }] = (await hub.world.get(ClusterProfiles, { name })).spec.templateResourceRefs;
    const input = {
      namespace: resource.namespace,
      name: resource.name.replace(/{{.*?namespace }}/, 'sveltos').replace(/{{.*?name }}/, 'prod'),
    };
    const audience = async () => (await hub.world.get(ConfigMaps, input)).data.audience;
    expect(await audience()).toBe(`${site.name}/g1`);
    await site.revoke();
    await site.reaches('Revoking');
    await site.expire();
    await site.release('Released');
    await site.grant('second');
    await untilEqual('the input that makes Sveltos deploy again', audience, `${site.name}/g2`);
    await site.reaches('Active');

    const manifests = (await hub.world.get(ConfigMaps, { namespace: HUB, name })).data['runner.yaml'];
    expect(parseAllDocuments(manifests).map((it) => it.get('kind'))).toContain('Deployment');
    await hub.tenant.world.run('kubectl', ['apply', '--dry-run=server', '-f', '-'], manifests);

    const clusterSelector = { matchExpressions: [{ key: FAMILY_LABEL, operator: 'Exists' }] };
    await hub.world.make(ClusterProfiles, {
      metadata: { name: 'unrelated' },
      spec: { clusterSelector: { matchLabels: { env: 'prod' } } },
    });
    await hub.world.make(ClusterProfiles, { metadata: { name: 'careless' }, spec: { clusterSelector } });
    await site.event(
      'cluster',
      /^Warning PreflightFailed: [^;]*ClusterProfile careless selects a family, and needs [^;]*$/,
    );
    await untilEqual('the metric', preflightMetric, '0');
    await hub.world.remove(ClusterProfiles, { name: 'careless' });
    await hub.world.remove(ClusterProfiles, { name });
    await until('the profile to be back', () => hub.world.get(ClusterProfiles, { name }));
  });
}
