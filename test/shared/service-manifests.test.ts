/** Manifests with the fields of Kube-DC's guides for PostgreSQL. */
import { expect, test } from 'vitest';
import { sharedWorld } from '../support/shared.js';

const world = sharedWorld();

const UID = '6966f015-89d0-4668-afa3-1a6b6ad3e6c9';
const where = {
  planRef: { name: 'production' },
  placement: { mode: 'TenantCluster' },
  connectivity: { classRef: { name: 'tenant-native' } },
};
const size = {
  engineVersion: '17.11',
  topology: { instances: 3 },
  compute: { cpu: '1', memory: '2Gi' },
  storage: { size: '20Gi', class: 'standard' },
};
const service = {
  classRef: { name: 'postgresql' },
  ...where,
  ...size,
  maintenance: { applyImmediately: true },
  parameters: { readonlyRole: true },
};
const about = { serviceRef: { name: 'shop' }, serviceUID: UID };
const operation = (type: string, more = {}) => ({
  ...about,
  type,
  idempotencyKey: 'one',
  execution: { window: 'Immediate' },
  ...more,
});
const restore = (changes = {}, target = {}) =>
  operation('RestoreToNew', {
    restore: {
      backupRef: { name: 'nightly', uid: UID },
      ...changes,
      target: { name: 'copy', ...where, ...size, parameters: { owner: 'shop' }, ...target },
    },
  });
const binding = {
  ...about,
  role: 'owner',
  consumer: { kind: 'ServiceAccount', name: 'api', namespace: 'shop' },
  delivery: { secretName: 'db', endpointName: 'read-write' },
};

function apply(...manifests: [kind: string, spec: object][]) {
  const items = manifests.map(([kind, spec], index) => ({
    ...{ apiVersion: 'services.kube-dc.com/v1alpha1', kind, spec },
    metadata: { namespace: 'default', name: `guide-${index}` },
  }));
  const list = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  return world.run('kubectl', ['create', '--dry-run=server', '--validate=strict', '-f', '-'], list);
}

test('those for what Tenure has pass strict validation', async () => {
  const operations = [
    operation('Backup'),
    operation('Scale', { parameters: { instances: 2 } }),
    operation('Resize', { parameters: { cpu: '750m', memory: '1536Mi' } }),
    operation('MinorUpgrade', { parameters: { imageName: 'postgresql:17.11' } }),
    operation('RotateCredentials', { parameters: { role: 'owner' } }),
    // Its workflow refuses this type in words.
    operation('UpdateParameters', {
      parameters: { parameters: { work_mem: '16MB' }, resetParameters: ['timezone'] },
    }),
    restore({ targetTime: '2027-01-05T09:30:00Z' }),
  ];
  const { stdout } = await apply(
    ['ManagedService', service],
    ['ServiceBinding', binding],
    ...operations.map((it): [string, object] => ['ServiceOperation', it]),
  );
  expect(stdout.match(/created/g)).toHaveLength(9);
});

test.for([
  ['ManagedService', { ...service, restoreFrom: { backup: 'nightly' } }, /type RestoreToNew/],
  [
    'ManagedService',
    { ...service, placement: { siteSelector: { matchLabels: {} } } },
    /site selectors are not supported/,
  ],
  [
    'ServiceOperation',
    restore({}, { placement: { dataPlaneRef: { name: 'shared' } } }),
    /name the cluster in clusterRef/,
  ],
  ['ServiceOperation', restore({ targetTime: '2027-01-05 09:30' }), /a time with its zone/],
  ['ServiceBinding', { ...binding, role: 'readonly' }, /only the credential of the database's owner/],
] as const)('a %s that asks for more is refused in words', async ([kind, spec, message]) => {
  await expect(apply([kind, spec])).rejects.toThrow(message);
});
