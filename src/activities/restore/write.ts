/** The steps of a restore from the stop of the control plane until it runs again. The tenant's workflow does the scaling. */
import { Leases, metadataOf, Namespaces, Pods, Secrets, TenantRestores } from '../../api/kinds.js';
import { ANNOTATION, LABEL } from '../../api/names.js';
import type { Workload } from '../../api/objects.js';
import { timestamp } from '../../domain/conditions.js';
import { formatDuration } from '../../domain/duration.js';
import { Refusal } from '../../domain/refusal.js';
import type { RestoreReport } from '../../domain/snapshot/progress.js';
import {
  afterFailedPod,
  afterFailedStart,
  concluded,
  enter,
  hasLasted,
  mayStartPod,
  saying,
} from '../../domain/snapshot/restore.js';
import { LIMITS } from '../../domain/snapshot/rules.js';
import { OPTIONS_VARIABLE, podOutcome, restorePod, storageOptions } from '../../domain/snapshot/vcluster.js';
import { isRolledOut, isScaledToZero } from '../../domain/tenant/workload.js';
import { some } from '../../domain/text.js';
import { redact } from '../../domain/values.js';
import { withoutAnswer } from '../../kube/errors.js';
import { recordId } from '../../kube/ids.js';
import { asObserved, isLasting, recordedTenant } from '../snapshot/context.js';
import { openArchive, openBucket } from '../snapshot/store.js';
import type { TenantContext } from '../tenant/context.js';
import { observeHelmRelease } from '../tenant/observe-release.js';
import { ownNamespace } from '../tenant/ownership.js';
import { withMemoizedReads } from '../tenant/reader.js';
import { leaseOf } from '../tenant/release.js';
import { observeSleep } from '../tenant/sleep.js';
import {
  hold,
  objectsOf,
  release,
  removePods,
  TargetGone,
  targetOf,
  volumesOf,
  type RestoreStep,
} from './context.js';
import { waitingFor } from './prepare.js';

/** Asks for the stop, and says what is still running. */
async function stop(
  step: RestoreStep,
  context: TenantContext,
): Promise<{ workload: Workload; running?: string }> {
  await hold(step, context, true);
  const view = withMemoizedReads(context);
  const observed = await observeHelmRelease(view);
  const workload = observed.controlPlane?.workload;
  if (!workload && step.report.written) {
    throw new Refusal(
      'its workload was deleted, and its store may be half written; create it again with no replica',
    );
  }
  if (!workload) throw new TargetGone('the cluster has no control plane');
  if (!context.tenant.status?.restore?.stopped || !isScaledToZero(workload)) {
    return { workload, running: 'its control plane' };
  }
  if (await context.kube.get(metadataOf(Leases), leaseOf(context))) return { workload, running: 'Helm' };
  const { running } = await observeSleep(view, observed);
  return {
    workload,
    ...(running.length > 0 && { running: some(running.map((it) => `pod ${it.metadata.name}`)) }),
  };
}

export async function stopTarget(step: RestoreStep): Promise<RestoreReport> {
  const { report, now } = step;
  const context = await targetOf(step);
  const { running } = await stop(step, context);
  const message = `waiting for ${running ?? ''} to stop`;
  if (running) return report.written ? saying(report, message) : waitingFor(step, message);
  const unnamed = (report.written ? [] : await volumesOf(context)).filter(
    ({ path, createdAt }) => createdAt >= (report.checkedAt ?? '') && !report.volumes?.includes(path),
  );
  if (unnamed.length > 0) {
    throw new Refusal(
      `it would delete volume claims that were created meanwhile: ${some(unnamed.map(({ path }) => path))}`,
    );
  }
  return saying(enter({ ...report, attempt: report.attempt ?? 1 }, 'Restoring', '', now), 'starting its pod');
}

/** A Secret without its pod shows that the pod was lost, so it is taken back if the pod is refused. */
async function launch(step: RestoreStep, workload: Workload, name: string): Promise<void> {
  const { kube, restore, report } = step;
  const { namespace = '', uid } = restore.metadata;
  const { bucket, keys } = await openArchive(
    step,
    report.failure ? report.safetyArchiveUrl : report.archiveUrl,
  );
  const isFromAnother = !report.failure && report.isFromAnother === true;
  const pod = restorePod(workload, { name, labels: { [LABEL.restore]: uid }, isFromAnother });
  // vCluster wants the variable itself in base64.
  const options = btoa(Buffer.from(storageOptions(bucket, keys.archive)).toString('base64'));
  const draft = { metadata: pod.metadata, data: { [OPTIONS_VARIABLE]: options } };
  const secret = await withoutAnswer(`write Secret ${name}`, kube.create(Secrets, draft));
  const ref = { namespace, name: restore.metadata.name, uid, status: report };
  if (!(await asObserved(step, TenantRestores, ref))) return kube.delete(Secrets, secret);
  await kube.create(Pods, pod).catch(async (error: unknown) => {
    if (isLasting(error)) await kube.delete(Secrets, secret);
    throw error;
  });
}

async function startPod(step: RestoreStep, context: TenantContext, name: string): Promise<RestoreReport> {
  const { report, now } = step;
  const { workload, running } = await stop(step, context);
  if (running || !mayStartPod(report, now)) return report;
  try {
    await launch(step, workload, name);
    return report;
  } catch (error) {
    if (!isLasting(error)) throw error;
    // The quota may still count the pods that have just stopped.
    const message = `waiting to create pod ${name}: ${error.message}`;
    return report.written ? saying(report, message) : waitingFor(step, message);
  }
}

export async function writeObjects(step: RestoreStep): Promise<RestoreReport> {
  const { kube, restore, report, now } = step;
  const { uid } = restore.metadata;
  const context = await targetOf(step);
  const name = `tenure-restore-${recordId(uid)}-${report.attempt ?? 1}`;
  if (!(await removePods(context, uid, name))) return report;
  const [pod] = await kube.list(Pods, objectsOf(context, uid));
  if (!pod) {
    return (await kube.get(metadataOf(Secrets), { namespace: context.plan.namespace, name }))
      ? afterFailedPod(report, { message: `pod ${name} was deleted`, mayHaveWritten: true }, now)
      : startPod(step, context, name);
  }
  const outcome = podOutcome(pod);
  if (outcome.state === 'Succeeded') {
    return saying(enter({ ...report, written: true }, 'Starting', '', now), 'starting the control plane');
  }
  if (outcome.state === 'Failed') {
    const key = await openBucket(step).then(
      ({ key }) => key,
      () => ({}),
    );
    return afterFailedPod(report, { ...outcome, message: redact(outcome.message, { ...key }, 'store') }, now);
  }
  const limitMs = outcome.mayHaveWritten ? LIMITS.transferMs : LIMITS.waitMs;
  if (now - Date.parse(pod.metadata.creationTimestamp) <= limitMs) return saying(report, outcome.message);
  return afterFailedPod(
    report,
    { ...outcome, message: `after ${formatDuration(limitMs)}: ${outcome.message}` },
    now,
  );
}

/** The snapshot may have the accounts of members who have been removed since, and this has them removed again. */
async function reviewMembers(context: TenantContext): Promise<void> {
  const { namespace } = await ownNamespace(context);
  if (namespace?.metadata.annotations?.[ANNOTATION.membersApplied] === undefined) return;
  await context.kube.patch(Namespaces, namespace, {
    metadata: { annotations: { [ANNOTATION.membersApplied]: 'restored' } },
  });
}

/** Every restore that has held its tenant ends here. */
export async function startTarget(step: RestoreStep): Promise<RestoreReport> {
  const { restore, report, now } = step;
  const { uid } = restore.metadata;
  const conclusion = concluded(report, restore.spec.into !== undefined, now);
  const context = await recordedTenant(step, report);
  if (context?.tenant.status?.restore?.uid !== uid) return conclusion;
  if (!(await removePods(context, uid))) return report;
  if (context.tenant.status.restore.stopped) {
    if (report.written) await reviewMembers(context);
    await hold(step, context, false);
    return { ...report, since: timestamp(now) };
  }
  const { controlPlane } = await observeHelmRelease(withMemoizedReads(context));
  if (controlPlane && report.written && !isRolledOut(controlPlane.workload)) {
    if (!hasLasted(report, report.failure && !report.safetyArchiveUrl ? 0 : LIMITS.waitMs, now)) {
      return report;
    }
    if (!report.failure) return afterFailedStart(report, now);
  }
  await release(context);
  return conclusion;
}
