import { FINAL_BACKUP_PREFIX, FIRST_BACKUP_PREFIX } from '../../api/services/names.js';
import type { Schedule } from '../../domain/backoff.js';
import { isFinished } from '../../domain/service/backups.js';
import type { Placement } from '../../domain/service/observation.js';
import { remote } from '../activities.js';
import { REQUEUE_NOW, type Result } from '../core/requeue.js';
import type { ServiceRun } from './run.js';

/** The backups that a service takes without being asked. */
const BACKUPS = {
  first: { prefix: FIRST_BACKUP_PREFIX, origin: 'Scheduled', cause: 'FirstBackup' },
  final: { prefix: FINAL_BACKUP_PREFIX, origin: 'Final', cause: 'FinalBackup' },
} as const;

/** Orders the backup, or follows the attempt that is running. */
export async function takeBackup(
  run: ServiceRun,
  { serviceUID, backups }: Placement,
  which: keyof typeof BACKUPS,
  recheck: Schedule,
): Promise<Result> {
  const { prefix, origin, cause } = BACKUPS[which];
  const attempt = backups?.[which];
  const name = attempt?.state === 'Running' ? attempt.name : `${prefix}${Date.now()}`;
  const summary = `Order the ${which} backup, and record how far it is`;
  const phase = await remote(summary).takeBackup(serviceUID, name, origin);
  return isFinished({ phase })
    ? REQUEUE_NOW
    : run.loop.backOff(cause, recheck, `Wait for the ${which} backup`);
}
