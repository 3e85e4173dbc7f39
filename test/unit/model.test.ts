import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BROKEN } from '../support/model/broken.js';
import type { Event } from '../support/model/events.js';
import { histories, races, UNTIL_REST, type Move } from '../support/model/histories.js';
import { INVARIANTS } from '../support/model/invariants.js';
import { play, SETTLES } from '../support/model/play.js';
import { RULES } from '../support/model/rules.js';
import { FIXED_SEED, runs, SCALE, SEED } from '../support/properties.js';

/** What the histories must reach by themselves, or their passing would say little. */
const STATES = {
  plane: [
    ...['Bootstrapping', 'Active', 'Suspended', 'Revoking', 'RetiringHeld', 'Retired', 'PlaneLost'],
    ...['RegistrationAwaitingGrant', 'BindingUnverifiable', 'Resumed', 'GrantDeleted', 'OptInRemoved'],
    ...['Reinstated', 'GraceExpired', 'SourceDeleting', 'ProjectDeleting', 'IncarnationChanged'],
    ...['RetirementStalled', 'DeclaredLost', 'SourceDestroyed', 'NextGeneration', 'MadeAnew'],
  ],
  grant: [
    ...['Pending', 'Bound', 'Refused', 'Consumed', 'AmbiguousGrants', 'DuplicateGrant'],
    ...['NotAfterWatermark', 'FamiliesNarrower', 'IncarnationMismatch', 'Terminating'],
  ],
  release: ['NotStarted', 'Pending', 'Released', 'Superseded', 'IncarnationGone', 'Abandoned'],
  outcome: [
    ...['Active', 'Withdrawn', 'Destroyed', 'SourceDestroyed', 'Retained', 'RemoteOutcomeUnknown'],
    ...['ConfirmedDestroyed', 'AcceptedUnresolved'],
  ],
  guard: ['Pending', 'Released', 'Skipped'],
  refusal: ['PredecessorUnresolved', 'PlanQuotaExceeded', 'Capacity', 'ClusterNotEligible'],
  deletion: ['Confirmed', 'AfterBackup', 'DeletionBlocked', 'DeletionConfirmationNeeded'],
};

test(
  'random histories keep every invariant, and reach every phase and outcome',
  { timeout: 60_000 * SCALE },
  () => {
    const reached = new Set<string>();
    fc.assert(
      fc.property(histories, (history) => {
        for (const state of play(history)) reached.add(state);
      }),
      runs(300),
    );
    const wanted = Object.entries(STATES).flatMap(([kind, states]) => states.map((it) => `${kind} ${it}`));
    expect(
      wanted.filter((state) => !reached.has(state)),
      `never reached with seed ${SEED}`,
    ).toEqual([]);
  },
);

test('every invariant holds when one step comes late', { timeout: 60_000 * SCALE }, () => {
  fc.assert(
    fc.property(races, (history) => void play(history)),
    runs(400),
  );
});

test('a revision that arrives after its plane was lost finds its name still held', () => {
  const events: Event[] = [
    ['consentAnew'],
    ['stall', 'sendRevision'],
    ['createService', 'orders', 'Retain', 1],
    ['patchPlane', 'abandonRemoteRelease', 'the trust stays'],
    ['signal', 'declareLost'],
    ['resume'],
  ];
  const reached = play(events.map((event): Move => [event, UNTIL_REST, 1]));
  expect(reached).toContain('outcome RemoteOutcomeUnknown');
  expect(reached).not.toContain('outcome Destroyed');
});

describe('a rule that is broken on purpose', () => {
  test('exists for every invariant', () => {
    const covered = new Set(BROKEN.map(({ invariant }) => invariant));
    expect(covered).toEqual(new Set([...Object.keys(INVARIANTS), SETTLES]));
  });

  test.for(BROKEN)('is caught when $fault', ({ invariant, says, rules, inRace }) => {
    const { errorInstance, counterexample } = fc.check(
      fc.property(
        inRace ? races : histories,
        (history) => void play(history, { ...RULES, ...rules }, invariant),
      ),
      { seed: FIXED_SEED, numRuns: 2000, endOnFailure: true },
    );
    expect(errorInstance).toMatchObject({ invariant, message: expect.stringMatching(says) });
    expect(() => play(counterexample?.[0] ?? [])).not.toThrow();
  });
});
