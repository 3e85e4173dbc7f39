import { TENANT_FINALIZER } from '../../api/names.js';
import type { Tenant } from '../../api/tenant.js';
import { findCondition } from '../conditions.js';

/**
 * Deleted past the admission policy, as with its CRD, and protected: it lives on. A teardown is on record before it
 * removes anything, and protection that comes after that is too late.
 */
export const isDeletionHeld = ({ metadata, spec, status }: Tenant): boolean =>
  metadata.deletionTimestamp !== undefined &&
  spec.deletionProtection === true &&
  metadata.finalizers?.includes(TENANT_FINALIZER) === true &&
  findCondition(status?.conditions, 'Ready')?.reason !== 'Deleting';

export const isEnding = (tenant: Tenant): boolean =>
  tenant.metadata.deletionTimestamp !== undefined && !isDeletionHeld(tenant);
