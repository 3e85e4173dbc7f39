import pLimit from 'p-limit';
import { ConfigMaps, metadataOf, Namespaces, type Kind } from '../api/kinds.js';
import type { KubeObject } from '../api/objects.js';
import { RUNNER, SERVICES_LABEL } from '../api/services/names.js';
import { backoff } from '../domain/backoff.js';
import { messageOf } from '../domain/text.js';
import { KeyedMutex } from '../domain/keyed-mutex.js';
import type { Selection } from '../kube/client.js';
import { shortDigestOf } from '../kube/ids.js';
import { Watch, type WatchContext } from '../kube/watch.js';
import type { BindingState } from '../protocol/binding.js';
import { HUB_ORDER_PREFIX, instanceOf } from '../protocol/instance.js';
import { MAX_DIGESTS } from '../protocol/report.js';
import type { Trust } from '../protocol/trust.js';
import { serveRevision } from './apply.js';
import { serveBackups } from './backups.js';
import { serveBinding } from './bindings.js';
import { InstanceStore } from './instance-store.js';
import { Challenges } from './challenges.js';
import { keepFence, serveEnd } from './end.js';
import { serveRotation } from './rotation.js';
import { ADAPTERS } from '../families/index.js';

const CONCURRENCY = 4;
const RETRY = { firstMs: 250, maxMs: 60_000 };
const MAX_RESYNC_MS = 15_000;
/** How long a deleted Secret stays in the report, for a hub that had not withdrawn its order. */
const TAKEN_BACK_MS = 60_000;
const FOREIGN = ['EarlierGeneration', 'WrongAudience'];

/** Follows the hub's orders for every instance and binding, until the trust record changes. */
export class Instances {
  readonly #challenges = new Challenges();
  readonly #mutex = new KeyedMutex();
  readonly #limit = pLimit(CONCURRENCY);
  readonly #waiting = new Set<string>();
  readonly #bindings = new Set<string>();
  readonly #working = new Set<Promise<void>>();
  readonly #retries = new Map<string, { failures: number; timer: NodeJS.Timeout }>();

  constructor(
    private readonly context: WatchContext & { stop: AbortSignal },
    private readonly trust: Trust,
    /** For the report: a digest of the records of each instance that is still managed. */
    private readonly digests: Map<string, string>,
    private readonly onDigests: () => void,
  ) {}

  async run(): Promise<void> {
    const labelled = { labelSelector: SERVICES_LABEL.instance };
    const byLabel = ({ metadata }: KubeObject) => metadata.labels?.[SERVICES_LABEL.instance];
    // The runner's own writes to its records are not relevant changes, but their deletion is.
    const recordVersion = ({ metadata }: KubeObject) =>
      metadata.name.startsWith(HUB_ORDER_PREFIX) ? metadata.resourceVersion : '';
    await Promise.all([
      this.#follow(
        ConfigMaps,
        { namespace: RUNNER.namespace },
        ({ metadata }) => instanceOf(metadata.name),
        recordVersion,
      ),
      ...[Namespaces, ...ADAPTERS.flatMap(({ kinds }) => kinds)].map((kind) =>
        this.#follow(kind, labelled, byLabel),
      ),
      // Those that a schedule starts have none of the instance's labels.
      ...ADAPTERS.map(({ backups }) =>
        this.#follow(
          backups.kind,
          { labelSelector: `!${SERVICES_LABEL.acknowledged}` },
          ({ metadata }) => /^msvc-.*-([0-9a-f]{20})$/.exec(metadata.namespace ?? '')?.[1],
        ),
      ),
    ]);
    await Promise.all(this.#working);
    for (const { timer } of this.#retries.values()) clearTimeout(timer);
  }

  #follow(
    kind: Kind,
    selection: Selection,
    idOf: (object: KubeObject) => string | undefined,
    versionOf = ({ metadata }: KubeObject) => metadata.resourceVersion,
  ): Promise<void> {
    return new Watch(this.context, {
      kind: metadataOf(kind),
      selection,
      optional: true,
      summarize(object) {
        const id = idOf(object);
        return id && /^[0-9a-f]{20}$/.test(id) ? { id, version: versionOf(object) } : undefined;
      },
      onChange: ({ before, after }) => {
        const id = (after ?? before)?.id;
        if (id && before?.version !== after?.version) this.#wake(id);
      },
    }).run(this.context.stop);
  }

  #wake(id: string): void {
    if (this.#waiting.has(id) || this.context.stop.aborted) return;
    this.#waiting.add(id);
    const work = this.#mutex.run(id, () => this.#limit(() => this.#attempt(id)));
    this.#working.add(work);
    void work.finally(() => this.#working.delete(work));
  }

  async #attempt(id: string): Promise<void> {
    const { kube, log, stop } = this.context;
    this.#waiting.delete(id);
    if (stop.aborted) return;
    const { failures = 0, timer } = this.#retries.get(id) ?? {};
    clearTimeout(timer);
    this.#retries.delete(id);
    const store = new InstanceStore(kube, id);
    try {
      const binding = await serveBinding(store, this.trust);
      if (binding) this.#keepCurrent(id, binding);
      else this.#digestInstance(store, await this.#serve(store));
    } catch (error) {
      if (failures === 0) {
        log.warn({ instance: id, cause: messageOf(error) }, 'cannot serve an instance; will try again');
      }
      if (store.state.engine) this.#digestInstance(store, false);
      this.#retries.set(id, {
        failures: failures + 1,
        timer: setTimeout(this.#wake.bind(this, id), backoff(failures + 1, RETRY)),
      });
    }
  }

  /** A fence takes precedence over an order to end, and that over a revision. Returns whether the instance is done. */
  async #serve(store: InstanceStore): Promise<boolean> {
    const [fence, end] = await Promise.all([
      store.read(store.records.fence),
      store.order('end'),
      store.open(),
    ]);
    if (fence) return keepFence(store, fence.policy);
    if (end === undefined) {
      await serveRevision(store, this.trust);
      if (await serveRotation(store, this.trust)) for (const id of this.#bindings) this.#wake(id);
    } else if (await serveEnd(store, end, this.trust, this.#challenges)) return true;
    if (store.state.refusal?.reason !== 'Detached') await serveBackups(store, this.trust);
    return false;
  }

  /** A binding is resynced on a timer, since watching Secrets would need the right to list them all. */
  #keepCurrent(id: string, binding: BindingState | 'Ended' | 'TakenBack'): void {
    const delivered = typeof binding === 'object' && binding.reason === 'CredentialDelivered';
    this.#setDigest(id, binding === 'Ended' || delivered ? undefined : { binding });
    if (typeof binding === 'object') this.#bindings.add(id);
    else this.#bindings.delete(id);
    if (binding === 'Ended') return;
    const resyncMs = Math.min(this.trust.heartbeatMs, MAX_RESYNC_MS) / (delivered ? 1 : 5);
    const delayMs = binding === 'TakenBack' ? TAKEN_BACK_MS : resyncMs;
    this.#retries.set(id, { failures: 0, timer: setTimeout(this.#wake.bind(this, id), delayMs) });
  }

  #digestInstance({ id, state }: InstanceStore, finished: boolean): void {
    const ours =
      !finished && !FOREIGN.includes(state.refusal?.reason ?? '') && (state.claim ?? state.refusal);
    // A new challenge need not wake the hub, which is already polling for it.
    this.#setDigest(id, ours ? { ...state, challenge: undefined } : undefined);
  }

  #setDigest(id: string, content: object | undefined): void {
    const before = this.digests.get(id);
    if (!content) this.digests.delete(id);
    else if (before || this.digests.size < MAX_DIGESTS) {
      this.digests.set(id, shortDigestOf(content));
    }
    if (this.digests.get(id) !== before) this.onDigests();
  }
}
