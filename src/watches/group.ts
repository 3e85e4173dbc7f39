import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkflowStart } from '../temporal/starts.js';
import type { WakeUpQueue } from './queue.js';

const FIRST_LISTS_PATIENCE_MS = 10_000;

export interface Running {
  readonly resource: string;
  readonly quietMs: number | undefined;
  readonly problem: string | undefined;
  run(stop: AbortSignal): Promise<void>;
}

/** Watches with a queue of their own to the workflows, so that a burst in one group delays no other. */
export interface WatchGroup {
  watches: Running[];
  problems(): string[];
  /** The workflows that should be running. */
  wanted(): WorkflowStart[];
  run(stop: AbortSignal): Promise<void>;
}

export function watchGroup(
  watches: Running[],
  queue: WakeUpQueue,
  wanted: () => WorkflowStart[],
): WatchGroup {
  const problems = () => watches.flatMap(({ problem }) => problem ?? []);

  async function startQueue(stop: AbortSignal): Promise<void> {
    queue.start(stop);
    // Each first list wakes every workflow, since anything may have changed while no worker ran. Once is enough.
    const giveUpAt = Date.now() + FIRST_LISTS_PATIENCE_MS;
    while (problems().length > 0 && Date.now() < giveUpAt && !stop.aborted) await sleep(20);
    queue.release();
  }

  return {
    watches,
    problems,
    wanted,
    async run(stop) {
      await Promise.all([...watches.map((watch) => watch.run(stop)), startQueue(stop)]);
    },
  };
}
