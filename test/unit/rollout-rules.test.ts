import { describe, expect, test } from 'vitest';
import { adopt } from '../../src/domain/rollout/adoption.js';
import { fleetTenantOf } from '../../src/domain/rollout/fleet-tenant.js';
import { mayReturn, moveOf } from '../../src/domain/rollout/moves.js';
import { policyOf } from '../../src/domain/rollout/policy.js';
import { changesBetween, platformAt, targetOf } from '../../src/domain/rollout/revision.js';
import { aheadOf, revisionForNew, scoutFor } from '../../src/domain/rollout/succession.js';
import { effectiveSpecOf } from '../../src/domain/tenant/effective-spec.js';
import { chartStep, kubernetesIn, versionFault } from '../../src/domain/tenant/versions.js';
import { stuckPods } from '../../src/domain/tenant/workload.js';
import { revisionName } from '../../src/kube/ids.js';
import { parseSettings } from '../../src/runtime/settings.js';

const platformWith = (env = {}) => parseSettings({ KUBECONFIG: '-', ...env }).platform;
const exposed = (domain: string, more = {}) =>
  platformWith({
    KUBESPACES_GATEWAY_NAMESPACE: 'edge',
    KUBESPACES_GATEWAY_NAME: 'api',
    KUBESPACES_API_DOMAIN: domain,
    ...more,
  });
const at = (defaultVersion: string, platform = platformWith()) =>
  targetOf(platform, { id: 'source', defaultVersion });
const SERVED = { chartVersion: '0.35.2', kubernetesVersion: '1.36.0' };
const tenant = (vcluster = {}, status = {}): any => ({
  metadata: { name: 'acme', uid: 'u', generation: 1 },
  spec: { owner: 'o', vcluster },
  status: { phase: 'Ready', observedGeneration: 1, ...SERVED, ...status },
});
const summary = (...args: Parameters<typeof tenant>): any => fleetTenantOf(tenant(...args));

test.for([
  ['0.35.0', '1.36.9', undefined],
  ['0.36.0-rc.1', 'v1.37.0', undefined],
  ['1.0.0', undefined, undefined],
  ['0.34.9', '1.36.0', 'the chart cannot go back from 0.35.2 to 0.34.9; stay on 0.35, or go to 0.36'],
  ['0.37.0', '1.36.0', 'the chart cannot skip a minor version from 0.35.2 to 0.37.0; go to 0.36 first'],
  ['0.35.2', '1.31.1', 'Kubernetes cannot go back from 1.36.0 to 1.31.1; stay on 1.36, or go to 1.37'],
  ['0.36.0', '1.38.0', 'Kubernetes cannot skip a minor version from 1.36.0 to 1.38.0; go to 1.37 first'],
])('from chart 0.35.2 with Kubernetes 1.36.0 to %s with %s', ([chartVersion, kubernetesVersion, fault]) => {
  expect(versionFault(SERVED, { chartVersion, kubernetesVersion })).toBe(fault);
  expect(versionFault({}, { chartVersion, kubernetesVersion })).toBeUndefined();
});

test('a tenant that a restore holds is not ready for a rollout, whatever its phase says', () => {
  expect([summary().state, summary({}, { restore: { name: 'undo' } }).state]).toEqual(['Ready', 'Changing']);
});

test('minor versions are compared as numbers', () => {
  expect([chartStep('0.9.0', '0.10.0'), chartStep('0.9.0', '0.11.0'), chartStep('0.11.0', '0.9.0')]).toEqual([
    undefined,
    '0.10.x',
    undefined,
  ]);
});

test("the chart's version value takes precedence over any image tag", () => {
  const k8s = (values) => ({ controlPlane: { distro: { k8s: values } } });
  expect(kubernetesIn(k8s({ version: 'v1.30.0' }), k8s({ image: { tag: 'v1.36.0' } }))).toBe('1.30.0');
  expect(
    kubernetesIn(
      k8s({ version: '', image: { tag: 'v1.35.0' } }),
      k8s({ image: { tag: 'v1.36.0@sha256:0' } }),
    ),
  ).toBe('1.36.0');
});

describe('a move', () => {
  const CHARTS = { '0.35.2': '1.36.0', '0.36.x': '1.37.0', '0.36.5': '1.38.0', '0.37.0': '1.38.0' };
  const lookUp = (_, version: string) =>
    Promise.resolve(
      version in CHARTS
        ? { chartVersion: version.replace('x', '1'), kubernetesVersion: CHARTS[version] }
        : { fault: 'no such chart' },
    );
  const move = (it, version: string) => moveOf(it, { from: at('0.35.2'), target: at(version) }, lookUp);

  test("is refused for the chart's default Kubernetes version, unless the tenant names its own or is exempt", async () => {
    expect(await move(summary(), '0.36.5')).toEqual({
      state: 'Refused',
      message: expect.stringMatching(/^Kubernetes cannot skip/),
    });
    expect(await move(summary({ kubernetesVersion: '1.36.0' }), '0.36.5')).toMatchObject({
      state: 'Allowed',
    });
    expect(await move({ ...summary(), exempt: true }, '0.36.5')).toMatchObject({ state: 'Allowed' });
  });

  test('goes to the next minor version first', async () => {
    expect(await move(summary(), '0.37.0')).toMatchObject({
      to: { chartVersion: '0.36.x' },
      versions: { kubernetesVersion: '1.37.0' },
    });
  });

  test('leaves alone a tenant that names its version, or is within the new range', async () => {
    expect(await move(summary({ version: '0.35.2' }), '0.37.0')).toEqual({
      state: 'Allowed',
      to: at('0.37.0'),
    });
    expect(await move(summary(), '0.35.x')).toEqual({ state: 'Allowed', to: at('0.35.x') });
  });

  test('can be undone only while the new minor version has not served', async () => {
    const back = (status) => mayReturn(summary({}, status), at('0.35.2'), lookUp);
    expect([
      await back({}),
      await back({ chartVersion: '0.35.9' }),
      await back({ chartVersion: '0.36.1' }),
    ]).toEqual([true, true, false]);
  });
});

describe('a revision', () => {
  test('changes with what restarts a tenant, and with nothing else', () => {
    const changes = (platform) => changesBetween(at('0.35.2', exposed('a.test')), at('0.35.2', platform));
    const harmless = exposed('a.test', {
      KUBESPACES_EXTERNAL_DNS_TARGET: 'edge.test',
      TENURE_NETWORK_ISOLATION: 'Isolated',
    });
    expect(revisionName(at('0.35.2', harmless))).toBe(revisionName(at('0.35.2', exposed('a.test'))));
    expect(changes(exposed('b.test', { TENURE_KUBERNETES_VERSION: '1.37.0' }))).toEqual([
      "Kubernetes from the chart's default to v1.37.0",
      'the values for exposure',
    ]);
    expect(platformAt(harmless, at('0.35.2', exposed('a.test'))).api).toBe(harmless.api);
    expect(platformAt(harmless, at('0.35.2', exposed('b.test'))).api?.domain).toBe('b.test');
  });

  test('that is adopted from a release gives exactly that release, and is the target if they agree', () => {
    const [before, now] = [exposed('a.test'), exposed('b.test', { TENURE_KUBERNETES_VERSION: '1.37.0' })];
    const it = tenant({ valuesOverrides: { telemetry: { enabled: false } } });
    const { values } = effectiveSpecOf(it, before, at('0.35.2', before));
    const adopted = (target, platform) =>
      adopt(it, { chartVersion: '0.35.2', values }, target, effectiveSpecOf(it, platform, target).values);
    expect(effectiveSpecOf(it, now, adopted(at('0.36.0', now), now))).toMatchObject({
      chartVersion: '0.35.2',
      values,
    });
    expect(revisionName(adopted(at('0.35.2', before), before))).toBe(revisionName(at('0.35.2', before)));
  });

  test.for([
    [undefined, 'old'],
    [{ phase: 'Progressing' }, 'before'],
    [{ phase: 'Waiting', wavesPassed: 1 }, 'new'],
    [{ phase: 'Halted', wavesPassed: 2 }, 'before'],
    [{ phase: 'Aborted', wavesPassed: 2 }, 'before'],
    [{ phase: 'Completed' }, 'new'],
  ] as const)('for a new tenant, with a rollout at %j, is %s', ([status, revision]) => {
    const rollout: any = status && { spec: { target: 'new', from: 'before' }, status };
    const tenants = ['old', 'new', 'old'].map((it) => summary({}, { revision: it }));
    expect(revisionForNew('new', rollout, tenants)).toBe(revision);
  });

  test('for a new tenant comes from no tenant that has never served, and rather from one that names no version', () => {
    const pinned = summary({ version: '0.35.2' }, { revision: 'new' });
    expect(
      revisionForNew('new', undefined, [summary({}, { revision: 'old', chartVersion: undefined })]),
    ).toBeUndefined();
    expect(revisionForNew('new', undefined, [pinned, pinned, summary({}, { revision: 'old' })])).toBe('old');
  });
});

test('rollouts take turns, and wait for a canary of the same change only while that is trying or has stopped', () => {
  const of = (className: string, status: object, changes = ['the chart']): any => ({
    metadata: { name: className, creationTimestamp: '' },
    spec: { className, sequence: 1, changes },
    status,
  });
  const waits = (own, ...others) => [scoutFor, aheadOf].map((it) => it(own, [own, ...others])?.metadata.name);
  const [failed, waiting] = [[{ name: 't' }], { phase: 'Waiting', reason: 'OtherCanary' }];
  expect(waits(of('b', {}), of('a', { phase: 'Progressing' }))).toEqual(['a', 'a']);
  expect(waits(of('a', {}), of('b', { phase: 'Progressing' }))).toEqual([undefined, undefined]);
  expect(waits(of('a', {}), of('b', { tenants: [{ state: 'Verifying' }] }, ['other']))).toEqual([
    undefined,
    'b',
  ]);
  expect(waits(of('c', waiting), of('a', { phase: 'Halted', failed }), of('b', waiting))).toEqual([
    'a',
    undefined,
  ]);
  expect(waits(of('c', waiting), of('a', { phase: 'Completed', failed }), of('b', waiting))).toEqual([
    undefined,
    'b',
  ]);
});

test("settings are read as people type them, and a class's take precedence", () => {
  const { rollout } = platformWith({
    TENURE_ROLLOUT_WAVES: '[2, "25 %"]',
    TENURE_ROLLOUT_SOAK: '1H 30m',
    TENURE_ROLLOUT_MAX_FAILURES: '5 %',
  });
  expect(policyOf(rollout, { maxFailures: 1, soak: '', waves: [] })).toMatchObject({
    waves: ['2', '25%', '100%'],
    soakMs: 5_400_000,
    maxFailures: 1,
  });
  expect(
    policyOf(rollout, { window: { cron: '0 2 31 2 *', duration: '1h', timeZone: 'Berlin' } }).faults,
  ).toHaveLength(2);
  expect(() =>
    platformWith({
      TENURE_ROLLOUT_WAVES: '1, 150%',
      TENURE_KUBERNETES_VERSION: '1.36',
      TENURE_ROLLOUT_WINDOW_CRON: '0 2 * * *',
    }),
  ).toThrow(
    /KUBERNETES_VERSION must be a full version.*WAVES must be comma-separated.*also needs TENURE_ROLLOUT_WINDOW_DURATION/,
  );
});

test('an unready pod of the last good template is left alone while other replicas serve', () => {
  const pods: any[] = ['good', 'abandoned', 'wanted'].map((name) => ({
    metadata: { name, labels: { 'controller-revision-hash': name } },
  }));
  const stuck = (status) =>
    stuckPods(
      {
        metadata: { generation: 3 },
        status: { observedGeneration: 3, currentRevision: 'good', updateRevision: 'wanted', ...status },
      } as any,
      pods,
    ).map(({ metadata }) => metadata.name);
  expect([stuck({ readyReplicas: 2 }), stuck({}), stuck({ observedGeneration: 2 })]).toEqual([
    ['abandoned'],
    ['good', 'abandoned'],
    [],
  ]);
});
