import { describe, expect, test } from 'vitest';
import { KdcClusterSource } from '../../src/activities/plane/sources/kdc-cluster.js';
import { accessFrom } from '../../src/activities/plane/sources/kubeconfig.js';
import { admit } from '../../src/domain/service/admission.js';
import { backupHealth } from '../../src/domain/service/backup-health.js';
import { requestFault } from '../../src/domain/service/operation-parameters.js';
import { bucketFault, readTargetTime, windowFault } from '../../src/domain/service/recovery-window.js';
import { recoverySections } from '../../src/families/postgresql/barman.js';
import { postgresql } from '../../src/families/postgresql/engine.js';
import { UnservedError } from '../../src/kube/errors.js';
import { summarizeNodes } from '../../src/runner/nodes.js';
import { kubeconfigText } from '../../src/sandbox/kubeconfig.js';
import { observation, withSpec } from '../support/service-observations.js';

describe('the adapter', () => {
  test.for([
    ['17', '17.10-system-trixie'],
    ['17.6', '17.6-system-trixie'],
    ['17.2', '17.2'],
  ])('runs version %s as the tag %s', ([version = '', tag]) => {
    expect(postgresql.imageOf(version).split(':')[1]).toBe(tag);
  });

  test.for([
    [{ readonlyRole: true }, /readonlyRole asks for a read-only role/],
    [{ postgresql: { parameters: { work_mem: '8MB' } } }, /asks for settings of PostgreSQL/],
    [{ pooler: { enabled: true, mode: 'session' } }, /asks for a connection pooler/],
    [{ breakGlass: { enableSuperuserAccess: true } }, /asks for superuser access/],
    [{ expose: { type: 'gateway' } }, /asks for access from outside the cluster/],
    [{ backup: { store: { bucket: 'own' } } }, /asks for a backup store of its own/],
  ] as const)('names the feature that %j lacks', ([parameters, message]) => {
    expect(postgresql.readParameters(parameters)).toEqual({ fault: expect.stringMatching(message) });
  });

  test('accepts those features turned off', () => {
    const off = {
      readonlyRole: false,
      pooler: { enabled: false },
      expose: { type: 'internal' },
      backup: { enabled: true },
    };
    expect(postgresql.readParameters(off)).toEqual(postgresql.readParameters({}));
  });

  const place = { namespace: 'msvc-orders', name: 'orders' };

  test.for([
    ['Unable to create required cluster objects', 'NotReady'],
    ['Cluster is unrecoverable and needs manual intervention', 'Failed'],
  ])('takes the phase "%s" for %s', async ([phase, state]) => {
    const kube: any = { get: () => Promise.resolve({ spec: { instances: 1 }, status: { phase } }) };
    expect(await postgresql.observe(kube, place)).toMatchObject({ state });
  });

  test('fails the admission check of a cluster that drops the backup section and has no plugin', async () => {
    const kube: any = {
      first: (kind) => Promise.reject(new UnservedError(kind)),
      create: (_, { spec }) => Promise.resolve({ spec: { ...spec, backup: { target: spec.backup.target } } }),
    };
    await expect(postgresql.probeAdmission(kube, 'runner')).rejects.toThrow(
      /install the Barman Cloud plugin/,
    );
  });

  test("gives the operator a target time in PostgreSQL's own form", async () => {
    const kube: any = { first: (kind) => Promise.reject(new UnservedError(kind)) };
    const order: any = { type: 'RestoreToTime', archive: {}, targetTime: '2027-01-05T09:30:00.25Z' };
    const { bootstrap } = await recoverySections(kube, { ...place, labels: {} }, order);
    expect(bootstrap.recovery.recoveryTarget).toEqual({ targetTime: '2027-01-05 09:30:00.25+00' });
  });

  test("rotates the password in each of the operator's values, and nothing else", async () => {
    const values = (password: string) => ({
      ...{ username: 'app', password, pgpass: `orders-rw:5432:app:app:${password}\n` },
      uri: `postgresql://app:${password}@orders-rw.ns:5432/app`,
      'jdbc-uri': `jdbc:postgresql://orders-rw.ns:5432/app?password=${password}&user=app`,
    });
    const encoded = (password: string) =>
      Object.fromEntries(Object.entries(values(password)).map(([key, it]) => [key, btoa(it)]));
    let secret: any = { metadata: { resourceVersion: '1' }, data: encoded('app') };
    const kube: any = {
      get: () => Promise.resolve(secret),
      update: (_, it) => Promise.resolve((secret = it)),
    };
    await postgresql.rotate(kube, place, 'first');
    expect(atob(secret.data.password)).toHaveLength(64);
    expect(secret.data).toEqual(encoded(atob(secret.data.password)));
  });
});

describe('a new service', () => {
  const plan = {
    spec: { engineImage: 'pg:17.10-trixie', allowedImages: ['pg:17.11-trixie@sha256:18', 'pg:18.4'] },
  };
  const verdict = (spec, changes = {}) => {
    const observed = observation({ plan, ...withSpec(spec), ...changes });
    return admit(observed, observed.service) as any;
  };

  test('chooses its size and its release within the plan', () => {
    const spec = {
      engineVersion: '17.11',
      compute: { cpu: '500m' },
      storage: { size: '20Gi', class: 'standard' },
    };
    expect(verdict(spec).instance).toMatchObject({
      image: 'pg:17.11-trixie@sha256:18',
      cpu: '500m',
      memory: '2Gi',
      storage: '20Gi',
    });
  });

  test.for([
    [{ engineVersion: 18 }, /offers engineVersion 17, 17.10, 17.11, not 18/],
    [{ compute: { memory: '17Gi' } }, /memory from 256Mi to 16Gi, not 17Gi/],
    [{ storage: { size: '1Ti' } }, /up to 200Gi, not 1Ti/],
    [{ storage: { class: 'fast' } }, /only the storage class standard/],
  ] as const)('cannot choose %j', ([spec, message]) => {
    expect(verdict(spec).message).toMatch(message);
  });
});

test.for([
  [[{}, { unschedulable: true }], 1],
  [[{}, { taints: [{ effect: 'NoSchedule' }] }, { taints: [{ effect: 'NoExecute' }] }], 1],
  [[{}, { taints: [{ effect: 'PreferNoSchedule' }] }], 2],
  [[{ taints: [{ effect: 'NoSchedule' }] }, { taints: [{ effect: 'NoSchedule' }] }], 2],
] as const)('of the Ready workers %j, %i have room for a server', ([specs, count]) => {
  const status = { conditions: [{ type: 'Ready', status: 'True' }], allocatable: { cpu: '1' } };
  const { readyWorkers, readyAllocatable } = summarizeNodes(
    specs.map((spec): any => ({ metadata: {}, spec, status })),
  );
  expect([readyWorkers, readyAllocatable.cpu]).toEqual([count, count * 1000]);
});

describe('a restore to a time', () => {
  test.for([
    ['2027-01-05T09:30:00Z', '2027-01-05T09:30:00Z'],
    [' 2027-01-05 11:30:00.123456+02 ', '2027-01-05T09:30:00.123456Z'],
    ['2027-01-05t04:00:00-0530', '2027-01-05T09:30:00Z'],
    ['2027-01-05 09:30:00 UTC', '2027-01-05T09:30:00Z'],
    ['2027-02-30T09:30:00Z', undefined],
    ['2027-01-05T09:30:00', undefined],
  ])('reads %j as %s', ([text = '', time]) => expect(readTargetTime(text)).toBe(time));

  const on = (time: string) => `2027-01-05T${time}Z`;
  const backups: any[] = ['02:00:00', '08:00:00'].map((time) => ({
    metadata: { name: `at-${time}` },
    status: { backup: { completedAt: on(time) } },
  }));
  const destroyed = { outcome: 'SourceDestroyed', outcomeAt: on('11:58:00') };

  test.for([
    ['08:00:00', {}, /^Rejected .*start from at-02:00:00/],
    ['01:00:00', {}, /^Rejected .*no earlier backup/],
    ['12:00:02', {}, /^Rejected .*in the future/],
    ['11:55:00', {}, /^Pending .*a Backup of the source/],
    ['11:59:00', destroyed, /^Rejected .*spec.restore.latest/],
    ['11:55:00', destroyed, /^none/],
    [
      '11:59:00',
      { resolution: { kind: 'ConfirmedDestroyed', at: on('11:58:00') } },
      /^Rejected .*instance's end/,
    ],
    ['11:59:00', { resolution: { kind: 'AcceptedUnresolved', at: on('11:58:00') } }, /^none/],
    ['08:00:01', {}, /^none/],
  ] as const)('at noon, %s with the source %j is %s', ([time, status, outcome]) => {
    const archived = { backup: backups[1], usable: backups, disposition: { status } as any };
    const { phase = 'none', message } = windowFault(on(time), archived, Date.parse(on('12:00:00'))) ?? {};
    expect(`${phase} ${message}`).toMatch(outcome);
  });

  test.for([
    ['08:00:00', 'old', undefined, 'Rejected'],
    ['08:00:00', 'old', '11:00:00', 'Rejected'],
    ['08:00:00', 'old', '09:00:00', undefined],
    // The bucket changed and changed back, or the hub learned of the backup only after the change.
    ['08:00:00', 'new', undefined, 'Rejected'],
    ['10:30:00', 'new', undefined, undefined],
  ] as const)(
    'after a change of bucket at 10:00, a backup of %s in the %s one, up to %s: %s',
    ([began, bucket, time, phase]) => {
      const backup: any = {
        ...{ metadata: { creationTimestamp: on('11:00:00') }, spec: { origin: 'Scheduled' } },
        status: { backup: { startedAt: on(began) }, recovery: { archive: { bucket } } },
      };
      const disposition: any = { status: { archive: { bucket: 'new' }, bucketChangedAt: on('10:00:00') } };
      expect(bucketFault(time && on(time), backup, disposition)?.phase).toBe(phase);
    },
  );
});

test.for([
  [{ type: 'RestoreToNew', parameters: { targetTime: 'noon' } }, /goes in spec.restore.targetTime/],
  [{ type: 'Backup', parameters: { size: '1Gi' } }, /takes no parameter, and not size/],
  [{ type: 'Backup', execution: { window: 'NextPlanWindow' } }, /maintenance windows are not supported/],
  [{ type: 'Resize', parameters: { cpu: '' } }, /needs spec.parameters.cpu or memory/],
  [{ type: 'RotateCredentials', parameters: { role: 'readonly' } }, /only the role owner/],
  [
    { type: 'RestoreToNew', restore: { target: { parameters: { owner: 'other' } } } },
    /keeps the backup's owner, app/,
  ],
] as const)('the request %j is refused in words', ([spec, message]) => {
  expect(requestFault(spec as any, { database: 'app', owner: 'app' } as any)).toMatch(message);
});

test('backups are stale six hours after the first time of the schedule that has none', () => {
  const status = {
    conditions: [{ type: 'BackupReady', status: 'False', reason: 'LastBackupFailed' }],
    ...{
      lastBackup: { completedAt: '2027-01-05T02:10:00Z' },
      effectiveConfiguration: { backupSchedule: '0 2 * * *' },
    },
  };
  expect(backupHealth({ status } as any)).toEqual({
    failing: true,
    staleAt: Date.parse('2027-01-06T08:00:00Z'),
  });
});

test("a control plane's external Service is reached under its usual TLS name", async () => {
  const ca = '-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n';
  const text = kubeconfigText('prod', { server: 'https://cp.acme.svc:6443', ca, token: 'token' });
  const controlPlane = {
    metadata: { namespace: 'acme', name: 'cp', uid: 'bound' },
    status: { kubeconfig: { admin: { secretName: 'admin' } } },
  };
  const source = new KdcClusterSource({ list: () => Promise.resolve([controlPlane]) } as any, [], true);
  const place = await source.locate({ namespace: 'acme' } as any, { controlPlaneUID: 'bound' } as any);
  expect(accessFrom(text, place, [])).toMatchObject({
    server: 'https://cp-ext.acme.svc:6443',
    servername: 'cp.acme.svc',
  });
});
