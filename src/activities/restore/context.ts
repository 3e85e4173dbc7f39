/** What a restore's steps work with, and its hold on the Tenant. */
import { metadataOf, Pods, Secrets, Tenants, TenantSnapshots, VolumeClaims } from '../../api/kinds.js';
import { LABEL } from '../../api/names.js';
import type { TenantRestore } from '../../api/tenant-restore.js';
import type { TenantSnapshot } from '../../api/tenant-snapshot.js';
import { sameJson } from '../../domain/json.js';
import { Refusal } from '../../domain/refusal.js';
import type { RestoreReport } from '../../domain/snapshot/progress.js';
import { innerVolume } from '../../domain/snapshot/vcluster.js';
import { isEnding } from '../../domain/tenant/protection.js';
import { recordedTenant, type SnapshotClients } from '../snapshot/context.js';
import type { StepContext, TenantContext } from '../tenant/context.js';

export interface RestoreStep extends SnapshotClients {
  restore: TenantRestore;
  report: RestoreReport;
  signal: AbortSignal;
  now: number;
}

/** The tenant has been deleted, or has lost its control plane, so there is nothing to put back either. */
export class TargetGone extends Refusal {}

export async function sourceOf({ kube, restore: { metadata, spec } }: RestoreStep): Promise<TenantSnapshot> {
  const snapshot = await kube.get(TenantSnapshots, {
    namespace: metadata.namespace,
    name: spec.snapshotName,
  });
  if (!snapshot) throw new Refusal(`there is no snapshot ${spec.snapshotName} in this namespace`);
  return snapshot;
}

export async function targetOf(step: RestoreStep): Promise<StepContext> {
  const context = await recordedTenant(step, step.report);
  if (!context || isEnding(context.tenant)) throw new TargetGone('its tenant was deleted meanwhile');
  return context;
}

/** The write is conditional, so the tenant is as the caller has found it. */
export async function hold({ kube, restore }: RestoreStep, { tenant }: TenantContext, stopped: boolean) {
  const { namespace, name, uid } = restore.metadata;
  const [held, wanted] = [tenant.status?.restore, { namespace, name, uid, stopped }];
  if (held && held.uid !== uid) throw new TargetGone(`restore ${held.name} has taken its tenant over`);
  if (!sameJson(held, wanted)) await kube.patch(Tenants, tenant, { status: { restore: wanted } });
}

export async function release({ kube, tenant }: TenantContext): Promise<void> {
  await kube.patch(Tenants, tenant, { status: { restore: null } });
}

/** A tenant can give its own pods any label but the syncer's. */
export const objectsOf = ({ plan }: TenantContext, restoreUid: string) => ({
  namespace: plan.namespace,
  labelSelector: `${LABEL.restore}=${restoreUid},!${LABEL.syncedBy}`,
});

/** Returns whether its pods have gone. The Secrets go first, since no pod can start without its own. */
export async function removePods(
  context: TenantContext,
  restoreUid: string,
  except?: string,
): Promise<boolean> {
  const { kube } = context;
  const list = async (kind: typeof Pods | typeof Secrets) =>
    (await kube.list(metadataOf(kind), objectsOf(context, restoreUid))).filter(
      (it) => it.metadata.name !== except,
    );
  for (const kind of [Secrets, Pods]) {
    for (const object of await list(kind)) {
      if (!object.metadata.deletionTimestamp) await kube.delete(kind, object);
    }
  }
  return (await list(Pods)).length === 0;
}

/** The volume claims of its workloads. vCluster deletes each that its objects no longer have under the same UID. */
export async function volumesOf({ kube, plan }: TenantContext) {
  const selection = { namespace: plan.namespace, labelSelector: `${LABEL.syncedBy}=${plan.name}` };
  return (await kube.list(metadataOf(VolumeClaims), selection))
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map((it) => ({ ...innerVolume(it), createdAt: it.metadata.creationTimestamp }));
}
