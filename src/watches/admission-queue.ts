import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { backoff } from '../domain/backoff.js';
import { messageOf } from '../domain/text.js';
import type { Starter } from '../temporal/starter.js';
import type { WorkflowStart } from '../temporal/starts.js';
import { FairQueue } from './fair-queue.js';
import { RateLimit } from './rate-limit.js';

/** Wake-ups of one priority that are being sent, and new services, bindings and operations that are being admitted. */
const CONCURRENCY = { total: 8, perShare: 4 };
/** A Project with more wake-ups than this waiting sends each only when an earlier one has been handled. */
const BACKLOG = 16;
/** The wake-ups of one workflow. Each adds to its history, even in the middle of a step. */
const RATE = { burst: 20, intervalMs: 1000 };
const RETRY = { firstMs: 250, maxMs: 5000 };
/** After a resync its lane waits for as long as that took, and so leaves half of the time to other work. */
const MAX_RESYNC_GAP_MS = 500;
/** Beside those in Helm: enough that Helm never waits, and few enough that other work does not either. */
const SPARE_SLOTS = 6;
/** For a new workflow that Temporal or its own steps hold up. */
const SLOT_TIMEOUT_MS = 10_000;
const MAX_PAUSE_MS = 2000;
/** For the observation and the write that follow an urgent wake-up. */
const PAUSE_TAIL_MS = 300;

/** `Urgent` is a deletion or a withdrawal, `New` has created nothing yet, and nothing suggests that `Idle` has work. */
export type State = 'Urgent' | 'Busy' | 'New' | 'Idle';

/** A workflow to wake. Its functions are called when its turn comes, so that they answer from the latest state. */
export interface Recipient {
  id: string;
  lane: 'tenants' | 'claims' | 'members' | 'rollouts' | 'snapshots' | 'planes' | 'services';
  /** Its Project, or a tenant's owner. Each has a share of each lane, and the shares take turns. */
  project?: string;
  state(): State;
  /** How to start it. Without that, it is woken only if it runs. */
  start(): WorkflowStart | undefined;
  /** While this is false, the resyncs of its lane wait. */
  mayResync?(): boolean;
  /** It runs once and takes no signal. */
  once?: true;
}

type Queue = FairQueue<Recipient>;

const byProject = (limits: typeof CONCURRENCY): Queue =>
  new FairQueue(({ lane, project = '' }) => `${lane}/${project}`, limits);

/**
 * Wake-ups on their way to Temporal, where a deletion would otherwise wait behind all bulk work. In order of priority:
 *
 * 1. Urgent ones, for which a burst of new tenants also pauses.
 * 2. Other changes.
 * 3. New objects, a few at a time. That also keeps each in the worker's cache until it has started.
 * 4. Resyncs of idle workflows, one at a time in each lane, since each replays a history.
 *
 * Each is retried until it is delivered. The queue is in memory: a worker that starts wakes everything.
 */
export class AdmissionQueue {
  readonly #urgent = byProject(CONCURRENCY);
  readonly #changed = byProject(CONCURRENCY);
  readonly #newTenants: Queue;
  readonly #newOthers = byProject(CONCURRENCY);
  readonly #resyncs: Queue = new FairQueue(({ lane }) => lane, { total: Infinity, perShare: 1 });
  readonly #rate = new RateLimit(RATE.burst, RATE.intervalMs);
  /** Until `open`. While the first lists come in, everything seems to change, again and again. */
  #deferred? = new Map<string, Recipient>();
  /** For each new object that has been admitted, what frees its slot. */
  readonly #slots = new Map<string, () => void>();
  #failures = 0;
  #pause?: Promise<void>;
  #noPauseUntil = 0;
  #stop?: AbortSignal;

  constructor(
    private readonly starter: Pick<Starter, 'start' | 'wake' | 'wakeIfRunning' | 'caughtUp'>,
    private readonly log: Logger,
    helmConcurrency: number,
  ) {
    const slots = helmConcurrency + SPARE_SLOTS;
    this.#newTenants = byProject({ total: slots, perShare: slots });
  }

  /** A `resync` goes to many at once, and concerns few of them. */
  add(recipient: Recipient, { resync = false } = {}): void {
    const { id } = recipient;
    const state = recipient.state();
    if (state !== 'New') this.#newOf(recipient).delete(id);

    if (state === 'New' && !this.#slots.has(id)) this.#newOf(recipient).add(recipient);
    else if (state !== 'New' && this.#deferred) this.#deferred.set(id, recipient);
    else if (state === 'Idle' && resync) {
      if (!this.#changed.has(id)) this.#resyncs.add(recipient);
    } else this.#addChange(recipient, state === 'Urgent' ? this.#urgent : this.#changed);
    this.#dispatch();
  }

  /** Whether it is new and has no slot yet. */
  isWaiting(id: string): boolean {
    return this.#newTenants.has(id) || this.#newOthers.has(id);
  }

  /** Its object has changed. If that is no longer new, it makes room for the next. */
  review(recipient: Recipient): void {
    if (recipient.state() !== 'New') {
      this.#slots.get(recipient.id)?.();
      if (this.isWaiting(recipient.id)) this.add(recipient);
    }
    this.#dispatch();
  }

  /** For a tenant's steps to call: in a burst, it waits while an urgent wake-up is being handled. */
  async yieldToUrgent(): Promise<void> {
    await this.#pause;
  }

  /** Until `open`, it wakes only what is new. */
  start(stop: AbortSignal): void {
    this.#stop = stop;
    this.#dispatch();
  }

  open(): void {
    const deferred = this.#deferred?.values() ?? [];
    this.#deferred = undefined;
    for (const recipient of deferred) this.add(recipient, { resync: true });
  }

  #newOf({ lane }: Recipient): Queue {
    return lane === 'tenants' ? this.#newTenants : this.#newOthers;
  }

  /** A flood of edits does not use up the allowance of the deletion that ends it. */
  #rateKey({ id }: Recipient, queue: Queue): string {
    return queue === this.#urgent ? `urgent ${id}` : id;
  }

  #addChange(recipient: Recipient, queue: Queue): void {
    if (this.#rate.postpones(this.#rateKey(recipient, queue), this.add.bind(this, recipient))) return;
    this.#resyncs.delete(recipient.id);
    if (queue === this.#urgent) this.#changed.delete(recipient.id);
    queue.add(recipient);
  }

  #dispatch(): void {
    if (this.#stop?.aborted !== false) return;
    for (const queue of [this.#newTenants, this.#newOthers]) {
      for (const { item, done } of queue.take()) this.#admit(item, done);
    }
    for (const queue of [this.#urgent, this.#changed]) {
      for (const { item, done } of queue.take()) this.#then(this.#send(item, queue), done);
    }
    for (const { item, done } of this.#resyncs.take((first) => first.mayResync?.() ?? true)) {
      this.#then(this.#resync(item), done);
    }
  }

  #then(work: Promise<void>, done: () => void): void {
    void work.then(done).then(this.#dispatch.bind(this));
  }

  #admit(recipient: Recipient, done: () => void): void {
    const freed = new Promise<void>((resolve) => {
      const free = () => {
        clearTimeout(timeout);
        this.#slots.delete(recipient.id);
        resolve();
      };
      const timeout = setTimeout(free, SLOT_TIMEOUT_MS).unref();
      this.#slots.set(recipient.id, free);
    });
    this.#then(freed, done);
    this.#changed.add(recipient);
  }

  async #send(recipient: Recipient, queue: Queue): Promise<void> {
    this.#rate.spend(this.#rateKey(recipient, queue));
    // Behind the other changes, so that urgent ones that keep failing hold none of them up.
    if (!(await this.#deliver(recipient))) {
      this.#changed.add(recipient);
      return;
    }
    if (recipient.state() === 'Urgent') this.#pauseFor(recipient);
    if (queue.backlogOf(recipient) > BACKLOG) await this.starter.caughtUp(recipient.id);
  }

  async #resync(recipient: Recipient): Promise<void> {
    const startedAt = performance.now();
    if (await this.#deliver(recipient)) await this.starter.caughtUp(recipient.id);
    else this.add(recipient, { resync: true });
    await sleep(Math.min(performance.now() - startedAt, MAX_RESYNC_GAP_MS));
  }

  /**
   * A workflow that a burst has pushed out of the cache is replayed one task at a time, and on busy cores each of those
   * waits for its turn. The burst keeps at least half of the time.
   */
  #pauseFor({ id }: Recipient): void {
    const startedAt = performance.now();
    if (this.#pause || startedAt < this.#noPauseUntil || this.#newTenants.size === 0) return;
    const handled = this.starter.caughtUp(id).then(() => sleep(PAUSE_TAIL_MS));
    this.#pause = Promise.race([handled, sleep(MAX_PAUSE_MS)]).then(() => {
      this.#pause = undefined;
      this.#noPauseUntil = 2 * performance.now() - startedAt;
    });
  }

  /** Whether that succeeded. After a failure it first waits. */
  async #deliver(recipient: Recipient): Promise<boolean> {
    const { id, once } = recipient;
    const start = recipient.start();
    try {
      if (start) await (once ? this.starter.start(start) : this.starter.wake(start));
      else if (!once) await this.starter.wakeIfRunning(id);
      this.#failures = 0;
      return true;
    } catch (error) {
      if (this.#failures++ === 0) {
        this.log.warn({ cause: messageOf(error) }, 'cannot wake workflows; retrying');
      }
      const waitMs = backoff(Math.ceil(this.#failures / CONCURRENCY.total), RETRY);
      await sleep(waitMs, undefined, { signal: this.#stop }).catch(() => undefined);
      return false;
    }
  }
}
