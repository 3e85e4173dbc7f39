/** The times to which a service can be restored. */
import type { ServiceBackup } from '../../api/services/backup.js';
import type { Disposition } from '../../api/services/disposition.js';
import { TIME_PATTERN } from '../../api/services/operation.js';
import type { ServiceStatus } from '../../api/services/service.js';
import { timestamp } from '../conditions.js';
import { isContinued } from './backups.js';
import { isActive } from './dispositions.js';
import { rejected, waiting, type OperationState } from './operation.js';

/** The engine archives its log at least every 5 minutes, and an upload takes time. */
const ARCHIVE_LAG_MS = 6 * 60_000;

const endOf = ({ status }: ServiceBackup): number => Date.parse(status?.backup?.completedAt ?? '');

/** A backup's end is recorded only to the second, and nothing before it can be restored. */
const earliestOf = (backup: ServiceBackup): number => endOf(backup) + 1000;

/** In UTC, with the microseconds that PostgreSQL keeps. `undefined` if it is no time of the calendar. */
export function readTargetTime(text: string): string | undefined {
  const [, date = '', time = '', fraction = '', zone = ''] = new RegExp(TIME_PATTERN).exec(text) ?? [];
  const offset = /^[-+]/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : '00'}` : 'Z';
  const at = Date.parse(`${date}T${time}${offset}`);
  // JavaScript reads 30 February as a day in March.
  if (Number.isNaN(at) || !new Date(date).toISOString().startsWith(date)) return undefined;
  return timestamp(at).replace('Z', `${fraction.slice(0, 7)}Z`);
}

/** `usable` are its backups that can be restored, the oldest first. */
export function recoveryFacts(usable: ServiceBackup[]): Pick<ServiceStatus, 'lastBackup' | 'recoveryWindow'> {
  const [oldest, newest] = [usable[0], usable.at(-1)];
  if (!oldest || !newest) return {};
  return {
    lastBackup: { name: newest.metadata.name, completedAt: timestamp(endOf(newest)) },
    recoveryWindow: {
      earliest: timestamp(earliestOf(oldest)),
      latest: timestamp(Math.max(earliestOf(oldest), endOf(newest))),
    },
  };
}

interface Archived {
  /** The one to start from. */
  backup: ServiceBackup;
  usable: ServiceBackup[];
  disposition?: Disposition;
}

/** Why the backup's log does not reach the time, or the `latest`. PostgreSQL would take its end for the latest. */
export function bucketFault(
  targetTime: string | undefined,
  backup: ServiceBackup,
  disposition: Disposition | undefined,
): OperationState | undefined {
  const { bucketChangedAt = '' } = disposition?.status ?? {};
  const isBefore = targetTime && !(Date.parse(targetTime) > Date.parse(bucketChangedAt));
  if (isBefore || isContinued(backup, disposition?.status)) return undefined;
  return rejected(
    'OutsideRecoveryWindow',
    `the log of ${backup.metadata.name} ends where the service's bucket changed${bucketChangedAt && `, at ${bucketChangedAt}`}; start from a later backup, or choose an earlier targetTime`,
  );
}

/** When the instance was known to be gone. */
function endedAt({ outcome, outcomeAt, resolution }: Disposition['status'] = {}): string | undefined {
  if (resolution?.kind === 'ConfirmedDestroyed') return resolution.at;
  return outcome?.endsWith('Destroyed') ? outcomeAt : undefined;
}

/** Why a restore cannot stop at this time, or cannot yet. */
export function windowFault(
  targetTime: string,
  { backup, usable, disposition }: Archived,
  now: number,
): OperationState | undefined {
  const at = Date.parse(targetTime);
  const outside = (why: string) => rejected('OutsideRecoveryWindow', `${targetTime} is ${why}`);
  if (at < earliestOf(backup)) {
    const earlier = usable.findLast((it) => earliestOf(it) <= at)?.metadata.name;
    const advice = earlier ? `start from ${earlier}` : 'there is no earlier backup';
    return outside(`before ${timestamp(earliestOf(backup))}, the earliest time for this backup; ${advice}`);
  }
  // The API server's clock is known only to the second.
  if (at > now + 1000) return outside('in the future');
  const end = endedAt(disposition?.status);
  if (end && at > Date.parse(end)) {
    return outside(`after the instance's end at ${end}; set spec.restore.latest for all that was archived`);
  }
  const isArchived = now > at + ARCHIVE_LAG_MS || usable.some((it) => endOf(it) >= at);
  return isArchived || !disposition || !isActive(disposition)
    ? undefined
    : waiting(
        'AwaitingArchive',
        `its log may not be archived until ${timestamp(at + ARCHIVE_LAG_MS)}; a Backup of the source archives it at once`,
      );
}
