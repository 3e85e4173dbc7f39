/** How each workflow is started. */
import type { LoginRef } from '../activities/members/index.js';
import {
  CLAIM_WORKFLOW,
  LOGIN_WORKFLOW,
  MEMBERS_WORKFLOW,
  NAME,
  pathOf,
  PLANNER,
  RESTORE_WORKFLOW,
  ROLLOUT_WORKFLOW,
  SCHEDULE_WORKFLOW,
  SNAPSHOT_WORKFLOW,
  TENANT_WORKFLOW,
  URGENT,
} from '../api/names.js';
import type { NamespacedRef } from '../api/objects.js';
import {
  BINDING_WORKFLOW,
  DISPOSITION_WORKFLOW,
  SERVICE_WORKFLOW,
  SERVICES_NAME,
  GRANT_WORKFLOW,
  grantWorkflowId,
  OPERATION_WORKFLOW,
  PLANE_WORKFLOW,
  planeWorkflowId,
  RELEASE_SUMMARY,
  RELEASE_WORKFLOW,
  releaseWorkflowId,
  RETENTION_WORKFLOW,
} from '../api/services/names.js';
import type { SourceRef } from '../api/services/plane.js';
import type { RevocationInput } from '../workflows/members.js';
import type { ReleaseInput } from '../workflows/plane/release.js';
import type { PlaneInput } from '../workflows/plane/run.js';
import type { DispositionInput } from '../workflows/disposition/run.js';
import type { ResourceInput } from '../workflows/core/resource-run.js';
import type { RetentionInput } from '../workflows/service/retention.js';
import type { PlanningInput } from '../workflows/rollout/planning.js';
import type { RolloutInput } from '../workflows/rollout/run.js';
import type { ScheduleInput } from '../workflows/snapshot/schedule.js';
import type { TenantInput } from '../workflows/tenant/run.js';

export interface WorkflowStart<Input = unknown> {
  type: string;
  id: string;
  input: Input;
  summary: string;
  priority?: typeof URGENT;
}

export const tenantStart = (name: string): WorkflowStart<TenantInput> => ({
  type: TENANT_WORKFLOW,
  id: NAME.workflow.of(name),
  input: { name },
  summary: `Provisions Tenant ${name}, keeps it converged, and tears it down`,
});

export const claimStart = ({ namespace, name }: NamespacedRef): WorkflowStart<ResourceInput> => ({
  type: CLAIM_WORKFLOW,
  id: NAME.claimWorkflow.of(pathOf({ namespace, name })),
  input: { namespace, name },
  summary: 'Keeps a Tenant for a claim, and deletes or releases it with the claim',
});

export const loginStart = ({ namespace, name, uid }: LoginRef): WorkflowStart<LoginRef> => ({
  type: LOGIN_WORKFLOW,
  id: NAME.loginWorkflow.of(uid),
  input: { namespace, name, uid },
  summary: "Answers a member's request for a credential",
});

export const revocationStart = (name: string): WorkflowStart<RevocationInput> => ({
  type: MEMBERS_WORKFLOW,
  id: NAME.membersWorkflow.of(name),
  input: { name },
  summary: `Ends the access of former members of Tenant ${name}`,
  priority: URGENT,
});

export const rolloutStart = (name: string): WorkflowStart<RolloutInput> => ({
  type: ROLLOUT_WORKFLOW,
  id: NAME.rolloutWorkflow.of(name),
  input: { name },
  summary: 'Takes a change to many tenants in waves, and halts if it fails',
});

export const PLANNING_START: WorkflowStart<PlanningInput> = {
  ...PLANNER,
  input: {},
  summary: 'Creates the rollouts that the settings and the classes call for',
};

export const snapshotStart = ({ namespace, name }: NamespacedRef): WorkflowStart<ResourceInput> => ({
  type: SNAPSHOT_WORKFLOW,
  id: NAME.snapshotWorkflow.of(pathOf({ namespace, name })),
  input: { namespace, name },
  summary: "Takes a snapshot of a tenant's objects, or deletes it with its data",
});

export const scheduleStart = (name: string): WorkflowStart<ScheduleInput> => ({
  type: SCHEDULE_WORKFLOW,
  id: NAME.scheduleWorkflow.of(name),
  input: { name },
  summary: `Creates the scheduled snapshots of Tenant ${name}`,
});

export const restoreStart = ({ namespace, name }: NamespacedRef): WorkflowStart<ResourceInput> => ({
  type: RESTORE_WORKFLOW,
  id: NAME.restoreWorkflow.of(pathOf({ namespace, name })),
  input: { namespace, name },
  summary: "Replaces a tenant's objects with a snapshot's, or leaves it as it was",
});

export const planeStart = (source: SourceRef): WorkflowStart<PlaneInput> => ({
  type: PLANE_WORKFLOW,
  id: planeWorkflowId(source.uid),
  input: { source },
  summary: 'Registers a cluster as a data plane, and retires and collects that plane',
  priority: URGENT,
});

export const releaseStart = (source: SourceRef, generation: number): WorkflowStart<ReleaseInput> => ({
  type: RELEASE_WORKFLOW,
  id: releaseWorkflowId(source.uid, generation),
  input: { source, generation },
  summary: RELEASE_SUMMARY,
  priority: URGENT,
});

export const grantStart = ({ namespace, name }: NamespacedRef): WorkflowStart<NamespacedRef> => ({
  type: GRANT_WORKFLOW,
  id: grantWorkflowId(pathOf({ namespace, name })),
  input: { namespace, name },
  summary: 'Refuses a grant that names no cluster of its Project',
});

export const serviceStart = ({ namespace, name }: NamespacedRef): WorkflowStart<ResourceInput> => ({
  type: SERVICE_WORKFLOW,
  id: SERVICES_NAME.serviceWorkflow.of(pathOf({ namespace, name })),
  input: { namespace, name },
  summary: "Places a service on its Project's cluster, keeps it running, and sees it to its end",
});

export const dispositionStart = (name: string): WorkflowStart<DispositionInput> => ({
  type: DISPOSITION_WORKFLOW,
  id: SERVICES_NAME.dispositionWorkflow.of(name),
  input: { name },
  summary: 'Verifies what became of an instance, and collects the record of that',
});

export const bindingStart = ({ namespace, name }: NamespacedRef): WorkflowStart<ResourceInput> => ({
  type: BINDING_WORKFLOW,
  id: SERVICES_NAME.bindingWorkflow.of(pathOf({ namespace, name })),
  input: { namespace, name },
  summary: "Delivers a service's credential to an application, and takes it back",
});

export const operationStart = ({ namespace, name }: NamespacedRef): WorkflowStart<ResourceInput> => ({
  type: OPERATION_WORKFLOW,
  id: SERVICES_NAME.operationWorkflow.of(pathOf({ namespace, name })),
  input: { namespace, name },
  summary: 'Runs one operation on a service, such as a backup or a restore',
});

export const retentionStart = (project: string): WorkflowStart<RetentionInput> => ({
  type: RETENTION_WORKFLOW,
  id: SERVICES_NAME.retentionWorkflow.of(project),
  input: { project },
  summary: "Collects the records of a Project's backups when their retention ends",
});
