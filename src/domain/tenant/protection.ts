import { TENANT_FINALIZER } from '../../api/names.js';
import type { Tenant } from '../../api/tenant.js';
import { findCondition } from '../conditions.js';

/** By its own spec, or by a managed service whose data is in it. */
export const isProtected = ({ spec, status }: Tenant): boolean =>
  spec.deletionProtection === true || status?.protectedServices !== undefined;

export const hasTeardownBegun = ({ status }: Tenant): boolean =>
  findCondition(status?.conditions, 'Ready')?.reason === 'Deleting';

/**
 * Whether a deleted Tenant keeps running: because it is protected, and was deleted without passing the admission policy,
 * or because its deletionPolicy needs it whole. Neither has an effect once the status has recorded a teardown.
 */
export const isDeletionHeld = (tenant: Tenant): boolean =>
  tenant.metadata.deletionTimestamp !== undefined &&
  (isProtected(tenant) ||
    tenant.spec.deletionPolicy === 'SnapshotAndDelete' ||
    (tenant.spec.deletionPolicy === 'Retain' && tenant.status?.restore !== undefined)) &&
  tenant.metadata.finalizers?.includes(TENANT_FINALIZER) === true &&
  !hasTeardownBegun(tenant);

/** Whether only its final snapshot holds its teardown. */
export const awaitsFinalSnapshot = (tenant: Tenant): boolean =>
  isDeletionHeld(tenant) && !isProtected(tenant) && !tenant.status?.restore;

export const isEnding = (tenant: Tenant): boolean =>
  tenant.metadata.deletionTimestamp !== undefined && !isDeletionHeld(tenant);
