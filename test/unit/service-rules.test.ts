import { describe, expect, test } from 'vitest';
import { admit } from '../../src/domain/service/admission.js';
import { shortfall } from '../../src/domain/service/capacity.js';
import { endingOf, isDestroyed, outcomeOf } from '../../src/domain/service/ending.js';
import { readParameters } from '../../src/families/postgresql/parameters.js';
import { placementFault } from '../../src/domain/service/placement.js';
import { observedPlan } from '../../src/domain/service/plan.js';
import { stateFromPlane } from '../../src/domain/service/status.js';
import { mergeValues } from '../../src/domain/values.js';
import { CLASS, failing, observation, PLAN, withSpec } from '../support/service-observations.js';

describe('admission', () => {
  const verdict = (changes, running?) =>
    admit(observation(changes), observation(changes).service, running) as any;

  test.for([
    [withSpec({ classRef: { name: 'valkey' } }), /PlanNotEntitled .*is for class postgresql, not valkey/],
    [
      withSpec({ connectivity: { classRef: { name: 'public' } } }),
      /PlanNotEntitled .*does not offer connectivity public/,
    ],
    [
      { plan: { spec: { allowedDeletionPolicies: ['Retain', 'SnapshotAndDelete'] } } },
      /PlanNotEntitled .*Retain or SnapshotAndDelete, not Delete/,
    ],
    [withSpec({ topology: { instances: 0 } }), /PlanNotEntitled .*from 1 to 3, not 0/],
    [{ plan: { spec: { disabled: true } } }, /PlanNotEntitled .*is disabled/],
    [{ plan: observedPlan(PLAN, undefined) }, /PlanNotEntitled .*no ManagedServiceClass postgresql/],
    [
      { plan: observedPlan(mergeValues(PLAN, { spec: { capacity: { cpu: 0 } } }) as any, CLASS) },
      /PlanNotEntitled .*more than zero/,
    ],
    [
      { service: { parameters: { backup: { retentionDays: 15 } } } },
      /ParameterSchemaRejected .*at most the plan's 14/,
    ],
    [{ usage: { slots: 10 } }, /PlanQuotaExceeded .*allows 10/],
  ] as const)('refuses case %#', ([changes, message]) => {
    const { reason, message: said } = verdict(changes);
    expect(`${reason} ${said}`).toMatch(message);
  });

  test("lets a running service be, when its plan is disabled, full or changed, but keeps its database's name", () => {
    const { instance } = verdict({});
    const changed = {
      plan: { spec: { disabled: true, engineVersion: 18, capacity: { storage: '1Gi' } } },
      usage: { slots: 10 },
    };
    expect(verdict(changed, { instance }).instance).toEqual(instance);
    expect(verdict({ service: { parameters: { database: 'other' } } }, { instance }).message).toMatch(
      /cannot change once the service is placed/,
    );
  });

  test('reads parameters as people type them', () => {
    const typed = {
      database: ' orders ',
      owner: null,
      backup: { enabled: true, schedule: ' 0  3 * * * ', retentionDays: '7' },
    };
    expect(readParameters(typed)).toEqual({
      database: 'orders',
      owner: 'orders',
      backup: { schedule: '0 3 * * *', retentionDays: 7 },
    });
  });

  test.for([
    { database: 'a"; DROP' },
    { owner: 'pg_monitor' },
    { backup: { schedule: '0 0 2 * * *' } },
    { backup: { schedule: '61 * * * *' } },
    { backup: { enabled: false } },
    { backup: true },
  ])('refuses the parameters %j, naming the field', (parameters) => {
    expect(readParameters(parameters)).toEqual({
      fault: expect.stringContaining(`spec.parameters.${Object.keys(parameters)[0]}`),
    });
  });
});

test.for([
  [{}, undefined],
  [{ plane: { families: [] } }, /^Families/],
  [{ plane: { phase: 'Suspended' } }, /^RegistrationNotActive/],
  [{ plane: failing('AcceptingPlacements') }, /^AcceptingPlacements fails/],
  [{ plane: { readyFamilies: [] } }, /^FamilyAdmissionReady/],
  [
    { plane: { capabilities: [], ...failing('ObjectStoreReachable', 'ObjectStoreEndpointsConflict') } },
    /lacks projectObjectStore \(ObjectStoreEndpointsConflict\)/,
  ],
] as const)('a plane with %j is not eligible for %s', ([changes, check]) => {
  expect(placementFault(observation(changes))).toEqual(
    check && { reason: 'ClusterNotEligible', message: expect.stringMatching(check) },
  );
});

test('capacity counts the Ready workers and one class of storage, and checks only what grows', () => {
  const claim = (cpu: number, storage = 1024, storageClass = 'standard'): any => ({
    cpu,
    memory: 1,
    storage,
    storageClass,
  });
  const room = {
    inventory: { nodes: 1, cpu: 2000, memory: 10 },
    budgets: [{ storageClass: 'standard', budget: '2Ki' }],
    others: [claim(1000), claim(0, 4096, 'fast')],
  };
  expect(shortfall(claim(1000), undefined, room)).toBeUndefined();
  expect(shortfall(claim(1001), undefined, room)).toBe(
    'it needs 1001m of CPU on Ready workers, where 1 of 2 is free',
  );
  expect(shortfall(claim(1, 1025), undefined, room)).toMatch(
    /storage class standard, where 1Ki of 2Ki is free/,
  );
  expect(shortfall(claim(5000), claim(6000), { ...room, budgets: [] })).toBeUndefined();
  expect(shortfall(claim(1), undefined, { ...room, others: Array(500).fill(claim(0, 0)) })).toMatch(
    /at most 500/,
  );
});

test.for([
  [{ phase: 'RetiringHeld', ...failing('EgressReady') }, 'DataPlaneRetired'],
  [{ phase: 'Revoking', ...failing('EgressReady') }, 'DataPlaneRevoking'],
  [failing('EgressReady'), 'DataPlaneDegraded'],
  [{ phase: 'Suspended' }, 'DataPlaneDegraded'],
  [failing('NodesReady'), undefined],
  [failing('FamilyAdmissionReady', 'NoFamily'), undefined],
] as const)('a plane with %j makes its instances %s', ([plane, reason]) => {
  expect(stateFromPlane(observation({ plane }).plane)?.reason).toBe(reason);
});

test.for([
  [{}, 'Delete'],
  [{ service: { deleting: false } }, undefined],
  [{ service: { confirmed: false } }, 'DeletionConfirmationNeeded'],
  [{ plane: { phase: 'Suspended' } }, 'DeletionBlocked'],
  [{ plane: { phase: 'Revoking' } }, 'DeletionBlocked'],
  [{ plane: failing('ConnectorHealthy') }, 'DeletionBlocked'],
  [{ plane: failing('BackupAdmissionReady') }, 'DeletionBlocked'],
  [{ placement: { deployment: { deletionPolicy: 'Retain' } } }, 'Delete'],
  [{ plan: null }, 'Delete'],
  [{ plan: null, placement: { deployment: { deletionPolicy: 'Retain' } } }, 'DeletionBlocked'],
  [withSpec({ deletionPolicy: 'SnapshotAndDelete' }), 'DeletionBlocked'],
  [{ plane: { phase: 'RetiringHeld' } }, 'Retain'],
  [{ plane: { generation: 2 } }, 'Retain'],
  [{ windowEnd: 0 }, 'Retain'],
  [{ service: { uid: 'a successor' } }, 'Retain'],
  [withSpec({ deletionProtection: true }), 'Retain'],
  [{ ...withSpec({ deletionPolicy: 'Retain' }), plane: { phase: 'Revoking' } }, 'Retain'],
] as const)('a confirmed Delete with %j is %s', ([changes, expected]) => {
  const observed = observation(changes);
  const ending = endingOf(observed, observed.placement);
  expect(typeof ending === 'object' ? ending.reason : ending).toBe(expected);
});

test.for([
  [{}, 'Destroyed'],
  [{ namespace: 'Terminating', receipt: 'Destroyed' }, undefined],
  [{ namespace: 'Present', receipt: 'Destroyed' }, undefined],
  [{ bound: false }, undefined],
  [{ end: null }, undefined],
  [{ end: null, trusted: false }, undefined],
  [{ state: { claim: { namespaceUID: null } } }, undefined],
  [{ namespace: 'Present', end: 'Detach' }, undefined],
  [{ namespace: 'Present', end: 'Detach', receipt: 'Retained' }, 'Retained'],
  [{ namespace: 'Present', end: null, receipt: 'Retained' }, undefined],
  [{ state: null }, 'Withdrawn'],
] as const)('an absent namespace, but for %j, proves %s', ([changes, expected]) => {
  const instance = {
    bound: true,
    trusted: true,
    end: 'Deletion',
    namespace: 'Absent',
    state: { claim: { namespaceUID: 'uid' } },
  };
  expect(outcomeOf(mergeValues(instance, changes) as any, { applied: false } as any)).toBe(expected);
});

test('the absence of an unresolved instance counts only once no revision can be applied', () => {
  const instance = { bound: true, trusted: true, namespace: 'Absent' };
  const cases = [{}, { trusted: false }, { end: 'Detach' }, { trusted: false, bound: false }];
  expect(cases.map((it) => isDestroyed({ ...instance, ...it } as any))).toEqual([false, true, true, false]);
});
