import { readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseSettings, VARIABLES } from '../../src/runtime/settings.js';
import { issue } from '../support/certificates.js';
import { temporaryFolder } from '../support/stack.js';

const parse = (env = {}) => parseSettings({ KUBECONFIG: 'config', ...env });
const api = {
  KUBESPACES_GATEWAY_NAMESPACE: 'gateways',
  KUBESPACES_GATEWAY_NAME: 'api',
  KUBESPACES_API_DOMAIN: 'example.com',
};

test('with nothing set there is no exposure, and the chart is the pinned mirror', () => {
  expect(parse()).toMatchObject({
    platform: { namespace: 'tenure-system', api: undefined, apps: undefined },
    charts: {
      source: { type: 'oci', url: 'oci://ghcr.io/kubespaces-io/charts/vcluster' },
      defaultVersion: '0.35.2',
    },
    temporal: { address: 'localhost:7233', namespace: 'default', taskQueue: 'tenure', tls: false },
  });
});

test('settings as people type them mean the same as clean ones', () => {
  const typed = {
    ...api,
    KUBESPACES_API_DOMAIN: ' Example.COM.\r',
    VCLUSTER_CHART_VERSION: 'v0.35.2',
    TENURE_LOG_LEVEL: 'INFO',
    TEMPORAL_NAMESPACE: '',
    KUBESPACES_APPS_DOMAIN: ' ',
  };
  expect(parse(typed)).toEqual(parse(api));
});

test('every mistake is reported at once, and no value is quoted', () => {
  const env = {
    KUBECONFIG: '',
    TEMPORAL_ADDRESS: 'https://secret@temporal',
    TENURE_HELM_CONCURRENCY: '0',
    KUBESPACES_GATEWAY_SECTION: 'tls',
    KUBESPACES_APPS_DOMAIN: '*.example.com',
    TEMPORAL_TLS_CLIENT_KEY_DATA: 'secret',
  };
  expect(() => parse(env)).toThrow(
    new RegExp(
      [
        'TEMPORAL_ADDRESS must be host:port with no scheme',
        'TENURE_HELM_CONCURRENCY must be a whole number from 1 to 64',
        'KUBESPACES_APPS_DOMAIN must be a domain',
        'API exposure is set in part: it also needs KUBESPACES_GATEWAY_NAMESPACE, KUBESPACES_GATEWAY_NAME, KUBESPACES_API_DOMAIN',
        'apps exposure is set in part',
        'KUBECONFIG must be set',
        'mutual TLS is set in part',
      ].join('.*'),
    ),
  );
  expect(() => parse(env)).toThrow(/^(?!.*secret)/);
});

test.for([
  ['https://charts.example.com/', { type: 'repository', url: 'https://charts.example.com' }],
  ['./chart', { type: 'local', path: resolve('chart') }],
  ['file:///srv/my%20chart/', { type: 'local', path: '/srv/my chart' }],
] as const)('the chart reference %s is understood', ([ref, source]) => {
  expect(parse({ VCLUSTER_CHART_REF: ref }).charts.source).toEqual(source);
});

test('an API key turns TLS on, unless it is turned off', () => {
  expect(parse({ TEMPORAL_API_KEY: 'k' }).temporal.tls).toBeTruthy();
  expect(parse({ TEMPORAL_API_KEY: 'k', TEMPORAL_TLS: 'False' }).temporal.tls).toBe(false);
});

test('certificates are read from files or text, and ones that cannot work are refused', async () => {
  const folder = await temporaryFolder();
  onTestFinished(() => rm(folder, { recursive: true }));
  const [one, other] = [await issue(folder, 'one'), await issue(folder, 'other')];
  const withKey = (key: string, more = {}) =>
    parse({ TEMPORAL_TLS_CLIENT_CERT_PATH: one.certPath, TEMPORAL_TLS_CLIENT_KEY_DATA: key, ...more });
  expect(withKey(one.key).temporal.tls).toMatchObject({
    clientCertPair: { crt: Buffer.from(one.cert), key: Buffer.from(one.key.trim()) },
  });
  expect(() => withKey(other.key)).toThrow(
    'TEMPORAL_TLS_CLIENT_KEY_* is not the key of TEMPORAL_TLS_CLIENT_CERT_*',
  );
  expect(() =>
    withKey(one.cert, { TEMPORAL_TLS_SERVER_CA_CERT_DATA: btoa(one.cert), TEMPORAL_API_KEY: 'Bearer k' }),
  ).toThrow(/API_KEY must be one word.*CA_CERT_\* is not a certificate in PEM.*KEY_\* is not a private key/);
});

test('the docs name every setting', () => {
  const page = readFileSync('docs/settings.md', 'utf8');
  expect(Object.keys(VARIABLES.shape).filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
