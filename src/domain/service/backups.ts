/** The state of a service's backups, and when a final backup allows its destruction. */
import type { BackupProgress, ServiceBackup } from '../../api/services/backup.js';
import type { Disposition } from '../../api/services/disposition.js';
import { FIRST_BACKUP_PREFIX } from '../../api/services/names.js';
import { timestamp } from '../conditions.js';
import { DAY_MS } from '../duration.js';

const HOUR_MS = 3_600_000;

/** Applications go on writing while a deletion waits, so an older final backup is taken again. */
const FINAL_LIFE_MS = HOUR_MS;
const RETRY_MS = HOUR_MS / 6;

/** What a plane's cluster reports becomes objects on the hub, so it must be bounded. */
const MAX_RECORDS_PER_SERVICE = 1000;

/** For a plan that names none. */
export const DEFAULT_RETENTION_DAYS = 30;
/** The engine prunes its archive only after a backup, so there is always a schedule. */
export const DEFAULT_SCHEDULE = '0 2 * * *';

export const isFinished = ({ phase }: Partial<BackupProgress> = {}): boolean =>
  phase === 'Completed' || phase === 'Failed';

/** Whether a detach must wait for the hub to acknowledge it. A scheduled backup that has not begun has no data. */
export const isOwed = ({ kind, progress: { phase } }: { kind: string; progress: BackupProgress }): boolean =>
  kind !== 'Foreign' && phase !== 'Failed' && !(kind === 'Scheduled' && phase === 'Pending');

/** The cluster's times are untrusted, so they are clamped between `notBefore` and `now`. */
export function onHubTime(progress: BackupProgress, notBefore: number, now: number): BackupProgress {
  const bounded = (time: string | undefined) =>
    timestamp(Math.min(now, Math.max(notBefore, time ? Date.parse(time) : now)));
  return {
    ...progress,
    startedAt: progress.startedAt && bounded(progress.startedAt),
    completedAt: isFinished(progress) ? bounded(progress.completedAt) : undefined,
  };
}

export const retainedUntil = ({ completedAt }: BackupProgress, days: number, now: number): number =>
  (completedAt ? Date.parse(completedAt) : now) + days * DAY_MS;

/** A record without a status is left over from an interrupted write. */
export const dueAt = ({ metadata, status }: ServiceBackup): number =>
  status?.recovery
    ? Date.parse(status.recovery.retainUntil)
    : Date.parse(metadata.creationTimestamp) + DAY_MS;

const timeOf = ({ metadata, status }: ServiceBackup): number =>
  Date.parse(status?.backup?.completedAt ?? metadata.creationTimestamp);
const oldestFirst = (a: ServiceBackup, b: ServiceBackup): number => timeOf(a) - timeOf(b);

/** The records to delete so that `coming` more fit: scheduled ones first, and the oldest first. */
export function surplusOf(records: ServiceBackup[], coming: number): ServiceBackup[] {
  const precious = ({ spec }: ServiceBackup) => Number(spec.origin !== 'Scheduled');
  return records
    .toSorted((a, b) => precious(a) - precious(b) || oldestFirst(a, b))
    .slice(0, Math.max(0, records.length + coming - MAX_RECORDS_PER_SERVICE));
}

const isFirst = ({ spec }: ServiceBackup): boolean =>
  spec.engineBackup?.startsWith(FIRST_BACKUP_PREFIX) ?? false;

/** Whether the instance's log still goes on from this backup, which it does not once the bucket has changed. */
export function isContinued(
  record: ServiceBackup,
  { archive, bucketChangedAt }: Disposition['status'] = {},
): boolean {
  const { metadata, spec, status } = record;
  if (archive && status?.recovery && status.recovery.archive.bucket !== archive.bucket) return false;
  // Only a backup that the hub orders has its record before it begins.
  const isOrdered = spec.origin !== 'Scheduled' || isFirst(record);
  const beganAt = (isOrdered ? undefined : status?.backup?.startedAt) ?? metadata.creationTimestamp;
  return !bucketChangedAt || Date.parse(beganAt) >= Date.parse(bucketChangedAt);
}

export type BackupAttempt =
  | { state: 'Needed' }
  | { state: 'Running'; name: string }
  | { state: 'Completed' }
  | { state: 'Failed'; message: string; retryAt: number };

/** How far the attempts at one backup have come. One that has completed counts for `lifeMs`. */
function attemptOf(records: ServiceBackup[], now: number, lifeMs: number): BackupAttempt {
  const attempts = records.toSorted(oldestFirst);
  const running = attempts.find(({ status }) => !isFinished(status?.backup))?.spec.engineBackup;
  if (running) return { state: 'Running', name: running };
  const last = attempts.at(-1);
  if (!last) return { state: 'Needed' };
  const { phase, message = '' } = last.status?.backup ?? {};
  if (phase === 'Completed') return { state: now < timeOf(last) + lifeMs ? 'Completed' : 'Needed' };
  const retryAt = timeOf(last) + RETRY_MS;
  return now < retryAt ? { state: 'Failed', message, retryAt } : { state: 'Needed' };
}

export const finalBackupOf = (records: ServiceBackup[], now: number): BackupAttempt =>
  attemptOf(
    records.filter(({ spec }) => spec.origin === 'Final'),
    now,
    FINAL_LIFE_MS,
  );

/** Those that can be restored, the oldest first. */
export const usableAmong = (records: ServiceBackup[], now: number): ServiceBackup[] =>
  records.filter((it) => it.status?.backup?.phase === 'Completed' && dueAt(it) > now).sort(oldestFirst);

/** An instance with nothing to restore does not wait for its schedule. */
export const firstBackupOf = (records: ServiceBackup[], now: number): BackupAttempt =>
  usableAmong(records, now).length > 0 ? { state: 'Completed' } : attemptOf(records.filter(isFirst), now, 0);

export const lastFinished = (records: ServiceBackup[]): BackupProgress | undefined =>
  records
    .filter(({ status }) => isFinished(status?.backup))
    .toSorted(oldestFirst)
    .at(-1)?.status?.backup;

export interface ObservedBackups {
  /** The version of the desired archive order, or why there can be none. */
  archive: { version: string } | { fault: string };
  last?: BackupProgress;
  final: BackupAttempt;
  /** Absent in the histories of the first release. */
  first?: BackupAttempt;
}

/** Whether the cluster lacks the archive order, or the key, that it should have. */
export const isKeyStale = (
  { backups }: { backups?: ObservedBackups },
  { archived }: { archived?: string },
): boolean => backups !== undefined && 'version' in backups.archive && backups.archive.version !== archived;
