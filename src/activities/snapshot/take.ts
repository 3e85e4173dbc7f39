/** The steps that take a snapshot, one for each phase. Each returns what the status should say next. */
import { TenantSnapshots } from '../../api/kinds.js';
import { ANNOTATION, pathOf } from '../../api/names.js';
import type { TenantSnapshot } from '../../api/tenant-snapshot.js';
import { timestamp } from '../../domain/conditions.js';
import { formatDuration } from '../../domain/duration.js';
import { Refusal } from '../../domain/refusal.js';
import { inPhase, type SnapshotReport } from '../../domain/snapshot/progress.js';
import { limitFault, LIMITS, supportFault, triggerOf, withRetention } from '../../domain/snapshot/rules.js';
import { archiveUrlOf, locate, NO_STORE } from '../../domain/snapshot/store.js';
import { isEnding } from '../../domain/tenant/protection.js';
import { redact } from '../../domain/values.js';
import { StoreError } from '../../s3/bucket.js';
import { contextOf, type TenantContext } from '../tenant/context.js';
import { observeHelmRelease, runningVersions } from '../tenant/observe-release.js';
import { withMemoizedReads } from '../tenant/reader.js';
import { verifyArchive } from './archive.js';
import { finalSnapshot } from './automatic.js';
import { asObserved, describeSubject, recordedTenant, tenantOf, type SnapshotClients } from './context.js';
import { createRequest, readRequest, removeRequest } from './request.js';
import { openArchive, probe, readRecord, writeRecord } from './store.js';

export interface SnapshotStep extends SnapshotClients {
  snapshot: TenantSnapshot;
  report: SnapshotReport;
  signal: AbortSignal;
}

export function ended(
  { kube, platform, snapshot, report }: SnapshotStep,
  state: { phase: 'Completed' | 'Failed' | 'Skipped'; reason?: string; message: string },
): SnapshotReport {
  const completedAt = report.completedAt ?? timestamp(kube.now());
  return withRetention(inPhase({ ...report, completedAt }, state), snapshot, platform.snapshots, kube.now());
}

const unsupported = ({ tenant, plan, platform }: TenantContext) =>
  supportFault(tenant, plan.values, platform.overridesPolicy);

/** The archive's name is its proof of ownership, so a team must also be the one that it was taken for. */
async function adopt(step: SnapshotStep, url: string): Promise<SnapshotReport> {
  const { snapshot, platform } = step;
  const { namespace, uid } = snapshot.metadata;
  const isOperator = namespace === platform.namespace;
  const unknown = new Refusal(`the store has no snapshot of this namespace at ${url}`);
  if (!isOperator && locate(url)?.bucket !== platform.snapshots.store?.bucket) throw unknown;
  const record = await readRecord(await openArchive(step, url, step.signal)).catch((error: unknown) => {
    throw error instanceof Refusal && !(error instanceof StoreError) && !isOperator ? unknown : error;
  });
  if (!isOperator && record.namespace !== namespace) throw unknown;
  const holder = (await step.snapshotIndex.holdersOf(url)).find((it) => it.uid !== uid);
  if (holder) throw new Refusal(`snapshot ${pathOf(holder.ref)} has this data already`);
  const report = { ...record.status, archive: { ...record.status.archive, url } };
  return ended({ ...step, report }, { phase: 'Completed', message: '' });
}

/** Why there will be none. An upgrade goes on without a snapshot that the tenant can never have. */
async function refusalOf(step: SnapshotStep, context: TenantContext) {
  const { snapshot } = step;
  const { tenant } = context;
  if (context.asleep) {
    return {
      phase: 'Skipped',
      reason: 'Asleep',
      message: 'the cluster is asleep, and only a running one can take a snapshot',
    } as const;
  }
  const isFinal =
    tenant.metadata.deletionTimestamp && snapshot.metadata.name.endsWith(finalSnapshot(context).suffix);
  const message =
    unsupported(context) ?? (isFinal ? undefined : limitFault(await step.snapshotIndex.earlier(snapshot)));
  const phase = triggerOf(snapshot) === 'Upgrade' ? ('Skipped' as const) : ('Failed' as const);
  return message ? { phase, reason: 'Refused', message } : undefined;
}

export async function startSnapshot(step: SnapshotStep): Promise<SnapshotReport> {
  const { kube, platform, snapshot, report } = step;
  const { metadata, spec } = snapshot;
  const { store } = platform.snapshots;
  const pending = (message: string) => inPhase(report, { phase: 'Pending', message });
  if (!store) throw new Refusal(NO_STORE);
  const annotated = metadata.annotations?.[ANNOTATION.archive]?.trim();
  if (annotated && !annotated.includes(metadata.uid)) {
    return adopt(step, annotated).catch((error: unknown) => {
      if (!(error instanceof StoreError)) throw error;
      return pending(`waiting to adopt its data: ${error.message}`);
    });
  }

  const tenant = await tenantOf(step, metadata.namespace ?? '', spec);
  const waitedMs = kube.now() - Date.parse(metadata.creationTimestamp);
  if (!tenant || isEnding(tenant)) throw new Refusal(`${describeSubject(spec)} has no virtual cluster`);
  const context = await contextOf(step, tenant);
  const named = { ...report, tenantName: tenant.metadata.name, tenantUID: tenant.metadata.uid };
  const refusal = await refusalOf(step, context);
  if (refusal) return ended({ ...step, report: named }, refusal);
  const versions = runningVersions(await observeHelmRelease(withMemoizedReads(context)));
  if (!versions || tenant.status?.restore?.stopped) {
    if (waitedMs < LIMITS.waitMs) return pending('waiting for the control plane to run');
    throw new Refusal(`the control plane did not run within ${formatDuration(LIMITS.waitMs)}`);
  }

  const url = archiveUrlOf(store, tenant.metadata.name, snapshot);
  await probe(await openArchive(step, url, step.signal));
  await kube.patch(TenantSnapshots, snapshot, { metadata: { annotations: { [ANNOTATION.archive]: url } } });
  return inPhase(
    { ...named, ...versions, archive: { url }, startedAt: timestamp(kube.now()) },
    { phase: 'Running', message: "vCluster writes the cluster's objects to the store" },
  );
}

export async function followSnapshot(step: SnapshotStep): Promise<SnapshotReport> {
  const { kube, snapshot, report } = step;
  const context = await recordedTenant(step, report);
  if (!context || isEnding(context.tenant)) throw new Refusal('its tenant was deleted meanwhile');
  const request = await readRequest(context, snapshot);
  if (request?.state === 'Completed') {
    return inPhase(report, { phase: 'Verifying', message: 'reading it back from the store' });
  }
  const archive = await openArchive(step, report.archive?.url);
  const fault = context.asleep ? 'the cluster went to sleep meanwhile' : unsupported(context);
  if (fault) throw new Refusal(fault);
  if (request?.state === 'Failed') {
    throw new Refusal(
      `vCluster could not write it: ${redact(request.message, { ...archive.bucket.key }, 'store')}`,
    );
  }
  if (kube.now() - Date.parse(report.startedAt ?? '') > LIMITS.transferMs) {
    throw new Refusal(`vCluster did not write it within ${formatDuration(LIMITS.transferMs)}`);
  }
  const { namespace = '', name, uid } = snapshot.metadata;
  const isWanted = () => asObserved(step, TenantSnapshots, { namespace, name, uid, status: report });
  if (!request) await createRequest(context, snapshot, archive, isWanted);
  return report;
}

export async function verifySnapshot(step: SnapshotStep): Promise<SnapshotReport> {
  const { snapshot, report } = step;
  const context = await recordedTenant(step, report);
  if (!context) throw new Refusal('its tenant was deleted meanwhile');
  await removeRequest(context, snapshot);
  const url = report.archive?.url ?? '';
  const stored = await openArchive(step, url, step.signal);
  const { sha256, bytes, objects } = await verifyArchive(stored);
  const archive = { url, sha256, bytes, objects };
  const status = ended({ ...step, report: { ...report, archive } }, { phase: 'Completed', message: '' });
  const { namespace = '' } = snapshot.metadata;
  await writeRecord(stored, snapshot, { format: 1, namespace, status, spec: context.tenant.spec });
  return status;
}

export async function withdrawRequest(step: SnapshotStep): Promise<void> {
  const context = step.report.archive && (await recordedTenant(step, step.report));
  if (context) await removeRequest(context, step.snapshot);
}
