import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { ConfigMaps } from '../api/kinds.js';
import { pathOf } from '../api/names.js';
import type { ConfigMap } from '../api/objects.js';
import { backoff } from '../domain/backoff.js';
import { canonical, sameJson } from '../domain/json.js';
import { messageOf } from '../domain/text.js';
import { Kube } from '../kube/client.js';
import type { Credentials } from '../kube/credentials.js';
import { Watch } from '../kube/watch.js';
import { ORDER_TYPES } from '../protocol/instructions.js';
import { ReportRecord, type Report } from '../protocol/report.js';
import { TrustRecord, type Trust } from '../protocol/trust.js';
import { enrol } from './enrolment.js';
import { ADAPTERS } from '../families/index.js';
import { Instances } from './instances.js';
import { hasFault, checkCluster } from './cluster-checks.js';

const MAX_PROBE_INTERVAL_MS = 15_000;
const WATCH_PERIOD_MS = 60_000;

type Findings = Omit<Report, 'beat' | 'instances'>;

const pause = (ms: number, signal: AbortSignal) => sleep(ms, undefined, { signal }).catch(() => undefined);

/** The agent on a plane's cluster. It calls only that cluster's API server, and is idle without a trust record. */
export class Runner {
  readonly #kube: Kube;
  /** Kept across a change of trust, so that the hub sees no instance come and go. */
  readonly #digests = new Map<string, string>();
  #lastFailure?: string;

  constructor(
    private readonly credentials: Credentials,
    private readonly version: string,
    private readonly log: Logger,
  ) {
    this.#kube = new Kube(credentials);
  }

  async run(stop: AbortSignal): Promise<void> {
    const { namespace, name } = TrustRecord.ref;
    let session = { ending: new AbortController(), ended: Promise.resolve() };
    const watch = new Watch<ConfigMap, Trust>(
      { kube: this.#kube, log: this.log, periodMs: WATCH_PERIOD_MS },
      {
        kind: ConfigMaps,
        selection: { namespace, fieldSelector: `metadata.name=${name}` },
        summarize: (configMap) => TrustRecord.read(configMap),
        onChange: ({ before, after }) => {
          if (sameJson(before, after)) return;
          session.ending.abort();
          const ending = new AbortController();
          setMaxListeners(0, ending.signal);
          session = { ending, ended: session.ended.then(() => this.#serve(after, ending.signal)) };
        },
      },
    );
    this.log.info(
      { version: this.version, server: this.credentials.server },
      `started; waiting for ConfigMap ${pathOf(TrustRecord.ref)}`,
    );
    await watch.run(stop);
    session.ending.abort();
    await session.ended;
  }

  /** Probes and reports until the trust record changes. A slow probe does not delay the heartbeat. */
  async #serve(trust: Trust | undefined, ended: AbortSignal): Promise<void> {
    this.log.info({ audience: trust?.audience }, trust ? 'trust is installed' : 'trust is gone; idle');
    if (!trust) return;
    const schedule = { firstMs: 500, maxMs: Math.min(trust.heartbeatMs, MAX_PROBE_INTERVAL_MS) };
    let report: Findings | undefined;
    let published: Promise<void> = Promise.resolve();
    let queued = false;
    const publish = () => {
      if (queued) return published;
      queued = true;
      return (published = published.then(() => {
        queued = false;
        return this.#publish(report, ended);
      }));
    };

    const probing = async () => {
      for (let failures = 0; !ended.aborted;) {
        const next = await this.#report(trust).catch(this.#logFailure.bind(this));
        if (next && canonical(next) !== canonical(report)) {
          report = next;
          await publish();
        }
        // Early failures are often transient, such as an operator that is still being installed.
        failures = !next || hasFault(next) ? failures + 1 : 0;
        await pause(failures > 0 ? backoff(failures, schedule) : schedule.maxMs, ended);
      }
    };
    const beating = async () => {
      while (!ended.aborted) await pause(trust.heartbeatMs, ended).then(publish);
    };
    await Promise.all([probing(), beating(), this.#followOrders(trust, ended, () => void publish())]);
  }

  /** Orders are ignored if the trust's generation is earlier than the pinned one. */
  async #followOrders(trust: Trust, stop: AbortSignal, onDigests: () => void): Promise<void> {
    let pinned: number | undefined;
    while (!stop.aborted && pinned === undefined) {
      pinned = await enrol(this.#kube, trust).catch(this.#logFailure.bind(this));
      if (pinned === undefined) await pause(1000, stop);
    }
    const context = { kube: this.#kube, log: this.log, periodMs: WATCH_PERIOD_MS, stop };
    if (pinned === trust.generation) await new Instances(context, trust, this.#digests, onDigests).run();
  }

  async #report(trust: Trust): Promise<Findings> {
    const pinned = await enrol(this.#kube, trust);
    return {
      audience: trust.audience,
      version: this.version,
      adapters: ADAPTERS.map(({ family }) => family),
      orders: ORDER_TYPES,
      pinned: pinned > trust.generation ? pinned : undefined,
      ...(await checkCluster(this.#kube, this.credentials, trust)),
    };
  }

  async #publish(report: Findings | undefined, ended: AbortSignal): Promise<void> {
    if (!report || ended.aborted) return;
    const data = ReportRecord.write({
      ...report,
      beat: randomUUID(),
      instances: Object.fromEntries(this.#digests),
    });
    await this.#kube.put(ConfigMaps, { metadata: ReportRecord.ref, data }).catch(this.#logFailure.bind(this));
  }

  #logFailure(error: unknown): undefined {
    const cause = messageOf(error);
    if (cause !== this.#lastFailure) this.log.warn({ cause }, 'cannot keep its records; will try again');
    this.#lastFailure = cause;
    return undefined;
  }
}
