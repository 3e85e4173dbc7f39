import { z } from 'zod';
import { column, type ResourceShape } from '../fields.js';
import type { KubeObject } from '../objects.js';
import { DELETION_POLICIES, image, name, serviceRef } from './shared.js';

/** All that the runner needs in order to run an instance. It holds no secret. */
export const instance = z
  .object({
    family: name('The family whose adapter runs it.'),
    name: name('The name of the service.'),
    engineVersion: name('The version of the engine.'),
    image: image("The engine's image. Without it, the instance keeps the one that it has.").optional(),
    instances: z.int().min(1).describe('How many instances.'),
    cpu: name('The CPU of each.'),
    memory: name('The memory of each.'),
    storage: name('The storage of each.'),
    storageClass: name('The class of that storage.'),
    database: name('The first database.'),
    owner: name('Its owner.'),
    backup: z
      .object({
        schedule: z.string().max(128).optional().describe('When, as five cron fields in UTC.'),
        retentionDays: z.int().optional().describe('How long a backup is kept.'),
        endpoint: z.string().max(2048).optional().describe('The object store.'),
        claim: name("The Project's bucket claim.").optional(),
        method: z.enum(['Plugin']).optional().describe("Moves its backups to the engine operator's plugin."),
      })
      .describe('The backups that are asked for.'),
    restored: z.boolean().optional().describe('It starts from a backup, and never as an empty database.'),
  })
  .describe("What is to run. Its size and version are the plan's at the time of placement.");

const spec = z
  .object({
    project: name("The service's Project."),
    service: serviceRef,
    dataPlane: name('The ServiceDataPlane that it is placed on.'),
    serviceGeneration: z.int().describe('The generation of the service that was admitted last.'),
    deletionPolicy: z.enum(DELETION_POLICIES).describe('The policy that was admitted with it.'),
    revision: z.int().min(1).describe('Counts the changes of the instance.'),
    instance,
    baseline: z
      .object({
        instances: z
          .int()
          .describe("The number in the service's spec, which applies again only when it changes."),
        backup: instance.shape.backup
          .pick({ schedule: true, retentionDays: true })
          .describe("The plan's terms at placement."),
        spread: z.boolean().describe('Whether each of its instances needs a node of its own.'),
      })
      .partial()
      .optional()
      .describe('What an edit of the service is judged against.'),
    expansion: z
      .object({
        operation: name('The UID of the ServiceOperation.'),
        size: name('The storage that each instance is to have.').optional(),
        ...instance.pick({ cpu: true, memory: true, instances: true, image: true }).partial().shape,
        refusal: z.string().max(1024).optional().describe('Why it cannot be reserved.'),
      })
      .optional()
      .describe('A change that an operation has asked for, and that is not in a revision yet.'),
    signedRevision: z.string().optional().describe('The JWS that was last sent to the cluster.'),
  })
  .describe('The placement.');

export type Instance = z.infer<typeof instance>;
export type DeploymentSpec = z.infer<typeof spec>;

export type Change = Omit<NonNullable<DeploymentSpec['expansion']>, 'operation' | 'refusal'>;

export interface ServiceDeployment extends KubeObject {
  spec: DeploymentSpec;
}

export const deploymentResource: ResourceShape = {
  scope: 'Namespaced',
  columns: [
    column('Project', '.spec.project'),
    column('Service', '.spec.service.name'),
    column('Plane', '.spec.dataPlane'),
    column('Revision', '.spec.revision', 'integer'),
  ],
  schema: z.object({ spec }).describe("The hub's record of one placement that it still manages."),
};
