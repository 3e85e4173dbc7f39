import { continueAsNew, defineQuery, setHandler } from '@temporalio/workflow';
import { STATUS_QUERY } from '../api/names.js';
import type { NamespacedRef } from '../api/objects.js';
import type { Retry } from '../domain/backoff.js';
import { findCondition } from '../domain/conditions.js';
import { sameJson } from '../domain/json.js';
import type { Check } from '../domain/plane/observation.js';
import { publishAttributes, publishDetails } from './display.js';
import { ahead, earliest, FAULT_RETRY, Loop, type Pause } from './loop.js';

export interface ResourceInput extends NamespacedRef {
  carried?: { retry?: Retry };
}

interface Report {
  phase?: string;
  conditions?: Check[];
}

interface Subject<R> {
  uid: string;
  status: R;
}

/** How a run reads and writes one kind of resource in a Project. */
export interface Resource<Seen, R extends Report> {
  /** The condition that says how it stands. */
  condition: string;
  observe(ref: NamespacedRef): Promise<Seen>;
  subjectOf(seen: Seen): Subject<R> | null | undefined;
  /** `summary` labels the step. */
  write(summary: string, ref: NamespacedRef & { uid: string }, report: R, before: R): Promise<unknown>;
  /** In a terminating Project, when Tenure must let go. */
  windowEnd?(seen: Seen): number | undefined;
  /** Further facts for the `status` query and the Temporal UI. */
  facts?(seen: Seen): Record<string, string | undefined>;
}

const labelOf = (key: string): string =>
  key
    .replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/^./, (letter) => letter.toUpperCase());

/** One run of the workflow of a resource in a Project: its looks, and its writes of the status. */
export class ResourceRun<Seen, R extends Report> extends Loop<{ retry?: Retry }> {
  readonly ref: NamespacedRef;
  #seen?: Seen;
  #subject?: Subject<R> | null;

  constructor(
    { carried = {}, ...ref }: ResourceInput,
    private readonly resource: Resource<Seen, R>,
  ) {
    super(carried);
    this.ref = ref;
    setHandler(defineQuery<object>(STATUS_QUERY), () => ({
      ...ref,
      uid: this.#subject?.uid,
      ...this.#status(),
    }));
  }

  async observe(): Promise<Seen> {
    const seen = (this.#seen = await this.look(() => this.resource.observe(this.ref)));
    this.#subject = this.resource.subjectOf(seen);
    return seen;
  }

  /** Writes the status of what was seen, unless it says this already. */
  async record(report: R): Promise<undefined> {
    if (!this.#subject || sameJson(report, this.#subject.status)) return;
    const { uid, status } = this.#subject;
    const summary = `Status: ${report.phase ?? findCondition(report.conditions, this.resource.condition)?.reason ?? ''}`;
    await this.resource.write(summary, { ...this.ref, uid }, report, status);
    this.#subject = { uid, status: report };
    this.publish();
  }

  /** In a terminating Project, no wait outlasts the receipt window. */
  withinWindow(pause?: Pause): Pause | undefined {
    return earliest(
      pause,
      ahead(this.#seen ? this.resource.windowEnd?.(this.#seen) : undefined, 'Receipt window'),
    );
  }

  protected override afterFault(): Pause {
    const retry = this.backOff('Fault', FAULT_RETRY, 'Retry after a failure');
    return this.withinWindow(retry) ?? retry;
  }

  protected override renew(): Promise<void> {
    return continueAsNew<(input: ResourceInput) => Promise<void>>({ ...this.ref, carried: this.carried });
  }

  #status() {
    const { conditions, phase } = this.#subject?.status ?? {};
    const { status, reason, message } = findCondition(conditions, this.resource.condition) ?? {};
    const derived = status && (status === 'True' ? 'Ready' : 'Pending');
    const facts = this.#seen ? this.resource.facts?.(this.#seen) : undefined;
    return { phase: phase ?? derived, reason, message, ...facts, ...this.loopStatus };
  }

  protected override publish(): void {
    const status = this.#status();
    publishDetails(Object.fromEntries(Object.entries(status).map(([key, text]) => [labelOf(key), text])));
    const { phase, reason } = status;
    if (phase && reason) publishAttributes({ phase, reason, owner: this.ref.namespace });
  }
}
