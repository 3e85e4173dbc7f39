/** Stops and starts a tenant's control plane, and stops the pods that it has synced to the host. */
import pLimit from 'p-limit';
import { metadataOf, Pods } from '../../api/kinds.js';
import { ANNOTATION } from '../../api/names.js';
import type { KubeObject } from '../../api/objects.js';
import type { Outcome, Part } from '../../domain/tenant/observation.js';
import { podsOf, scalingOf } from '../../domain/tenant/sleep.js';
import { DONE, type TenantContext } from './context.js';
import { withMemoizedReads } from './reader.js';
import { observeHelmRelease, type ObservedRelease } from './observe-release.js';

/** An evicted pod stays until it is collected, and does not run. */
const UNFINISHED = 'status.phase!=Failed,status.phase!=Succeeded';
const CONCURRENCY = 10;
/** Bounds one activity. The next reconcile deletes more. */
const DELETIONS_PER_STEP = 500;

async function workOf(
  { reader, plan, asleep, tenant }: TenantContext,
  { controlPlane, etcd, installedAsleep }: ObservedRelease,
) {
  // A restore writes to its etcd, so only a sleep stops that.
  const stops = asleep || tenant.status?.restore?.stopped === true;
  const scalings = [etcd, controlPlane].flatMap((found) => {
    const scaling =
      found && scalingOf(found.workload, { asleep: found === etcd ? asleep : stops, installedAsleep });
    return scaling ? { ...found, ...scaling } : [];
  });
  const listed = stops
    ? await reader.list(metadataOf(Pods), { namespace: plan.namespace, fieldSelector: UNFINISHED })
    : [];
  const pods = podsOf(plan.name, listed, { withEtcd: asleep });
  // A running syncer would propagate a pod's deletion to the virtual cluster.
  const stopped = scalings.length === 0 && pods.controlPlane.length === 0;
  const toDelete = stopped ? pods.synced.filter(({ metadata }) => !metadata.deletionTimestamp) : [];
  return { scalings, toDelete, running: [...pods.controlPlane, ...pods.synced] };
}

export async function observeSleep(
  context: TenantContext,
  helmRelease: ObservedRelease,
): Promise<{ sleep: Part; running: KubeObject[] }> {
  const { scalings, toDelete, running } = await workOf(context, helmRelease);
  return { sleep: { state: scalings.length + toDelete.length > 0 ? 'Drifted' : 'InSync' }, running };
}

export async function sleepOrWake(context: TenantContext): Promise<Outcome> {
  const { kube } = context;
  const view = withMemoizedReads(context);
  const { scalings, toDelete } = await workOf(view, await observeHelmRelease(view));
  for (const { kind, workload, replicas, mark } of scalings) {
    const annotations = { [ANNOTATION.wakeReplicas]: mark };
    await kube.patch(kind, workload, { metadata: { annotations }, spec: { replicas } });
  }
  await pLimit(CONCURRENCY).map(toDelete.slice(0, DELETIONS_PER_STEP), (pod) => kube.delete(Pods, pod));
  return DONE;
}
