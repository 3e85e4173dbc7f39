/** How a restore goes on after each outcome. Once it may have written, it ends only with a whole cluster. */
import type { RestorePhase } from '../../api/tenant-restore.js';
import { NOT_IN_A_SNAPSHOT } from '../../api/tenant-snapshot.js';
import { backoff } from '../backoff.js';
import { timestamp } from '../conditions.js';
import { plain, some } from '../text.js';
import { inPhase, type RestoreReport } from './progress.js';

/** Bounds the status. */
export const MAX_DELETED_VOLUMES = 500;

const POD_RETRY = { firstMs: 5000, maxMs: 300_000 };

export const enter = (
  report: RestoreReport,
  phase: RestorePhase,
  message: string,
  now: number,
): RestoreReport => inPhase({ ...report, since: timestamp(now) }, { phase, message });

/** In the same phase. */
export const saying = (report: RestoreReport, message: string): RestoreReport =>
  inPhase(report, {
    phase: report.phase ?? 'Pending',
    message:
      report.failure && report.written
        ? `going back, since ${plain(report.failure, 400)}; ${message}`
        : message,
  });

export const hasLasted = ({ since = '' }: RestoreReport, ms: number, now: number): boolean =>
  now - Date.parse(since) > ms;

/** The first pod, and the first that goes back, start at once. */
export const mayStartPod = (report: RestoreReport, now: number): boolean =>
  (report.attempt ?? 1) <= 2 || hasLasted(report, backoff((report.attempt ?? 1) - 2, POD_RETRY), now);

/** Whether it has begun to use its snapshots, and has not ended. */
export const isUnderWay = ({ phase = 'Pending' }: { phase?: RestorePhase } = {}): boolean =>
  !['Pending', 'AwaitingConfirmation', 'Completed', 'Failed'].includes(phase);

export function confirmationText(
  subject: string,
  takenAt: string,
  { volumes = [], confirmation }: RestoreReport,
) {
  const loss =
    volumes.length > 0
      ? ` It deletes the volume claims that are newer, with their data: ${some(volumes)} (see status.volumes).`
      : '';
  return (
    `to replace all objects of ${subject} with those of ${takenAt}, set spec.confirm to "${confirmation ?? ''}". ` +
    `The snapshot holds ${NOT_IN_A_SNAPSHOT}.${loss}`
  );
}

/** Before anything has been written, it only has to let the tenant go. */
export const abandoned = (report: RestoreReport, failure: string, now: number): RestoreReport =>
  enter({ ...report, failure: plain(failure, 700) }, 'Starting', `it has failed: ${failure}`, now);

/** A control plane that starts on half of its objects deletes the volumes of the rest, so this never gives up. */
export function afterFailedPod(
  before: RestoreReport,
  { message, mayHaveWritten }: { message: string; mayHaveWritten: boolean },
  now: number,
): RestoreReport {
  if (!before.written && !mayHaveWritten) return abandoned(before, message, now);
  const failure = before.failure ?? (before.safetyArchiveUrl && plain(message, 700));
  const report = {
    ...before,
    failure,
    written: true,
    attempt: (before.attempt ?? 1) + 1,
    since: timestamp(now),
  };
  return saying(
    report,
    failure === before.failure ? `trying again, since ${message}` : 'restoring the safety snapshot',
  );
}

export function afterFailedStart(before: RestoreReport, now: number): RestoreReport {
  const failure = 'its control plane did not start with the restored objects';
  if (!before.safetyArchiveUrl) return abandoned(before, failure, now);
  const report = { ...before, failure, attempt: (before.attempt ?? 1) + 1 };
  return saying(enter(report, 'Stopping', '', now), 'stopping it');
}

function whatIsLeft({ written, safetyArchiveUrl, safetySnapshotName = '' }: RestoreReport): string {
  if (!written) return 'No object of the cluster was changed';
  return safetyArchiveUrl
    ? `The cluster has been put back as it was in snapshot ${safetySnapshotName}`
    : 'There was no safety snapshot to go back to';
}

export function concluded(report: RestoreReport, isNew: boolean, now: number): RestoreReport {
  if (report.failure) {
    const rest = isNew && report.tenantUID ? '; delete the new cluster, which is empty' : '';
    return enter(report, 'Failed', `${report.failure}. ${whatIsLeft(report)}${rest}`, now);
  }
  const next = isNew
    ? "Its spec names the snapshot's versions; remove those to let rollouts upgrade it"
    : report.safetySnapshotName && `To undo it, restore snapshot ${report.safetySnapshotName}`;
  const message = "the cluster has the snapshot's objects. No data of volumes was restored";
  return enter(report, 'Completed', next ? `${message}. ${next}` : message, now);
}
