import { expect, test } from 'vitest';
import { timestamp } from '../../src/domain/conditions.js';
import { DAY_MS } from '../../src/domain/duration.js';
import { afterFailedPod, afterFailedStart, concluded } from '../../src/domain/snapshot/restore.js';
import {
  failuresInARow,
  limitFault,
  supportFault,
  withReprieve,
  withRetention,
} from '../../src/domain/snapshot/rules.js';
import { snapshotCaveats, snapshotScheduleFaults } from '../../src/domain/snapshot/schedule.js';
import { locate } from '../../src/domain/snapshot/store.js';
import { podOutcome, requestState } from '../../src/domain/snapshot/vcluster.js';
import { heldFor } from '../../src/domain/tenant/restore-hold.js';
import { parseSettings } from '../../src/runtime/settings.js';

const storeOf = (env: object) =>
  parseSettings({
    KUBECONFIG: 'config',
    TENURE_SNAPSHOT_URL: 's3://vault',
    TENURE_SNAPSHOT_SECRET: 'key',
    ...env,
  }).platform.snapshots.store;

test.for([
  ['http://s3.storage.svc:8333', [{ namespace: 'storage' }]],
  ['https://10.1.2.3', [{ cidr: '10.1.2.3/32', port: 443 }]],
  ['https://s3.example.com', []],
] as const)('an isolated control plane is let through to %s', ([endpoint, peers]) => {
  expect(storeOf({ TENURE_SNAPSHOT_ENDPOINT: endpoint })?.peers).toEqual(peers);
});

test('a store as people type it is the same store, and one without a key is refused', () => {
  expect(
    storeOf({
      TENURE_SNAPSHOT_URL: ' s3://vault/prod/ ',
      TENURE_SNAPSHOT_ENDPOINT: 'https://s3.example.com/',
    }),
  ).toEqual(
    storeOf({ TENURE_SNAPSHOT_URL: 's3://vault/prod', TENURE_SNAPSHOT_ENDPOINT: 'https://s3.example.com' }),
  );
  expect(() => storeOf({ TENURE_SNAPSHOT_SECRET: '' })).toThrow(/TENURE_SNAPSHOT_SECRET/);
});

test.for([
  's3://vault/../other/a.tar.gz',
  's3://vault/a.json',
  's3://vault/a?b=c.tar.gz',
  'https://vault/a.tar.gz',
])('%s is no archive', (url) => expect(locate(url)).toBeUndefined());

test.for([
  [{ schedule: '*/5 * * * *' }, /more often than once an hour/],
  [{ schedule: '0 0 30 2 *' }, /names no time/],
  [{ schedule: '0 2 * * *', timeZone: 'Mars' }, /not a time zone/],
] as const)('the schedule %o is refused', ([schedule, message]) => {
  expect([...snapshotScheduleFaults(schedule)]).toEqual([expect.stringMatching(message)]);
});

test.for([
  ['0.29.1', {}, /need vCluster 0.30.0/],
  [
    '0.35.2',
    { backingStore: { database: { external: { enabled: true } } } },
    /need SQLite or a deployed etcd/,
  ],
] as const)('vCluster %s with %o gets no snapshot', ([chartVersion, controlPlane, message]) => {
  const tenant: any = { metadata: {}, spec: {}, status: { chartVersion } };
  expect(supportFault(tenant, { controlPlane }, undefined)).toMatch(message);
});

test('overrides that are too deep for the policy to judge get no snapshot', () => {
  const valuesOverrides = Array.from({ length: 200 }).reduce((inner) => ({ inner }), {});
  const tenant: any = {
    metadata: {},
    spec: { vcluster: { valuesOverrides } },
    status: { chartVersion: '0.35.2' },
  };
  expect(supportFault(tenant, {}, undefined)).toMatch(/nested more than/);
});

test.for([
  ['InSync', ['namespace', 'sleep', 'network', 'synced']],
  ['Invalid', ['sleep']],
] as const)('with its namespace %s, a restore lets the tenant reconcile only %o', ([state, parts]) => {
  const tenant: any = { parts: { namespace: { state }, quota: { state: 'Absent' } } };
  const restore = { namespace: 'ops', name: 'undo', uid: 'u', stopped: true };
  expect(Object.keys(heldFor(restore, tenant).parts)).toEqual(parts);
});

test('only snapshots that are kept or in progress count towards the limits', () => {
  const times = (count: number, phase: string) => Array.from({ length: count }, () => ({ phase }));
  expect(
    limitFault([...times(395, 'Completed'), ...times(4, 'Running'), ...times(9, 'Failed')]),
  ).toBeUndefined();
  expect(limitFault(times(400, 'Completed'))).toMatch(/400 snapshots/);
  expect(limitFault(times(5, 'Pending'))).toMatch(/5 snapshots .* in progress/);
});

test('a run of failures is ended by a snapshot that completes, and not by one that is skipped', () => {
  const inARow = (...phases: string[]) =>
    failuresInARow(phases.map((phase, day) => ({ phase, createdAt: `${day}` })));
  expect(inARow('Failed', 'Completed', 'Failed', 'Skipped', 'Failed', 'Running')).toBe(2);
  expect(inARow('Failed', 'Failed', 'Completed')).toBe(0);
});

test.for([
  ['0 2 * * *', true],
  ['0 12 * * sun', true],
  ['0 12 * * *', false],
  ['0 * * * *', false],
  ['0 12 1 * *', false],
  [undefined, false],
] as const)(
  'a tenant that sleeps at night and at weekends is told that %s is always skipped: %s',
  ([schedule, isTold]) => {
    const sleepSchedule = {
      sleep: '0 20 * * mon-fri',
      wake: '0 7 * * mon-fri',
      awakeUntil: '2030-01-01T00:00:00Z',
    };
    expect(
      snapshotCaveats({ owner: 'o', sleepSchedule, snapshots: { schedule } }, { store: {} } as any),
    ).toEqual(isTold ? [expect.stringContaining('those snapshots are skipped')] : []);
  },
);

test('a retention that is edited into the past ends now, and one that is found long past lasts another day', () => {
  const snapshot: any = { metadata: { creationTimestamp: timestamp(0) }, spec: { retention: '1h' } };
  const settings: any = { retentionMs: DAY_MS, maxRetentionMs: DAY_MS };
  const report = withRetention({ phase: 'Completed', completedAt: timestamp(0) }, snapshot, settings, DAY_MS);
  expect(report.retainUntil).toBe(timestamp(DAY_MS));
  expect(withReprieve(report, DAY_MS + 60_000)).toBeUndefined();
  expect(withReprieve(report, 2 * DAY_MS)?.retainUntil).toBe(timestamp(3 * DAY_MS));
  expect(withReprieve({ ...report, phase: 'Failed' }, 2 * DAY_MS)).toBeUndefined();
});

test('a request that has partly failed has failed', () => {
  const status = { phase: 'PartiallyFailed', error: { message: 'no room' } };
  expect(requestState(JSON.stringify({ status }))).toEqual({ state: 'Failed', message: 'no room' });
  expect(requestState('not JSON')).toEqual({ state: 'Running' });
});

test.for([
  ['failed to get snapshot: NoSuchKey', false],
  ['error: failed to put key: disk full', true],
  [undefined, true],
] as const)('a restore pod that ends with %s may have written: %s', ([message, mayHaveWritten]) => {
  const status = { phase: 'Failed', containerStatuses: [{ state: { terminated: { message } } }] };
  expect(podOutcome({ metadata: { name: 'restore' }, status } as any)).toMatchObject({
    state: 'Failed',
    mayHaveWritten,
  });
});

test('a restore that has written never lets the control plane start after a failed pod', () => {
  const failed = { message: 'no key', mayHaveWritten: false };
  expect(afterFailedPod({ phase: 'Restoring' }, failed, 0).phase).toBe('Starting');
  expect(afterFailedPod({ phase: 'Restoring', written: true, attempt: 9 }, failed, 0)).toMatchObject({
    phase: 'Restoring',
    attempt: 10,
  });
});

test('restored objects that do not start are replaced by the safety snapshot', () => {
  const safety = { safetyArchiveUrl: 's3://vault/a.tar.gz', safetySnapshotName: 'before' };
  const report = afterFailedStart({ phase: 'Starting', written: true, ...safety }, 0);
  expect(report.phase).toBe('Stopping');
  expect(concluded(report, false, 0)).toMatchObject({
    phase: 'Failed',
    message: expect.stringMatching(/did not start.*put back .* before/),
  });
});
