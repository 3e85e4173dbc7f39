import type { Worker } from '@temporalio/worker';

const STUCK_AFTER_MS = 60_000;

/** Tells whether workflow code has been running for a minute without yielding. All workflows share one thread. */
export function stuckDetector(activations: Pick<Worker['numInFlightActivations$'], 'subscribe'>) {
  let inFlight = 0;
  let progressAt = 0;
  activations.subscribe((count) => {
    if (count < inFlight || inFlight === 0) progressAt = performance.now();
    inFlight = count;
  });
  return (): boolean => inFlight > 0 && performance.now() - progressAt > STUCK_AFTER_MS;
}

/**
 * The SDK worker that runs the workflows, and can be replaced to empty its cache. After a restore of Temporal's database, a
 * cached workflow is ahead of its history. The SDK does not notice: it ignores the new events, and repeats old commands.
 */
export class WorkflowWorker {
  isStuck = (): boolean => false;
  #endTurn?: () => void;
  #turn?: Promise<void>;
  #next?: Worker;

  /** `create` waits until Temporal answers. */
  constructor(private readonly create: () => Promise<Worker>) {}

  /** Starts the workflows' thread and loads their code. It takes no task until it runs. */
  async prepare(): Promise<void> {
    this.#next = await this.create();
  }

  /** Resolves once no cached workflow can get another task. */
  async emptyCache(): Promise<void> {
    this.#endTurn?.();
    await this.#turn;
  }

  async runUntil(running: Promise<unknown>, stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      const worker =
        this.#next ??
        (await this.create().catch((error: unknown) => {
          if (!stop.aborted) throw error;
        }));
      if (!worker) return;
      this.#next = undefined;
      this.isStuck = stuckDetector(worker.numInFlightActivations$);
      const ended = new Promise<void>((resolve) => (this.#endTurn = resolve));
      await (this.#turn = worker.runUntil(Promise.race([running, ended]).then(() => undefined)));
    }
  }
}
