/** The snapshot that a deleted tenant takes under `SnapshotAndDelete`. */
import { metadataOf, Secrets, TenantSnapshots } from '../../../api/kinds.js';
import { NAME, pathOf } from '../../../api/names.js';
import { triggerOf } from '../../../domain/snapshot/rules.js';
import { snapshotScheduleFaults } from '../../../domain/snapshot/schedule.js';
import type { LiveTenant } from '../../../domain/tenant/observation.js';
import { watch } from '../../../domain/tenant/part-watch.js';
import { awaitsFinalSnapshot } from '../../../domain/tenant/protection.js';
import { plain } from '../../../domain/text.js';
import { claimedTenantName } from '../../../kube/ids.js';
import { finalSnapshot, findAutomatic, requestAutomatic, retryTimeOf } from '../../snapshot/automatic.js';
import { DONE, type TenantContext } from '../context.js';
import { ownNamespace } from '../ownership.js';
import { IN_SYNC, invalid, type TenantPart } from './part.js';

async function hasData(context: TenantContext): Promise<boolean> {
  const { kube, tenant, plan } = context;
  const { namespace } = await ownNamespace(context);
  if (!namespace || namespace.metadata.deletionTimestamp) return false;
  const kubeconfig = { namespace: plan.namespace, name: NAME.kubeconfig.of(plan.name) };
  return (tenant.status?.storage ?? (await kube.get(metadataOf(Secrets), kubeconfig))) !== undefined;
}

/** What its teardown still waits for. One that has never served, or has lost its namespace, has nothing to keep. */
export async function observeFinalSnapshot(context: TenantContext): Promise<LiveTenant['deletionAwaits']> {
  if (!(await hasData(context))) return undefined;
  const { kube, tenant } = context;
  const found = await findAutomatic(context, finalSnapshot(context));
  if (!found) return { message: 'its teardown waits for its final snapshot', retryAt: 0 };
  const { metadata, status: { phase, message = 'accepted', tenantUID } = {} } = found;
  const isOwn = tenantUID === tenant.metadata.uid && !metadata.deletionTimestamp;
  if (phase === 'Completed' && isOwn) return undefined;
  const retryAt = retryTimeOf(found);
  const advice =
    retryAt === undefined ? '' : '. It is tried again; to go without it, set spec.deletionPolicy to Delete';
  return {
    message: `its teardown waits for its final snapshot ${pathOf(metadata)}: ${plain(message, 500)}${advice}`,
    snapshot: { namespace: metadata.namespace ?? '', name: metadata.name },
    retryAt:
      retryAt !== undefined && retryAt <= kube.now() ? 0 : Number.isFinite(retryAt) ? retryAt : undefined,
  };
}

export const snapshot: TenantPart = {
  observe: ({ tenant }, { deletionAwaits }) =>
    Promise.resolve(
      deletionAwaits?.retryAt === 0
        ? { state: 'Absent' }
        : (invalid(snapshotScheduleFaults(tenant.spec.snapshots)) ?? IN_SYNC),
    ),

  async reconcile(context) {
    if (awaitsFinalSnapshot(context.tenant)) await requestAutomatic(context, finalSnapshot(context));
    return DONE;
  },

  watches: () => [
    watch({
      kind: TenantSnapshots,
      trace(it) {
        const { metadata, spec, status } = it;
        if (triggerOf(it) !== 'Final') return undefined;
        const claim = { namespace: metadata.namespace ?? '', name: spec.claimName ?? '' };
        return {
          tenant: spec.tenantName ?? claimedTenantName(claim),
          fingerprint: [status?.phase, status?.message],
        };
      },
    }),
  ],
};
