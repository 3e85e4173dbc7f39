import { Tenants, TenantSnapshots } from '../../api/kinds.js';
import { SNAPSHOT_FINALIZER } from '../../api/names.js';
import type { NamespacedRef } from '../../api/objects.js';
import {
  inPhase,
  type SnapshotObservation,
  type SnapshotReport,
  type StepRef,
} from '../../domain/snapshot/progress.js';
import { withRetention } from '../../domain/snapshot/rules.js';
import { scheduledTimes } from '../../domain/snapshot/schedule.js';
import { compactTime } from '../../domain/snapshot/store.js';
import { plain } from '../../domain/text.js';
import { StoreError } from '../../s3/bucket.js';
import { activities } from '../bind.js';
import { heartbeating } from '../heartbeat.js';
import { contextOf } from '../tenant/context.js';
import { setFinalizer } from '../writes.js';
import { createAutomatic } from './automatic.js';
import { collectSnapshot, expireSnapshot, isDue } from './collect.js';
import { asObserved, isLasting, observedOf, statusWriter, type SnapshotClients } from './context.js';
import {
  ended,
  followSnapshot,
  startSnapshot,
  verifySnapshot,
  withdrawRequest,
  type SnapshotStep,
} from './take.js';

async function observeSnapshot({ kube }: SnapshotClients, ref: NamespacedRef): Promise<SnapshotObservation> {
  const found = await kube.getIfDefined(TenantSnapshots, ref);
  return { snapshot: found && { ...observedOf(found, SNAPSHOT_FINALIZER), isDue: isDue(found, kube.now()) } };
}

type Work = (step: SnapshotStep) => Promise<SnapshotReport | undefined>;

/** `undefined` if the snapshot has changed or gone, and there is nothing to record. */
const step =
  (work: Work, onRefusal: (step: SnapshotStep, error: Error) => Promise<SnapshotReport>) =>
  (clients: SnapshotClients, ref: StepRef<SnapshotReport>): Promise<SnapshotReport | undefined> =>
    heartbeating(async (signal) => {
      const snapshot = await asObserved(clients, TenantSnapshots, ref);
      if (!snapshot) return undefined;
      const context = { ...clients, snapshot, report: ref.status, signal };
      const report = await work(context).catch((error: unknown) => {
        if (!isLasting(error)) throw error;
        return onRefusal(context, error);
      });
      return report && { ...report, observedGeneration: snapshot.metadata.generation };
    });

async function fail(context: SnapshotStep, error: Error): Promise<SnapshotReport> {
  await withdrawRequest(context);
  const reason = error instanceof StoreError ? 'StoreFailed' : 'Failed';
  return ended(context, { phase: 'Failed', reason, message: error.message });
}

/** A failed one keeps its cause, which a tenant that waits for it shows. */
function linger({ report }: SnapshotStep, error: Error): Promise<SnapshotReport> {
  const [cause] = report.phase === 'Failed' ? (report.message?.split('. It cannot be deleted') ?? []) : [];
  const message = `${cause ? `${plain(cause, 500)}. It` : 'it'} cannot be deleted yet: ${error.message}`;
  return Promise.resolve(
    inPhase(report, { phase: report.phase ?? 'Pending', reason: 'DeletionHeld', message }),
  );
}

const retain: Work = ({ kube, report, snapshot, platform }) =>
  Promise.resolve(withRetention(report, snapshot, platform.snapshots, kube.now()));

async function scheduleOf(clients: SnapshotClients, name: string) {
  const stored = await clients.kube.get(Tenants, { name });
  if (!stored || stored.metadata.deletionTimestamp || !clients.platform.snapshots.store) return undefined;
  const context = await contextOf(clients, stored);
  const times = scheduledTimes(context.tenant.spec.snapshots, clients.kube.now());
  return times && { context, ...times };
}

/** Its last time, unless the Tenant is younger than that, and its next. `null` without a schedule. */
async function observeSchedule(clients: SnapshotClients, name: string) {
  const found = await scheduleOf(clients, name);
  if (!found) return null;
  const { context, last, next } = found;
  return { last: last > Date.parse(context.tenant.metadata.creationTimestamp) ? last : 0, next };
}

async function requestScheduledSnapshot(clients: SnapshotClients, name: string, at: number): Promise<void> {
  const { context } = (await scheduleOf(clients, name)) ?? {};
  const retention = context?.tenant.spec.snapshots?.retention;
  if (context) await createAutomatic(context, { trigger: 'Scheduled', suffix: compactTime(at), retention });
}

export const snapshotActivities = activities({
  ...{ observeSnapshot, observeSchedule, requestScheduledSnapshot },
  recordSnapshotStatus: statusWriter<SnapshotReport>(TenantSnapshots),
  holdSnapshot: (clients: SnapshotClients, ref: NamespacedRef & { uid: string }) =>
    setFinalizer(clients, TenantSnapshots, ref, { name: SNAPSHOT_FINALIZER, present: true }),
  followSnapshot: step(followSnapshot, fail),
  retainSnapshot: step(retain, linger),
  expireSnapshot: step(expireSnapshot, linger),
});

/** These wait for the store. */
export const snapshotStoreActivities = activities({
  startSnapshot: step(startSnapshot, fail),
  verifySnapshot: step(verifySnapshot, fail),
  collectSnapshot: step((context) => collectSnapshot(context).then(() => undefined), linger),
});

export type SnapshotActivities = ReturnType<typeof snapshotActivities>;
export type SnapshotStoreActivities = ReturnType<typeof snapshotStoreActivities>;
