import type { Resource } from './definition.js';
import {
  TenantClaims,
  TenantClasses,
  TenantLogins,
  TenantRestores,
  TenantRollouts,
  Tenants,
  TenantSnapshots,
} from './kinds.js';
import { backupResource } from './services/backup.js';
import { bindingResource } from './services/binding.js';
import { bundleResource, profileResource } from './services/catalog.js';
import { deploymentResource } from './services/deployment.js';
import { dispositionResource } from './services/disposition.js';
import { grantResource } from './services/grant.js';
import * as kinds from './services/kinds.js';
import { operationResource } from './services/operation.js';
import { classResource, planResource } from './services/plan.js';
import { planeResource } from './services/plane.js';
import { serviceResource } from './services/service.js';
import { tenantClaimResource } from './tenant-claim.js';
import { tenantClassResource } from './tenant-class.js';
import { tenantLoginResource } from './tenant-login.js';
import { tenantRestoreResource } from './tenant-restore.js';
import { tenantRolloutResource } from './tenant-rollout.js';
import { tenantSnapshotResource } from './tenant-snapshot.js';
import { tenantResource } from './tenant.js';

/** Every resource whose CRD is in the chart. */
export const RESOURCES: Resource[] = [
  { kind: Tenants, ...tenantResource },
  { kind: TenantClasses, ...tenantClassResource },
  { kind: TenantClaims, ...tenantClaimResource },
  { kind: TenantLogins, ...tenantLoginResource },
  { kind: TenantRollouts, ...tenantRolloutResource },
  { kind: TenantSnapshots, ...tenantSnapshotResource },
  { kind: TenantRestores, ...tenantRestoreResource },
  { kind: kinds.Grants, ...grantResource },
  { kind: kinds.Planes, ...planeResource },
  { kind: kinds.ProviderProfiles, ...profileResource },
  { kind: kinds.FamilyBundles, ...bundleResource },
  { kind: kinds.Classes, ...classResource },
  { kind: kinds.Plans, ...planResource },
  { kind: kinds.ManagedServices, ...serviceResource },
  { kind: kinds.ServiceBindings, ...bindingResource },
  { kind: kinds.ServiceOperations, ...operationResource },
  { kind: kinds.ServiceBackups, ...backupResource },
  { kind: kinds.ServiceDeployments, ...deploymentResource },
  { kind: kinds.Dispositions, ...dispositionResource },
];
