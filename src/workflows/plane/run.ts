import { continueAsNew, defineQuery, setHandler } from '@temporalio/workflow';
import type { Seen, Written } from '../../activities/plane/record.js';
import { pathOf, STATUS_QUERY } from '../../api/names.js';
import { PLANE_ACTIONS, SERVICES_NAME } from '../../api/services/names.js';
import type { Registration, SourceRef } from '../../api/services/plane.js';
import type { Retry } from '../../domain/backoff.js';
import { planeBlocker, planeDeadlines } from '../../domain/explain/plane.js';
import { canonical } from '../../domain/json.js';
import { parseAction, type ActionType, type SentAction } from '../../domain/plane/actions.js';
import { collectionTime, graceEnd } from '../../domain/plane/deadlines.js';
import { isTerminal, type Observation, type PlaneReport } from '../../domain/plane/observation.js';
import { sourceWarnings } from '../../domain/plane/opt-in.js';
import { describeRelease } from '../../domain/plane/release.js';
import { publishAttributes, publishDetails } from '../display.js';
import { ahead, earliest, FAULT_RETRY, Loop, Superseded, type LoopStatus, type Pause } from '../loop.js';
import { quick } from '../activities.js';
import { Chore, type Attempt } from './chore.js';
import { Monitor } from './monitor.js';
import { Requests } from '../requests.js';

interface Carried {
  retry?: Retry;
  /** As last seen; an action that comes now is for this generation. */
  generation?: number;
  /** The warnings that the tenant has been given. */
  warned?: string;
  delivered?: Attempt;
}

export interface PlaneInput {
  source: SourceRef;
  carried?: Carried;
}

/** The answer to the `status` query. */
export interface PlaneWorkflowStatus
  extends
    LoopStatus,
    Partial<Pick<Registration, 'phase' | 'reason' | 'message' | 'generation' | 'remoteRelease'>> {
  name: string;
  source: SourceRef;
  /** While it is Revoking. */
  deadline?: string;
  /** Once it is Retired or PlaneLost. */
  collectionDueAt?: string;
}

const statusQuery = defineQuery<PlaneWorkflowStatus>(STATUS_QUERY);

/** One run of a plane's workflow: its looks, its writes to the plane, and what runs beside them. */
export class PlaneRun extends Loop<Carried> {
  readonly requests: Requests<ActionType, SentAction> = new Requests<ActionType, SentAction>(
    this.inbox,
    PLANE_ACTIONS,
    (type, payload) => ({ ...parseAction(type, payload), generation: this.carried.generation }),
  );
  readonly monitor = new Monitor(this.inbox);
  readonly install = new Chore(
    this.inbox,
    { firstMs: 1000, maxMs: 300_000 },
    "Install the runner's trust again",
  );
  readonly delivery: Chore;
  /** The generation whose remote release this run has started. */
  releasing?: number;
  #source: SourceRef;
  #seen?: Observation;
  #report?: PlaneReport;
  #resourceVersion = '';

  constructor({ source, carried = {} }: PlaneInput) {
    super(carried);
    this.#source = source;
    this.delivery = new Chore(
      this.inbox,
      { firstMs: 5000, maxMs: 600_000 },
      'Check the delivery again',
      carried.delivered,
    );
    setHandler(statusQuery, () => this.#status());
  }

  /** As the plane's status has it. */
  get registration(): Registration | undefined {
    return this.#report?.registration;
  }

  /** Takes in the plane's status, as it was read or written. */
  adopt(report: PlaneReport | undefined): void {
    this.#report = report;
    this.carried.generation = report?.registration?.generation;
    this.publish();
  }

  async observe(): Promise<Observation> {
    const seen = await this.look(() => {
      this.requests.beforeLook();
      return quick('Observe the cluster, its grants and its plane').observePlane(this.#source);
    });
    this.#seen = seen;
    this.#source = seen.ref;
    this.#resourceVersion = seen.plane?.resourceVersion ?? '';
    this.adopt(seen.plane?.status);
    return seen;
  }

  /** Writes to the plane as it was last seen. */
  async write(activity: (seen: Seen) => Promise<Written>): Promise<void> {
    const written = await activity({ source: this.#source, resourceVersion: this.#resourceVersion });
    if (written === null) throw new Superseded();
    this.#resourceVersion = written;
  }

  hasWarningsFor(seen: Observation): boolean {
    const warnings = sourceWarnings(seen);
    return warnings.length > 0 && canonical(warnings) !== this.carried.warned;
  }

  /** Whether the run can end with nothing cut off and nobody left waiting. */
  async isQuiet(): Promise<boolean> {
    return (await this.requests.areAnswered()) && !this.install.running && !this.delivery.running;
  }

  protected override afterFault(): Pause {
    const retry = this.backOff('Fault', FAULT_RETRY, 'Retry: cannot read or write the plane');
    const deadline = this.registration?.phase === 'Revoking' ? graceEnd(this.registration) : 0;
    return earliest(retry, ahead(deadline, 'Revocation grace')) ?? retry;
  }

  protected override async renew(): Promise<void> {
    if (!(await this.isQuiet())) return;
    const carried = { ...this.carried, delivered: this.delivery.last };
    await continueAsNew<(input: PlaneInput) => Promise<void>>({ source: this.#source, carried });
  }

  #status(): PlaneWorkflowStatus {
    const { phase, reason, message, generation, remoteRelease, revocation } = this.registration ?? {};
    const due =
      this.#seen && this.registration && isTerminal(phase)
        ? collectionTime(this.#seen, this.registration)
        : Infinity;
    return {
      name: SERVICES_NAME.plane.of(this.#source.uid),
      source: this.#source,
      ...{ phase, reason, message, generation, remoteRelease },
      deadline: phase === 'Revoking' ? revocation?.deadline : undefined,
      collectionDueAt: Number.isFinite(due) ? new Date(due).toISOString() : undefined,
      ...this.loopStatus,
    };
  }

  /** The last look, with what has been written since. */
  #asRecorded(): Observation | undefined {
    const { plane } = this.#seen ?? {};
    const status = this.#report ?? {};
    return this.#seen && { ...this.#seen, plane: plane && { ...plane, status } };
  }

  protected override publish(): void {
    const { registration } = this;
    const seen = this.#asRecorded();
    publishDetails({
      Cluster: pathOf(this.#source),
      ...(seen && detailsOf(seen, registration)),
      Fault: this.loopStatus.fault,
    });
    const { phase = 'Unregistered', reason = 'NoPlane' } = registration ?? {};
    if (seen) publishAttributes({ phase, reason, owner: this.#source.namespace });
  }
}

function detailsOf(seen: Observation, registration: Registration | undefined) {
  const { phase, reason = '', message, generation = 1, remoteRelease } = registration ?? {};
  const [next] = planeDeadlines(seen, registration);
  const blocker = planeBlocker(seen);
  const unlessSaid = (text: string | undefined) => (blocker && text?.includes(blocker) ? undefined : text);
  return {
    Phase: phase && `${phase} (${reason}), at generation ${generation}`,
    Deadline: next && `${next.at}: ${next.what}`,
    'Waiting for': blocker,
    Message: unlessSaid(message),
    'Remote release': unlessSaid(
      remoteRelease && isTerminal(phase) ? describeRelease(remoteRelease) : undefined,
    ),
  };
}
