import { setTimeout as sleep } from 'node:timers/promises';

const MAX_PAUSE_MS = 2000;
/** For the look and the write that follow the news. */
const TAIL_MS = 300;

/**
 * Has a burst pause for news. A workflow that the burst has pushed out of the cache is replayed one task at a time, and
 * on busy cores each of those waits for its turn. The burst keeps at least half of the time.
 */
export class Precedence {
  /** Whether new tenants wait for their turn. */
  isBursting = (): boolean => false;
  #pause?: Promise<void>;
  #freeUntil = 0;

  /** `taken` settles when the news has been taken up. It is called only if there is a burst to pause. */
  claim(taken: () => Promise<void>): void {
    const startedAt = performance.now();
    if (this.#pause || startedAt < this.#freeUntil || !this.isBursting()) return;
    this.#pause = Promise.race([taken().then(() => sleep(TAIL_MS)), sleep(MAX_PAUSE_MS)]).then(() => {
      this.#pause = undefined;
      this.#freeUntil = 2 * performance.now() - startedAt;
    });
  }

  async giveWay(): Promise<void> {
    await this.#pause;
  }
}
