/** `planeRegistration` and `remoteRelease`, pass by pass, as src/workflows/plane and its activities take them. */
import type { Registration } from '../../../src/api/services/plane.js';
import { timestamp } from '../../../src/domain/conditions.js';
import {
  hasPlane,
  type LedgerEntry,
  type Observation,
  type PlaneFacts,
  type PlaneObservation,
} from '../../../src/domain/plane/observation.js';
import { fateOf, observePlane } from './observe.js';
import { AT_ONCE, PLANE, same, SECOND, SUPERSEDED, type Memory, type Pass, type World } from './world.js';

interface Run {
  w: World;
  memory: Memory;
  version?: string;
  registration?: Registration;
}

/** Holds only if the plane is as it was last seen, and the time is `before` the given one. */
function* write(run: Run, changes: Partial<PlaneFacts>, before = Infinity): Pass<void> {
  const { w } = run;
  yield 'writePlane';
  if (!w.plane || w.plane.resourceVersion !== run.version || w.now >= before) throw SUPERSEDED;
  w.putPlane(changes);
  run.version = w.plane.resourceVersion;
}

function* setLedgerEntry(w: World, entry: LedgerEntry | undefined): Pass<number> {
  yield 'setLedgerEntry';
  const stored = w.ledger.planes[PLANE];
  const reopens = stored?.generation === entry?.generation && entry?.open && !stored?.open;
  const late = entry && stored && (entry.generation < stored.generation || reopens);
  if (!late) w.putLedger({ planes: entry ? { [PLANE]: entry } : {} });
  return AT_ONCE;
}

export function* planePass(w: World): Pass {
  const seen = observePlane(w);
  const run = { w, memory: w.memory, version: w.plane?.resourceVersion, registration: w.registration };
  run.memory.generation = run.registration?.generation;
  yield 'decidePlane';
  const step = hasPlane(seen) ? yield* record(run, seen) : yield* admit(run, seen);
  if (step === 'Created') return AT_ONCE;
  const marked = yield* markGrants(run, seen);
  if (step === 'Moved' || (yield* answerOperator(run, seen))) return AT_ONCE;
  const { registration } = run;
  const pause =
    hasPlane(seen) && registration ? yield* STAGES[registration.phase](run, seen, registration) : undefined;
  return marked ? pause : Math.min(pause ?? Infinity, w.now + SECOND);
}

function* admit({ w, memory }: Run, seen: Observation): Pass<'Created' | 'Stayed'> {
  memory.target = memory.health = undefined;
  if (seen.ledger) yield* setLedgerEntry(w, undefined);
  if (!w.rules.mayCreate(seen)) return 'Stayed';
  const spec = w.rules.specOf(seen, w.rules.registrationOf(seen));
  yield 'createPlane';
  const marks = { deleting: false, held: true, marked: true };
  w.plane ??= { uid: w.uid('plane'), resourceVersion: w.uid('version'), ...marks, spec, status: {} };
  return 'Created';
}

const position = (it?: Registration) => [it?.phase, it?.generation, it?.grantRef, it?.binding];

function* record(run: Run, seen: PlaneObservation): Pass<'Moved' | 'Stayed'> {
  const { w, memory } = run;
  const { rules } = w;
  const before = rules.registrationOf(seen);
  const target = rules.targetOf(seen, before);
  if (!same(target, memory.target)) {
    Object.assign(memory, { target, health: undefined });
    w.wake('probe');
  }
  const { health } = memory;
  const after = rules.advance({ seen, health, now: w.now });
  const spec = rules.specOf(seen, after);
  const respecified = !same(spec, seen.plane.spec);
  if (respecified) yield* write(run, { spec });

  const status = rules.statusOf(seen, after, { health });
  if (!same(status, seen.plane.status)) {
    const reinstates = after.reason === 'Reinstated' && before.phase === 'Revoking';
    yield* write(run, { status }, reinstates ? rules.graceEnd(before) : Infinity);
    run.registration = after;
    memory.generation = after.generation;
  }
  return respecified || !same(position(seen.plane.status.registration), position(after)) ? 'Moved' : 'Stayed';
}

function* markGrants({ w, registration }: Run, seen: Observation): Pass<boolean> {
  const marks = w.rules.grantMarks(seen, registration);
  if (marks.length === 0) return true;
  yield 'markGrants';
  if (w.outages.has('grantWrites')) return false;
  w.grants = w.grants.map((grant) => {
    const mark = marks.find(({ uid, before }) => uid === grant.uid && same(before, grant.status));
    return mark ? { ...grant, status: mark.status } : grant;
  });
  return true;
}

function* answerOperator(run: Run, seen: Observation): Pass<boolean> {
  const { w, memory, registration } = run;
  const [action] = memory.actions;
  if (!action) return false;
  if (hasPlane(seen) && registration && !w.rules.refusalOf(action, seen, registration)) {
    const field = action.type === 'reinstate' ? {} : { [action.type]: action.reason };
    yield* write(run, { spec: { ...seen.plane.spec, ...field } });
  }
  memory.actions.shift();
  return true;
}

type Stage = (run: Run, seen: PlaneObservation, registration: Registration) => Pass<number | undefined>;

function keepTrust({ w, memory }: Run, seen: PlaneObservation, registration: Registration): void {
  if (seen.faults.length > 0 || !memory.health?.needsInstall || memory.install) return;
  const target = w.rules.targetOf(seen, registration);
  if (!target?.binding.kubeSystemUID) return;
  memory.install = target;
  w.wake('install');
}

const serve: Stage = function* (run, seen, registration) {
  if (registration.phase === 'Suspended') return undefined;
  if (registration.phase === 'Bootstrapping' && seen.preflight.length > 0) return undefined;
  keepTrust(run, seen, registration);
  if (registration.phase === 'Revoking') return run.w.rules.graceEnd(registration);
  const inventory = run.memory.health?.inventory;
  const entry = { generation: registration.generation, open: true, inventory };
  if (!inventory || same(entry, seen.ledger)) return undefined;
  return yield* setLedgerEntry(run.w, entry);
};

const retire: Stage = function* (run, seen, registration) {
  const { w } = run;
  if (seen.ledger?.open) return yield* setLedgerEntry(w, { ...seen.ledger, open: false });
  keepTrust(run, seen, registration);
  const stall = w.rules.stallTime(seen, registration);
  return Math.min(w.rules.receiptWindowEnd(seen), stall > w.now ? stall : Infinity);
};

function* recordLosses(w: World, seen: PlaneObservation): Pass<number> {
  const outcome = seen.cluster.fate === 'Gone' ? 'SourceDestroyed' : 'RemoteOutcomeUnknown';
  yield 'recordLosses';
  for (const [uid, disposition] of w.dispositions) {
    if (w.registration?.phase === 'PlaneLost' && w.rules.isActive(disposition)) {
      w.putStatus(uid, { outcome, outcomeAt: timestamp(w.now) });
    }
  }
  return AT_ONCE;
}

const awaitCollection: Stage = function* (run, seen, registration) {
  const { w, memory } = run;
  const { rules } = w;
  const { generation, phase, remoteRelease } = registration;
  if (seen.ledger?.open) return yield* setLedgerEntry(w, { ...seen.ledger, open: false });
  if (remoteRelease?.state === 'Pending' && memory.releasing !== generation) {
    memory.releasing = generation;
    w.wake('release');
  }
  if (phase === 'PlaneLost' && seen.holdings.active > 0) return yield* recordLosses(w, seen);

  const due = seen.plane.deleting ? 0 : rules.collectionTime(seen, registration);
  if (w.now < due) return due;
  if (!rules.allMet(rules.collection(seen, registration))) return undefined;
  if (rules.grantMarks(seen, registration).length > 0) return w.now + SECOND;
  yield* write(run, { deleting: true });
  if (seen.plane.deleting) {
    if (w.capi) w.capi.collectedGeneration = generation;
    w.plane = undefined;
    w.putLedger({ planes: {} });
  }
  return AT_ONCE;
};

const STAGES: Record<Registration['phase'], Stage> = {
  ...{ Bootstrapping: serve, Active: serve, Suspended: serve, Revoking: serve },
  ...{ RetiringHeld: retire, Retired: awaitCollection, PlaneLost: awaitCollection },
};

export function* releasePass(w: World): Pass {
  const generation = w.memory.releasing ?? 0;
  const pending = () =>
    w.registration?.generation === generation && w.registration.remoteRelease?.state === 'Pending'
      ? w.registration
      : undefined;
  const seen = pending();
  if (!seen) return undefined;
  const abandoned = Boolean(w.plane?.spec.abandonRemoteRelease);
  const facts = { recorded: seen.remoteRelease, abandoned, fate: fateOf(w, seen.installedOn) };
  let remoteRelease = w.rules.endOfRelease(facts);
  if (!remoteRelease) {
    yield 'removeTrust';
    if (!pending()) return undefined;
    const cluster = w.connect(seen.installedOn);
    if ((cluster.trust ?? 0) <= generation) cluster.trust = undefined;
    w.wake('probe', 'runner', 'disposition');
    remoteRelease = { state: 'Released' };
  }
  yield 'recordRelease';
  const current = pending();
  if (current) w.putPlane({ status: { ...w.plane?.status, registration: { ...current, remoteRelease } } });
  return AT_ONCE;
}
