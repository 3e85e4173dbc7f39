import { z } from 'zod';
import { checked, column, quantity, time, type ResourceShape } from '../fields.js';
import type { KubeObject } from '../objects.js';
import { archive, binding, DELETION_POLICIES, immutable, name, serviceRef } from './shared.js';

const capacity = z.object({
  cpu: quantity('CPU.', 'cores'),
  memory: quantity('Memory.', 'bytes'),
  storage: quantity('Storage.', 'bytes'),
  storageClass: name('The class of that storage.').optional(),
});

const spec = z
  .object({
    project: name("The service's Project."),
    service: serviceRef,
    placement: name('The ServiceDeployment that manages it, while one does.'),
    plan: name('The plan in which it holds a slot.'),
    dataPlane: name('The ServiceDataPlane that it was placed on.'),
    generation: z.int().min(1).describe("The generation of that plane's registration."),
    binding,
    instanceNamespace: name('Its namespace on the cluster.'),
    capacity: capacity.describe('What was reserved for it on the plane.'),
  })
  .meta(immutable('The placement, as it was committed. It cannot change.', 'is a record, and cannot change'));

const words = (description: string) => checked(1024, description, "self.trim() != ''", 'must not be blank');

const status = z
  .object({
    outcome: z
      .enum(['Active', 'Withdrawn', 'Destroyed', 'SourceDestroyed', 'Retained', 'RemoteOutcomeUnknown'])
      .describe('Active, Retained and RemoteOutcomeUnknown hold the name, the plan slot and the capacity.'),
    outcomeAt: time('When the outcome was reached.'),
    dispatchedAt: time(
      'When the hub first set out to send it to the cluster. Without this, nothing was sent.',
    ),
    appliedAt: time('When the runner was first observed to have applied it.'),
    capacity: capacity.describe('What is reserved for it now, if a revision has changed that.'),
    archive,
    bucketChangedAt: time('When its backups last moved to another bucket.'),
    deletionPolicy: z.enum(DELETION_POLICIES).describe('For Retained: the policy under which its end began.'),
    namespaceRelease: z
      .object({
        state: z.enum(['Pending', 'Released', 'Skipped']).describe('The last two are final.'),
        reason: name('Why, as one word for programs.'),
        message: z.string().max(1024).describe('Why, in words for people.'),
      })
      .describe("For Retained: the lifting of the backup guard from the instance's namespace."),
    resolution: z
      .object({
        kind: z
          .enum(['ConfirmedDestroyed', 'AcceptedUnresolved'])
          .describe('The data is known to be gone, or may still exist.'),
        actor: words('Who decided.'),
        reason: words('On what evidence.'),
        at: time('When.'),
      })
      .describe("An operator's decision to release what is held. It is set once, and freezes the outcome."),
  })
  .partial()
  .describe('What became of the instance.');

export type Capacity = z.infer<typeof capacity>;
export type NamespaceRelease = NonNullable<z.infer<typeof status>['namespaceRelease']>;
export type Outcome = NonNullable<z.infer<typeof status>['outcome']>;

export interface Disposition extends KubeObject {
  spec: z.infer<typeof spec>;
  status?: z.infer<typeof status>;
}

// Comparing optional values would be shorter, but the API server takes that to be of unbounded cost.
const unchanged = (field: string) =>
  `(has(oldSelf.status.${field}) ? has(self.status.${field}) && self.status.${field} == oldSelf.status.${field} : !has(self.status.${field}))`;

export const dispositionResource: ResourceShape = {
  scope: 'Namespaced',
  columns: [
    column('Project', '.spec.project'),
    column('Service', '.spec.service.name'),
    column('Plane', '.spec.dataPlane'),
    column('Outcome', '.status.outcome'),
    column('Resolution', '.status.resolution.kind'),
  ],
  schema: z.object({ spec, status: status.optional() }).meta({
    description: "The record of one placement on a tenant's cluster, and of what became of it.",
    'x-kubernetes-validations': [
      {
        rule: `!oldSelf.?status.?resolution.hasValue() || (has(self.status) && ${['resolution', 'outcome', 'outcomeAt'].map(unchanged).join(' && ')})`,
        message: 'a resolution is set once, and freezes the outcome',
      },
      {
        rule: "!self.?status.?resolution.hasValue() || self.status.?outcome.orValue('Active') != 'Active'",
        message: 'an Active disposition cannot be resolved; delete its service, or declare its plane lost',
      },
    ],
  }),
};
