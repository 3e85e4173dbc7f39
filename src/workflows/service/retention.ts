import { continueAsNew, defineQuery, setHandler } from '@temporalio/workflow';
import { STATUS_QUERY } from '../../api/names.js';
import type { Retry } from '../../domain/backoff.js';
import { quick } from '../activities.js';
import { publishAttributes, publishDetails } from '../display.js';
import { FAULT_RETRY, Loop, type Pause } from '../loop.js';

export interface RetentionInput {
  project: string;
  carried?: { retry?: Retry };
}

/** Collects each of a Project's ServiceBackups when its retention ends, whatever has become of its service. */
export async function backupRetention(input: RetentionInput): Promise<void> {
  const run = new RetentionRun(input);
  for (;;) {
    const dueAt = await run.collect();
    if (dueAt === undefined && !run.inbox.pending) return;
    await run.pass(() => Promise.resolve({ until: dueAt ?? 0, summary: 'Retention of the next backup' }));
  }
}

class RetentionRun extends Loop<{ retry?: Retry }> {
  readonly #project: string;
  #kept = 0;

  constructor({ project, carried = {} }: RetentionInput) {
    super(carried);
    this.#project = project;
    setHandler(defineQuery<object>(STATUS_QUERY), () => ({ project, kept: this.#kept, ...this.loopStatus }));
  }

  async collect(): Promise<number | undefined> {
    const { kept, dueAt } = await this.look(() =>
      quick('Collect expired backups').collectBackups(this.#project),
    );
    this.#kept = kept;
    this.carried.retry = undefined;
    return dueAt;
  }

  protected override afterFault(): Pause {
    return this.backOff('Fault', FAULT_RETRY, 'Retry after a failure');
  }

  protected override renew(): Promise<void> {
    return continueAsNew<typeof backupRetention>({ project: this.#project, carried: this.carried });
  }

  protected override publish(): void {
    const { nextAttemptAt, fault } = this.loopStatus;
    publishDetails({ Backups: String(this.#kept), 'Next collection': nextAttemptAt, Fault: fault });
    publishAttributes({ phase: 'Retaining', reason: 'Retaining', owner: this.#project });
  }
}
