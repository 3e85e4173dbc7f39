/** The fields that several resources of managed services have. */
import { z } from 'zod';
import { checked } from '../fields.js';

export const name = (description: string) => z.string().min(1).max(253).describe(description);

export const named = (what: string) => z.object({ name: name(`The name of ${what}.`) });

/** People write `17` as often as `"17"`. */
export const label = (description: string) =>
  z.union([z.int(), z.string()]).meta({ description, maxLength: 63, 'x-kubernetes-int-or-string': true });

export const image = (description: string) => z.string().max(1024).describe(description);

export const uid = (description: string) =>
  checked(
    36,
    description,
    "self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')",
    "must be a UID, as kubectl get -o jsonpath='{.metadata.uid}' prints it",
  );

export const names = (description: string) =>
  z.array(z.string().min(1).max(63)).max(64).describe(description);

/** An operator's explanation, which is kept as a record. */
export const reason = (description: string) =>
  checked(1024, description, "self == '' || self.trim() != ''", 'must give a reason in words');

export const httpsUrl = checked(
  2048,
  undefined,
  "self.matches('^https://[^/ @]+(/[^ ]*)?$')",
  'must be an https:// URL, with no login in it',
);

export const serviceRef = z
  .object({ name: name('Its name.'), uid: uid('Its UID.') })
  .describe('The ManagedService.');

export const DELETION_POLICIES = ['Retain', 'Delete', 'SnapshotAndDelete'] as const;

export const immutable = (
  description: string,
  message: string,
  ...more: { rule: string; message: string }[]
) => ({
  description,
  'x-kubernetes-validations': [{ rule: 'self == oldSelf', message }, ...more],
});

export const binding = z
  .object({
    clusterUID: uid('The UID of the Cluster API Cluster, or of the Tenant.'),
    controlPlaneUID: uid("The UID of the TenantControlPlane, or of the Tenant's namespace."),
    hostNamespace: name("The name of the Tenant's namespace.").optional(),
    kubeSystemUID: uid("The UID of the cluster's kube-system namespace, once it has been read.").optional(),
  })
  .describe('The one incarnation of the cluster that this is about.');

export const archive = z
  .object({
    endpoint: z.string().max(2048).describe('The object store.'),
    bucket: z.string().max(255).describe("The Project's bucket."),
    claim: name('The claim that provides it, unless that is db-backups.').optional(),
    path: name("The place in it, which derives from the service's UID."),
    retentionDays: z.int().min(1).describe('How long a backup is kept.'),
    family: name('The family of the service.'),
    engineVersion: name('The version of its engine.'),
    database: name('Its first database.'),
    owner: name("That database's owner."),
    storage: name('The storage of each of its instances.'),
  })
  .describe("Where an instance's backups go, and what they are of.");

export const remoteRelease = z
  .object({
    state: z
      .enum(['NotStarted', 'Pending', 'Released', 'Superseded', 'IncarnationGone', 'Abandoned'])
      .describe('Pending is retried until it ends in one of the last four.'),
    remaining: z.array(z.string()).optional().describe('The objects that are still on the cluster.'),
    lastError: z.string().optional().describe('Why the last attempt failed.'),
  })
  .describe(
    "The removal of the runner's trust and guard from the cluster, after the registration has ended.",
  );

export type Archive = z.infer<typeof archive>;
export type DeletionPolicy = (typeof DELETION_POLICIES)[number];
export type Binding = z.infer<typeof binding>;
export type RemoteRelease = z.infer<typeof remoteRelease>;

/** A runner's report lists them all. */
export const MAX_INSTANCES_PER_PLANE = 500;
