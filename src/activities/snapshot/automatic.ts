/** The TenantSnapshots that Tenure creates. Each occasion has one name, so asking twice takes one snapshot. */
import { metadataOf, Namespaces, TenantSnapshots } from '../../api/kinds.js';
import { LABEL } from '../../api/names.js';
import type { SnapshotTrigger, TenantSnapshot } from '../../api/tenant-snapshot.js';
import { parseDuration } from '../../domain/duration.js';
import { triggerOf } from '../../domain/snapshot/rules.js';
import { hasStatus } from '../../kube/errors.js';
import { shortDigestOf } from '../../kube/ids.js';
import type { TenantContext } from '../tenant/context.js';

const RETRY_MS = 30_000;

type Context = Pick<TenantContext, 'kube' | 'platform' | 'tenant'>;

export interface Occasion {
  trigger: SnapshotTrigger;
  /** Follows the name of the claim or the Tenant. */
  suffix: string;
  retention?: string;
}

/** It is the last copy, so a tenant's own retention can only lengthen its life. */
export function finalSnapshot({ platform, tenant: { metadata, spec } }: Omit<Context, 'kube'>): Occasion {
  const { retention = '' } = spec.snapshots ?? {};
  return {
    trigger: 'Final',
    suffix: `final-${shortDigestOf([metadata.uid, metadata.generation, metadata.deletionTimestamp])}`,
    retention: (parseDuration(retention) ?? 0) > platform.snapshots.retentionMs ? retention : undefined,
  };
}

export const draftOf = (
  namespace: string,
  spec: TenantSnapshot['spec'],
  { trigger, suffix, retention }: Occasion,
) => ({
  metadata: {
    namespace,
    name: `${spec.claimName ?? spec.tenantName ?? ''}-${suffix}`,
    labels: { [LABEL.snapshotTrigger]: trigger },
  },
  spec: { ...spec, retention },
});

/** Beside its claim, while that namespace is the same one. Tenure's own namespace is for all others. */
async function draftsOf({ kube, platform, tenant }: Context, occasion: Occasion) {
  const { claimRef } = tenant.spec;
  const home = claimRef && (await kube.get(metadataOf(Namespaces), { name: claimRef.namespace }))?.metadata;
  const isOpen = claimRef && home?.uid === claimRef.namespaceUID && !home.deletionTimestamp;
  return {
    beside: isOpen ? draftOf(claimRef.namespace, { claimName: claimRef.name }, occasion) : undefined,
    own: draftOf(platform.namespace, { tenantName: tenant.metadata.name }, occasion),
  };
}

export async function findAutomatic(
  context: Context,
  occasion: Occasion,
): Promise<TenantSnapshot | undefined> {
  const { beside, own } = await draftsOf(context, occasion);
  const read = (draft: typeof own) => context.kube.get(TenantSnapshots, draft.metadata);
  return (beside && (await read(beside))) ?? read(own);
}

/** When a failed one is replaced. `undefined` if it has not failed, and `Infinity` while it is being deleted. */
export function retryTimeOf(snapshot: TenantSnapshot): number | undefined {
  const { metadata, status: { phase, completedAt = '' } = {} } = snapshot;
  if (metadata.deletionTimestamp) return Infinity;
  const hasFailed = phase === 'Failed' || (phase === 'Skipped' && triggerOf(snapshot) === 'Final');
  return hasFailed ? Date.parse(completedAt) + RETRY_MS : undefined;
}

export async function createAutomatic(context: Context, occasion: Occasion): Promise<TenantSnapshot> {
  const { beside, own } = await draftsOf(context, occasion);
  const create = (draft: typeof own) => context.kube.ensure(TenantSnapshots, draft);
  if (!beside) return create(own);
  // A team's quota must hold up neither an upgrade nor a teardown.
  return create(beside).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    return create(own);
  });
}

/** Creates the snapshot. If it has failed, it deletes it after a wait, so that a later call creates it again. */
export async function requestAutomatic(context: Context, occasion: Occasion): Promise<TenantSnapshot> {
  const { kube } = context;
  const found = await findAutomatic(context, occasion);
  if (!found) return createAutomatic(context, occasion);
  if ((retryTimeOf(found) ?? Infinity) <= kube.now()) await kube.delete(TenantSnapshots, found);
  return found;
}
