import { z } from 'zod';
import { checked, column, type ResourceShape } from './fields.js';
import { ANNOTATION } from './names.js';
import type { KubeObject } from './objects.js';
import { resources, versions } from './tenant-cluster.js';
import { duration, schedule } from './tenant-guardrails.js';
import { isolationSpec } from './tenant-isolation.js';
import { rolloutSettings } from './tenant-rollout.js';
import { snapshotSchedule } from './tenant-snapshot.js';

const namespaceSelector = z
  .object({
    matchLabels: z.record(z.string(), z.string()).describe('Labels that the namespace must have.'),
    matchExpressions: z
      .array(
        z.object({
          key: z.string().describe('The key of a label.'),
          operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How it is compared.'),
          values: z.array(z.string()).optional().describe('For In and NotIn.'),
        }),
      )
      .describe('Further requirements, all of which must hold.'),
  })
  .partial()
  .describe('The namespaces in which it may be claimed. Empty means all.');

const propagatedLabel = checked(
  317,
  undefined,
  "self.matches('^([-.a-z0-9]+/)?[A-Za-z0-9]([-_.A-Za-z0-9]{0,61}[A-Za-z0-9])?$') && " +
    "!self.matches('^(tenure|tenure[.]dev|kubespaces[.]io|services[.]kube-dc[.]com|(pod-security[.])?kubernetes[.]io)/')",
  'must be the key of a label, and none that Tenure or Kubernetes acts on',
);

const spec = z
  .object({
    defaults: z
      .object({
        resources: resources('Its quota.'),
        vcluster: z.object(versions).describe('Its versions.'),
        sleepSchedule: schedule.omit({ awakeUntil: true }).describe('When it sleeps.'),
        expiresAfter: duration('Its lifetime, such as 72h or 30d.'),
      })
      .partial()
      .describe('For a tenant that leaves them out.'),
    limits: z
      .object({
        resources: resources('The largest quota.'),
        expiresAfter: duration(
          'The longest lifetime. It rules out deletionProtection, which would suspend it.',
        ),
      })
      .partial()
      .describe('What a tenant cannot exceed. Each is also the default where there is no other.'),
    isolation: isolationSpec.describe(
      'The least isolation of its tenants. Empty means baseline and Isolated.',
    ),
    values: z
      .record(z.string(), z.unknown())
      .describe('Chart values that no override can change, such as add-ons and OIDC flags.'),
    allowedOverrides: z
      .array(z.string().max(253))
      .max(100)
      .describe('The paths that valuesOverrides may set, or default for a safe list. Empty means none.'),
    expiryGrace: duration(
      "How long an expired or released tenant sleeps before its deletion. Empty means the operator's.",
    ),
    propagateLabels: z
      .array(propagatedLabel)
      .max(32)
      .describe("The keys of labels that are copied to a tenant's namespace, for cost tools."),
    rollout: rolloutSettings,
    snapshots: snapshotSchedule,
    namespaceSelector,
  })
  .partial()
  .describe('What its tenants get, and may ask for.');

export const tenantClassResource: ResourceShape = {
  scope: 'Cluster',
  columns: [
    column('Default', `.metadata.annotations.${ANNOTATION.defaultClass.replaceAll('.', '\\.')}`),
    column('CPU', '.spec.limits.resources.cpu'),
    column('Memory', '.spec.limits.resources.memory'),
    column('Lifetime', '.spec.limits.expiresAfter'),
  ],
  schema: z
    .object({ spec: spec.meta({ default: {} }) })
    .describe('A TenantClass is a standard kind of virtual cluster that an operator offers.'),
};

export interface TenantClass extends KubeObject {
  spec: z.infer<typeof spec>;
}
