import { z } from 'zod';
import { checked, column, conditions, quantity, time, type ResourceShape } from '../fields.js';
import type { KubeObject } from '../objects.js';
import { OPERATION_TYPES } from './names.js';
import { choices, connectivity, placement, placementRules, serviceNameRule } from './service.js';
import { image, immutable, name, named, uid } from './shared.js';

/** RFC 3339, or as PostgreSQL prints it. Its groups are the date, the time, the fraction and the zone. */
export const TIME_PATTERN =
  '^ *([0-9]{4}-[0-9]{2}-[0-9]{2})[Tt ]([0-9]{2}:[0-9]{2}:[0-9]{2})([.][0-9]+)? *([Zz]|UTC|[-+][0-9]{2}(:?[0-9]{2})?) *$';

const restore = z
  .object({
    backupRef: z
      .object({ name: name('Its name.'), uid: uid('Its UID.').optional() })
      .describe('The ServiceBackup, in this Project.'),
    targetTime: checked(
      64,
      'The moment after the backup to restore. By default, the end of the backup.',
      `self.matches('${TIME_PATTERN}')`,
      'must be a time with its zone, such as 2027-01-05T09:30:00Z',
    ).optional(),
    latest: z.boolean().optional().describe('Restores all that was archived after the backup too.'),
    target: z
      .object({
        name: name('Its name, which no service may have yet.').meta({
          'x-kubernetes-validations': [serviceNameRule('self')],
        }),
        planRef: named('the ManagedServicePlan').optional().describe("Its plan. By default, the source's."),
        placement: placement
          .meta({ description: 'Where it runs.', 'x-kubernetes-validations': placementRules })
          .optional(),
        connectivity: connectivity.optional().describe('How applications reach it.'),
        ...choices,
      })
      .describe('The ManagedService that is created.'),
  })
  .describe('For RestoreToNew.');

const spec = z
  .object({
    serviceRef: named('the ManagedService').describe(
      'The service, in this Project; for a restore, the source.',
    ),
    serviceUID: uid("The service's UID. By default, that of the service that has the name.").optional(),
    type: name(`${OPERATION_TYPES.join(', ')}. Any other is rejected.`),
    idempotencyKey: name('Operations of one service that share this have one effect.').optional(),
    parameters: z
      .looseObject({
        size: quantity('For ExpandStorage: the storage of each instance.', 'bytes'),
        cpu: quantity('For Resize: the CPU of each instance.', 'cores'),
        memory: quantity('For Resize: the memory of each instance.', 'bytes'),
        instances: z.int().optional().describe('For Scale: how many instances.'),
        imageName: image("For MinorUpgrade: one of the plan's images.").optional(),
        role: name('For RotateCredentials: owner, which is the default.').optional(),
      })
      .optional()
      .describe('What the type needs.'),
    restore: restore.optional(),
    execution: z
      .object({ window: name('Immediate. No plan has a maintenance window.').optional() })
      .optional()
      .describe('When it may start.'),
  })
  .meta(immutable('What is asked for. It cannot change.', 'cannot change; create another operation'));

const reference = (description: string) =>
  z.object({ name: name('Its name.'), uid: uid('Its UID.') }).describe(description);

const status = z
  .object({
    phase: z
      .enum(['Pending', 'Running', 'Succeeded', 'Rejected', 'Failed', 'Cancelled'])
      .describe('The last four are final. One that is Rejected or Cancelled has changed nothing.'),
    reason: z.string().describe('Why, as one word for programs.'),
    message: z.string().describe('Why, in words for people.'),
    serviceUID: z.string().describe('The one service that it is about.'),
    backupRef: reference('The ServiceBackup that it takes, or restores.'),
    targetRef: reference('The ManagedService that it has created.'),
    completedAt: time('When it reached a final phase.'),
    conditions: conditions('Succeeded, which says what is awaited or what went wrong.'),
  })
  .partial()
  .describe('How far it has come.');

export interface ServiceOperation extends KubeObject {
  spec: z.infer<typeof spec>;
  status?: z.infer<typeof status>;
}

export const operationResource: ResourceShape = {
  scope: 'Namespaced',
  columns: [
    column('Service', '.spec.serviceRef.name'),
    column('Type', '.spec.type'),
    column('Phase', '.status.phase'),
    column('Reason', '.status.conditions[?(@.type=="Succeeded")].reason'),
  ],
  schema: z
    .object({ spec, status: status.optional() })
    .describe('One action on a service, such as a backup, a restore or a change of its size.'),
};
