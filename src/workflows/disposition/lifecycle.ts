import type { Schedule } from '../../domain/backoff.js';
import { resolveFault, type DispositionFacts } from '../../domain/service/resolution.js';
import { plain } from '../../domain/text.js';
import { quick, remote } from '../activities.js';
import { AT_ONCE, FAULT_RETRY, type Pause } from '../loop.js';
import { DispositionRun, type DispositionInput } from './run.js';

/** The record of one placement, from its outcome on: lift the guard, verify the outcome, take an operator's resolution, and collect it. */
export async function dispositionLifecycle(input: DispositionInput): Promise<void> {
  const run = new DispositionRun(input);
  for (;;) {
    const seen = await run.observe();
    if (!seen && (await run.requests.areAnswered()) && !run.inbox.pending) return;
    await run.pass(
      async () => (await answerOperator(run, seen)) ?? (seen ? STAGES[seen.state](run, seen) : AT_ONCE),
    );
  }
}

const GUARD_RETRY: Schedule = { firstMs: 1000, maxMs: 600_000 };

type Stage = (run: DispositionRun, seen: DispositionFacts) => Promise<Pause | undefined>;

/** The service's workflow gives it its first outcome. */
const awaitOutcome: Stage = () => Promise.resolve(undefined);

const awaitEvidence: Stage = async (run, { fate, namespaceRelease }) => {
  const outcome = fate === 'Gone' ? 'SourceDestroyed' : run.sawAbsence && 'Destroyed';
  if (outcome) {
    return quick(`Outcome: ${outcome}`)
      .recordEvidence(run.name, outcome)
      .then(() => AT_ONCE);
  }
  run.watchForAbsence();
  if (namespaceRelease?.state === 'Pending') {
    const state = await remote("Lift the namespace's backup guard, if it may be").releaseNamespace(run.name);
    return state === 'Pending'
      ? run.backOff('Release', GUARD_RETRY, 'Try the release of the namespace again')
      : AT_ONCE;
  }
  return fate === 'Unreadable'
    ? run.backOff('Unreadable', FAULT_RETRY, 'Read the cluster objects again')
    : undefined;
};

const awaitCollection: Stage = async (run, { charged, placed, deleting, held, dueAt = Infinity }) => {
  run.stopWatching();
  if (charged) await quick('Free its name, slot and capacity in the ledger').uncharge(run.name);
  if (!deleting && Date.now() < dueAt) return { until: dueAt, summary: 'Retention, until collection' };
  if (placed || (deleting && !held)) return undefined;
  return quick('Collect the disposition')
    .collectDisposition(run.name)
    .then(() => AT_ONCE);
};

const STAGES = { Active: awaitOutcome, Unresolved: awaitEvidence, Released: awaitCollection };

async function answerOperator(
  run: DispositionRun,
  seen: DispositionFacts | null,
): Promise<Pause | undefined> {
  const request = run.requests.next;
  if (!request) return undefined;
  const { id, action } = request;
  const judged = 'fault' in action ? action.fault : seen && resolveFault(seen, action);
  const fault = seen || judged ? judged : 'there is no such disposition';
  if (fault) {
    const message = plain(`resolve${'actor' in action ? ` by ${action.actor}` : ''} was refused: ${fault}`);
    await quick('Refuse resolve').refuseResolution(run.name, id, message);
    run.requests.answer({ accepted: false, message });
  } else if (seen?.resolution) {
    run.requests.answer({ accepted: true, message: `resolved as ${seen.resolution.kind}` });
  } else if ('kind' in action) {
    await quick(`Resolve: ${action.kind}`).recordResolution(run.name, action);
  }
  return AT_ONCE;
}
