import { CancellationScope, continueAsNew, defineQuery, setHandler } from '@temporalio/workflow';
import { STATUS_QUERY } from '../../api/names.js';
import type { Retry } from '../../domain/backoff.js';
import { parseResolve, type DispositionFacts } from '../../domain/service/resolution.js';
import { probing, quick } from '../activities.js';
import { publishAttributes, publishDetails } from '../display.js';
import { FAULT_RETRY, Loop, type LoopStatus, type Pause } from '../loop.js';
import { Requests } from '../requests.js';

export interface DispositionInput {
  name: string;
  carried?: { retry?: Retry };
}

/** The answer to the `status` query. */
export interface DispositionWorkflowStatus
  extends
    LoopStatus,
    Partial<
      Pick<DispositionFacts, 'project' | 'service' | 'outcome' | 'resolution' | 'namespaceRelease' | 'state'>
    > {
  name: string;
  collectionDueAt?: string;
}

const statusQuery = defineQuery<DispositionWorkflowStatus>(STATUS_QUERY);

/** One run of a disposition's workflow: its looks, and the watch that runs beside them. */
export class DispositionRun extends Loop<{ retry?: Retry }> {
  readonly requests = new Requests(this.inbox, ['resolve'], (_type, payload) => parseResolve(payload));
  readonly name: string;
  #seen: DispositionFacts | null = null;
  #watch?: CancellationScope;
  #sawAbsence = false;

  constructor({ name, carried = {} }: DispositionInput) {
    super(carried);
    this.name = name;
    setHandler(statusQuery, () => this.#status());
  }

  /** Whether the hub has seen for itself that the instance's namespace is gone. */
  get sawAbsence(): boolean {
    return this.#sawAbsence;
  }

  async observe(): Promise<DispositionFacts | null> {
    this.#seen = await this.look(() => {
      this.requests.beforeLook();
      return quick('Observe the disposition').observeDisposition(this.name);
    });
    return this.#seen;
  }

  watchForAbsence(): void {
    if (this.#watch) return;
    const scope = (this.#watch = new CancellationScope());
    const watching = scope.run(() =>
      probing("Watch for the instance's namespace to go").awaitAbsence(this.name),
    );
    void Promise.allSettled([watching]).then(([{ status }]) => {
      if (this.#watch !== scope) return;
      this.#watch = undefined;
      this.#sawAbsence = status === 'fulfilled';
      this.inbox.wake();
    });
  }

  stopWatching(): void {
    this.#watch?.cancel();
    this.#watch = undefined;
  }

  protected override afterFault(): Pause {
    return this.backOff('Fault', FAULT_RETRY, 'Retry after a failure');
  }

  protected override async renew(): Promise<void> {
    if (!(await this.requests.areAnswered())) return;
    await continueAsNew<(input: DispositionInput) => Promise<void>>({
      name: this.name,
      carried: this.carried,
    });
  }

  #status(): DispositionWorkflowStatus {
    const { project, service, outcome, resolution, namespaceRelease, state, dueAt } = this.#seen ?? {};
    const collectionDueAt = dueAt ? new Date(dueAt).toISOString() : undefined;
    return {
      name: this.name,
      project,
      service,
      outcome,
      resolution,
      namespaceRelease,
      state,
      collectionDueAt,
      ...this.loopStatus,
    };
  }

  protected override publish(): void {
    const { project, service, outcome, resolution, namespaceRelease, state, collectionDueAt, fault } =
      this.#status();
    publishDetails({
      Service: project && `${project}/${service ?? ''}`,
      Outcome: outcome,
      Resolution: resolution && `${resolution.kind} by ${resolution.actor}: ${resolution.reason}`,
      'Namespace release': namespaceRelease && `${namespaceRelease.state}: ${namespaceRelease.message}`,
      'Waiting for':
        state === 'Unresolved'
          ? `namespace ${this.#seen?.instanceNamespace ?? ''} or its cluster to go, or a resolution`
          : undefined,
      'Collection due': collectionDueAt,
      Fault: fault,
    });
    if (outcome && state && project) publishAttributes({ phase: outcome, reason: state, owner: project });
  }
}
