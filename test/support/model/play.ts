/** Plays one history to its end, and throws at the first step that breaks an invariant. */
import { eventsOf, type Event } from './events.js';
import type { Move } from './histories.js';
import { holds, INVARIANTS, type Demand } from './invariants.js';
import { RULES, type Rules } from './rules.js';
import { Scheduler } from './scheduler.js';
import { emptied, settled } from './settled.js';
import { DAY, MINUTE, World, YEAR } from './world.js';

export const SETTLES = 'once faults stop, everything settles';
export type InvariantName = keyof typeof INVARIANTS | typeof SETTLES;

export class Violation extends Error {
  constructor(
    readonly invariant: InvariantName,
    detail: string,
  ) {
    super(`${invariant}: ${detail}`);
  }
}

const MOST_STEPS = 5000;
const MOST_TIMERS = 200;

/** Notes each state that the hub's objects show. */
function census(w: World): () => void {
  const noted = new Set<object>();
  const isNew = (it: object | undefined): it is object => it !== undefined && noted.size < noted.add(it).size;
  const note = (kind: string, ...states: (string | undefined)[]) => {
    for (const state of states) if (state) w.reached.add(`${kind} ${state}`);
  };
  const planes = new Set<string | undefined>();
  function notePlane() {
    const { registration, grants } = w;
    if (isNew(registration)) {
      const again = planes.add(w.plane?.uid).size > 1 ? 'MadeAnew' : 'NextGeneration';
      note('plane', registration.phase, registration.reason, registration.generation > 1 ? again : undefined);
      note('release', registration.remoteRelease?.state);
    }
    if (isNew(grants)) for (const { status } of grants) note('grant', status?.phase, status?.reason);
  }
  return () => {
    notePlane();
    for (const { status } of w.dispositions.values()) {
      if (!isNew(status)) continue;
      note('outcome', status.outcome, status.resolution?.kind);
      note('guard', status.namespaceRelease?.state);
    }
    for (const it of w.cluster?.instances.values() ?? []) {
      if (it.fence === 'Delete' && isNew(it)) {
        note('deletion', it.finalBackupTaken ? 'AfterBackup' : 'Confirmed');
      }
    }
  };
}

/** It gives the states that the history itself reached. With `only`, no other invariant is judged. */
export function play(history: Move[], rules: Rules = RULES, only?: InvariantName): Set<string> {
  const w = new World(rules);
  const demandOf =
    (name: InvariantName): Demand =>
    (held, otherwise) => {
      if (!held && name === (only ?? name)) throw new Violation(name, otherwise);
    };
  const checks = Object.entries(INVARIANTS).map(([name, it]) => it(w, demandOf(name as InvariantName)));
  checks.push(census(w));
  const judge = () => {
    for (const check of checks) check();
  };
  const scheduler = new Scheduler(w, judge);
  const events = eventsOf(w, scheduler);
  const demand = demandOf(SETTLES);

  function happen(...[type, ...parameters]: Event): void {
    (events[type] as (...parameters: unknown[]) => void)(...parameters);
    // The passage of time wakes only those who have set a timer.
    if (type !== 'wait') scheduler.wakeAll();
    judge();
  }

  function pass(duration: number): void {
    const end = w.now + duration;
    for (let timers = 0; ; timers++) {
      const rests = scheduler.run(MOST_STEPS) && timers < MOST_TIMERS;
      demand(rests, 'the workflows never come to rest');
      if (!rests || w.now === end) return;
      w.now = Math.min(end, scheduler.nextTimer);
    }
  }

  for (const [event, steps, order] of history) {
    happen(...event);
    scheduler.run(steps, order);
  }
  const reached = new Set(w.reached);

  happen('heal');
  pass(5 * MINUTE);
  happen('finishDeletion');
  pass(5 * DAY);
  settled(w, demand);

  // The tenant leaves, and an operator does what only an operator can.
  happen('optIn', false);
  for (const name of w.services.keys()) {
    happen('protect', name, false);
    happen('deleteService', name, true);
  }
  pass(5 * DAY);
  settled(w, demand);
  if (w.registration?.phase === 'RetiringHeld') happen('signal', 'declareLost');
  pass(MINUTE);
  happen('signal', 'abandonRemoteRelease');
  for (const [index, disposition] of [...w.dispositions.values()].reverse().entries()) {
    if (holds(disposition)) happen('resolve', index, 'AcceptedUnresolved', 'signal');
  }
  pass(YEAR + DAY);
  emptied(w, demand);
  return reached;
}
