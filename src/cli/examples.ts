/** Applies the files of `examples` to a cluster. */
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseAllDocuments } from 'yaml';
import {
  ConfigMaps,
  Namespaces,
  ResourceQuotas,
  RoleBindings,
  Secrets,
  Tenants,
  type Kind,
} from '../api/kinds.js';
import type { Draft, KubeObject } from '../api/objects.js';
import { RESOURCES } from '../api/resources.js';
import { KdcClusters, Planes, Plans } from '../api/services/kinds.js';
import type { ServiceBinding } from '../api/services/binding.js';
import { valueAt } from '../domain/json.js';
import type { StoreKey } from '../domain/snapshot/store.js';
import { BUCKET_KEYS, SERVICES_NAME } from '../api/services/names.js';
import { identityOf, type Identity } from '../domain/tenant/identity.js';
import { retryingConflicts, type Kube } from '../kube/client.js';
import { hasStatus } from '../kube/errors.js';
import { packaged } from '../sandbox/paths.js';
import type { Kubelet } from '../sandbox/fakes/kubelet.js';

const TIMEOUT_MS = 90_000;
const KINDS: Kind[] = [
  Namespaces,
  ConfigMaps,
  Secrets,
  RoleBindings,
  ResourceQuotas,
  KdcClusters,
  ...RESOURCES.map(({ kind }) => kind),
];

export interface Stage {
  /** A real cluster has no fake kubelet. */
  stack: { cluster: { kube: Kube }; kubelet?: Kubelet };
  timeoutMs?: number;
  say: (step: string) => void;
  stop: AbortSignal;
}

async function read(name: string, fill: (text: string) => string = String) {
  const documents = parseAllDocuments(fill(await readFile(packaged(`examples/${name}`), 'utf8')));
  const drafts = documents.map((document) => document.toJS() as Draft<KubeObject> & { kind: string });
  return drafts.flatMap((draft) =>
    KINDS.filter(({ kind }) => kind === draft.kind).map((kind) => ({ kind, draft })),
  );
}

/** Creates what is missing, and returns the last object. */
async function apply(
  { stack: { cluster }, say }: Stage,
  name: string,
  fill?: (text: string) => string,
): Promise<KubeObject> {
  let last: KubeObject | undefined;
  let announced = false;
  for (const { kind, draft } of await read(name, fill)) {
    last = await cluster.kube.get(kind, draft.metadata);
    if (!last && !announced) say(`Applying examples/${name}`);
    announced ||= !last;
    last ??= await cluster.kube.create(kind, draft);
  }
  if (!last) throw new Error(`examples/${name} is empty`);
  return last;
}

/** Returns the first result, or `undefined` after the timeout. */
export async function poll<T>(
  { stop, timeoutMs = TIMEOUT_MS }: Stage,
  check: () => Promise<T | undefined>,
): Promise<T | undefined> {
  for (const giveUpAt = Date.now() + timeoutMs; Date.now() < giveUpAt;) {
    const answer = await check();
    if (answer !== undefined) return answer;
    await sleep(100, undefined, { signal: stop });
  }
  return undefined;
}

/** Creates the example tenant unless it exists, and returns its identity if it becomes ready. */
export async function exampleTenant(stage: Stage): Promise<Identity | undefined> {
  const { cluster, kubelet } = stage.stack;
  const ready = await poll(stage, async () => {
    const tenant = await cluster.kube.get(Tenants, (await apply(stage, 'tenant.yaml')).metadata);
    if (tenant?.status?.phase === 'Failed') return false;
    const identity = tenant?.status?.phase === 'Ready' ? identityOf(tenant) : undefined;
    return identity && kubelet?.runsPodIn(identity.namespace) !== false ? identity : undefined;
  });
  return ready === false ? undefined : ready;
}

/** Offers the classes, and sets up a team that claims a cluster. */
export async function exampleClaim(stage: Stage): Promise<void> {
  await apply(stage, 'classes.yaml');
  const { metadata } = await apply(stage, 'team.yaml');
  // The team's quota refuses a claim until it is counted, and Kubernetes takes up to 5 minutes to count a new kind.
  const { kube } = stage.stack.cluster;
  await retryingConflicts(async () => {
    const quota = await kube.get(ResourceQuotas, metadata);
    const hard = quota?.spec.hard ?? {};
    const used = {
      ...Object.fromEntries(Object.keys(hard).map((key) => [key, '0'])),
      ...quota?.status?.used,
    };
    if (quota) await kube.patch(ResourceQuotas, quota, { status: { hard, used } });
  });
  // Admission reads quotas from a cache.
  const isUncounted = (error: unknown) =>
    hasStatus(error, 403) && error.message.includes('status unknown for quota');
  await poll(stage, () =>
    apply(stage, 'claim.yaml').catch((error: unknown) => {
      if (!isUncounted(error)) throw error;
      return undefined;
    }),
  );
}

export async function exampleCatalog(stage: Stage, objectStore: string): Promise<void> {
  const { kube } = stage.stack.cluster;
  const plan = await kube.get(
    Plans,
    (await apply(stage, 'catalog.yaml', (text) => text.replace('https://objects.example', objectStore)))
      .metadata,
  );
  // The store has another port than last time if that one was taken.
  if (plan?.spec.backup?.objectStoreEndpoint?.startsWith('https://127.0.0.1:')) {
    await kube.patch(Plans, plan, { spec: { backup: { objectStoreEndpoint: objectStore } } });
  }
}

/** Publishes the catalog and opts a cluster in. Consent is given once: a grant that was deleted stays deleted. */
export async function examplePlane(stage: Stage, objectStore: string): Promise<void> {
  const { kube } = stage.stack.cluster;
  await exampleCatalog(stage, objectStore);
  const { uid } = (await apply(stage, 'cluster.yaml')).metadata;
  await apply(stage, 'bucket.yaml');
  const registration = (await kube.get(Planes, { name: SERVICES_NAME.plane.of(uid) }))?.status?.registration;
  if (!registration?.grantRef) await apply(stage, 'grant.yaml', (text) => text.replace('CLUSTER_UID', uid));
}

/** The bucket of the example Project, with its key. */
export async function exampleBucket(): Promise<Record<string, StoreKey>> {
  const [configMap, secret] = (await read('bucket.yaml')).map(({ draft }) => draft);
  const keyPart = (name: string) => String(valueAt(secret, `stringData.${name}`));
  const key = { accessKeyId: keyPart(BUCKET_KEYS.id), secretAccessKey: keyPart(BUCKET_KEYS.secret) };
  return { [String(valueAt(configMap, 'data.BUCKET_NAME'))]: key };
}

export const exampleBinding = (stage: Stage) => apply(stage, 'binding.yaml') as Promise<ServiceBinding>;

export const exampleService = (stage: Stage): Promise<unknown> => apply(stage, 'service.yaml');
