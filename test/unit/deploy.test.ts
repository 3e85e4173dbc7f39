/** The files that ship Tenure, checked by the tools that read them. */
import { readFileSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { validate } from 'dockerfile-utils';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, test } from 'vitest';
import which from 'which';
import { parseAllDocuments } from 'yaml';
import { GAUGES, HISTOGRAMS } from '../../src/runtime/metrics/catalog.js';
import { parseSettings, VARIABLES } from '../../src/runtime/settings.js';
import { IMAGE_ENV } from '../../src/sandbox/operator.js';
import { findPrograms } from '../../src/sandbox/programs.js';
import { alerts, panelQueries } from '../support/metrics.js';
import { findActionlint, findHelm3 } from '../support/programs.js';
import { temporaryFolder } from '../support/stack.js';

const read = (path: string) => readFileSync(path, 'utf8');
let tools: Record<'helm' | 'helm3' | 'actionlint', string>;
let folder: string;
// conda-forge's Prometheus comes without it.
const withPromtool = test.skipIf(!which.sync('promtool', { nothrow: true }));

beforeAll(async () => {
  folder = await temporaryFolder();
  tools = {
    helm: (await findPrograms(console.log)).helm,
    helm3: await findHelm3(),
    actionlint: await findActionlint(),
  };
}, 600_000);
afterAll(() => rm(folder, { recursive: true }));

async function render(values: string) {
  const args = ['template', 'tenure', 'deploy/chart', '-n', 'tenure-system', '-f', '-'];
  const { stdout } = await execa(tools.helm, args, { input: values });
  const documents = stdout.split(/^---$/m).filter((it) => !it.includes('kind: CustomResourceDefinition'));
  const objects = parseAllDocuments(documents.join('---')).map((it) => it.toJS());
  const find = (kind: string) => objects.find((it) => it?.kind === kind);
  const pod = find('Deployment').spec.template;
  const env = Object.fromEntries(pod.spec.containers[0].env.map(({ name, value }) => [name, value]));
  return { find, pod, env };
}

const MONITORED =
  'metrics: {serviceMonitor: {enabled: true}, dashboard: {enabled: true}, rules: {enabled: true, runbookUrl: "https://example.com/book"}}';

test.for(['helm', 'helm3'] as const)(
  'the chart passes the lint of %s, bare and with its options on',
  async (helm) => {
    const values = join(folder, 'values.yaml');
    for (const text of [
      '',
      `${MONITORED}\nregistrar: {enabled: true}\ntemporal: {devServer: {enabled: true}}`,
    ]) {
      await writeFile(values, text);
      const { stdout } = await execa(tools[helm], ['lint', '--strict', 'deploy/chart', '-f', values]);
      expect(stdout).toContain('0 chart(s) failed');
    }
  },
);

test('values as people type them become settings that the worker takes', async () => {
  const { pod, env } = await render(`
    image: {tag: 20250101}
    logLevel: ' DEBUG'
    podLabels: {cost-centre: 42}
    tenants: {overridesPolicy: off, allowedOverrides: [default, 'a.b\\.c:raw'], apps: {listenerSets: true}}
    temporal: {namespace: 7, tls: {enabled: false}}
    registrar: {enabled: true, revocationGrace: 0, retention: 1d 12h, allowedServerHosts: [a.test, b.test]}
    extraEnv: [{name: TEMPORAL_ADDRESS, value: 'elsewhere:7233'}]`);
  expect(pod.spec.containers[0].image).toBe('tenure:20250101');
  expect(pod.spec.containers[0].env).toHaveLength(Object.keys(env).length);
  expect(env.TENURE_APPS_LISTENER_SETS).toBe('true');
  expect(pod.metadata.labels['cost-centre']).toBe('42');
  expect([env.TENURE_OVERRIDES_POLICY, env.TENURE_ALLOWED_OVERRIDES]).toEqual(['off', 'default,a.b\\.c:raw']);
  expect(parseSettings({ ...env, KUBERNETES_SERVICE_HOST: 'in a pod' })).toMatchObject({
    logLevel: 'debug',
    metricsAddress: { port: 9090 },
    temporal: { address: 'elsewhere:7233', namespace: '7', tls: false },
    registrar: {
      timers: { revocationGraceMs: 0, retentionMs: 129_600_000 },
      allowedServerHosts: ['a.test', 'b.test'],
    },
  });
});

test('the chart sets no variable that the worker does not know', () => {
  const named = read('deploy/chart/templates/_settings.tpl').match(/(?<=")[A-Z]+_[A-Z_]+(?=")/g) ?? [];
  expect(named.length).toBeGreaterThan(30);
  expect(named.filter((name) => !(name in VARIABLES.shape))).toEqual([]);
});

test.for([
  ['replicaCount: 3', /replicaCount/],
  ['helm: {timeout: 30}', /helm.timeout/],
  ['temporal: {address: "https://temporal:7233"}', /temporal.address/],
  ['tenants: {overridesPolicy: on}', /tenants.overridesPolicy/],
  ['tenants: {apps: {domain: example.com}}', /tenants.apps is set in part/],
  ['tenants: {api: {gateway: {section: tls}}}', /tenants.api is set in part/],
  ['temporal: {devServer: {enabled: true}, apiKey: {secretName: key}}', /devServer has no TLS/],
  ['metrics: {enabled: false, rules: {enabled: true}}', /need metrics.enabled/],
] as const)('Helm refuses %s', async ([values, message]) => {
  await expect(render(values)).rejects.toMatchObject({ stderr: expect.stringMatching(message) });
});

test('the ServiceMonitor finds the workers, and each alert links to its section of the runbook', async () => {
  const { find, pod } = await render(MONITORED);
  const [monitor, service] = [find('ServiceMonitor').spec, find('Service')];
  expect(service.metadata.labels).toMatchObject(monitor.selector.matchLabels);
  expect(pod.metadata.labels).toMatchObject(service.spec.selector);
  expect(service.spec.ports).toMatchObject([{ name: monitor.endpoints[0].port, targetPort: 'metrics' }]);
  expect(pod.spec.containers[0].ports).toContainEqual({ name: 'metrics', containerPort: 9090 });
  expect(JSON.parse(find('ConfigMap').data['tenure.json'])).toEqual(
    JSON.parse(read('deploy/chart/files/dashboard.json')),
  );

  const sections = read('docs/runbook.md').match(/(?<=^## ).*/gm) ?? [];
  expect(
    find('PrometheusRule').spec.groups[0].rules.map((it) => [it.alert, it.annotations.runbook_url]),
  ).toEqual(sections.map((name) => [name, `https://example.com/book#${name.toLowerCase()}`]));
});

/** For each alert, series of two hours that raise it. */
const TROUBLE: Record<string, Record<string, string>> = {
  TenureDown: { tenure_ready: '1 stale' },
  TenureNotReady: { tenure_ready: '0+0x120' },
  TenureReplicaNotReady: { 'tenure_ready{instance="b"}': '0+0x120' },
  TenureWatchStale: { 'tenure_watch_staleness_seconds{resource="secrets"}': '0+60x120' },
  TenureWorkflowTasksFailing: { 'temporal_workflow_task_execution_failed{job="tenure"}': '0+1x120' },
  TenureHelmFailing: { 'tenure_helm_duration_seconds_count{outcome="failure"}': '0+9x120' },
  TenureTenantFailed: { 'tenure_phase_age_seconds{kind="Tenant",phase="Failed"}': '0+60x120' },
  TenureTenantDeletionDue: { 'tenure_expiring_tenants{stage="Final"}': '1+0x120' },
  TenureObjectStuck: { 'tenure_phase_age_seconds{kind="Tenant",phase="Deleting"}': '0+60x120' },
  TenurePreflightFailing: { kdc_services_registrar_preflight_ok: '0+0x120' },
  TenurePlaneSuspended: { 'tenure_phase_age_seconds{kind="ServiceDataPlane",phase="Suspended"}': '0+60x120' },
  TenureRevocationDue: { 'tenure_next_deadline_timestamp_seconds{type="revocation"}': '9000+0x120' },
  TenureDeadlineMissed: { 'tenure_next_deadline_timestamp_seconds{type="revocation"}': '6000+0x120' },
  TenureClockSkew: { 'tenure_clock_skew_seconds{clock="worker"}': '-3600+0x120' },
  TenureBackupsFailing: { 'tenure_services_with_bad_backups{state="stale"}': '1+0x120' },
  TenureSnapshotsFailing: { tenure_failing_snapshot_schedules: '1+0x120' },
  TenureRolloutHalted: { 'tenure_objects{kind="TenantRollout",phase="Halted"}': '1+0x120' },
  TenureTenantDataLost: { tenure_tenants_with_data_loss: '1+0x120' },
  TenureReleasePending: { tenure_pending_releases: '1+0x120' },
  TenureDispositionUnresolved: {
    'tenure_unresolved_dispositions{outcome="RemoteOutcomeUnknown"}': '1+0x120',
  },
};
const HEALTH = {
  tenure_ready: '1+0x120',
  kdc_services_registrar_preflight_ok: '1+0x120',
  'tenure_expiring_tenants{stage="Ahead"}': '1+0x120',
  tenure_pending_releases: '0+0x120',
  'tenure_clock_skew_seconds{clock="worker"}': '3+0x120',
  tenure_tenants_with_data_loss: '0+0x120',
  'tenure_objects{kind="TenantRollout",phase="Paused"}': '1+0x120',
  'tenure_watch_staleness_seconds{resource="secrets"}': '20+0x120',
  'tenure_helm_duration_seconds_count{outcome="success"}': '0+3x120',
  'tenure_helm_duration_seconds_count{outcome="failure"}': '0+1x120',
  'tenure_phase_age_seconds{kind="Tenant",phase="Ready"}': '0+60x120',
  'tenure_next_deadline_timestamp_seconds{type="revocation"}': 'Inf+0x120',
  'tenure_unresolved_dispositions{outcome="Retained"}': '1+0x120',
};

withPromtool('no alert fires on a healthy cluster, and each trouble raises its own alone', async () => {
  const scenario = (series: object, firing: string[]) => ({
    interval: '1m',
    input_series: Object.entries({ ...HEALTH, ...series }).map(([series, values]) => ({ series, values })),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: '2h',
        exp_samples: firing.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
      },
    ],
  });
  const tests = [scenario({}, []), ...alerts.map(({ alert }) => scenario(TROUBLE[alert] ?? {}, [alert]))];
  const file = join(folder, 'alerts.test.yaml');
  await writeFile(
    file,
    JSON.stringify({
      rule_files: [resolve('deploy/chart/files/alerts.yaml')],
      evaluation_interval: '5m',
      tests,
    }),
  );
  expect((await execa('promtool', ['test', 'rules', file])).stdout).toContain('SUCCESS');
});

withPromtool("the dashboard's queries are valid", async () => {
  const rules = panelQueries.map((query, index) => ({
    record: `panel_${index}`,
    expr: query.replace('$__rate_interval', '5m'),
  }));
  const file = join(folder, 'panels.yaml');
  await writeFile(file, JSON.stringify({ groups: [{ name: 'panels', rules }] }));
  expect((await execa('promtool', ['check', 'rules', file], { all: true })).all).toContain(
    `${rules.length} rules found`,
  );
});

test('the docs name every metric', () => {
  const page = read('docs/monitoring.md');
  expect(Object.keys({ ...GAUGES, ...HISTOGRAMS }).filter((name) => !page.includes(`\`${name}\``))).toEqual(
    [],
  );
});

test("the Dockerfile passes its linter, and has the chart's user and command and the sandbox's variables", async () => {
  const dockerfile = read('deploy/Dockerfile');
  expect(validate(dockerfile)).toEqual([]);
  const { securityContext, containers } = (await render('')).pod.spec;
  expect(dockerfile).toContain(`USER ${securityContext.runAsUser}:${securityContext.runAsGroup}\n`);
  expect(JSON.parse(/^CMD (.*)/m.exec(dockerfile)?.[1] ?? '')).toEqual(containers[0].command);
  for (const [name, value] of Object.entries(IMAGE_ENV)) {
    expect(dockerfile).toContain(`ENV ${name}=${value}\n`);
  }
});

test('the GitHub workflows pass actionlint', async () => {
  const workflows = ['ci', 'e2e', 'release'].map((name) => `.github/workflows/${name}.yaml`);
  expect(await execa(tools.actionlint, workflows, { reject: false })).toMatchObject({
    stdout: '',
    exitCode: 0,
  });
});
