import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { backoff } from '../domain/backoff.js';
import { messageOf } from '../domain/text.js';

const RETRY = { firstMs: 100, maxMs: 2000 };
const REMINDER_MS = 30_000;

/** Something that the worker needs and that may be down. It says so in the log and in `problem`. */
export class Dependency {
  #cause?: string = 'not tried yet';
  #loggedAt = 0;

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
        if (this.#loggedAt > 0) this.log.info(`no longer waiting for ${this.name}`);
        this.#cause = undefined;
        this.#loggedAt = 0;
        return result;
      } catch (error) {
        stop.throwIfAborted();
        this.#cause = messageOf(error);
        if (Date.now() - this.#loggedAt > REMINDER_MS) {
          this.#loggedAt = Date.now();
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
