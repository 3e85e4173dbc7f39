import { describe, expect, test } from 'vitest';
import { isFinal } from '../../src/domain/service/operation.js';
import { mergeValues } from '../../src/domain/values.js';
import { serviceOperation } from '../../src/workflows/index.js';
import { observation } from '../support/service-observations.js';
import { Scripted } from './support/scripted.js';
import { MINUTE, SECOND } from './support/time.js';

const GI = 2 ** 30;

/** An operation on a service that runs on a healthy plane. In the changes, a null removes. */
function fakeOperation(type: string, changes = {}) {
  const subject = observation({
    service: { deleting: false, status: {} },
    placement: { outcome: 'Active', deployment: { revision: 1, instance: { storage: '1Gi' } } },
    plane: { capabilities: ['projectObjectStore', 'volumeExpansion'] },
  });
  const spec = { type, serviceRef: { name: 'orders' } };
  const base = { uid: 'operation', effect: 'effect', serviceUID: 'service', patienceMs: MINUTE, status: {} };
  const operation: any = mergeValues({ ...base, spec, subject }, changes);
  /** Each status that was written, as `phase reason`. */
  const statuses: string[] = [];
  const activities: Scripted['activities'] = {
    observeOperation: () => (isFinal(operation.status) ? null : operation),
    recordOperationStatus(_, status) {
      operation.status = status;
      statuses.push(`${status.phase} ${status.conditions[0].reason}`);
      return { state: 'Done' };
    },
  };
  const workflow = new Scripted(serviceOperation, { namespace: 'acme', name: 'request' }, activities);
  return { operation, statuses, activities, workflow };
}

test.for([
  ['of an unknown type', 'Failover', {}, 'UnsupportedOperation'],
  ['over the limit', 'Backup', { position: 'OverLimit', subject: null }, 'TooManyOperations'],
  ["with another request's key", 'Backup', { twin: { sameRequest: false } }, 'IdempotencyConflict'],
  [
    'on a service that is being deleted',
    'Backup',
    { subject: { service: { deleting: true } } },
    'ServiceDeleting',
  ],
  ["beyond the plan's servers", 'Scale', { change: { instances: 4 } }, 'PlanLimitExceeded'],
  ["beyond the plan's CPU", 'Resize', { change: { cpu: '5' } }, 'PlanLimitExceeded'],
  ["below the plan's memory", 'Resize', { change: { memory: '128Mi' } }, 'PlanLimitExceeded'],
  ['to an image that the plan lacks', 'MinorUpgrade', { change: { image: 'own:17.11' } }, 'ImageNotAllowed'],
] as const)('an operation %s is rejected, and changes nothing', async ([, type, changes, reason]) => {
  const { statuses, workflow } = fakeOperation(type, changes);
  expect(await workflow.run()).toMatchObject({ steps: [], execution: undefined });
  expect(statuses).toEqual([`Rejected ${reason}`]);
});

test('a repeated request gets the result of the first, and has no effect of its own', async () => {
  const status = {
    phase: 'Succeeded',
    backupRef: { name: 'first' },
    conditions: [{ reason: 'BackupCompleted' }],
  };
  const { operation, workflow } = fakeOperation('Backup', { twin: { sameRequest: true, status } });
  expect([(await workflow.run()).steps, operation.status]).toEqual([[], status]);
});

describe('a backup', () => {
  test.for([
    ['Completed', 'Succeeded BackupCompleted'],
    ['Failed', 'Failed BackupFailed'],
  ])('is ordered under one name until it is %s', async ([phase, last]) => {
    const { operation, statuses, activities, workflow } = fakeOperation('Backup');
    activities.takeBackup = () => 'Running';
    await workflow.run(4 * SECOND);
    expect(workflow.gapsOf('takeBackup')).toEqual([0.5, 1, 2]);
    const names = workflow.calls.filter(({ name }) => name === 'takeBackup').map(({ args }) => args[1]);
    expect(new Set(names).size).toBe(1);

    operation.backup = { name: 'record', uid: 'backup', progress: { phase } };
    await workflow.signal();
    expect(statuses).toEqual(['Running BackupRunning', last]);
    expect([operation.status.backupRef, workflow.execution]).toEqual([
      { name: 'record', uid: 'backup' },
      undefined,
    ]);
  });

  test('is not ordered when the write that says Running is superseded', async () => {
    const { operation, activities, workflow } = fakeOperation('Backup');
    activities.recordOperationStatus = () => (
      (operation.status = { phase: 'Rejected' }),
      { state: 'Superseded' }
    );
    expect(await workflow.run()).toMatchObject({ steps: [], execution: undefined });
  });

  test('waits through a revocation grace, and is rejected when the plane retires', async () => {
    const { operation, statuses, workflow } = fakeOperation('Backup', {
      subject: { plane: { phase: 'Revoking' } },
    });
    await workflow.run(MINUTE);
    operation.subject.plane.phase = 'Retired';
    expect((await workflow.signal()).steps).toEqual([]);
    expect(statuses).toEqual(['Pending DataPlaneRevoking', 'Rejected DataPlaneRetired']);
  });
});

describe('an expansion', () => {
  function fakeExpansion() {
    const fake = fakeOperation('ExpandStorage', { size: { bytes: 3 * GI, text: '3Gi' }, storageBytes: GI });
    const { deployment } = fake.operation.subject.placement;
    Object.assign(fake.activities, {
      classExpands: () => true,
      requestExpansion: (_, operation) => void (deployment.expansion = { operation }),
      hasGrown: () => false,
    });
    return { ...fake, deployment };
  }

  test('asks once for the storage, and succeeds only when the volumes have grown', async () => {
    const { operation, statuses, activities, workflow } = fakeExpansion();
    expect((await workflow.run(MINUTE)).steps).toEqual(['classExpands', 'requestExpansion']);
    operation.storageBytes = 3 * GI;
    await (await workflow.signal()).run(MINUTE);
    expect(statuses).toEqual(['Running Reserving', 'Running Expanding']);

    activities.hasGrown = () => true;
    await workflow.run(5 * MINUTE);
    expect(statuses.at(-1)).toBe('Succeeded StorageExpanded');
  });

  test('is rejected when the storage budget refuses it', async () => {
    const { deployment, statuses, workflow } = fakeExpansion();
    await workflow.run();
    deployment.expansion.refusal = '1Gi is free';
    await workflow.signal();
    expect(statuses.at(-1)).toBe('Rejected StorageBudgetExceeded');
  });

  test('is rejected before it asks for anything when the storage class cannot expand', async () => {
    const { statuses, activities, workflow } = fakeExpansion();
    activities.classExpands = () => false;
    expect([(await workflow.run()).steps, statuses]).toEqual([
      ['classExpands'],
      ['Rejected ExpansionUnsupported'],
    ]);
  });
});

describe('a restore', () => {
  function fakeRestore() {
    const fake = fakeOperation('RestoreToNew', {
      spec: { restore: { backupRef: { name: 'record' } } },
      backup: {
        name: 'record',
        uid: 'backup',
        service: { name: 'orders', uid: 'service' },
        progress: { phase: 'Completed' },
      },
      source: { cluster: 'Bound' },
      subject: null,
    });
    const target = observation({
      ref: { name: 'copy' },
      service: { uid: 'target', deleting: false, restore: 'effect', status: {} },
      placement: { serviceUID: 'target', outcome: 'Active', deployment: { instance: { restored: true } } },
    });
    Object.assign(fake.activities, {
      checkRecovery: () => null,
      createTarget: () => void (fake.operation.subject = target),
      isHandedOver: () => fake.workflow.steps.includes('handOverBackup'),
      handOverBackup: () => null,
    });
    return { ...fake, target };
  }

  test('checks the source, creates the target, hands it the backup once, and succeeds when it is Ready', async () => {
    const { operation, target, statuses, workflow } = fakeRestore();
    await workflow.run(MINUTE);
    expect(workflow.steps.filter((it) => it !== 'isHandedOver')).toEqual([
      'checkRecovery',
      'createTarget',
      'handOverBackup',
    ]);

    target.service.status = {
      phase: 'Ready',
      conditions: [{ type: 'Ready', reason: 'EngineReady', message: '' }],
    };
    await workflow.signal();
    expect(statuses).toEqual([
      'Running CreatingTarget',
      'Running TargetCreated',
      'Running Restoring',
      'Succeeded Restored',
    ]);
    expect(operation.status.targetRef).toEqual({ name: 'copy', uid: 'target' });
  });

  test('waits for a source that does not answer, and is rejected only after the time limit', async () => {
    const { statuses, activities, workflow } = fakeRestore();
    activities.checkRecovery = () => ({ reason: 'SourceUnreachable', message: 'no answer' });
    await workflow.run(MINUTE - SECOND);
    expect(statuses).toEqual(['Pending SourceUnreachable']);
    await workflow.run(MINUTE);
    expect(statuses).toEqual(['Pending SourceUnreachable', 'Rejected SourceUnreachable']);
  });

  test('to a time creates no target where the runner is too old for it', async () => {
    const { operation, statuses, activities, workflow } = fakeRestore();
    operation.spec.restore.targetTime = '2027-01-05T09:30:00Z';
    operation.subject = { ...observation(), service: undefined };
    activities.runnerUnderstands = () => false;
    expect([(await workflow.run()).steps, statuses]).toEqual([
      ['runnerUnderstands'],
      ['Rejected RunnerTooOld'],
    ]);
  });

  test('fails when its target is deleted, and creates no second one', async () => {
    const { operation, statuses, workflow } = fakeRestore();
    await workflow.run();
    operation.subject = undefined;
    await workflow.signal();
    expect([statuses.at(-1), workflow.timesOf('createTarget')]).toEqual(['Failed TargetGone', [0]]);
  });
});

test('a change that a later edit replaces fails, and is not asked for again', async () => {
  const { operation, statuses, activities, workflow } = fakeOperation('Scale', { change: { instances: 2 } });
  const { instance } = operation.subject.placement.deployment;
  activities.requestChange = () => void (instance.instances = 2);
  activities.hasRolledOut = () => false;
  await workflow.run(SECOND);
  instance.instances = 3;
  await workflow.signal();
  expect(statuses).toEqual(['Running Reserving', 'Running RollingOut', 'Failed Superseded']);
  expect(workflow.timesOf('requestChange')).toHaveLength(1);
});

test.for([
  [{ runnerUnderstands: () => false }, ['Rejected RunnerTooOld']],
  [
    { runnerUnderstands: () => true, orderRotation: () => ({ fault: 'forbidden' }) },
    ['Running Rotating', 'Failed RotationFailed'],
  ],
] as const)('a rotation that the cluster cannot do says so', async ([cluster, expected]) => {
  const { statuses, activities, workflow } = fakeOperation('RotateCredentials');
  Object.assign(activities, cluster);
  await workflow.run();
  expect(statuses).toEqual(expected);
});

test('an operation that is cancelled while its plane is Revoking has changed nothing', async () => {
  const { operation, statuses, workflow } = fakeOperation('Scale', {
    change: { instances: 2 },
    subject: { plane: { phase: 'Revoking' } },
  });
  await workflow.run(MINUTE);
  operation.cancelled = true;
  expect(await workflow.signal()).toMatchObject({ steps: [], execution: undefined });
  expect(statuses).toEqual(['Pending DataPlaneRevoking', 'Cancelled Cancelled']);
});
