import { z } from 'zod';
import { column, conditions, statusUntilObserved, time, unchanging, type ResourceShape } from './fields.js';
import type { KubeObject } from './objects.js';
import { NOT_IN_A_SNAPSHOT, objectName } from './tenant-snapshot.js';

const spec = z
  .object({
    snapshotName: objectName('The TenantSnapshot in this namespace to restore.'),
    into: objectName(
      'The name of a new claim to restore it into, or of a new Tenant if the snapshot names a Tenant. ' +
        'Empty means in place: into the claim or Tenant that the snapshot names.',
      63,
    ).optional(),
    confirm: z
      .string()
      .max(64)
      .optional()
      .describe(
        'For a restore in place: the value of status.confirmation, once you have read status.message.',
      ),
    skipSafetySnapshot: z
      .boolean()
      .optional()
      .describe('For a control plane that no longer starts. The restore then cannot be undone.'),
  })
  .meta({
    description: 'The restore that is wanted.',
    'x-kubernetes-validations': unchanging('snapshotName', 'into', 'skipSafetySnapshot'),
  });

const status = z
  .object({
    phase: z
      .enum([
        ...['Pending', 'AwaitingConfirmation', 'Creating', 'Preparing'],
        ...['Stopping', 'Restoring', 'Starting', 'Completed', 'Failed'],
      ] as const)
      .describe('The step that it is at.'),
    message: z.string().describe('The phase in words.'),
    conditions: conditions('Ready, and Stalled once it has failed.'),
    observedGeneration: z.int().describe('The metadata.generation that this status is about.'),
    since: time('When the phase, or the attempt, began.'),
    tenantName: z.string().describe('The Tenant that is restored.'),
    tenantUID: z.string().describe("That Tenant's UID."),
    checkedAt: time('When the snapshot was last read and compared with the volumes.'),
    volumes: z
      .array(z.string())
      .describe('The volume claims that are not in the snapshot. The restore deletes them, with their data.'),
    confirmation: z.string().describe('What spec.confirm must be. It changes with those volumes.'),
    archiveUrl: z.string().describe("The snapshot's data."),
    isFromAnother: z.boolean().describe('Whether the snapshot is of another Tenant.'),
    safetySnapshotName: z.string().describe('The TenantSnapshot of the cluster as it was before.'),
    safetyArchiveUrl: z.string().describe("That snapshot's data."),
    attempt: z.int().describe('The number of the current restore pod.'),
    written: z.boolean().describe("Whether the cluster's objects may have been changed."),
    failure: z.string().describe('Why it is going back to how the cluster was, and will end as Failed.'),
  })
  .partial()
  .describe('How far it has come. Every step goes on from here.');

export const tenantRestoreResource: ResourceShape = {
  scope: 'Namespaced',
  columns: [
    column('Snapshot', '.spec.snapshotName'),
    column('Into', '.spec.into'),
    column('Phase', '.status.phase'),
  ],
  schema: z
    .object({ spec, status: statusUntilObserved(status) })
    .describe(
      `A TenantRestore replaces a virtual cluster's objects with those of a snapshot, which holds ${NOT_IN_A_SNAPSHOT}.`,
    ),
};

/** In a Tenant's status, which only Tenure can write. */
export const restoreHold = z
  .object({
    namespace: z.string().describe("The TenantRestore's namespace."),
    name: z.string().describe('Its name.'),
    uid: z.string().describe('Its UID.'),
    stopped: z.boolean().describe('Whether it needs the control plane and the pods to be stopped.'),
  })
  .describe('The restore that is under way. Repairs, sleep, expiry and rollouts wait for it.');

export type RestoreStatus = z.infer<typeof status>;
export type RestorePhase = NonNullable<RestoreStatus['phase']>;

export interface TenantRestore extends KubeObject {
  spec: z.infer<typeof spec>;
  status?: RestoreStatus;
}
