/** Explains snapshots and restores from their statuses, which is all that a team may read. */
import { pathOf } from '../../api/names.js';
import type { TenantRestore } from '../../api/tenant-restore.js';
import type { TenantSnapshot } from '../../api/tenant-snapshot.js';
import { findCondition } from '../conditions.js';
import { hasEnded } from '../snapshot/progress.js';
import { seriesOf, triggerOf } from '../snapshot/rules.js';
import {
  checkTheWorker,
  deadline,
  kubectl,
  patch,
  type Explanation,
  type Remedy,
  type Rule,
} from './explanation.js';
import type { Row } from './fleet.js';

function rowOf(kind: 'snapshot' | 'restore', { metadata, status = {} }: TenantSnapshot | TenantRestore): Row {
  const { phase = 'Pending', message, conditions } = status;
  const concern = phase === 'Failed' ? 'Broken' : hasEnded(status) ? 'None' : 'Passing';
  return {
    ...{ kind, subject: `${kind}/${pathOf(metadata)}`, project: metadata.namespace, phase, message },
    reason: findCondition(conditions, 'Ready')?.reason,
    since: metadata.deletionTimestamp ?? metadata.creationTimestamp,
    concern: metadata.deletionTimestamp ? 'Passing' : concern,
    deadlines: [],
  };
}

const collection = ({ status }: TenantSnapshot) =>
  deadline('is deleted with its data', Date.parse(status?.retainUntil ?? ''));

export function snapshotRow(snapshot: TenantSnapshot): Row {
  const row = rowOf('snapshot', snapshot);
  // A final snapshot is all that is left of its tenant.
  const isLast = triggerOf(snapshot) === 'Final' && row.phase === 'Completed';
  const deadlines = isLast || row.reason === 'Overdue' ? collection(snapshot) : [];
  const isAttempt = row.phase !== 'Skipped' && !snapshot.metadata.deletionTimestamp;
  return { ...row, deadlines, series: isAttempt ? seriesOf(snapshot) : undefined };
}

export function restoreRow(restore: TenantRestore): Row {
  const { metadata, status = {} } = restore;
  const row = rowOf('restore', restore);
  if (status.phase === 'AwaitingConfirmation') return { ...row, concern: 'Waiting' };
  if (hasEnded(status)) return { ...row, series: `restore/${status.tenantName ?? pathOf(metadata)}` };
  return status.failure ? { ...row, concern: 'Broken' } : row;
}

/** A rule for each step, of which those before the current one are met. */
function stepsOf(steps: Record<string, string>, { phase, message }: Row): Rule[] {
  const current = Object.keys(steps).indexOf(phase);
  return Object.entries(steps).map(([name, statement], index) =>
    index === current
      ? { name, statement, state: 'unmet', detail: message }
      : { name, statement, state: index < current ? 'met' : 'unknown' },
  );
}

function explain(row: Row, steps: Record<string, string>, remedies: Remedy[]): Explanation {
  const { subject, phase, reason, message, concern } = row;
  return {
    ...{ subject, phase, reason, message, remedies, deadlines: [] },
    waitingFor: concern === 'None' ? undefined : (message ?? "its workflow's first reconcile"),
    hasEnded: hasEnded(row),
    goals: hasEnded(row) ? [] : [{ title: 'To be Completed', rules: stepsOf(steps, row) }],
  };
}

const SNAPSHOT_STEPS = {
  Pending: 'the control plane runs, and the store answers',
  Running: 'vCluster has written it',
  Verifying: 'it has been read back whole',
};

export function explainSnapshot(snapshot: TenantSnapshot): Explanation {
  const row = snapshotRow(snapshot);
  const check = {
    ...checkTheWorker('store'),
    purpose: 'An operator can check the store and the worker with',
  };
  const remedies = row.concern === 'None' || row.reason === 'Refused' ? [] : [check];
  return { ...explain(row, SNAPSHOT_STEPS, remedies), deadlines: collection(snapshot) };
}

function restoreRemedies({ metadata, status = {} }: TenantRestore): Remedy[] {
  const { phase = 'Pending', confirmation, volumes = [], tenantName } = status;
  if (phase === 'Completed') return [];
  if (phase === 'Failed') {
    const command = kubectl('delete', 'tenantrestore', metadata);
    return [
      {
        rule: phase,
        purpose: 'It is not tried again; remove the cause, create another, and delete this one',
        command,
      },
    ];
  }
  if (phase !== 'AwaitingConfirmation') {
    const why: Remedy = {
      rule: phase,
      purpose: 'If this lasts, an operator can see more with',
      command: ['tenure', 'why', `tenant/${tenantName ?? ''}`],
    };
    return [tenantName ? why : checkTheWorker(phase)];
  }
  const loss =
    volumes.length > 0 ? `, and these volume claims are deleted with their data: ${volumes.join(', ')}` : '';
  return [
    {
      rule: phase,
      purpose: 'Confirm it',
      command: patch('tenantrestore', metadata, { spec: { confirm: confirmation } }),
      caution: `The cluster's objects are then replaced${loss}.`,
    },
  ];
}

export function explainRestore(restore: TenantRestore): Explanation {
  const steps = {
    Pending: 'the snapshot is whole, and fits the cluster',
    ...(restore.spec.into
      ? { Creating: 'the new cluster is Ready' }
      : { AwaitingConfirmation: 'it is confirmed' }),
    Preparing: 'it holds the tenant, and has its safety snapshot',
    Stopping: 'the control plane and the pods have stopped',
    Restoring: "the snapshot's objects are written",
    Starting: 'the control plane runs again',
  };
  return explain(restoreRow(restore), steps, restoreRemedies(restore));
}
