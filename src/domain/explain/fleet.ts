/** The fleet, from the statuses alone: one row for each object. */
import { pathOf } from '../../api/names.js';
import type { KubeObject } from '../../api/objects.js';
import type { Disposition } from '../../api/services/disposition.js';
import type { Grant } from '../../api/services/grant.js';
import type { Plane } from '../../api/services/plane.js';
import type { ManagedService } from '../../api/services/service.js';
import type { TenantClaim } from '../../api/tenant-claim.js';
import type { Tenant, TenantPhase } from '../../api/tenant.js';
import { findCondition } from '../conditions.js';
import type { Phase, Timers } from '../plane/observation.js';
import { describeRelease } from '../plane/release.js';
import { isHolding, isUnresolved } from '../service/dispositions.js';
import { isDeletionHeld, isProtected } from '../tenant/protection.js';
import { deadline, type Deadline } from './explanation.js';
import { tenantDeadlines } from './guardrails.js';
import { planeDeadlines } from './plane.js';
import { SUBJECT_KINDS, type SubjectKind } from './subject.js';

/**
 * `Broken` does not work as it should. `Waiting` needs someone's decision. `Passing` is transient, and needs
 * attention only if it lasts.
 */
type Concern = 'Broken' | 'Waiting' | 'Passing' | 'None';

export interface Row {
  kind: SubjectKind | 'worker';
  /** As `why` takes it. */
  subject: string;
  project?: string;
  phase: string;
  reason?: string;
  message?: string;
  since: string;
  concern: Concern;
  deadlines: Deadline[];
  /** Of the attempts at one thing, such as the snapshots of one cluster, only the latest can need attention. */
  series?: string;
}

export const PATIENCE_MS = 5 * 60_000;

const TENANT_CONCERNS: Record<TenantPhase, Concern> = {
  Pending: 'Passing',
  Provisioning: 'Passing',
  Ready: 'None',
  Sleeping: 'None',
  Failed: 'Broken',
  Deleting: 'Passing',
};

const PLANE_CONCERNS: Record<Phase, Concern> = {
  Bootstrapping: 'Passing',
  Active: 'None',
  Suspended: 'Broken',
  Revoking: 'Waiting',
  RetiringHeld: 'Passing',
  Retired: 'None',
  PlaneLost: 'None',
};

/** These take precedence over the phase. */
const PLANE_REASONS: Record<string, Concern> = {
  RegistrationAwaitingGrant: 'Waiting',
  AmbiguousGrants: 'Waiting',
  NoFamilyInCommon: 'Waiting',
  PreflightFailed: 'Broken',
  ProviderProfileMissing: 'Broken',
  RetirementStalled: 'Broken',
};

const SERVICE_CONCERNS: Record<string, Concern> = {
  Ready: 'None',
  Rejected: 'Waiting',
  Retained: 'Waiting',
  Degraded: 'Broken',
  Failed: 'Broken',
};

const sinceOf = ({ metadata }: KubeObject, changed?: string): string =>
  metadata.deletionTimestamp ?? changed ?? metadata.creationTimestamp;

function tenantConcern(tenant: Tenant, phase: TenantPhase): Concern {
  if (tenant.metadata.deletionTimestamp) {
    return isDeletionHeld(tenant) && isProtected(tenant) ? 'Waiting' : 'Passing';
  }
  return phase !== 'Failed' && tenant.status?.expiry?.deleteAt ? 'Waiting' : TENANT_CONCERNS[phase];
}

const [NO_WORKER, UNAVAILABLE] = ['NoWorkerReady', 'Unavailable'];

export const noWorkerRow = (since: string): Row => ({
  ...{
    kind: 'worker',
    subject: 'worker',
    phase: 'Down',
    reason: NO_WORKER,
    since,
    concern: 'Broken',
    deadlines: [],
  },
  message: 'no worker is ready, so nothing is reconciled, and every status may be out of date',
});

/** What is wrong with a tenant whose phase does not show it. Only one that has served has `storage`. */
function tenantTrouble({ status = {} }: Tenant, reason: string | undefined): Partial<Row> {
  const { phase, dataLoss, storage, kubeconfigSecretRef } = status;
  if (dataLoss) {
    return { concern: 'Broken', reason: 'DataLost', message: dataLoss.message, since: dataLoss.at };
  }
  const isMeant = reason === 'FallingAsleep' || reason === 'Restoring';
  const isDown = phase === 'Provisioning' && !isMeant && storage && !kubeconfigSecretRef;
  return isDown ? { concern: 'Broken', reason: UNAVAILABLE } : {};
}

export function tenantRow(tenant: Tenant): Row {
  const { phase = 'Pending', message, conditions } = tenant.status ?? {};
  const ready = findCondition(conditions, 'Ready');
  return {
    ...{ kind: 'tenant', subject: `tenant/${tenant.metadata.name}`, phase, reason: ready?.reason, message },
    since: sinceOf(tenant, ready?.lastTransitionTime),
    concern: tenantConcern(tenant, phase),
    deadlines: tenantDeadlines(tenant.status),
    ...tenantTrouble(tenant, ready?.reason),
  };
}

export function claimRow(claim: TenantClaim): Row {
  const { metadata, status = {} } = claim;
  const { phase = 'Pending', message, conditions, expiry } = status;
  const ready = findCondition(conditions, 'Ready');
  const lost = findCondition(conditions, 'DataLost');
  const concern = phase !== 'Failed' && expiry?.deleteAt ? 'Waiting' : TENANT_CONCERNS[phase];
  return {
    ...{ kind: 'claim', subject: `claim/${pathOf(metadata)}`, project: metadata.namespace },
    ...{ phase, reason: ready?.reason, message, concern, since: sinceOf(claim, ready?.lastTransitionTime) },
    deadlines: ready?.reason === 'TenantDeleted' ? [] : tenantDeadlines(status),
    ...(lost && { concern: 'Broken', reason: lost.type, message: lost.message }),
  };
}

/** What is wrong with a plane whose phase does not show it. */
function planeTrouble({ status }: Plane): Partial<Row> {
  const { conditions, registration } = status ?? {};
  const blocked = findCondition(conditions, 'PlaneDeletion');
  if (blocked?.reason === 'DeletionHeld') {
    return { concern: 'Waiting', reason: blocked.reason, message: blocked.message };
  }
  const refusing = findCondition(conditions, 'AcceptingPlacements', 'False');
  if (registration?.phase === 'Active' && refusing) {
    return { concern: 'Broken', reason: refusing.reason, message: refusing.message };
  }
  const release = registration?.remoteRelease;
  return release?.state === 'Pending'
    ? {
        concern: release.lastError ? 'Broken' : 'Passing',
        reason: 'RemoteReleasePending',
        message: describeRelease(release),
      }
    : {};
}

const UNKNOWN_TIMERS: Timers = {
  revocationGraceMs: Infinity,
  receiptWindowMs: Infinity,
  retirementStallMs: Infinity,
  retentionMs: Infinity,
  heartbeatTimeoutMs: Infinity,
};

/** Without the worker's `timers`, only the deadline that the status holds is known. */
export function planeRow(plane: Plane, timers: Timers | undefined): Row {
  const { source } = plane.spec;
  const registration = plane.status?.registration;
  const { phase = 'Bootstrapping', reason, message, terminalAt, retirement } = registration ?? {};
  const accepting = findCondition(plane.status?.conditions, 'AcceptingPlacements');
  // After a registration has ended, another cluster may have the name.
  const name = source && !terminalAt && !retirement ? pathOf(source) : plane.metadata.name;

  return {
    ...{ kind: 'plane', subject: `plane/${name}`, project: source?.namespace, phase, reason, message },
    since: sinceOf(plane, terminalAt ?? retirement?.since ?? accepting?.lastTransitionTime),
    concern: PLANE_REASONS[reason ?? ''] ?? PLANE_CONCERNS[phase],
    deadlines: planeDeadlines({ timers: timers ?? UNKNOWN_TIMERS }, registration),
    ...planeTrouble(plane),
  };
}

export function grantRow(grant: Grant): Row {
  const { phase = 'Pending', reason, message } = grant.status ?? {};
  const concerns = { Pending: 'Passing', Refused: 'Waiting', Bound: 'None', Consumed: 'None' } as const;
  return {
    ...{ kind: 'grant', subject: `grant/${pathOf(grant.metadata)}`, project: grant.metadata.namespace },
    ...{ phase, reason, message, since: sinceOf(grant), concern: concerns[phase], deadlines: [] },
  };
}

export function serviceRow(service: ManagedService): Row {
  const { metadata, status: { phase = 'Pending', conditions } = {} } = service;
  const ready = findCondition(conditions, 'Ready');
  // A running service may have a refused edit. That waits for its owner, and not for Tenure.
  const refusal =
    findCondition(conditions, 'Accepted', 'False') ?? findCondition(conditions, 'Placed', 'False');
  const blocked = ready?.reason.startsWith('Deletion') ? ready : undefined;
  const backup = phase === 'Ready' ? findCondition(conditions, 'BackupReady', 'False') : undefined;
  const unsafe =
    backup && !['Configuring', 'FirstBackupPending'].includes(backup.reason) ? backup : undefined;
  const trouble = blocked ?? refusal ?? unsafe;
  const { reason, message } = trouble ?? ready ?? {};
  const concern = SERVICE_CONCERNS[phase] ?? 'Passing';
  return {
    kind: 'service',
    subject: `service/${pathOf(metadata)}`,
    project: metadata.namespace,
    phase,
    reason,
    message,
    since: sinceOf(service, (refusal ?? ready)?.lastTransitionTime),
    concern: concern !== 'Broken' && trouble ? 'Waiting' : concern,
    deadlines: [],
  };
}

export function dispositionRow(disposition: Disposition, timers: Timers | undefined): Row {
  const { metadata, spec, status: { outcome = 'Active', outcomeAt, resolution } = {} } = disposition;
  const since = resolution?.at ?? outcomeAt ?? metadata.creationTimestamp;
  const unresolved = isUnresolved(disposition);
  const due = timers && !isHolding(disposition) ? Date.parse(since) + timers.retentionMs : undefined;
  return {
    ...{ kind: 'disposition', subject: `disposition/${metadata.name}`, project: spec.project, since },
    phase: resolution ? 'Resolved' : outcome,
    reason: unresolved ? 'Unresolved' : resolution?.kind,
    message: unresolved
      ? `it holds the name, slot and capacity of service ${spec.project}/${spec.service.name}`
      : undefined,
    concern: unresolved ? 'Waiting' : 'None',
    deadlines: deadline('may be collected', due),
  };
}

export interface Fleet {
  /** The worst first, and of those the oldest. */
  attention: Omit<Row, 'deadlines' | 'series'>[];
  /** The soonest first. */
  deadlines: (Deadline & { subject: string })[];
  /** For each kind, how many are in each phase. */
  counts: Partial<Record<SubjectKind, Record<string, number>>>;
}

const RANKS = [NO_WORKER, UNAVAILABLE, 'Broken', 'Waiting', 'Passing'];
const rankOf = ({ kind, reason, concern }: Row): number =>
  RANKS.indexOf(
    kind === 'worker' || (kind === 'tenant' && reason === UNAVAILABLE) ? (reason ?? '') : concern,
  );

export function fleetOf(rows: Row[], now: number): Fleet {
  const lasts = ({ since }: Row) => now - Date.parse(since) > PATIENCE_MS;
  const counts: Fleet['counts'] = {};
  const kinds: readonly string[] = SUBJECT_KINDS;
  const ordered = rows.toSorted(
    (a, b) =>
      kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || (a.phase < b.phase ? -1 : Number(a.phase > b.phase)),
  );
  for (const { kind, phase } of ordered) {
    if (kind === 'worker') continue;
    const phases = (counts[kind] ??= {});
    phases[phase] = (phases[phase] ?? 0) + 1;
  }
  const latest = new Map(
    rows.toSorted((a, b) => a.since.localeCompare(b.since)).map((it) => [it.series, it]),
  );
  return {
    attention: ordered
      .filter((row) => row.series === undefined || latest.get(row.series) === row)
      .filter((row) => row.concern !== 'None' && (row.concern !== 'Passing' || lasts(row)))
      .sort((a, b) => rankOf(a) - rankOf(b) || Date.parse(a.since) - Date.parse(b.since))
      .map((row) => ({ ...row, deadlines: undefined, series: undefined })),
    deadlines: ordered
      .flatMap(({ subject, deadlines }) => deadlines.map((it) => ({ subject, ...it })))
      .sort((a, b) => Date.parse(a.at) - Date.parse(b.at)),
    counts,
  };
}
