/** Running an instance as its revision says. */
import { Namespaces, Secrets } from '../api/kinds.js';
import { ENABLED, INSTANCE_SECRET, SERVICES_LABEL } from '../api/services/names.js';
import { messageOf } from '../domain/text.js';
import { KubeError } from '../kube/errors.js';
import type { EngineStatus, InstanceState } from '../protocol/instance.js';
import { isRestore, refused, type Audience, type Order, type Refused } from '../protocol/instructions.js';
import { brief, type InstanceStore } from './instance-store.js';
import type { EngineObservation, Home } from '../families/adapter.js';
import { adapterFor } from '../families/index.js';

const failure = (message: string): EngineStatus => ({ state: 'Failed', message: brief(message) });

/** An empty database in the place of one that is lost would hide the loss. */
const LOST = failure(
  'the instance was deleted on the cluster, and is not created again; delete the service, and create another',
);

const AWAITING_BACKUP: EngineStatus = {
  state: 'Provisioning',
  message: 'waiting for its RestoreToNew operation to hand over the backup',
};

async function accept(store: InstanceStore, trust: Audience): Promise<Order<'Revision'> | Refused> {
  const order = await store.instruction('revision', trust);
  if (order.type === 'Refused') return order;
  if (order.type !== 'Revision') return refused('NotUnderstood', 'it is not a revision');
  if (!adapterFor(order.instance.family)) {
    return refused('UnknownFamily', `the runner has no adapter for ${order.instance.family}`);
  }
  const { revision = 0 } = store.state;
  return order.revision < revision
    ? refused('OlderRevision', `revision ${revision} has been applied already`)
    : order;
}

function engineStatus(
  instance: EngineObservation | undefined,
  before: InstanceState['engine'],
): EngineStatus {
  if (!instance) return LOST;
  const notReady = before?.state === 'Ready' || before?.state === 'Degraded' ? 'Degraded' : 'Provisioning';
  return {
    state: instance.state === 'NotReady' ? notReady : instance.state,
    message: brief(instance.message),
  };
}

/** Keeps the record of an instance that has been applied up to date, whatever its orders are. */
export async function follow(store: InstanceStore): Promise<void> {
  if (!store.engine) return;
  const { adapter, home } = store.engine;
  await store.note({ engine: engineStatus(await adapter.observe(store.kube, home), store.state.engine) });
}

/** Creates the instance's namespace, at most once. Returns the home, unless the namespace cannot be used. */
async function ensureNamespace(
  store: InstanceStore,
  { subject, instance }: Order<'Revision'>,
): Promise<Home | undefined> {
  const claim = store.state.claim ?? {
    family: instance.family,
    name: instance.name,
    namespace: subject.namespace,
  };
  if (!claim.namespaceUID) {
    await store.note({ claim });
    if ((await store.order('end')) !== undefined) return undefined;
  }
  const home = store.homeAt(claim);
  const metadata = {
    name: claim.namespace,
    labels: { ...home.labels, [SERVICES_LABEL.backupGuard]: ENABLED },
  };
  const namespace =
    (await store.namespace(claim.namespace)) ??
    (claim.namespaceUID ? undefined : await store.kube.create(Namespaces, { metadata }));
  if (namespace && !namespace.metadata.deletionTimestamp && store.owns(namespace)) {
    await store.note({ claim: { ...claim, namespaceUID: namespace.metadata.uid } });
    return home;
  }
  const foreign = namespace && !namespace.metadata.deletionTimestamp;
  await store.note({
    engine: foreign ? failure(`namespace ${claim.namespace} exists, and is not this instance's`) : LOST,
  });
  return undefined;
}

async function apply(store: InstanceStore, order: Order<'Revision'>, trust: Audience): Promise<void> {
  const { kube } = store;
  const { revision, instance } = order;
  const home = await ensureNamespace(store, order);
  if (!home) return;
  const adapter = adapterFor(instance.family);
  if (!adapter || (store.state.revision && !(await adapter.observe(kube, home)))) {
    return store.note({ engine: LOST });
  }

  const restoring = instance.restored && !store.state.revision;
  const restore = restoring ? await store.instruction('restore', trust) : undefined;
  const origin = isRestore(restore) && restore.revision <= revision ? restore : undefined;
  if (restoring && !origin) return store.note({ refusal: undefined, engine: AWAITING_BACKUP });

  await adapter.apply(kube, home, instance, store.state.revision ? undefined : { origin });
  const before = store.state.revision === revision ? store.state.engine : undefined;
  const engine = engineStatus(await adapter.observe(kube, home), before);
  // Before it is reported ready, so that a successful restore leaves no credential behind.
  if (instance.restored && engine.state === 'Ready') {
    await kube.remove(Secrets, { namespace: home.namespace, name: INSTANCE_SECRET.restore });
  }
  await store.note({ revision, refusal: undefined, engine });
}

/** A refused revision changes nothing that runs. */
export async function serveRevision(store: InstanceStore, trust: Audience): Promise<void> {
  const order = await accept(store, trust);
  if (order.type === 'Refused') {
    if (order.reason !== 'Missing' || store.state.claim) await store.refuse(order);
    return follow(store);
  }
  try {
    await apply(store, order, trust);
  } catch (error) {
    if (error instanceof KubeError && !error.transient) {
      await store.note({ engine: failure(`the cluster refuses it: ${messageOf(error)}`) });
    }
    throw error;
  }
}
