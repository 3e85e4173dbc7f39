import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { backoff } from '../domain/backoff.js';
import { messageOf } from '../domain/text.js';

const RETRY = { firstMs: 100, maxMs: 2000 };
const REMINDER_MS = 30_000;

/** Something that the worker needs and that may be down. It says so in the log and in `problem`. */
export class Dependency {
  #cause?: string = 'not tried yet';
  /** The causes that have been logged lately. */
  readonly #logged = new LRUCache<string, true>({ max: 16, ttl: REMINDER_MS });

  constructor(
    private readonly name: string,
    private readonly log: Logger,
  ) {}

  get problem(): string | undefined {
    return this.#cause && `waiting for ${this.name}: ${this.#cause}`;
  }

  /** Tries until `use` succeeds. It rejects only when stopped. */
  async await<T>(use: () => Promise<T>, stop: AbortSignal): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        const result = await use();
        if (attempt > 1) this.log.info(`no longer waiting for ${this.name}`);
        this.#cause = undefined;
        this.#logged.clear();
        return result;
      } catch (error) {
        stop.throwIfAborted();
        this.#cause = messageOf(error);
        // A cause may have a duration or a port in it that differs each time.
        const gist = this.#cause.replace(/\d+/g, '');
        if (!this.#logged.has(gist)) {
          this.#logged.set(gist, true);
          this.log.warn({ cause: this.#cause }, `waiting for ${this.name}`);
        }
      }
      await sleep(backoff(attempt, RETRY), undefined, { signal: stop });
    }
  }
}

/** Runs `work` after each interval, until stopped. */
export async function every(
  intervalMs: number,
  work: () => Promise<void> | void,
  stop: AbortSignal,
): Promise<void> {
  try {
    for (;;) {
      await sleep(intervalMs, undefined, { signal: stop });
      await work();
    }
  } catch (error) {
    if (!stop.aborted) throw error;
  }
}
