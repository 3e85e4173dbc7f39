/** What passes between the workflows of snapshots and restores and their activities. It holds no spec and no key. */
import type { NamespacedRef } from '../../api/objects.js';
import type { RestoreStatus } from '../../api/tenant-restore.js';
import type { SnapshotStatus } from '../../api/tenant-snapshot.js';
import type { Check } from '../plane/observation.js';
import { plain } from '../text.js';

type Reported<Status> = Omit<Status, 'conditions'> & { conditions?: Check[] };

export type SnapshotReport = Reported<SnapshotStatus>;
export type RestoreReport = Reported<RestoreStatus>;

export interface Observed<Report> {
  uid: string;
  status: Report;
  hasFinalizer: boolean;
  isDeleted: boolean;
  /** Its spec has changed since its status was written. */
  isEdited: boolean;
}

export interface SnapshotObservation {
  snapshot?: Observed<SnapshotReport> & { isDue: boolean };
}

export interface RestoreObservation {
  restore?: Observed<RestoreReport>;
  /** A Tenant is still held for a restore of this name that no longer exists. */
  leftHold: boolean;
}

/** A step does nothing unless the object still has this UID and this status. */
export type StepRef<Report> = NamespacedRef & { uid: string; status: Report };

interface State<Phase> {
  phase: Phase;
  /** By default, the phase. */
  reason?: string;
  message: string;
}

export function inPhase<R extends SnapshotReport | RestoreReport>(
  report: R,
  { phase, reason = phase, message }: State<NonNullable<R['phase']>>,
): R {
  const status = phase === 'Completed' ? 'True' : 'False';
  const ready: Check = { type: 'Ready', status, reason, message: plain(message) };
  return { ...report, phase, message: ready.message, conditions: [ready] };
}

export const hasEnded = ({ phase }: { phase?: string } = {}): boolean =>
  phase === 'Completed' || phase === 'Failed' || phase === 'Skipped';
