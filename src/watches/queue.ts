import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { backoff } from '../domain/backoff.js';
import { messageOf } from '../domain/text.js';

const CONCURRENCY = 8;
const RETRY = { firstMs: 250, maxMs: 5000 };

/**
 * Wake-ups on their way to Temporal. A key waits once however often it is added, and is retried until it has been
 * delivered. The queue is in memory: a worker that starts wakes everything, so none is lost with it.
 */
export class WakeUpQueue {
  readonly #waiting = new Set<string>();
  #senders = 0;
  #failures = 0;
  #stop?: AbortSignal;

  constructor(
    private readonly deliver: (key: string) => Promise<void>,
    private readonly log: Logger,
  ) {}

  get started(): boolean {
    return this.#stop !== undefined;
  }

  add(key: string): void {
    this.#waiting.add(key);
    this.#spawn();
  }

  /** Until this is called, wake-ups only gather. */
  start(stop: AbortSignal): void {
    this.#stop = stop;
    this.#spawn();
  }

  #spawn(): void {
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
      try {
        await this.deliver(key);
        this.#failures = 0;
      } catch (error) {
        if (this.#failures++ === 0) {
          this.log.warn({ cause: messageOf(error) }, 'cannot wake workflows; retrying');
        }
        await sleep(backoff(Math.ceil(this.#failures / CONCURRENCY), RETRY), undefined, {
          signal: stop,
        }).catch(() => undefined);
        this.#waiting.add(key);
      }
    }
    this.#senders -= 1;
  }
}
