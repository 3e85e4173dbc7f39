import { proxyActivities } from '@temporalio/workflow';
import type { RolloutActivities } from '../../activities/rollout/index.js';
import { ROLLOUT_ACTIONS } from '../../api/names.js';
import { sameJson } from '../../domain/json.js';
import { parseRequest, type Request } from '../../domain/plane/actions.js';
import type { RolloutAction, RolloutObservation } from '../../domain/rollout/observation.js';
import type { RolloutState, Transition } from '../../domain/rollout/transitions.js';
import { retry } from '../core/activity-options.js';
import { ReconcileLoop, type Carried } from '../core/reconcile-loop.js';
import { Requests } from '../core/requests.js';
import { REQUEUE_NOW, Superseded, type Requeue, type Result } from '../core/requeue.js';
import { requireWritten } from '../core/written.js';

export interface RolloutInput {
  name: string;
  carried?: Carried;
}

export const rolloutActivities = (summary: string) =>
  proxyActivities<RolloutActivities>({ summary, retry, startToCloseTimeout: '30s' });

/** Times are read by the API server's clock, and timers run on Temporal's, which may be ahead. */
const MIN_WAIT_MS = 250;

/** One run of a rollout's workflow: what it has observed, its steps, and operators' actions. */
export class RolloutRun {
  readonly loop: ReconcileLoop;
  readonly #name: string;
  readonly #requests: Requests<RolloutAction, Request & { type: RolloutAction }>;
  #observed?: RolloutObservation | null;
  /** It is over, and the last reconcile found nothing to do. */
  #isSettled = false;

  constructor({ name, carried = {} }: RolloutInput) {
    this.#name = name;
    this.loop = new ReconcileLoop({
      carried,
      nextInput: () => ({ name, carried }),
      status: () => ({ name, ...this.#observed?.recorded, counts: this.#observed?.counts }),
      display: ({ fault }) => this.#display(fault),
      mayEnd: () => this.#requests.areAnswered(),
      takesActions: true,
    });
    this.#requests = new Requests(this.loop.inbox, ROLLOUT_ACTIONS, (type, payload) => {
      const request = parseRequest(type, payload);
      return 'fault' in request ? request : { type, ...request };
    });
  }

  /** `undefined` once the TenantRollout has been deleted. */
  async observe(): Promise<RolloutObservation | undefined> {
    this.#observed = await this.loop.observe(() => {
      this.#requests.beforeObserving();
      this.#isSettled = false;
      return rolloutActivities('Observe the rollout').observeRollout(this.#name);
    });
    return this.#observed ?? undefined;
  }

  async hasEnded(): Promise<boolean> {
    return this.#isSettled && (await this.#requests.areAnswered()) && !this.loop.inbox.pending;
  }

  /** For a rollout with nothing left to do. */
  end(): Result {
    this.#isSettled = true;
    return REQUEUE_NOW;
  }

  /** Takes one step, and observes again. */
  async step(transition: Transition, summary: string): Promise<Result> {
    requireWritten(await rolloutActivities(summary)[transition](this.#current().ref));
    return REQUEUE_NOW;
  }

  async halt(state: RolloutState): Promise<Result> {
    requireWritten(await rolloutActivities('Halt').haltRollout(this.#current().ref, state));
    return REQUEUE_NOW;
  }

  /** Writes the status and observes again. If the status says this already, it waits as `then` says. */
  async record(state: RolloutState, then?: Requeue): Promise<Result> {
    const { ref, recorded, isStale, isOver } = this.#current();
    if (sameJson(state, recorded) && !isStale) return isOver ? this.end() : then;
    requireWritten(await rolloutActivities(`Status: ${state.phase}`).recordRollout(ref, state));
    return REQUEUE_NOW;
  }

  until(time: number, summary: string): Requeue {
    return { at: Math.max(time, Date.now() + MIN_WAIT_MS), summary };
  }

  /** Writes the first waiting action to the spec, or refuses it. */
  async answerOperator(): Promise<Result> {
    const { action, type } = this.#requests.next ?? {};
    if (!action) return undefined;
    this.#requests.answer(
      'fault' in action
        ? { accepted: false, message: `${type ?? ''} was refused: ${action.fault}` }
        : await rolloutActivities(`Action: ${action.type}`).steerRollout(this.#name, action),
    );
    return REQUEUE_NOW;
  }

  #current(): RolloutObservation {
    if (!this.#observed) throw new Superseded();
    return this.#observed;
  }

  #display(fault: string | undefined) {
    const { recorded, counts } = this.#observed ?? {};
    return {
      details: {
        Phase: recorded?.phase,
        Message: recorded?.message,
        Tenants:
          counts &&
          Object.entries(counts)
            .map(([state, count]) => `${count} ${state}`)
            .join(', '),
        Fault: fault,
        ...this.#requests.details('{"reason": "…", "actor": "…"}, or with nothing'),
      },
      attributes: recorded && { phase: recorded.phase, reason: recorded.reason, owner: '' },
    };
  }
}
