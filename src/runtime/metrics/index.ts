/** Keeps the gauges current. Every replica reports the whole cluster, so queries take the `max` across them. */
import {
  TenantClaims,
  TenantLogins,
  TenantRestores,
  TenantRollouts,
  Tenants,
  TenantSnapshots,
} from '../../api/kinds.js';
import {
  Grants,
  ManagedServices,
  Planes,
  ServiceBackups,
  ServiceOperations,
} from '../../api/services/kinds.js';
import type { Running, WatchContext } from '../../kube/watch.js';
import { every } from '../dependency.js';
import type { Settings } from '../settings.js';
import { backupCollector } from './backups.js';
import type { Collector, Metrics } from './catalog.js';
import { guardrailCollector } from './guardrails.js';
import { dispositionCollector, planeCollector } from './obligations.js';
import { overridesCollector } from './overrides.js';
import { phaseCollector, type Phased } from './phases.js';
import { scheduleCollector } from './snapshots.js';

const REPORT_MS = 2000;

const TENANT_KINDS: Phased[] = [
  { kind: Tenants, ready: 'Ready' },
  { kind: TenantClaims, ready: 'Ready' },
  { kind: TenantLogins },
  { kind: TenantRollouts },
  { kind: TenantSnapshots, ready: 'Completed' },
  { kind: TenantRestores, ready: 'Completed' },
];

/** Any resource with a Phase column can be added here, if the worker may list and watch it. */
const REGISTRAR_KINDS: Phased[] = [
  { kind: Planes, ready: 'Active' },
  { kind: Grants },
  { kind: ManagedServices, ready: 'Ready' },
  { kind: ServiceOperations },
  { kind: ServiceBackups },
];

export interface Sources {
  context: WatchContext;
  /** The watches that wake workflows. */
  watches: Running[];
  isReady: () => boolean;
}

function collectorsFor(
  { platform, registrar }: Settings,
  context: WatchContext,
  metrics: Metrics,
): Collector[] {
  const byPhase = (kind: Phased) => phaseCollector(context, metrics, kind);
  const policy = platform.overridesPolicy;
  const ofTenants = [
    ...TENANT_KINDS.map(byPhase),
    guardrailCollector(context, metrics),
    scheduleCollector(context, metrics),
    ...(policy ? [overridesCollector(context, metrics, policy)] : []),
  ];
  if (!registrar.enabled) return ofTenants;
  return [
    ...ofTenants,
    ...REGISTRAR_KINDS.map(byPhase),
    planeCollector(context, metrics, registrar.timers),
    backupCollector(context, metrics),
    dispositionCollector(context, metrics, registrar.hubNamespace),
  ];
}

function reportStaleness(metrics: Metrics, watches: Running[]): void {
  const stalest = new Map<string, number>();
  for (const { resource, quietMs } of watches) {
    if (quietMs !== undefined) stalest.set(resource, Math.max(quietMs, stalest.get(resource) ?? 0));
  }
  for (const [resource, ms] of stalest) {
    metrics.set('tenure_watch_staleness_seconds', ms / 1000, { resource });
  }
}

/** It does not need Temporal, so the gauges keep working during a Temporal outage. */
export async function reportMetrics(
  metrics: Metrics,
  settings: Settings,
  { context, watches, isReady }: Sources,
  stop: AbortSignal,
): Promise<void> {
  const collectors = collectorsFor(settings, context, metrics);
  const own = collectors.map(({ watch }) => watch);
  function report(): void {
    metrics.set('tenure_ready', Number(isReady()));
    reportStaleness(metrics, [...watches, ...own]);
    // A watch that has not listed yet would report a false zero.
    for (const collector of collectors) if (!collector.watch.problem) collector.report(Date.now());
  }
  report();
  await Promise.all([...own.map((watch) => watch.run(stop)), every(REPORT_MS, report, stop)]);
}
