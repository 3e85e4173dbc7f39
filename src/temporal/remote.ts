/** Temporal, as the `tenure` command uses it. */
import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import { CHANGED_SIGNAL, STATUS_QUERY } from '../api/names.js';
import type { Note } from '../domain/explain/timeline.js';
import { Refusal } from '../domain/refusal.js';
import type { LoopStatus } from '../workflows/loop.js';
import { checkTemporal, createClient, rootCause, withDeadline, type TemporalSettings } from './connection.js';
import { readHistory, type History } from './history.js';
import { areRegistered } from './search-attributes.js';

/** For calls whose answer the command can do without. */
const BRIEF_MS = 3000;
/** A poll lasts a minute, and Temporal remembers a poller for five. */
const POLL_AGE_MS = 90_000;
const QUEUE_TYPES = { workflow: 1, activity: 2 };

export class RemoteTemporal {
  readonly #client: Client;

  constructor(readonly settings: TemporalSettings) {
    this.#client = createClient(settings);
  }

  async check(): Promise<void> {
    await checkTemporal(this.#client, this.settings).catch((error: unknown) => {
      const advice =
        'to reach it from here, set TEMPORAL_ADDRESS or --temporal-address, as after a port-forward';
      throw new Refusal(`${(error as Error).message.replace(/[.\s]+$/, '')}; ${advice}`);
    });
  }

  /** `undefined` when there is no such workflow. */
  status(workflowId: string): Promise<LoopStatus | undefined> {
    const query = () => this.#client.workflow.getHandle(workflowId).query<LoopStatus>(STATUS_QUERY);
    return this.#call(() => withDeadline(this.#client, query, BRIEF_MS).catch(unlessMissing));
  }

  /** Puts the note in the workflow's history. To the workflow it is a wake-up like any other. */
  async leave(workflowId: string, note: Note): Promise<void> {
    const signal = () => this.#client.workflow.getHandle(workflowId).signal(CHANGED_SIGNAL, note);
    await this.#call(() => withDeadline(this.#client, signal, BRIEF_MS).catch(unlessMissing));
  }

  history(workflowId: string, maxRuns: number): Promise<History> {
    return this.#call(() => readHistory(this.#client, workflowId, maxRuns));
  }

  hasSearchAttributes(): Promise<boolean> {
    return this.#call(() => areRegistered(this.#client));
  }

  /** The identities of the workers that have polled the queue lately. */
  async pollers(name: string, type: keyof typeof QUEUE_TYPES): Promise<string[]> {
    const request = {
      namespace: this.settings.namespace,
      taskQueue: { name },
      taskQueueType: QUEUE_TYPES[type],
    };
    const describe = () => this.#client.workflowService.describeTaskQueue(request);
    const { pollers } = await this.#call(() => withDeadline(this.#client, describe));
    return pollers
      .filter(
        ({ lastAccessTime }) => Date.now() - Number(lastAccessTime?.seconds?.toString()) * 1000 < POLL_AGE_MS,
      )
      .map(({ identity }) => identity ?? '');
  }

  async #call<T>(call: () => Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      throw new Refusal(`Temporal at ${this.settings.address} did not answer: ${rootCause(error)}`);
    }
  }
}

function unlessMissing(error: unknown): undefined {
  if (!(error instanceof WorkflowNotFoundError)) throw error;
  return undefined;
}
