import type { ManagedService } from '../../api/services/service.js';
import { around, isSchedule } from '../cron.js';
import { findCondition } from '../conditions.js';
import { NO_BACKUP, NO_PLUGIN } from './status.js';

/** How long after its scheduled time a backup may still be running. */
const GRACE_MS = 6 * 3_600_000;

/** For a service that has an instance to back up. */
export function backupHealth({
  status = {},
}: ManagedService): { failing: boolean; staleAt: number } | undefined {
  const { phase, conditions, lastBackup, effectiveConfiguration } = status;
  const ready = findCondition(conditions, 'BackupReady');
  const { backupSchedule = '' } = effectiveConfiguration ?? {};
  if (!ready || !isSchedule(backupSchedule) || (!lastBackup && phase === 'Provisioning')) return undefined;
  const since = Date.parse(lastBackup?.completedAt ?? ready.lastTransitionTime);
  // The first backup is due at once.
  const dueAt = lastBackup ? around(backupSchedule, 'UTC', since).next : since;
  return {
    failing: ready.status === 'False' && ![NO_BACKUP, NO_PLUGIN.reason].includes(ready.reason),
    staleAt: dueAt + GRACE_MS,
  };
}
