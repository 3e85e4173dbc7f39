/** Beside those in Helm: enough that Helm never waits, and few enough that other work does not either. */
const ON_THEIR_WAY = 6;
/** For one that Temporal or its own workflow holds up. */
const NEWCOMER_PATIENCE_MS = 10_000;

/**
 * Keeps bulk work out of Temporal's task queue, which is first come, first served: a deletion or a revocation would
 * wait there behind all of it. New tenants go in as fast as Helm takes them, which also keeps each in the
 * worker's cache until it is Ready.
 */
export class Pacer {
  readonly #newcomers = new Set<string>();
  readonly #admitted = new Map<string, NodeJS.Timeout>();

  constructor(
    private readonly wake: (name: string) => void,
    private readonly helmConcurrency: number,
  ) {}

  get hasBacklog(): boolean {
    return this.#newcomers.size > 0;
  }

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
      if (this.#admitted.size >= this.helmConcurrency + ON_THEIR_WAY) return;
      this.#admitted.set(name, setTimeout(this.arrived.bind(this, name), NEWCOMER_PATIENCE_MS).unref());
      this.urgent(name);
    }
  }
}
