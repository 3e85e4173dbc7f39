import { backupResource } from './services/backup.js';
import { bindingResource } from './services/binding.js';
import { bundleResource, profileResource } from './services/catalog.js';
import { deploymentResource } from './services/deployment.js';
import { dispositionResource } from './services/disposition.js';
import { grantResource } from './services/grant.js';
import { operationResource } from './services/operation.js';
import { classResource, planResource } from './services/plan.js';
import { planeResource } from './services/plane.js';
import { serviceResource } from './services/service.js';
import { tenantResource } from './tenant.js';

/** Every resource whose CRD is in the chart. */
export const RESOURCES = [
  tenantResource,
  grantResource,
  planeResource,
  profileResource,
  bundleResource,
  classResource,
  planResource,
  serviceResource,
  bindingResource,
  operationResource,
  backupResource,
  deploymentResource,
  dispositionResource,
];
