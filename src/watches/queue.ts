import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { backoff } from '../domain/backoff.js';
import { messageOf } from '../domain/text.js';

const CONCURRENCY = 8;
const RETRY = { firstMs: 250, maxMs: 5000 };
/** A round rests for as long as each look took, and so leaves half of the time to others. */
const MAX_REST_MS = 500;

export interface Recipients {
  deliver(key: string): Promise<void>;
  /** Nothing suggests that it has work to do, so a look that is only a precaution can wait. */
  isAtRest(key: string): boolean;
  /** Its workflow has made nothing yet, so the first lists have no news for it. */
  isNew?(key: string): boolean;
  /** Settles once its workflow has taken the wake-up up. */
  taken(key: string): Promise<void>;
}

/**
 * Wake-ups on their way to Temporal. A key waits once however often it is added, and is retried until it has been
 * delivered. The queue is in memory: a worker that starts wakes everything, so none is lost with it.
 *
 * Temporal's task queue is first come, first served, and those first looks each replay a history. So workflows at rest
 * get theirs in a round, one when the last has been taken up, and news never waits behind more than that one.
 */
export class WakeUpQueue {
  readonly #waiting = new Set<string>();
  readonly #round = new Set<string>();
  /** While the first lists come in, everything seems to be news, again and again. */
  #gathered? = new Set<string>();
  #senders = 0;
  #isOnRound = false;
  #failures = 0;
  #stop?: AbortSignal;

  constructor(
    private readonly recipients: Recipients,
    private readonly log: Logger,
  ) {}

  add(key: string): void {
    this.#round.delete(key);
    (this.recipients.isNew?.(key) ? this.#waiting : (this.#gathered ?? this.#waiting)).add(key);
    this.#spawn();
  }

  /** A wake-up that goes to many at once, and concerns few of them. */
  addPrecaution(key: string): void {
    const canWait = this.recipients.isAtRest(key) && !this.#waiting.has(key);
    (this.#gathered ?? (canWait ? this.#round : this.#waiting)).add(key);
    this.#spawn();
  }

  /** Until `release`, it wakes only what is new. */
  start(stop: AbortSignal): void {
    this.#stop = stop;
    this.#spawn();
  }

  release(): void {
    const gathered = this.#gathered ?? [];
    this.#gathered = undefined;
    for (const key of gathered) this.addPrecaution(key);
  }

  async #goRound(stop: AbortSignal): Promise<void> {
    this.#isOnRound = true;
    for (const key of this.#round) {
      if (stop.aborted) break;
      this.#round.delete(key);
      const startedAt = performance.now();
      if (await this.#attempt(key, stop)) await this.recipients.taken(key);
      else this.addPrecaution(key);
      await sleep(Math.min(performance.now() - startedAt, MAX_REST_MS));
    }
    this.#isOnRound = false;
  }

  #spawn(): void {
    if (this.#stop?.aborted === false && !this.#isOnRound && this.#round.size > 0) {
      void this.#goRound(this.#stop);
    }
    while (this.#stop?.aborted === false && this.#senders < CONCURRENCY && this.#waiting.size > 0) {
      void this.#send(this.#stop);
    }
  }

  async #send(stop: AbortSignal): Promise<void> {
    this.#senders += 1;
    // Iterating a Set also visits what is added meanwhile, in order.
    for (const key of this.#waiting) {
      if (stop.aborted) break;
      this.#waiting.delete(key);
      if (!(await this.#attempt(key, stop))) this.#waiting.add(key);
    }
    this.#senders -= 1;
  }

  /** Whether it was delivered. After a failure it first waits. */
  async #attempt(key: string, stop: AbortSignal): Promise<boolean> {
    try {
      await this.recipients.deliver(key);
      this.#failures = 0;
      return true;
    } catch (error) {
      if (this.#failures++ === 0) {
        this.log.warn({ cause: messageOf(error) }, 'cannot wake workflows; retrying');
      }
      const pauseMs = backoff(Math.ceil(this.#failures / CONCURRENCY), RETRY);
      await sleep(pauseMs, undefined, { signal: stop }).catch(() => undefined);
      return false;
    }
  }
}
