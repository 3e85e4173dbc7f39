import { TenantSnapshots } from '../../api/kinds.js';
import type { TenantSnapshot } from '../../api/tenant-snapshot.js';
import { failuresInARow, seriesOf, triggerOf } from '../../domain/snapshot/rules.js';
import { Watch, type WatchContext } from '../../kube/watch.js';
import type { Collector, Metrics } from './catalog.js';

/** One failure may be a restart of the control plane. */
const FAILURES = 2;

const summarize = (it: TenantSnapshot) =>
  triggerOf(it) === 'Scheduled'
    ? { series: seriesOf(it), phase: it.status?.phase, createdAt: it.metadata.creationTimestamp }
    : undefined;

export function scheduleCollector(context: WatchContext, metrics: Metrics): Collector {
  const watch = new Watch(context, { kind: TenantSnapshots, summarize });
  const inSeries = watch.index(({ series }) => series);
  return {
    watch,
    report() {
      const troubled = new Set(watch.summaries().flatMap((it) => (it.phase === 'Failed' ? it.series : [])));
      const failing = [...troubled].filter((series) => failuresInARow(inSeries(series)) >= FAILURES);
      metrics.set('tenure_failing_snapshot_schedules', failing.length);
    },
  };
}
