import { describe, expect, test } from 'vitest';
import { readAccess } from '../../src/domain/plane/access.js';
import { parseAction } from '../../src/domain/plane/actions.js';
import { controlPlaneNameOf } from '../../src/domain/plane/capi.js';
import { optInOf } from '../../src/domain/plane/opt-in.js';
import { withBeat, isDown, isFresh, pauseMs } from '../../src/domain/plane/probe-state.js';
import { parseSettings } from '../../src/runtime/settings.js';

describe("a tenant's kubeconfig", () => {
  const PEM = '-----BEGIN CERTIFICATE-----';
  const HOSTS = ['cp.acme.svc', 'gateway.test:8443'];
  const text = (cluster = {}, user: object = { token: 'hunter2' }, more = {}) =>
    JSON.stringify({
      'current-context': 'c',
      contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
      clusters: [
        {
          name: 'c',
          cluster: {
            server: 'https://cp.acme.svc:6443',
            'certificate-authority-data': btoa(PEM),
            ...cluster,
          },
        },
      ],
      users: [{ name: 'u', user }],
      ...more,
    });

  test('yields its server, CA and credentials alone', () => {
    const user = { 'client-certificate-data': btoa(PEM), 'client-key-data': btoa(PEM), exec: null };
    const access = readAccess(
      text({ server: 'https://GATEWAY.test:8443/', 'insecure-skip-tls-verify': false }, user),
      HOSTS,
    );
    expect(access).toEqual({
      server: 'https://gateway.test:8443',
      ca: PEM,
      credentials: { cert: PEM, key: PEM },
    });
  });

  test.for([
    ['https://localhost:8443', 'https://shop.ns:443'],
    ['https://shop.api.example.test', 'https://shop.ns:443'],
    ['http://shop.ns:22/path', 'https://shop.ns:443'],
    ['no URL', 'https://shop.ns:443'],
    ['https://gateway.test:22', 'https://shop.ns:443'],
    ['https://gateway.test:8443', 'https://gateway.test:8443'],
  ] as const)('of a virtual cluster that names %s leads to %s', ([server, reached]) => {
    expect(readAccess(text({ server }), ['gateway.test:8443'], 'https://shop.ns:443').server).toBe(reached);
  });

  test('of a virtual cluster whose namespace is a number is refused, unless it names an allowed host', () => {
    const read = (server: string) => readAccess(text({ server }), ['gateway.test'], 'https://shop.2026:443');
    expect(() => read('https://localhost:8443')).toThrow(/shop.2026:443 is no address, since its namespace/);
    expect(read('https://gateway.test').server).toBe('https://gateway.test');
  });

  test.for([
    [/sets exec/, text({}, { exec: { command: 'sh' } })],
    [
      /sets exec/,
      text(
        {},
        {},
        {
          users: [
            { name: 'u', user: { token: 't' } },
            { name: 'unused', user: { exec: { command: 'sh' } } },
          ],
        },
      ),
    ],
    [/sets auth-provider/, text({}, { 'auth-provider': { name: 'gcp' } })],
    [/sets tokenFile/, text({}, { tokenFile: '/var/run/token' })],
    [/sets client-key/, text({}, { 'client-key': '/etc/key' })],
    [/sets as; as-groups/, text({}, { token: 'hunter2', as: 'root', 'as-groups': ['system:masters'] })],
    [/sets certificate-authority,/, text({ 'certificate-authority': '/etc/ca' })],
    [/sets proxy-url/, text({ 'proxy-url': 'http://proxy.test' })],
    [/sets insecure-skip-tls-verify/, text({ 'insecure-skip-tls-verify': true })],
    [/has no inline CA/, text({ 'certificate-authority-data': '' })],
    [/https:\/\/ server/, text({ server: 'http://cp.acme.svc' })],
    [/no path and no login/, text({ server: 'https://cp.acme.svc/other' })],
    [/no path and no login/, text({ server: 'https://cp.acme.svc:hunter2@elsewhere.test' })],
    [/names the server cp.other.svc,/, text({ server: 'https://cp.other.svc' })],
    [/names the server cp.acme.svc.elsewhere.test,/, text({ server: 'https://cp.acme.svc.elsewhere.test' })],
    [/names the server gateway.test:22,/, text({ server: 'https://gateway.test:22' })],
    [/neither a token nor/, text({}, { token: 'hunter2\r\nx: y' })],
    [/larger than 64 KiB/, text() + ' '.repeat(300_000)],
  ] as const)('is refused with %s, which quotes no secret', ([message, config]) => {
    expect(() => readAccess(config, HOSTS)).toThrow(message);
    expect(() => readAccess(config, HOSTS)).not.toThrow('hunter2');
  });
});

test.for([
  'postgresql,valkey',
  ' Valkey , PostgreSQL\r\n',
  'postgresql valkey;postgresql,',
  '["postgresql", "valkey"]',
])('the annotated families %j are the same two', (families) => {
  const annotations = {
    'services.kube-dc.com/data-plane': '\u00a0Enabled ',
    'services.kube-dc.com/families': families,
  };
  expect(optInOf(annotations)).toEqual({ enabled: true, families: ['postgresql', 'valkey'] });
});

test('a reference to a control plane is followed only to a KamajiControlPlane of the same namespace', () => {
  const follow = (ref) =>
    controlPlaneNameOf({
      metadata: { namespace: 'acme' },
      spec: { controlPlaneRef: { kind: 'KamajiControlPlane', name: 'cp', ...ref } },
    } as any);
  const apiVersion = 'controlplane.cluster.x-k8s.io/v1alpha1';
  expect(
    [
      { apiVersion },
      { apiVersion, namespace: 'other' },
      { apiVersion, kind: 'KubeadmControlPlane' },
      { apiGroup: 'other.test' },
    ].map(follow),
  ).toEqual(['cp', undefined, undefined, undefined]);
});

test("an action's payload is an object or a bare reason, within limits", () => {
  expect(parseAction('declareLost', ' burnt\n')).toEqual({
    type: 'declareLost',
    reason: 'burnt',
    actor: 'temporal:unknown',
  });
  expect(parseAction('reinstate', undefined)).toMatchObject({ reason: '' });
  expect(parseAction('declareLost', 'x'.repeat(901))).toEqual({
    fault: expect.stringContaining('at most 900'),
  });
});

test("the registrar's defaults are the published ones, and its settings are read as people type them", () => {
  const registrar = (env = {}) => parseSettings({ KUBECONFIG: 'config', ...env }).registrar;
  expect(registrar({ SERVICES_REVOCATION_GRACE: '' })).toEqual({
    ...{
      enabled: false,
      controlPlaneService: 'internal',
      suspendAfterMs: 30_000,
      allowedServerHosts: [],
      delivery: 'auto',
      hubNamespace: 'kube-dc-services',
    },
    timers: {
      revocationGraceMs: 259_200_000,
      receiptWindowMs: 120_000,
      retirementStallMs: 86_400_000,
      retentionMs: 31_536_000_000,
      heartbeatTimeoutMs: 60_000,
    },
  });
  expect(registrar({ SERVICES_REVOCATION_GRACE: '3d' })).toEqual(registrar());
  expect(registrar({ SERVICES_ALLOWED_SERVER_HOSTS: 'A.test, b.test:6443,' }).allowedServerHosts).toEqual([
    'a.test',
    'b.test:6443',
  ]);
  expect(() => registrar({ SERVICES_REVOCATION_GRACE: '72' })).toThrow(
    /SERVICES_REVOCATION_GRACE must be a duration .* with its unit/,
  );
});

describe("the hub's clock", () => {
  const known = (status: string): any => ({
    conditions: ['RunnerHeartbeatFresh', 'ConnectorHealthy'].map((type) => ({ type, status })),
  });

  test('takes a runner for alive only once its report has changed, unless it was alive before', () => {
    const first = withBeat({ stirredAt: 0 }, 'a', known('False'), 0);
    const changed = withBeat(first, 'b', known('False'), 1000);
    const repeated = withBeat(changed, 'b', known('True'), 60_000);
    expect([
      isFresh(first, 60_000, 0),
      isFresh(repeated, 60_000, 60_999),
      isFresh(repeated, 60_000, 61_000),
    ]).toEqual([false, true, false]);
    expect(isFresh(withBeat({ stirredAt: 0 }, 'a', known('True'), 0), 60_000, 0)).toBe(true);
  });

  test('takes no single failed request for a failure', () => {
    expect(
      [0, 29_999, 30_000].map((now) => isDown({ stirredAt: 0, failingSince: 0 }, known('True'), 30_000, now)),
    ).toEqual([false, false, true]);
  });

  test('probes often after a change, then every 15 s, and exactly when a heartbeat runs out', () => {
    const limits = { heartbeatMs: 15_000, timeoutMs: 60_000, suspendAfterMs: 30_000 };
    expect(
      [0, 100_000, 157_000].map((now) => pauseMs({ stirredAt: 0, beatAt: 100_000 }, limits, now)),
    ).toEqual([250, 15_000, 3000]);
  });
});
