/** A tenant while a restore holds it. The restore sets `status.restore`, and the tenant's own workflow obeys that. */
import { pathOf } from '../../api/names.js';
import type { Tenant, TenantStatus } from '../../api/tenant.js';
import { partOf, type LiveTenant } from './observation.js';
import { DURING_A_RESTORE } from './parts.js';
import { isDeletionHeld, isProtected } from './protection.js';

export function heldFor(restore: NonNullable<TenantStatus['restore']>, tenant: LiveTenant): LiveTenant {
  const what = restore.stopped ? 'stopped for' : 'left as it is during';
  // Without its class it is still stopped and started, and nothing else is changed.
  const parts = partOf(tenant, 'namespace').state === 'Invalid' ? (['sleep'] as const) : DURING_A_RESTORE;
  return {
    ...tenant,
    parts: Object.fromEntries(parts.map((name) => [name, partOf(tenant, name)])),
    health: { state: 'Restoring', message: `it is ${what} restore ${pathOf(restore)}` },
    access: { ...tenant.access, restore },
  };
}

export const awaitedRestore = (tenant: Tenant): LiveTenant['deletionAwaits'] =>
  isDeletionHeld(tenant) && !isProtected(tenant)
    ? { message: 'its teardown waits for the end of its restore' }
    : undefined;

/** Why a restore cannot take the tenant now. `isBroken` accepts one whose control plane does not serve. */
export function busyWith({ metadata, status = {} }: Tenant, isBroken: boolean): string | undefined {
  const { phase, message = 'it is new', restore, observedGeneration, revision, observedRevision } = status;
  if (restore) return `waiting for restore ${pathOf(restore)} to end`;
  const isCurrent = observedGeneration === metadata.generation && revision === observedRevision;
  return isCurrent && (phase === 'Ready' || isBroken)
    ? undefined
    : `waiting for the cluster to be Ready: ${message}`;
}
