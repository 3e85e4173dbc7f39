import { z } from 'zod';
import { column, conditions, statusUntilObserved, time, unchanging, type ResourceShape } from './fields.js';
import { LABEL } from './names.js';
import type { KubeObject } from './objects.js';
import { cron, duration, schedule } from './tenant-guardrails.js';

export const NOT_IN_A_SNAPSHOT = 'neither its certificates nor the data of its volumes';

const retention = (what: string) =>
  duration(`How long ${what} is kept, such as 30d. Empty means the operator's default.`);

/** In a Tenant, a claim and a class. */
export const snapshotSchedule = z
  .object({
    schedule: cron('When, as five cron fields with a single minute, so at most once an hour.').optional(),
    timeZone: schedule.shape.timeZone,
    retention: retention('each'),
  })
  .optional()
  .describe(`Regular snapshots of the cluster's objects. They hold ${NOT_IN_A_SNAPSHOT}.`);

export const objectName = (description: string, maxLength = 253) =>
  z
    .string()
    .max(maxLength)
    .regex(/^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$/)
    .describe(description);

const spec = z
  .object({
    claimName: objectName('The TenantClaim in this namespace to take it of.').optional(),
    tenantName: objectName("The Tenant to take it of. Only in Tenure's own namespace.").optional(),
    retention: retention('it'),
  })
  .meta({
    description: 'The snapshot that is wanted.',
    'x-kubernetes-validations': [
      {
        rule: 'has(self.claimName) != has(self.tenantName)',
        message: 'needs either claimName or tenantName',
      },
      ...unchanging('claimName', 'tenantName'),
    ],
  });

export const archive = z
  .object({
    url: z.string().describe('Where it is, as s3://<bucket>/<key>.'),
    sha256: z.string().optional().describe('Its digest, which a restore checks first.'),
    bytes: z.int().optional().describe('Its compressed size.'),
    objects: z.int().optional().describe('How many objects it holds.'),
  })
  .describe('Its data in the store, which is deleted with it.');

export const snapshotStatus = z
  .object({
    phase: z
      .enum(['Pending', 'Running', 'Verifying', 'Completed', 'Skipped', 'Failed'])
      .describe('Only a Completed one can be restored.'),
    message: z.string().describe('The phase in words.'),
    conditions: conditions('Ready, and Stalled once it has failed.'),
    observedGeneration: z.int().describe('The metadata.generation that this status is about.'),
    tenantName: z.string().describe('The Tenant that it is of.'),
    tenantUID: z.string().describe("That Tenant's UID."),
    chartVersion: z.string().describe('The version of the vCluster chart that ran.'),
    kubernetesVersion: z.string().describe('The version of Kubernetes that ran.'),
    startedAt: time('When vCluster was asked for it.'),
    completedAt: time('When it completed, failed or was skipped.'),
    retainUntil: time('When it is deleted, with its data.'),
    archive,
  })
  .partial()
  .describe('What became of it.');

export const tenantSnapshotResource: ResourceShape = {
  scope: 'Namespaced',
  shortNames: ['tsnap'],
  columns: [
    column('Claim', '.spec.claimName'),
    column('Tenant', '.spec.tenantName'),
    column('Trigger', `.metadata.labels.${LABEL.snapshotTrigger.replaceAll('.', '\\.')}`),
    column('Phase', '.status.phase'),
    column('Retain Until', '.status.retainUntil'),
  ],
  schema: z
    .object({ spec, status: statusUntilObserved(snapshotStatus) })
    .describe(`A TenantSnapshot is a copy of a virtual cluster's objects. It holds ${NOT_IN_A_SNAPSHOT}.`),
};

export type SnapshotSchedule = z.infer<typeof snapshotSchedule>;
export type SnapshotStatus = z.infer<typeof snapshotStatus>;
export type SnapshotPhase = NonNullable<SnapshotStatus['phase']>;
export type Archive = z.infer<typeof archive>;

/** Why Tenure took one. A snapshot that someone asked for has no such label. */
export type SnapshotTrigger = 'Scheduled' | 'Final' | 'Upgrade' | 'Safety';

export interface TenantSnapshot extends KubeObject {
  spec: z.infer<typeof spec>;
  status?: SnapshotStatus;
}
