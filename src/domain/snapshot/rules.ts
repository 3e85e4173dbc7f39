/** Which tenants can have a snapshot, how many, and for how long. */
import lt from 'semver/functions/lt.js';
import { LABEL } from '../../api/names.js';
import { NOT_IN_A_SNAPSHOT, type SnapshotTrigger, type TenantSnapshot } from '../../api/tenant-snapshot.js';
import type { Tenant } from '../../api/tenant.js';
import { timestamp } from '../conditions.js';
import { DAY_MS, formatDuration, parseDuration } from '../duration.js';
import type { JsonMap } from '../json.js';
import { breachOf, type OverridesPolicy } from '../tenant/overrides-policy.js';
import { overridesFaults } from '../tenant/spec.js';
import { storeOf } from '../tenant/store.js';
import { hasEnded, inPhase, type SnapshotReport } from './progress.js';
import type { SnapshotSettings } from './store.js';

export const LIMITS = {
  /** Of one claim or Tenant. */
  kept: 400,
  inProgress: 5,
  archiveBytes: 2 ** 30,
  unpackedBytes: 16 * 2 ** 30,
  /** For a control plane or its pods to start or stop. */
  waitMs: 10 * 60_000,
  /** For vCluster to write or to restore an archive. */
  transferMs: 30 * 60_000,
};

/** The sweep finds a snapshot that is due, and may have a whole fleet's ahead of it. */
const MAX_LATENESS_MS = 3_600_000;
const OLDEST_CHART = '0.30.0';

export const triggerOf = ({ metadata }: TenantSnapshot) =>
  metadata.labels?.[LABEL.snapshotTrigger] as SnapshotTrigger | undefined;

/** The name of its claim or its Tenant. */
export const subjectName = ({ spec }: Pick<TenantSnapshot, 'spec'>): string =>
  spec.claimName ?? spec.tenantName ?? '';

/** Equal for the snapshots of one claim or Tenant. */
export const seriesOf = ({ metadata, spec }: TenantSnapshot): string =>
  [metadata.namespace, spec.claimName, spec.tenantName].join('/');

/** Why the tenant's control plane cannot be given a snapshot to write or to restore. */
export function supportFault(
  tenant: Tenant,
  values: JsonMap,
  policy: OverridesPolicy | undefined,
): string | undefined {
  const { type, place } = storeOf(values);
  const { chartVersion = OLDEST_CHART } = tenant.status ?? {};
  if (lt(chartVersion, `${OLDEST_CHART}-0`)) {
    return `snapshots need vCluster ${OLDEST_CHART} or later, and it runs ${chartVersion}`;
  }
  if (place !== 'claim' || (type !== 'SQLite' && type !== 'a deployed etcd')) {
    return `snapshots need SQLite or a deployed etcd on the chart's own volume claim, and it keeps ${type} elsewhere`;
  }
  const [unjudged] = overridesFaults(tenant.spec);
  if (unjudged) return unjudged;
  return (breachOf(tenant, policy)?.state ?? 'Exempt') === 'Exempt'
    ? undefined
    : "its valuesOverrides are outside the policy, and could expose the store's key; remove those, or ask an operator to exempt the tenant";
}

/** `earlier` are the phases of the same claim's or Tenant's snapshots that were created before it. */
export function limitFault(earlier: { phase?: string }[]): string | undefined {
  const inProgress = earlier.filter((it) => !hasEnded(it)).length;
  const kept = inProgress + earlier.filter(({ phase }) => phase === 'Completed').length;
  if (kept >= LIMITS.kept) {
    return `this cluster has ${LIMITS.kept} snapshots, which is the limit; delete some, or shorten their retention`;
  }
  return inProgress >= LIMITS.inProgress
    ? `${LIMITS.inProgress} snapshots of this cluster are in progress, which is the limit`
    : undefined;
}

/** An adopted snapshot counts its retention from its adoption. A retention that is edited into the past ends now. */
export function withRetention(
  report: SnapshotReport,
  { metadata, spec }: TenantSnapshot,
  { retentionMs, maxRetentionMs }: SnapshotSettings,
  now: number,
): SnapshotReport {
  const written = parseDuration(spec.retention ?? '') ?? 0;
  const askedMs = written > 0 ? written : retentionMs;
  const from = Math.max(Date.parse(report.completedAt ?? ''), Date.parse(metadata.creationTimestamp));
  const retained = {
    ...report,
    retainUntil: timestamp(Math.max(from + Math.min(askedMs, maxRetentionMs), now)),
  };
  if (report.phase !== 'Completed') return retained;
  const cut =
    askedMs > maxRetentionMs ? `. It is kept for ${formatDuration(maxRetentionMs)}, which is the limit` : '';
  const message = `it holds ${report.archive?.objects ?? 0} objects of the cluster, and ${NOT_IN_A_SNAPSHOT}${cut}`;
  return inPhase(retained, { phase: 'Completed', message });
}

/** A retention that ended long ago may come from a backup of etcd, and have been extended since. */
export function withReprieve(report: SnapshotReport, now: number): SnapshotReport | undefined {
  const { phase, retainUntil = '' } = report;
  if (phase !== 'Completed' || now < Date.parse(retainUntil) + MAX_LATENESS_MS) return undefined;
  const message = `its retention ended at ${retainUntil}, which Tenure noticed late, so it is kept for another day; to keep it longer, edit spec.retention`;
  return inPhase({ ...report, retainUntil: timestamp(now + DAY_MS) }, { phase, reason: 'Overdue', message });
}

/** How many of the latest scheduled snapshots of one cluster have failed in a row. */
export function failuresInARow(scheduled: { phase?: string; createdAt: string }[]): number {
  const tried = scheduled
    .filter(({ phase }) => phase === 'Completed' || phase === 'Failed')
    .sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  const lastGood = tried.findIndex(({ phase }) => phase === 'Completed');
  return lastGood < 0 ? tried.length : lastGood;
}
