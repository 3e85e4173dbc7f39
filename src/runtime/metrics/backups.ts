import { ManagedServices } from '../../api/services/kinds.js';
import { backupHealth } from '../../domain/service/backup-health.js';
import { Watch, type WatchContext } from '../../kube/watch.js';
import type { Collector, Metrics } from './catalog.js';

export function backupCollector(context: WatchContext, metrics: Metrics): Collector {
  const watch = new Watch(context, { kind: ManagedServices, summarize: backupHealth });
  return {
    watch,
    report(now) {
      const all = watch.summaries();
      metrics.set('tenure_services_with_bad_backups', all.filter(({ failing }) => failing).length, {
        state: 'failing',
      });
      metrics.set('tenure_services_with_bad_backups', all.filter(({ staleAt }) => staleAt < now).length, {
        state: 'stale',
      });
    },
  };
}
