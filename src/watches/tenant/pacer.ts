/** Enough to keep a worker busy, and few enough that what comes between them waits well under a second. */
const NEWCOMERS_AT_ONCE = 6;
/** For one that Temporal or its own workflow holds up. */
const NEWCOMER_PATIENCE_MS = 10_000;

/**
 * Keeps bulk work out of Temporal's task queue, which is first come, first served: a deletion or a revocation would
 * wait there behind all of it. New tenants go in a few at a time.
 */
export class Pacer {
  readonly #newcomers = new Set<string>();
  readonly #admitted = new Map<string, NodeJS.Timeout>();

  constructor(private readonly wake: (name: string) => void) {}

  isWaiting(name: string): boolean {
    return this.#newcomers.has(name);
  }

  urgent(name: string): void {
    this.#newcomers.delete(name);
    this.wake(name);
  }

  newcomer(name: string): void {
    if (this.#admitted.has(name)) this.wake(name);
    else this.#newcomers.add(name);
    this.#admit();
  }

  /** It needs no more of the task queue for now, and makes room for the next. */
  arrived(name: string): void {
    clearTimeout(this.#admitted.get(name));
    if (this.#newcomers.delete(name)) this.wake(name);
    if (this.#admitted.delete(name)) this.#admit();
  }

  #admit(): void {
    for (const name of this.#newcomers) {
      if (this.#admitted.size >= NEWCOMERS_AT_ONCE) return;
      this.#admitted.set(name, setTimeout(this.arrived.bind(this, name), NEWCOMER_PATIENCE_MS).unref());
      this.urgent(name);
    }
  }
}
