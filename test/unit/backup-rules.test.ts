import { describe, expect, test } from 'vitest';
import { keyIn } from '../../src/activities/service/bucket.js';
import { finalBackupOf, isContinued, onHubTime, surplusOf } from '../../src/domain/service/backups.js';
import { endingOf, policyOf } from '../../src/domain/service/ending.js';
import { judgeRelease } from '../../src/domain/service/guard.js';
import { backupFault, expansionFault } from '../../src/domain/service/operation.js';
import { isSchedule } from '../../src/domain/cron.js';
import { sourceFault, targetFault } from '../../src/domain/service/restore.js';
import { mergeValues } from '../../src/domain/values.js';
import { sixFields } from '../../src/families/postgresql/mapping.js';
import { KubeError, withoutAnswer } from '../../src/kube/errors.js';
import { at, HOUR, NOW } from '../support/plane-observations.js';
import { failing, observation, withSpec } from '../support/service-observations.js';

const record = (origin: string, phase: string, ago: number): any => ({
  metadata: { creationTimestamp: at(-ago) },
  spec: { origin, engineBackup: 'final-1' },
  status: { backup: { phase, completedAt: at(-ago) } },
});
const line = (verdict) => verdict && `${verdict.phase} ${verdict.reason}`;

describe('a final backup', () => {
  test.for([
    [[record('Manual', 'Completed', 0)], 'Needed'],
    [[record('Final', 'Completed', HOUR / 2)], 'Completed'],
    [[record('Final', 'Completed', HOUR)], 'Needed'],
    [[record('Final', 'Completed', HOUR / 2), record('Final', 'Running', 0)], 'Running'],
    [[record('Final', 'Failed', 0), record('Final', 'Completed', HOUR / 2)], 'Failed'],
    [[record('Final', 'Failed', HOUR / 6)], 'Needed'],
  ] as const)('by %j is %s', ([records, state]) => {
    expect(finalBackupOf([...records], NOW).state).toBe(state);
  });

  test.for([
    ['from before the bucket changed', 'Needed', 'new', HOUR / 2],
    ['in the earlier bucket', 'Needed', 'old', 0],
    ['taken since in the new bucket', 'Completed', 'new', 0],
  ] as const)('%s is %s', ([, state, bucket, ago]) => {
    const final = mergeValues(record('Final', 'Completed', ago), {
      // The cluster's clock has no say.
      status: { backup: { startedAt: at(0) }, recovery: { archive: { bucket } } },
    });
    const moved: any = { archive: { bucket: 'new' }, bucketChangedAt: at(-HOUR / 4) };
    const counted = [final].filter((it: any) => isContinued(it, moved));
    expect(finalBackupOf(counted, NOW).state).toBe(state);
  });

  const snapshot = (backups, changes = {}) => {
    const base = mergeValues(withSpec({ deletionPolicy: 'SnapshotAndDelete' }), {
      service: { confirmed: false },
    });
    const observed = observation(mergeValues(base, changes));
    const ending: any = endingOf(observed, {
      ...observed.placement,
      backups: { archive: { version: '1' }, ...backups },
    });
    return ending.reason ?? ending;
  };

  test('lets a service be destroyed only once it has completed, and only on a plane that may destroy', () => {
    const completed = { final: { state: 'Completed' } };
    expect([
      snapshot(completed),
      snapshot(completed, { plane: { phase: 'Revoking' } }),
      snapshot({ final: { state: 'Needed' } }),
      snapshot({ final: { state: 'Needed' }, archive: { fault: 'no bucket' } }),
    ]).toEqual(['Delete', 'DeletionBlocked', 'FinalBackupRunning', 'DeletionBlocked']);
  });
});

test("a cluster's clock can neither keep a record for ever nor age a final backup", () => {
  const progress = (ago: number) => onHubTime({ phase: 'Completed', completedAt: at(-ago) }, NOW - HOUR, NOW);
  expect([progress(-1000 * HOUR).completedAt, progress(1000 * HOUR).completedAt]).toEqual([at(0), at(-HOUR)]);
});

test('beyond 1,000 records the oldest scheduled ones go first', () => {
  const scheduled = Array.from({ length: 1001 }, (_, age) => record('Scheduled', 'Completed', age * 1000));
  expect(surplusOf([record('Final', 'Completed', 99 * HOUR), ...scheduled], 0)).toEqual([
    scheduled[1000],
    scheduled[999],
  ]);
});

test.for([
  ['0 2 * * *', '0 0 2 * * *'],
  ['7 7 7 7 7', '0 7 7 7 7 0'],
  ['0 2 * * 1,5-7', '0 0 2 * * 1,5,6,0'],
  ['0 2 * JUL 1-7/3', '0 0 2 * JUL 1,4,0'],
  ['0 2 * * SAT-sun', '0 0 2 * * 6,0'],
  ['0 2 * * sun,thu-7', '0 0 2 * * 0,4,5,6,0'],
  ['0 2 * * */7', '0 0 2 * * */7'],
])('the schedule %s is %s for CloudNativePG', ([given = '', expected]) => {
  expect([isSchedule(given), sixFields(given)]).toEqual([true, expected]);
});

test.for(['0 2 L * *', '0 2 * * 5#2', '0 2 15W * *'])(
  '%s, which the operator cannot read, is no schedule',
  (text) => {
    expect(isSchedule(text)).toBe(false);
  },
);

test("only a bucket's two keys are copied, and a cluster that repeats them is not quoted", async () => {
  const data = { AWS_ACCESS_KEY_ID: btoa(' id\r\n'), AWS_SECRET_ACCESS_KEY: btoa('key'), other: btoa('x') };
  expect(keyIn({ data } as any)).toEqual({
    AWS_ACCESS_KEY_ID: btoa('id'),
    AWS_SECRET_ACCESS_KEY: btoa('key'),
  });
  expect(keyIn({ data: { ...data, AWS_ACCESS_KEY_ID: '' } } as any)).toBeUndefined();
  await expect(withoutAnswer('write it', Promise.reject(new KubeError('bad: key', 422)))).rejects.toThrow(
    /^cannot write it: the cluster answers 422$/,
  );
});

describe('an operation', () => {
  const alive = { service: { deleting: false, status: {} }, placement: { outcome: 'Active' } };
  const observed = (changes = {}, subject = {}): any =>
    mergeValues(
      {
        spec: { serviceRef: { name: 'orders' }, restore: { backupRef: { name: 'backup' } } },
        serviceUID: 'service',
        subject: mergeValues(observation(alive), subject),
        backup: {
          ...{ uid: 'backup', service: { name: 'orders', uid: 'service' }, progress: { phase: 'Completed' } },
          engine: { family: 'postgresql', version: '17.2' },
        },
        source: { cluster: 'Bound' },
      },
      changes,
    );

  test.for([
    [{}, undefined],
    [{ service: null }, 'Rejected ServiceNotFound'],
    [{ service: { uid: 'namesake' } }, 'Rejected ServiceIdentityChanged'],
    [{ service: { deleting: true } }, 'Rejected ServiceDeleting'],
    [{ plan: { spec: { operations: null } } }, 'Rejected PlanNotEntitled'],
    [{ placement: { applied: false } }, 'Pending ServiceNotReady'],
    [{ plane: { phase: 'Suspended' } }, 'Pending DataPlaneDegraded'],
    [{ plane: { generation: 2 } }, 'Rejected DataPlaneRetired'],
  ] as const)('on %j is %s', ([subject, expected]) => {
    expect(line(backupFault(observed({}, subject)))).toBe(expected);
  });

  test.for([
    [{}, 'Rejected InvalidRequest'],
    [{ size: { bytes: 1 }, storageBytes: 2 }, 'Rejected InvalidRequest'],
    [{ size: { bytes: 3 }, storageBytes: 2 }, 'Rejected ExpansionUnsupported'],
  ] as const)('to expand with %j is %s', ([changes, expected]) => {
    const deployment = { instance: { storage: '2' } };
    expect(line(expansionFault(observed(changes, { placement: { deployment } })))).toBe(expected);
  });

  test.for([
    [{}, undefined],
    [{ spec: { restore: null } }, 'Rejected InvalidRequest'],
    [{ backup: null }, 'Rejected BackupNotFound'],
    [{ spec: { restore: { backupRef: { uid: 'other' } } } }, 'Rejected BackupNotFound'],
    [{ serviceUID: 'namesake' }, 'Rejected BackupOfAnotherService'],
    [{ backup: { progress: { phase: 'Running' } } }, 'Pending BackupNotCompleted'],
    [{ backup: { progress: { phase: 'Failed' } } }, 'Rejected BackupNotCompleted'],
    [{ backup: { expired: true } }, 'Rejected BackupExpired'],
    [{ source: { cluster: 'Absent' } }, undefined],
    [{ source: { cluster: 'Absent', unresolved: 'disp-1' } }, 'Rejected SourceUnresolved'],
    [{ source: { cluster: 'Unbound' } }, 'Rejected SourceBindingChanged'],
    [{ source: { cluster: 'Unreadable' } }, 'Pending SourceUnreadable'],
  ] as const)('to restore with %j is %s', ([changes, expected]) => {
    expect(line(sourceFault(observed(changes)))).toBe(expected);
  });

  test.for([
    [{}, undefined],
    [{ plan: { spec: { engineVersion: 16 } } }, 'Rejected EngineMismatch'],
    [{ plan: { spec: { operations: { allowed: ['Backup'] } } } }, 'Rejected PlanNotEntitled'],
    [{ usage: { slots: 10 } }, 'Rejected PlanQuotaExceeded'],
    [{ usage: { predecessor: 'disp-1' } }, 'Rejected PredecessorUnresolved'],
    [{ plane: { phase: 'Revoking' } }, 'Pending DataPlaneRevoking'],
    [{ plane: failing('BackupAdmissionReady', 'ControlPlaneNotHosted') }, 'Rejected BackupAdmissionNotReady'],
    [{ plane: failing('BackupAdmissionReady') }, 'Pending BackupAdmissionNotReady'],
  ] as const)('to restore to %j is %s', ([subject, expected]) => {
    expect(line(targetFault(observed({}, mergeValues({ service: { uid: '' } }, subject))))).toBe(expected);
  });
});

describe('the guard', () => {
  test('waits for a receipt that it can read, and not for a scheduled backup that is gone', () => {
    const instance: any = {
      deletionPolicy: 'Retain',
      fenced: true,
      serviceExists: true,
      owed: [{ expired: true }],
    };
    expect([
      judgeRelease(instance).state,
      judgeRelease({ ...instance, receipt: { outcome: 'Retained' } }).state,
    ]).toEqual(['Pending', 'Released']);
  });

  test('takes an unconfirmed Delete, and any deletion in a terminating Project, for a Retain', () => {
    const policies = [{}, { service: { confirmed: false } }, { windowEnd: 0 }].map((changes) =>
      policyOf(observation(changes), observation().placement),
    );
    expect(policies).toEqual(['Delete', 'Retain', 'Retain']);
  });
});
