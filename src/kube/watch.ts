import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { resourceName, type Kind } from '../api/kinds.js';
import { pathOf } from '../api/names.js';
import type { KubeObject } from '../api/objects.js';
import { backoff } from '../domain/backoff.js';
import { messageOf } from '../domain/text.js';
import type { Kube, Selection } from './client.js';
import { hasStatus, KubeError, UnservedError } from './errors.js';

export interface Change<T, S> {
  before?: S;
  after?: S;
  /** The object itself, when the change is its creation and was seen as it happened. */
  created?: T;
}

export interface WatchSpec<T extends KubeObject, S> {
  kind: Kind<T>;
  selection?: Selection;
  /** What to remember of an object, or `undefined` for one of no interest. */
  summarize: (object: T) => S | undefined;
  /** Another object under the same name comes as a deletion and then a creation. */
  onChange: (change: Change<T, S>) => void;
  /** Called when the watch has caught up for the first time, or after a failure. */
  onSynced?: () => void;
  /** The kind's CRD may be missing without that being a problem of the watch. */
  optional?: boolean;
  /** Keeps its objects in the client's mirror. */
  mirrored?: boolean;
}

export interface WatchContext {
  kube: Kube;
  log: Logger;
  /** The API server is asked to end each watch after this long, so a longer silence is a dead connection. */
  periodMs: number;
}

const RETRY = { firstMs: 200, maxMs: 5_000 };
const STALE_AFTER_PERIODS = 1.25;
const DEAD_AFTER_PERIODS = 1.75;

/** Follows one kind by list and watch, through any failure, until it is told to stop. */
export class Watch<T extends KubeObject, S> {
  #known = new Map<string, { uid: string; summary: S }>();
  #version?: string;
  #failure?: string = 'not listed yet';
  #unserved = false;
  #heardAt?: number;

  constructor(
    private readonly context: WatchContext,
    private readonly spec: WatchSpec<T, S>,
  ) {}

  get resource(): string {
    return resourceName(this.spec.kind);
  }

  /** Since the API server was last heard, or else since the start; `undefined` before that. */
  get quietMs(): number | undefined {
    return this.#unserved && this.spec.optional ? 0 : this.#heardAt && Date.now() - this.#heardAt;
  }

  /** Why what this watch knows may be out of date. */
  get problem(): string | undefined {
    if (this.#unserved && this.spec.optional) return undefined;
    const { quietMs = 0 } = this;
    const silent = quietMs > this.context.periodMs * STALE_AFTER_PERIODS;
    const problem = this.#failure ?? (silent ? `silent for ${Math.round(quietMs / 1000)} s` : undefined);
    return problem && `watch of ${this.resource}: ${problem}`;
  }

  /** `path` is `namespace/name`, or the name of a cluster-scoped object. */
  get(path: string): S | undefined {
    return this.#known.get(path)?.summary;
  }

  summaries(): S[] {
    return Array.from(this.#known.values(), ({ summary }) => summary);
  }

  async run(stop: AbortSignal): Promise<void> {
    this.#heardAt = Date.now();
    let failures = 0;
    while (!stop.aborted) {
      const started = Date.now();
      try {
        await this.#follow(this.#version ?? (await this.#list()), stop);
      } catch (error) {
        this.#fail(error, stop);
      }
      // Whatever ends at once is paced, with or without an error.
      failures = Date.now() - started > this.context.periodMs / 2 ? 0 : failures + 1;
      if (failures > 0) {
        await sleep(backoff(failures, RETRY), undefined, { signal: stop }).catch(() => undefined);
      }
    }
  }

  async #list(): Promise<string> {
    const gone = new Set(this.#known.keys());
    let version = '';
    for await (const page of this.context.kube.pages(this.spec.kind, this.spec.selection ?? {})) {
      version = page.metadata.resourceVersion;
      this.context.kube.recent.forget(this.spec.kind);
      for (const object of page.items ?? []) {
        gone.delete(pathOf(object.metadata));
        this.#put(object);
      }
    }
    for (const path of gone) this.#drop(path);
    return (this.#version = version);
  }

  async #follow(resourceVersion: string, stop: AbortSignal): Promise<void> {
    const { kube, periodMs } = this.context;
    const connection = new AbortController();
    const close = () => {
      connection.abort('the watch went silent');
    };
    const silence = setTimeout(close, periodMs * DEAD_AFTER_PERIODS);
    stop.addEventListener('abort', close);
    try {
      stop.throwIfAborted();
      const query = {
        ...this.spec.selection,
        resourceVersion,
        timeoutSeconds: String(Math.ceil(periodMs / 1000)),
      };
      const onOpen = this.#connected.bind(this);
      for await (const { type, object } of kube.watch(this.spec.kind, query, {
        signal: connection.signal,
        onOpen,
      })) {
        if (type === 'ERROR') throw new KubeError(object.message, object.code);
        silence.refresh();
        this.#heardAt = Date.now();
        if (type !== 'BOOKMARK') kube.recent.forget(this.spec.kind, object.metadata);
        if (type === 'DELETED' && this.spec.mirrored) kube.mirror.forget(this.spec.kind, object.metadata);
        if (type === 'DELETED') this.#drop(pathOf(object.metadata));
        else if (type !== 'BOOKMARK') this.#put(object, type === 'ADDED');
        this.#version = object.metadata.resourceVersion;
      }
    } finally {
      clearTimeout(silence);
      stop.removeEventListener('abort', close);
    }
  }

  #connected(): void {
    this.#heardAt = Date.now();
    if (this.#failure === undefined) return;
    this.#failure = undefined;
    this.#unserved = false;
    this.context.log.debug({ resource: this.resource }, 'watching');
    this.spec.onSynced?.();
  }

  #fail(error: unknown, stop: AbortSignal): void {
    if (stop.aborted) return;
    if (this.spec.mirrored) this.context.kube.mirror.forget(this.spec.kind);
    // After a lost connection the watch can go on where it was. After an answer that refuses it (410 when the
    // version is too old, 504 when etcd was restored to an earlier one), only a list finds what was missed.
    if (!hasStatus(error, 0, 429)) this.#version = undefined;
    const failure = messageOf(error);
    if (failure !== this.#failure) {
      const routine = hasStatus(error, 410) || (error instanceof UnservedError && this.spec.optional);
      const level = routine ? 'info' : 'warn';
      this.context.log[level]({ resource: this.resource, cause: failure }, 'watch interrupted; retrying');
    }
    this.#failure = failure;
    this.#unserved = error instanceof UnservedError;
  }

  #put(object: T, justCreated = false): void {
    const path = pathOf(object.metadata);
    if (this.spec.mirrored) this.context.kube.mirror.put(this.spec.kind, object);
    const after = this.spec.summarize(object);
    if (after === undefined || this.#known.get(path)?.uid !== object.metadata.uid) this.#drop(path);
    if (after === undefined) return;
    const before = this.get(path);
    this.#known.set(path, { uid: object.metadata.uid, summary: after });
    this.spec.onChange({ before, after, created: justCreated ? object : undefined });
  }

  #drop(path: string): void {
    const before = this.get(path);
    if (this.#known.delete(path)) this.spec.onChange({ before });
  }
}
