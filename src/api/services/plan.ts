import { z } from 'zod';
import { column, quantity, type ResourceShape } from '../fields.js';
import type { KubeObject } from '../objects.js';
import { DELETION_POLICIES, httpsUrl, image, label, name, names } from './shared.js';

const serviceClass = z
  .object({
    family: name('The family whose adapter runs it. By default, the name of the class.'),
    description: z.string().max(1024).describe('What it is, for people.'),
  })
  .partial()
  .describe('The kind of service.');

export interface ServiceClass extends KubeObject {
  spec?: z.infer<typeof serviceClass>;
}

export const classResource: ResourceShape = {
  scope: 'Cluster',
  columns: [column('Family', '.spec.family')],
  schema: z
    .object({ spec: serviceClass.optional() })
    .describe('A kind of service that tenants can ask for, such as PostgreSQL.'),
};

const instances = (description: string) => z.int().min(1).max(99).default(1).describe(description);

const topology = z
  .object({
    minInstances: instances('The fewest.'),
    maxInstances: instances('The most.'),
    defaultInstances: instances('For a service that does not say.'),
  })
  .meta({
    description: 'How many instances a service may have.',
    'x-kubernetes-validations': [
      {
        rule: 'self.minInstances <= self.defaultInstances && self.defaultInstances <= self.maxInstances',
        message: 'needs minInstances <= defaultInstances <= maxInstances; each is 1 unless it is set',
      },
    ],
  });

const backup = z
  .object({
    enabled: z.boolean().describe('Whether services are backed up.'),
    schedule: z.string().max(128).describe('When, as five cron fields in UTC.'),
    retentionDays: z.int().min(1).max(3650).describe('How long a backup is kept.'),
    objectStoreSource: name('Where the bucket comes from: ProjectBucketClaim.'),
    objectStoreEndpoint: httpsUrl.describe('The object store. Use the same one in all tenant-cluster plans.'),
    objectBucketClaimName: name("The Project's claim, whose ConfigMap and Secret have this name too."),
  })
  .partial()
  .describe('Backups.');

const entitlements = z
  .object({
    publicLoadBalancer: z.boolean().describe('Exposure on a public load balancer.'),
    gateway: z.boolean().describe('Exposure on a Gateway.'),
    managedSecretDelivery: z.boolean().describe('Delivery of credentials as ManagedSecrets.'),
  })
  .partial()
  .describe('What else services may ask for. A tenant-cluster plan may have none of it.');

const forTenantClusters = (rule: string, fieldPath: string, needs: string) => ({
  rule: `!('TenantCluster' in self.allowedPlacementModes) || (${rule})`,
  fieldPath,
  message: `a tenant-cluster plan needs ${needs}`,
});

const TENANT_PLAN_RULES = [
  forTenantClusters(
    'size(self.allowedPlacementModes) == 1',
    '.allowedPlacementModes',
    'TenantCluster as its only mode',
  ),
  forTenantClusters(
    "self.?minIsolation.orValue('') == 'TenantCluster'",
    '.minIsolation',
    'TenantCluster here',
  ),
  forTenantClusters(
    "self.?allowedConnectivityClasses.orValue([]) == ['tenant-native']",
    '.allowedConnectivityClasses',
    '[tenant-native] here',
  ),
  forTenantClusters(
    "self.?backup.?enabled.orValue(false) && self.backup.?objectStoreSource.orValue('') == 'ProjectBucketClaim' && has(self.backup.objectStoreEndpoint)",
    '.backup',
    'enabled: true, objectStoreSource: ProjectBucketClaim and an HTTPS objectStoreEndpoint here',
  ),
  forTenantClusters(
    "has(self.requiredCapabilities) && 'projectObjectStore' in self.requiredCapabilities",
    '.requiredCapabilities',
    'projectObjectStore here',
  ),
  forTenantClusters(
    Object.keys(entitlements.shape)
      .map((it) => `!self.?entitlements.?${it}.orValue(false)`)
      .join(' && '),
    '.entitlements',
    'to do without these, since it can offer none',
  ),
  forTenantClusters(
    "has(self.support) && self.support.responsibilityText.trim() != ''",
    '.support',
    "a responsibilityText that states the tenant's part: node capacity, cluster health and the network",
  ),
];

const plan = z
  .object({
    classRef: z.object({ name: name('Its name.') }).describe('The ManagedServiceClass.'),
    revision: label('Names this edition of the plan.').optional(),
    engineVersion: label('The version of the engine, such as 17.'),
    engineImage: image("The engine's image. By default, its makers' own for that version.").optional(),
    allowedImages: z
      .array(image('An image whose tag begins with its version.'))
      .max(64)
      .optional()
      .describe('Further images, for MinorUpgrade.'),
    disabled: z.boolean().optional().describe('Takes no new service. Those that exist go on.'),
    minIsolation: name('The least isolation that a plane must have.').optional(),
    allowedPlacementModes: names('Where services may run. Tenure places only TenantCluster.').min(1),
    allowedConnectivityClasses: names('How applications may reach them.').optional(),
    requiredCapabilities: names('What a plane must advertise.').optional(),
    allowedDeletionPolicies: z
      .array(z.enum(DELETION_POLICIES))
      .min(1)
      .max(3)
      .default(['Retain'])
      .describe('What a service may have done with its data when it is deleted.'),
    maxInstancesPerProject: z
      .int()
      .min(0)
      .default(0)
      .describe('How many services a Project may hold; 0 is no limit.'),
    topology: topology.optional(),
    capacity: z
      .object({
        cpu: quantity('CPU.', 'cores').nonoptional(),
        memory: quantity('Memory.', 'bytes').nonoptional(),
        storage: quantity('Storage.', 'bytes').nonoptional(),
        storageClass: name("The class of that storage. By default, the cluster's default.").optional(),
        maxStorage: quantity('The most storage that a service may ask for.', 'bytes'),
        computeBounds: z
          .object({
            minCPU: quantity('The least CPU.', 'cores').nonoptional(),
            maxCPU: quantity('The most CPU.', 'cores').nonoptional(),
            minMemory: quantity('The least memory.', 'bytes').nonoptional(),
            maxMemory: quantity('The most memory.', 'bytes').nonoptional(),
          })
          .optional()
          .describe('What a service may ask for in place of cpu and memory.'),
      })
      .describe('What each instance gets.'),
    operations: z
      .object({ allowed: names('Their types, such as Backup.') })
      .optional()
      .describe('The operations that may be asked for.'),
    backup: backup.optional(),
    entitlements: entitlements.optional(),
    support: z
      .object({ responsibilityText: z.string().max(4096).describe('What the tenant is responsible for.') })
      .optional()
      .describe('Who looks after what.'),
  })
  .meta({ description: 'What is on offer.', 'x-kubernetes-validations': TENANT_PLAN_RULES });

export interface Plan extends KubeObject {
  spec: z.infer<typeof plan>;
}

export const planResource: ResourceShape = {
  scope: 'Cluster',
  columns: [column('Class', '.spec.classRef.name'), column('Disabled', '.spec.disabled', 'boolean')],
  schema: z
    .object({ spec: plan })
    .describe('A size and a set of terms in which a class of service is offered.'),
};
