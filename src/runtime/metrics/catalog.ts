/** Tenure's own metrics. The names are public: alert rules and dashboards depend on them. */
import type { Logger } from 'pino';
import { PREFLIGHT_METRIC } from '../../api/services/names.js';
import { Refusal } from '../../domain/refusal.js';
import { messageOf } from '../../domain/text.js';
import type { Running } from '../../kube/watch.js';
import { installRuntime } from '../../temporal/telemetry.js';
import type { Address } from '../setting-types.js';

export const GAUGES = {
  tenure_ready: '1 while /readyz answers 200',
  tenure_watch_staleness_seconds: 'Time since the API server was last heard on a watch of the resource',
  tenure_clock_skew_seconds: "How far the worker's or Temporal's clock is ahead of the API server's",
  tenure_objects: 'Objects of the kind in the phase',
  tenure_phase_age_seconds:
    'The longest that this worker has observed an object of the kind stay in the phase',
  tenure_next_deadline_timestamp_seconds: 'The nearest deadline of the type; +Inf with none',
  tenure_expiring_tenants: 'Tenants whose expiry is at the stage',
  tenure_held_tenants:
    'Tenants that are kept from sleep, as data planes or for want of a volume, or from teardown, by their protection or their deletionPolicy',
  tenure_tenants_with_data_loss: 'Tenants whose loss of data nobody has acknowledged',
  tenure_services_with_bad_backups: 'Managed services whose backups are failing, or whose last one is stale',
  tenure_failing_snapshot_schedules: 'Tenants whose last two or more scheduled snapshots have failed',
  tenure_overrides_outside_policy: 'Tenants with valuesOverrides that the policy does not allow',
  tenure_live_planes: 'Planes of the kind of source that have been granted, and have not ended',
  tenure_pending_releases: 'Planes whose remote release is Pending',
  tenure_unresolved_dispositions: 'Dispositions with the outcome and no resolution',
  [PREFLIGHT_METRIC]: "1 while the registrar's preflight holds",
};

export const HISTOGRAMS = {
  tenure_time_to_ready_seconds: {
    help: "From an object's creation until it is first Ready, or for a plane Active",
    buckets: [1, 2, 5, 10, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1800, 3600],
  },
  tenure_helm_duration_seconds: {
    help: 'How long a Helm process ran',
    buckets: [0.1, 0.25, 0.5, 1, 2, 5, 10, 20, 45, 120, 600],
  },
};

type Labels = Record<string, string>;

export interface Metrics {
  /** A series that has been set stays for as long as the process does, so labels must come from a small set. */
  set(name: keyof typeof GAUGES, value: number, labels?: Labels): void;
  observe(name: keyof typeof HISTOGRAMS, value: number, labels: Labels): void;
}

/** A watch, and the gauges that are derived from it. */
export interface Collector {
  watch: Running;
  report(now: number): void;
}

function socketAddress({ host, port }: Address): string {
  const ip = { '': '0.0.0.0', localhost: '127.0.0.1' }[host] ?? host;
  return ip.includes(':') ? `[${ip}]:${port}` : `${ip}:${port}`;
}

function startMeter(log: Logger, address: Address | undefined) {
  if (!address) return installRuntime(log, undefined);
  const buckets = Object.fromEntries(Object.entries(HISTOGRAMS).map(([name, it]) => [name, it.buckets]));
  try {
    return installRuntime(log, { bindAddress: socketAddress(address), buckets });
  } catch (error) {
    throw new Refusal(`cannot listen on TENURE_METRICS_ADDRESS: ${messageOf(error)}`);
  }
}

/** Starts the SDK's runtime, which serves these beside its own. Without an address they go nowhere. */
export function startMetrics(log: Logger, address: Address | undefined): Metrics {
  const meter = startMeter(log, address);
  const gauges = new Map(
    Object.entries(GAUGES).map(([name, help]) => [name, meter.createGauge(name, 'float', undefined, help)]),
  );
  const histograms = new Map(
    Object.entries(HISTOGRAMS).map(([name, { help }]) => [
      name,
      meter.createHistogram(name, 'float', undefined, help),
    ]),
  );
  return {
    set: (name, value, labels) => gauges.get(name)?.set(value, labels),
    observe: (name, value, labels) => histograms.get(name)?.record(value, labels),
  };
}
