import { z } from 'zod';
import {
  column,
  conditions,
  quantity,
  statusUntilObserved,
  time,
  unchanging,
  type ResourceShape,
} from '../fields.js';
import type { KubeObject } from '../objects.js';
import { DELETION_POLICIES, immutable, label, name, named } from './shared.js';

const fixed = (description: string, ...more: typeof placementRules) =>
  immutable(`${description} It cannot change.`, 'cannot change; create another service', ...more);

/** Declared only so that it is refused with a message. An unknown field would be dropped silently. */
const unsupported = (what: string) => z.record(z.string(), z.unknown()).describe(`Not supported: ${what}.`);

const refusing = (messages: Record<string, string>) =>
  Object.entries(messages).map(([field, message]) => ({ rule: `!has(self.${field})`, message }));

export const placementRules = refusing({
  dataPlaneRef: 'dataPlaneRef is not supported on tenant clusters; name the cluster in clusterRef',
  siteSelector: 'site selectors are not supported on tenant clusters; name the cluster in clusterRef',
});

export const placement = z.object({
  mode: name('TenantCluster, which is the only one that Tenure places.').default('TenantCluster'),
  clusterRef: named('the cluster')
    .extend({
      kind: z.enum(['KdcCluster', 'Tenant']).optional().describe('Its kind; by default, KdcCluster.'),
    })
    .optional()
    .describe('The cluster. It may be left out while the Project has one plane.'),
  dataPlaneRef: unsupported('a plane by its own name').optional(),
  siteSelector: unsupported('a selector of sites').optional(),
});

export const connectivity = z.object({
  classRef: named('the class: tenant-native').describe('The class of connectivity.'),
});

/** What a service and the target of a restore may choose within their plan. */
export const choices = {
  engineVersion: label(
    "The plan's major version, or a release of it that the plan has an image for.",
  ).optional(),
  topology: z
    .object({ instances: z.int().optional().describe("How many instances; by default, the plan's number.") })
    .optional()
    .describe('Its shape.'),
  compute: z
    .object({ cpu: quantity('CPU.', 'cores'), memory: quantity('Memory.', 'bytes') })
    .optional()
    .describe("What each instance starts with; by default, the plan's. The operation Resize changes it."),
  storage: z
    .object({ size: quantity('Its size.', 'bytes'), class: name("The plan's storage class.").optional() })
    .optional()
    .describe("The volume that each instance starts with; by default, the plan's. ExpandStorage grows it."),
  parameters: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('For PostgreSQL: database, owner and backup.'),
};

export const serviceNameRule = (field: string) => ({
  rule: `${field}.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')`,
  message:
    'the name becomes part of host names: at most 63 lower-case letters, digits and hyphens, beginning with a letter',
});

const spec = z
  .object({
    classRef: named('the ManagedServiceClass').meta(fixed('The kind of service.')),
    planRef: named('the ManagedServicePlan').meta(fixed('Its size and terms.')),
    placement: placement.default({ mode: 'TenantCluster' }).meta(fixed('Where it runs.', ...placementRules)),
    connectivity: connectivity
      .default({ classRef: { name: 'tenant-native' } })
      .meta(fixed('How applications reach it.')),
    deletionPolicy: z
      .enum(DELETION_POLICIES)
      .default('Retain')
      .describe('What becomes of its data when it is deleted.'),
    deletionProtection: z
      .boolean()
      .optional()
      .describe('Refuses its deletion, unless its Project is terminating.'),
    ...choices,
    maintenance: z
      .object({
        applyImmediately: z.boolean().optional().describe('No plan has a window, so every edit is.'),
      })
      .optional()
      .describe('When edits are applied.'),
    retry: unsupported('a retry on request').optional(),
    restoreFrom: unsupported('a backup to start from').optional(),
    credentialInputs: z.array(unsupported('a credential input')).optional().describe('Not supported.'),
    executionProfileRef: unsupported('an execution profile').optional(),
  })
  .meta({
    description: 'What is asked for.',
    'x-kubernetes-validations': [
      ...refusing({
        credentialInputs:
          "credential inputs are not supported on tenant clusters; use a ServiceBinding for the engine's own credential",
        executionProfileRef: 'execution profiles are not supported on tenant clusters',
        retry: 'spec.retry is not supported, since a change that fails is retried by itself',
        restoreFrom: 'spec.restoreFrom is not supported; create a ServiceOperation of type RestoreToNew',
      }),
      ...unchanging('engineVersion', 'compute', 'storage').map((it) => ({
        ...it,
        message: 'cannot change; use the operation MinorUpgrade, Resize or ExpandStorage',
      })),
    ],
  });

const status = z
  .object({
    phase: z
      .enum([
        'Pending',
        'Rejected',
        'Placing',
        'Provisioning',
        'Ready',
        'Degraded',
        'Failed',
        'Deleting',
        'Retained',
      ])
      .describe('Its status, in one word.'),
    observedGeneration: z.int().describe('The metadata.generation that this is about.'),
    dataPlane: z.string().describe('The ServiceDataPlane that it was placed on.'),
    instanceNamespace: z.string().describe('Its namespace on the cluster.'),
    endpoints: z
      .array(
        z.object({
          name: z.string().describe('What a binding calls it.'),
          addresses: z
            .array(
              z.object({ host: z.string().describe('Its host name.'), port: z.int().describe('Its port.') }),
            )
            .describe('Where it is.'),
        }),
      )
      .describe('How applications on its cluster reach it.'),
    effectiveConfiguration: z
      .object({
        instances: z.int().describe('How many instances.'),
        cpu: z.string().describe('The CPU of each.'),
        memory: z.string().describe('The memory of each.'),
        storage: z.string().describe('The storage of each.'),
        imageName: z.string().optional().describe("The engine's image, if the hub has recorded one."),
        backupSchedule: z.string().describe('When it is backed up, as five cron fields in UTC.'),
        retentionDays: z.int().describe('How long a backup is kept.'),
      })
      .describe('Its latest revision, with all that operations have changed.'),
    lastBackup: z
      .object({
        name: z.string().describe('The ServiceBackup.'),
        completedAt: time('When it completed.'),
      })
      .describe('Its latest backup that has completed.'),
    recoveryWindow: z
      .object({
        earliest: time('Just after its oldest backup.'),
        latest: time(
          'Its log is known to be archived up to this time. Later times can be restored once it is archived.',
        ),
      })
      .describe('The times that it can be restored to.'),
    conditions: conditions('Accepted, Placed, Ready and BackupReady, and Stalled while that is true.'),
  })
  .partial()
  .describe('What the hub last observed.');

export type ServiceSpec = z.infer<typeof spec>;
export type ServiceStatus = z.infer<typeof status>;

export interface ManagedService extends KubeObject {
  spec: ServiceSpec;
  status?: ServiceStatus;
}

export const serviceResource: ResourceShape = {
  scope: 'Namespaced',
  shortNames: ['msvc'],
  columns: [
    column('Plan', '.spec.planRef.name'),
    column('Cluster', '.spec.placement.clusterRef.name'),
    column('Phase', '.status.phase'),
    column('Reason', '.status.conditions[?(@.type=="Ready")].reason'),
  ],
  schema: z.object({ spec, status: statusUntilObserved(status) }).meta({
    description: "A service, such as a PostgreSQL database, that runs on the Project's own cluster.",
    'x-kubernetes-validations': [serviceNameRule('self.metadata.name')],
  }),
};
