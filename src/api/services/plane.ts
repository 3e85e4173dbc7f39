import { z } from 'zod';
import {
  column,
  conditions,
  listedQuantity,
  time,
  statusUntilObserved,
  type ResourceShape,
} from '../fields.js';
import type { KubeObject } from '../objects.js';
import { binding, name, names, reason, remoteRelease, uid } from './shared.js';

const spec = z
  .object({
    source: z
      .object({
        kind: name('Its kind.'),
        namespace: name('Its Project.'),
        name: name('Its name.'),
        uid: uid('Its UID.'),
      })
      .describe('The cluster that this plane is. Reserved to operators.'),
    providerProfileRef: z
      .object({ name: name('Its name.') })
      .describe("The ProviderProfile of the cluster's provider."),
    isolation: z.enum(['TenantCluster']).describe('How services here are kept apart from those of others.'),
    connectivity: z.enum(['tenant-native']).describe('How applications reach services here.'),
    allowedProjects: names("The source's Project. An operator empties it to stop new placements."),
    families: names('The service families that may be placed here.'),
    storageBudgets: z
      .array(
        z.object({
          storageClass: name('The class.'),
          budget: listedQuantity('The most that services may claim of it.'),
        }),
      )
      .max(64)
      .describe("Copied from the ProviderProfile. Once one class has a budget, the others' is zero."),
    declareLost: reason('Why the plane is lost; setting it ends the registration. Reserved to operators.'),
    abandonRemoteRelease: reason(
      'Why the remote release is given up; setting it ends it. Reserved to operators.',
    ),
  })
  .partial()
  .meta({
    description: 'What the plane is, as the registrar has worked it out.',
    'x-kubernetes-validations': [
      {
        rule: '!has(self.source) || !has(self.allowedProjects) || self.allowedProjects.all(it, it == self.source.__namespace__)',
        fieldPath: '.allowedProjects',
        message: 'a tenant cluster cannot be shared with other Projects',
      },
    ],
  });

const registration = z
  .object({
    phase: z
      .enum(['Bootstrapping', 'Active', 'Suspended', 'Revoking', 'RetiringHeld', 'Retired', 'PlaneLost'])
      .describe('Where the registration is in its life. Only Active takes new work.'),
    reason: z.string().describe('Why, as one word for programs.'),
    message: z.string().describe('Why, in words for people.'),
    generation: z.int().min(1).describe('Counts the registrations of this cluster. It never goes back.'),
    grantRef: z
      .object({ name: name('Its name.'), uid: uid('Its UID.') })
      .describe('The grant that this registration depends on.'),
    grantWatermark: time(
      'Only a grant that was created after this can reinstate the plane or register it again.',
    ),
    grantWatermarkUIDs: z
      .array(z.string())
      .describe("The grants of the watermark's own second, which are not after it."),
    binding,
    revocation: z
      .object({
        cause: z.string().describe('How consent was withdrawn.'),
        deadline: time('When the plane retires.'),
      })
      .describe('The grace after a withdrawal.'),
    retirement: z
      .object({ cause: z.string().describe('Why it ends.'), since: time('When it began to retire.') })
      .describe('The end of the registration.'),
    installedOn: binding.describe(
      "The cluster that has been given the runner's trust and guard, if any has.",
    ),
    terminalAt: time('When it became Retired or PlaneLost. Collection counts from here.'),
    remoteRelease,
  })
  .partial()
  .required({ phase: true, generation: true })
  .describe("The cluster's registration.");

const status = z
  .object({
    ready: z.boolean().describe('Whether the plane is fit to run services.'),
    capabilities: names('What plans may require of it.'),
    readyFamilies: names("The families whose engine's operator admits an instance."),
    instances: z
      .record(z.string(), z.string())
      .describe("For each instance, a digest that changes with the runner's record of it."),
    conditions: conditions(
      'One for each check of the plane, and Reconciling and Stalled while they are true.',
    ),
    registration,
  })
  .partial()
  .describe('What the hub last observed.');

export type PlaneSpec = z.infer<typeof spec>;
export type PlaneStatus = z.infer<typeof status>;
export type Registration = z.infer<typeof registration>;
export type SourceRef = NonNullable<PlaneSpec['source']>;

export interface Plane extends KubeObject {
  spec: PlaneSpec;
  status?: PlaneStatus;
}

const UNOBSERVED = {
  type: 'Reconciling',
  status: 'True',
  reason: 'Bootstrapping',
  message: 'its workflow has not written a status yet',
  lastTransitionTime: '1970-01-01T00:00:00Z',
};

const generationOf = (object: string) => `${object}.?status.?registration.?generation.orValue(0)`;

export const planeResource: ResourceShape = {
  scope: 'Cluster',
  shortNames: ['sdp'],
  columns: [
    column('Project', '.spec.source.namespace'),
    column('Cluster', '.spec.source.name'),
    column('Ready', '.status.ready', 'boolean'),
    column('Phase', '.status.registration.phase'),
    column('Reason', '.status.registration.reason'),
    column('Gen', '.status.registration.generation', 'integer'),
  ],
  schema: z.object({ spec, status: statusUntilObserved(status, { conditions: [UNOBSERVED] }) }).meta({
    description:
      "A tenant's cluster, registered to run managed services. It is named dp-<UID of its source>.",
    'x-kubernetes-validations': [
      {
        rule: `${generationOf('self')} >= ${generationOf('oldSelf')}`,
        message:
          'status.registration.generation never goes back, since runners refuse work of an earlier one',
      },
    ],
  }),
};
