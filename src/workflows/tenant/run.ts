import { continueAsNew, defineQuery, setHandler } from '@temporalio/workflow';
import { STATUS_QUERY } from '../../api/names.js';
import type { Retry, Schedule } from '../../domain/backoff.js';
import { sameJson } from '../../domain/json.js';
import type { Observation, Report, Sighting, Verdict, Written } from '../../domain/tenant/observation.js';
import { RETRY } from '../../domain/tenant/verdict.js';
import { publishAttributes, publishDetails } from '../display.js';
import { Loop, Superseded, type LoopStatus, type Pause } from '../loop.js';
import { quick } from './activities.js';

export interface Carried {
  uid?: string;
  retry?: Retry;
  /** The last install, if it failed: its own traces wake the workflow, and must not make it try again early. */
  failedInstall?: { key: string; verdict: Verdict };
}

export interface TenantInput {
  name: string;
  carried?: Carried;
}

/** The answer to the `status` query. */
export interface TenantWorkflowStatus extends Partial<Verdict>, LoopStatus {
  name: string;
  uid?: string;
}

const statusQuery = defineQuery<TenantWorkflowStatus>(STATUS_QUERY);

/** One run of a tenant's workflow: its looks, and its writes to the Tenant. */
export class TenantRun extends Loop<Carried> {
  readonly #name: string;
  #seen?: Sighting;

  constructor({ name, carried = {} }: TenantInput) {
    super(carried);
    this.#name = name;
    setHandler(statusQuery, () => this.#status());
  }

  /** What the Tenant's status says. */
  get recorded(): Report | undefined {
    return this.#seen?.recorded;
  }

  async observe(): Promise<Observation> {
    for (;;) {
      const observation = await this.look(() => quick('Observe the tenant').observeTenant(this.#name));
      if (observation.state !== 'Gone') return this.#adopt(observation);
      if (!this.inbox.pending) return observation;
    }
  }

  /** Writes to the Tenant as it was last seen. */
  async write(
    activity: (seen: Pick<Sighting, 'ref' | 'resourceVersion'>) => Promise<Written>,
  ): Promise<void> {
    if (!this.#seen) throw new Superseded();
    const written = await activity({ ref: this.#seen.ref, resourceVersion: this.#seen.resourceVersion });
    if (written.state === 'Superseded') throw new Superseded();
    this.#seen = { ...this.#seen, resourceVersion: written.resourceVersion, recorded: written.recorded };
    this.publish();
  }

  /** Writes the status, unless it says this already. */
  async record(report: Report): Promise<void> {
    if (sameJson(report, this.recorded)) return;
    await this.write((seen) => quick(`Status: ${report.phase}`).recordStatus(seen, report));
  }

  /** A new generation of the Tenant starts any back-off afresh. */
  override backOff(cause: string, schedule: Schedule, summary: string): Pause {
    return super.backOff(`${cause} at generation ${this.#seen?.ref.generation ?? 0}`, schedule, summary);
  }

  async #adopt<T extends Sighting>(sighting: T): Promise<T> {
    this.carried.uid ??= sighting.ref.uid;
    if (this.carried.uid !== sighting.ref.uid) await this.renew({});
    this.#seen = sighting;
    this.publish();
    return sighting;
  }

  protected override afterFault(): Pause {
    return this.backOff('Fault', RETRY, 'Retry: cannot read or write the Tenant');
  }

  protected override renew(carried = this.carried): Promise<never> {
    return continueAsNew<(input: TenantInput) => Promise<void>>({ name: this.#name, carried });
  }

  #status(): TenantWorkflowStatus {
    const { phase, reason, message } = this.recorded ?? {};
    return { name: this.#name, uid: this.carried.uid, phase, reason, message, ...this.loopStatus };
  }

  protected override publish(): void {
    const { phase, reason, message, nextAttemptAt, fault } = this.#status();
    const owner = this.#seen?.owner;
    publishDetails({
      Phase: phase,
      Reason: reason,
      [phase === 'Ready' || phase === 'Sleeping' ? 'Message' : 'Waiting for']: message,
      Owner: owner,
      'Next attempt': nextAttemptAt,
      Fault: fault,
    });
    if (phase && reason) publishAttributes({ phase, reason, owner: owner ?? '' });
  }
}
