/** The charts of the current source, and of the earlier ones that tenants are still at. */
import { LRUCache } from 'lru-cache';
import { canonical } from '../domain/json.js';
import { Refusal } from '../domain/refusal.js';
import type { ChartLookup } from '../domain/rollout/moves.js';
import type { ChartIdentity } from '../domain/rollout/revision.js';
import type { FleetRecords } from '../kube/fleet-records.js';
import type { Chart } from './chart.js';
import { reopenCharts, type Charts } from './charts.js';
import { ChartLoader } from './loader.js';
import type { ChartPuller } from './puller.js';

/** A rollout asks about the same few charts at each step, and a failed pull would otherwise run Helm each time. */
const LOOKUP_KEPT_MS = 10_000;
/** As a repository, a registry and a local chart say it. */
const NO_SUCH_VERSION = /not found|no chart version found|could not locate a version|is not available/;

export class ChartLibrary {
  readonly #loaders = new Map<string, ChartLoader>();
  readonly #lookups = new LRUCache<string, ReturnType<ChartLookup>>({ max: 200, ttl: LOOKUP_KEPT_MS });

  constructor(
    private readonly current: Charts | undefined,
    private readonly records: Pick<FleetRecords, 'chartSource'>,
    private readonly puller: ChartPuller,
    /** `patienceMs` is how long to wait for a pull. */
    private readonly options: { scratch: string; patienceMs?: number },
  ) {}

  /** `undefined` while a slow pull goes on. */
  async load(identity: ChartIdentity, version: string): Promise<Chart | undefined> {
    if (!this.#loaders.has(identity.id)) {
      const loader = new ChartLoader(await this.#open(identity), this.options.patienceMs);
      // Another caller may have been faster, and may be pulling already.
      if (!this.#loaders.has(identity.id)) this.#loaders.set(identity.id, loader);
    }
    return this.#loaders.get(identity.id)?.load(version);
  }

  readonly lookUp: ChartLookup = (identity, version) => {
    const key = canonical([identity.id, version]);
    const lookup = this.#lookups.get(key) ?? this.#describe(identity, version);
    this.#lookups.set(key, lookup, { noUpdateTTL: true });
    return lookup;
  };

  async #describe(identity: ChartIdentity, version: string): ReturnType<ChartLookup> {
    try {
      const chart = await this.load(identity, version);
      return chart
        ? { chartVersion: chart.version, kubernetesVersion: chart.kubernetesVersion }
        : { fault: `chart version ${version} is being pulled`, isPassing: true };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { fault: error.message, isPassing: !NO_SUCH_VERSION.test(error.message) };
    }
  }

  /** A source from before Tenure kept records of them is replaced by the current one. */
  async #open({ id, defaultVersion }: ChartIdentity): Promise<Charts> {
    const stored = id === this.current?.identity.id ? undefined : await this.records.chartSource(id);
    if (!stored) {
      if (this.current) return this.current;
      throw new Refusal('the worker has made no record of its chart yet');
    }
    return reopenCharts(this.puller, stored, defaultVersion, this.options.scratch);
  }
}
