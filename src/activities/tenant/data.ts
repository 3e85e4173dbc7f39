/** Whether a tenant's data is still there, and whose protection it is under. */
import { metadataOf, VolumeClaims, Services } from '../../api/kinds.js';
import { LABEL, pathOf } from '../../api/names.js';
import type { Disposition } from '../../api/services/disposition.js';
import { Dispositions, ManagedServices } from '../../api/services/kinds.js';
import { SERVICES_LABEL, SERVICES_NAME, SERVICES_ANNOTATION } from '../../api/services/names.js';
import type { Tenant } from '../../api/tenant.js';
import { timestamp } from '../../domain/conditions.js';
import { isHolding } from '../../domain/service/dispositions.js';
import { keepsControlPlane, lossSince, unacknowledgedLoss } from '../../domain/tenant/data-loss.js';
import type { DataStatus } from '../../domain/tenant/observation.js';
import { hasTeardownBegun } from '../../domain/tenant/protection.js';
import { typeOnClaim, type Store } from '../../domain/tenant/store.js';
import type { TenantContext } from './context.js';
import { releaseOf } from './observe-release.js';
import { ownNamespace } from './ownership.js';

/** Bounds the status. */
const MAX_LISTED_SERVICES = 20;

export async function observeStorage(
  context: TenantContext,
  isServing: boolean,
  installed: Store | undefined,
): Promise<DataStatus> {
  const { kube, reader, tenant, plan } = context;
  const recorded = recordedStorage(tenant);
  const { ownership, namespace } = await ownNamespace(context);
  if ((!recorded.storage && !isServing) || ownership.state === 'Foreign') return recorded;

  const claims = await reader.list(metadataOf(VolumeClaims), {
    namespace: plan.namespace,
    labelSelector: `release=${plan.name},!${LABEL.syncedBy}`,
  });
  const service = await reader.getIfDefined(metadataOf(Services), releaseOf(context));
  const before = recorded.storage;
  const storage =
    namespace && !namespace.metadata.deletionTimestamp
      ? {
          namespaceUID: namespace.metadata.uid,
          serviceUID: service?.metadata.uid,
          volumeUIDs: claims.map(({ metadata }) => metadata.uid),
          store: installed ? typeOnClaim(installed) : before?.store,
        }
      : undefined;
  const message = before && lossSince(before, storage);
  if (!message) return isServing ? { ...recorded, storage } : recorded;
  // What remains is still followed, so that a greater loss is reported too.
  const isFollowed = storage && (isServing || keepsControlPlane(before, storage));
  return { dataLoss: { at: timestamp(kube.now()), message }, storage: isFollowed ? storage : undefined };
}

export const recordedStorage = (tenant: Tenant): DataStatus => ({
  storage: tenant.status?.storage,
  dataLoss: unacknowledgedLoss(tenant),
});

/** The dispositions of the instances that are, or may still be, on the tenant's cluster. */
export async function holdingDispositions({ kube, plan, platform }: TenantContext): Promise<Disposition[]> {
  const selection = {
    namespace: platform.hubNamespace,
    labelSelector: `${SERVICES_LABEL.dataPlane}=${SERVICES_NAME.plane.of(plan.uid)}`,
  };
  return ((await kube.ifDefined(Dispositions, kube.list(Dispositions, selection))) ?? []).filter(isHolding);
}

/** For a deleted Tenant it always reads them, since its status may have been behind when the deletion was admitted. */
export async function observeProtectedServices(context: TenantContext): Promise<string[] | undefined> {
  const { metadata, status } = context.tenant;
  const mayHaveSome =
    metadata.deletionTimestamp ??
    metadata.annotations?.[SERVICES_ANNOTATION.project] ??
    status?.protectedServices;
  if (!mayHaveSome || hasTeardownBegun(context.tenant)) return undefined;

  const dispositions = await holdingDispositions(context);
  const uids = new Set(dispositions.map(({ spec }) => spec.service.uid));
  const projects = [...new Set(dispositions.map(({ spec }) => spec.project))];
  const services = await Promise.all(
    projects.map((namespace) => context.kube.list(ManagedServices, { namespace })),
  );
  const paths = services
    .flat()
    .filter((it) => it.spec.deletionProtection && uids.has(it.metadata.uid))
    .map((it) => pathOf(it.metadata));
  return paths.length > 0 ? paths.slice(0, MAX_LISTED_SERVICES) : undefined;
}
