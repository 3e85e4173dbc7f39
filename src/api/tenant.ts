import { z } from 'zod';
import { column, conditions, statusUntilObserved, time, validated, type ResourceShape } from './fields.js';
import { NAME, SYSTEM_NAMESPACES } from './names.js';
import type { KubeObject } from './objects.js';
import { clusterSpec } from './tenant-cluster.js';
import { guardrailSpec, guardrailStatus, schedule } from './tenant-guardrails.js';
import { isolationSpec, isolationStatus } from './tenant-isolation.js';
import { restoreHold } from './tenant-restore.js';
import { snapshotSchedule } from './tenant-snapshot.js';

const MAX_NAME_LENGTH = 40;

const claimRef = z
  .object({
    namespace: z.string().describe("The claim's namespace."),
    name: z.string().describe("The claim's name."),
    namespaceUID: z.string().describe('Only a claim in the namespace with this UID can bind it.'),
    releasedAt: time('When the claim was deleted. The tenant expires then.').optional(),
  })
  .optional()
  .describe('The TenantClaim that it belongs to, whose spec overwrites this one. Tenure sets it.');

const classTerms = z
  .object({
    expiresAfter: z.string().describe('Its lifetime if its spec gives none. Absent means for ever.'),
    maxExpiresAfter: z.string().describe('The longest lifetime that its spec may give.'),
    expiryGrace: z.string().describe('How long it sleeps between its expiry and its deletion.'),
    sleepSchedule: z
      .object({
        sleep: z.string().describe('When it goes to sleep.'),
        wake: z.string().describe('When it wakes.'),
        timeZone: schedule.shape.timeZone,
      })
      .describe('Its schedule if its spec gives none.'),
  })
  .partial()
  .describe(
    'The times that it has from its class. An edit of the class makes none of the durations shorter.',
  );

export const tenantSpec = z
  .object({
    owner: z.string().min(1).describe('Who the tenant belongs to, such as an email address. Only recorded.'),
    className: z.string().max(253).optional().describe('The TenantClass that gives it defaults and limits.'),
    claimRef,
    targetNamespace: validated(
      63,
      'The host namespace that holds the virtual cluster, and is deleted with the Tenant. ' +
        'Empty means kubespaces-tenant-<name>. It cannot change.',
      {
        rule: "self.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$')",
        message: 'must be a namespace name: lower-case letters, digits and inner hyphens',
      },
      {
        rule: `!(self in ${JSON.stringify(SYSTEM_NAMESPACES)})`,
        message: 'belongs to the cluster, and cannot be handed over to a tenant',
      },
    ).optional(),
    ...clusterSpec,
    isolation: isolationSpec,
    ...guardrailSpec,
    snapshots: snapshotSchedule,
    deletionPolicy: z
      .enum(['Delete', 'SnapshotAndDelete', 'Retain'])
      .optional()
      .describe(
        'What its deletion does. Delete, the default, leaves nothing. SnapshotAndDelete first completes a snapshot of ' +
          'its objects, and still deletes the data of its volumes. Retain keeps its namespace, for tenure tenant adopt.',
      ),
  })
  .describe('The virtual cluster that is wanted.');

const inventoryEntry = z.object({
  kind: z
    .enum(['Namespace', 'ReferenceGrant', 'TLSRoute', 'Listener', 'ListenerSet', 'Certificate'])
    .describe(
      'What it is. A Certificate stands for its Secret too, and a ListenerSet for the copies of routes.',
    ),
  namespace: z.string().optional().describe('Its namespace; for a Listener, that of its Gateway.'),
  gateway: z.string().optional().describe('The Gateway that carries a Listener.'),
  name: z.string().describe('Its name.'),
  uid: z.string().optional().describe('Its UID, once it has been observed.'),
});

export const tenantStatus = z
  .object({
    phase: z
      .enum(['Pending', 'Provisioning', 'Ready', 'Sleeping', 'Deleting', 'Failed'])
      .describe('Where the tenant is in its life.'),
    message: z.string().describe('The phase in words: what is awaited, or what is wrong and how to fix it.'),
    conditions: conditions(
      'Ready, whose reason names the step that holds the tenant up, and Stalled and DataLost while they are true.',
    ),
    kubeconfigSecretRef: z
      .object({
        name: z.string().describe('The name of the Secret.'),
        key: z.string().describe('The key that holds the kubeconfig.'),
      })
      .partial()
      .describe("The kubeconfig's Secret in the tenant's namespace. Set while the virtual cluster serves."),
    apiServerUrl: z.string().describe('The public address of the API server, where API exposure is on.'),
    appsDomain: z.string().describe("The wildcard host of the tenant's apps, where apps exposure is on."),
    isolation: isolationStatus,
    className: z.string().describe('The class that applies.'),
    classTerms,
    chartVersion: z.string().describe('The version of the vCluster chart that last rolled out.'),
    kubernetesVersion: z.string().describe('The version of Kubernetes that last rolled out.'),
    revision: z
      .string()
      .describe(
        'The fleet revision that it should have: the chart, versions and values that it inherits. Rollouts change it.',
      ),
    observedRevision: z.string().describe('The fleet revision that this status is about.'),
    overridesWarning: z
      .string()
      .describe('The valuesOverrides that are applied though the policy does not allow them.'),
    observedGeneration: z.int().describe('The metadata.generation that this status is about.'),
    inventory: z
      .array(inventoryEntry)
      .describe(
        'What was created for the tenant, recorded before it is created. Teardown removes what is listed.',
      ),
    ...guardrailStatus,
    restore: restoreHold,
  })
  .partial()
  .describe('What the operator last observed.');

const namespaceOf = (object: string): string =>
  `(has(${object}.spec.targetNamespace) && ${object}.spec.targetNamespace != '' ? ` +
  `${object}.spec.targetNamespace : '${NAME.namespace.of('')}' + ${object}.metadata.name)`;

export const RUNNING_COLUMNS = [
  column('Class', '.status.className'),
  column('Chart', '.status.chartVersion'),
  column('Kubernetes', '.status.kubernetesVersion'),
];

export const tenantResource: ResourceShape = {
  scope: 'Cluster',
  shortNames: ['ten'],
  columns: [
    column('Owner', '.spec.owner'),
    column('Phase', '.status.phase'),
    column('API', '.status.apiServerUrl'),
    ...RUNNING_COLUMNS,
  ],
  selectableFields: ['.spec.owner', '.spec.className'],
  schema: z.object({ spec: tenantSpec, status: statusUntilObserved(tenantStatus) }).meta({
    description:
      'A Tenant is a virtual cluster, with the namespace, quota and public endpoints that go with it.',
    'x-kubernetes-validations': [
      {
        // On create only, so that a Tenant with an older kind of name can still be edited and deleted.
        optionalOldSelf: true,
        rule:
          `oldSelf.hasValue() || (size(self.metadata.name) <= ${MAX_NAME_LENGTH} && ` +
          "self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$'))",
        message:
          `metadata.name also names a Service, so it must start with a letter and have at most ${MAX_NAME_LENGTH} ` +
          'lower-case letters, digits and hyphens, with no dot',
      },
      {
        rule: `${namespaceOf('self')} == ${namespaceOf('oldSelf')}`,
        fieldPath: '.spec.targetNamespace',
        message:
          'cannot change, because the virtual cluster and its volume live there; create another Tenant',
      },
    ],
  }),
};

export type TenantSpec = z.infer<typeof tenantSpec>;
export type TenantStatus = z.infer<typeof tenantStatus>;
export type ClassTerms = z.infer<typeof classTerms>;
export type TenantPhase = NonNullable<TenantStatus['phase']>;
export type InventoryEntry = z.infer<typeof inventoryEntry>;

export type FailureReason =
  | 'InvalidSpec'
  | 'NamespaceFailed'
  | 'IsolationFailed'
  | 'QuotaFailed'
  | 'NetworkingFailed'
  | 'AppsNetworkingFailed'
  | 'ProvisioningFailed';

/** The reasons of the Ready condition. */
export type TenantReason =
  | 'Provisioning'
  | 'Provisioned'
  | 'FallingAsleep'
  | 'Asleep'
  | 'Restoring'
  | 'DeletionHeld'
  | 'Deleting'
  | FailureReason;

export interface Tenant extends KubeObject {
  spec: TenantSpec;
  status?: TenantStatus;
}
