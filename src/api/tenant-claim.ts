import { z } from 'zod';
import { column, statusUntilObserved, time, type ResourceShape } from './fields.js';
import type { KubeObject } from './objects.js';
import { clusterSpec } from './tenant-cluster.js';
import { guardrailSpec } from './tenant-guardrails.js';
import { snapshotSchedule } from './tenant-snapshot.js';
import { RUNNING_COLUMNS, tenantStatus } from './tenant.js';

const MAX_NAME_LENGTH = 63;

const spec = z
  .object({
    className: z
      .string()
      .max(253)
      .optional()
      .describe('Its TenantClass. Empty means the default one. It cannot change.'),
    reclaimPolicy: z
      .enum(['Retain', 'Delete'])
      .optional()
      .describe(
        'What happens when the claim is deleted. With Retain, the default, the cluster sleeps for a grace period, in ' +
          'which a claim of the same name gets it back. With Delete it is deleted at once.',
      ),
    ...clusterSpec,
    ...guardrailSpec,
    snapshots: snapshotSchedule,
  })
  .meta({
    description: 'The virtual cluster that is wanted.',
    default: {},
    'x-kubernetes-validations': [
      {
        rule: 'has(self.className) ? has(oldSelf.className) && self.className == oldSelf.className : !has(oldSelf.className)',
        fieldPath: '.className',
        message: 'cannot change; create another claim',
      },
    ],
  });

const status = tenantStatus
  .omit({
    kubeconfigSecretRef: true,
    overridesWarning: true,
    inventory: true,
    storage: true,
    dataLoss: true,
    restore: true,
  })
  .extend({
    tenantName: z.string().describe('The Tenant that it is bound to.'),
    tenantCreatedAt: time('When that was created. Its lifetime counts from then.'),
    kubeconfigSecretName: z
      .string()
      .describe("The Secret beside the claim whose key config holds an administrator's kubeconfig."),
  })
  .partial()
  .describe("The Tenant's status, or why there is no Tenant.");

export const tenantClaimResource: ResourceShape = {
  scope: 'Namespaced',
  shortNames: ['tclaim'],
  columns: [
    column('Phase', '.status.phase'),
    ...RUNNING_COLUMNS,
    column('Expires', '.status.expiry.expiresAt'),
  ],
  selectableFields: ['.spec.className'],
  schema: z.object({ spec, status: statusUntilObserved(status) }).meta({
    description: "A TenantClaim is a team's request for a virtual cluster of a class.",
    'x-kubernetes-validations': [
      {
        rule: `size(self.metadata.name) <= ${MAX_NAME_LENGTH}`,
        message: `metadata.name must have at most ${MAX_NAME_LENGTH} characters`,
      },
    ],
  }),
};

export type ClaimStatus = z.infer<typeof status>;

export interface TenantClaim extends KubeObject {
  spec: z.infer<typeof spec>;
  status?: ClaimStatus;
}
