/** What the activities of snapshots and restores share. */
import { metadataOf, Namespaces, Tenants, type Kind } from '../../api/kinds.js';
import type { KubeObject, NamespacedRef } from '../../api/objects.js';
import type { TenantSnapshot } from '../../api/tenant-snapshot.js';
import type { Tenant } from '../../api/tenant.js';
import { findCondition, untimed } from '../../domain/conditions.js';
import { sameJson } from '../../domain/json.js';
import type { Check } from '../../domain/plane/observation.js';
import { Refusal } from '../../domain/refusal.js';
import type { Observed, RestoreReport, SnapshotReport, StepRef } from '../../domain/snapshot/progress.js';
import { KubeError } from '../../kube/errors.js';
import { claimedTenantName } from '../../kube/ids.js';
import { contextOf, type Clients, type StepContext } from '../tenant/context.js';
import { announce, swapStatus } from '../writes.js';

/** From the worker's watches, since a list for each snapshot would cost the square of their number. */
export interface SnapshotIndex {
  /** Those of the same claim or Tenant that were created before it. */
  earlier(snapshot: TenantSnapshot): Promise<{ phase?: string }[]>;
  /** The snapshots that have this archive, and are not being deleted. */
  holdersOf(url: string): Promise<{ ref: NamespacedRef; uid: string }[]>;
  /** The Tenants that are held for a restore of this name, with that restore's UID. */
  heldFor(restore: NamespacedRef): Promise<{ name: string; restoreUid: string }[]>;
}

export type SnapshotClients = Clients & { snapshotIndex: SnapshotIndex };

type Reporting = KubeObject & { status?: { observedGeneration?: number; conditions?: Check[] } };

const reportIn = <T extends Reporting>({ status }: T) =>
  ({ ...status, conditions: untimed(status?.conditions) }) as NonNullable<T['status']>;

export const observedOf = <T extends Reporting>(
  object: T,
  finalizer: string,
): Observed<NonNullable<T['status']>> => ({
  uid: object.metadata.uid,
  status: reportIn(object),
  hasFinalizer: object.metadata.finalizers?.includes(finalizer) ?? false,
  isDeleted: object.metadata.deletionTimestamp !== undefined,
  isEdited: object.status?.observedGeneration !== object.metadata.generation,
});

/** The object, if it is still as the workflow observed it. */
export async function asObserved<T extends Reporting>(
  { kube }: Clients,
  kind: Kind<T>,
  ref: StepRef<object>,
) {
  const object = await kube.get(kind, ref);
  return object?.metadata.uid === ref.uid && sameJson(reportIn(object), ref.status) ? object : undefined;
}

/** Trying again will not help. Any other error fails the activity, and the workflow retries it. */
export const isLasting = (error: unknown): error is Refusal | KubeError =>
  error instanceof Refusal || (error instanceof KubeError && !error.transient);

export const statusWriter =
  <Report extends SnapshotReport | RestoreReport>(kind: Kind) =>
  async (clients: SnapshotClients, ref: NamespacedRef & { uid: string }, report: Report, before: Report) => {
    const stalled = report.phase === 'Failed';
    const written = await swapStatus(clients, kind, ref, { report, before, stalled });
    const { reason, message = '' } = findCondition(report.conditions, 'Ready') ?? {};
    if (written.state === 'Done' && reason && report.phase !== before.phase) {
      const notice = { type: stalled ? ('Warning' as const) : ('Normal' as const), reason, message };
      await announce(clients, { kind, ref }, written.resourceVersion, notice);
    }
    return written;
  };

export type Subject = Pick<TenantSnapshot['spec'], 'claimName' | 'tenantName'>;

export const describeSubject = ({ claimName, tenantName = '' }: Subject): string =>
  claimName ? `claim ${claimName}` : `Tenant ${tenantName}`;

export const tenantNameOf = (namespace: string, { claimName = '', tenantName }: Subject): string =>
  tenantName ?? claimedTenantName({ namespace, name: claimName });

/** All access control beyond RBAC: a namespace reaches only the Tenants of its own claims, and Tenure's reaches all. */
export async function tenantOf(
  { kube, platform }: Clients,
  namespace: string,
  subject: Subject,
): Promise<Tenant | undefined> {
  if (subject.tenantName && namespace !== platform.namespace) {
    throw new Refusal(
      `spec.tenantName works only in namespace ${platform.namespace}; name a claim with spec.claimName`,
    );
  }
  const tenant = await kube.get(Tenants, { name: tenantNameOf(namespace, subject) });
  if (subject.tenantName) return tenant;
  const home = await kube.get(metadataOf(Namespaces), { name: namespace });
  const { name, namespaceUID } = tenant?.spec.claimRef ?? {};
  return name === subject.claimName && namespaceUID === home?.metadata.uid ? tenant : undefined;
}

/** The Tenant that a status names, unless another has taken its name. */
export async function recordedTenant(
  clients: Clients,
  { tenantName, tenantUID }: { tenantName?: string; tenantUID?: string },
): Promise<StepContext | undefined> {
  const tenant = tenantName ? await clients.kube.get(Tenants, { name: tenantName }) : undefined;
  return tenant && tenant.metadata.uid === tenantUID ? contextOf(clients, tenant) : undefined;
}
