/** Fleet revisions and the sources of their charts. They are Secrets, since values and addresses may hold passwords. */
import { LRUCache } from 'lru-cache';
import { metadataOf, Secrets } from '../api/kinds.js';
import { LABEL, MANAGER, NAME } from '../api/names.js';
import type { Draft, Secret } from '../api/objects.js';
import { attempt } from '../domain/attempt.js';
import { sameJson } from '../domain/json.js';
import type { Revision } from '../domain/rollout/revision.js';
import { textIn } from '../domain/secret.js';
import type { Kube } from './client.js';
import { withoutAnswer } from './errors.js';
import { revisionName } from './ids.js';

/** A remote source by its address, or a local chart as its archive in base64. */
export type StoredSource = { type: 'oci' | 'repository'; url: string } | { type: 'local'; archive: string };

const KEY = 'record';
const CACHED_MS = 600_000;
/** A record is written shortly before the first reference to it. */
const MIN_AGE_MS = 3_600_000;

export class FleetRecords {
  readonly #revisions = new LRUCache<string, Revision>({
    max: 2000,
    ttl: CACHED_MS,
    ignoreFetchAbort: true,
    fetchMethod: async (name) => {
      const revision = await this.#read<Revision>(NAME.revision.of(name));
      return revision && revisionName(revision) === name ? revision : undefined;
    },
  });

  constructor(
    private readonly kube: Kube,
    private readonly namespace: string,
  ) {}

  /** `undefined` if its Secret is missing or has been changed. */
  revision(name: string): Promise<Revision | undefined> {
    return this.#revisions.fetch(name);
  }

  /** Returns its name. */
  async saveRevision(revision: Revision): Promise<string> {
    const name = revisionName(revision);
    await this.#write(NAME.revision.of(name), revision);
    this.#revisions.set(name, revision);
    return name;
  }

  chartSource(id: string): Promise<StoredSource | undefined> {
    return this.#read(NAME.chartSource.of(id));
  }

  saveChartSource(id: string, source: StoredSource): Promise<void> {
    return this.#write(NAME.chartSource.of(id), source);
  }

  /** Deletes all but these revisions, the sources that they use, and the current source. */
  async keepOnly(names: string[], currentSource: string): Promise<void> {
    const { kube, namespace } = this;
    const revisions = await Promise.all(names.map((name) => this.revision(name)));
    const sources = [currentSource, ...revisions.flatMap((it) => it?.chart.id ?? [])];
    const kept = new Set([
      ...names.map((it) => NAME.revision.of(it)),
      ...sources.map((it) => NAME.chartSource.of(it)),
    ]);
    for (const secret of await kube.list(metadataOf(Secrets), {
      namespace,
      labelSelector: LABEL.fleetRecord,
    })) {
      const { name, creationTimestamp } = secret.metadata;
      if (kept.has(name) || kube.now() - Date.parse(creationTimestamp) < MIN_AGE_MS) continue;
      this.#revisions.delete(NAME.revision.baseOf(name) ?? '');
      await kube.delete(Secrets, secret);
    }
  }

  async #read<T>(name: string): Promise<T | undefined> {
    const secret = await this.kube.get(Secrets, { namespace: this.namespace, name });
    return attempt(() => JSON.parse(textIn(secret, KEY)) as T);
  }

  async #write(name: string, record: object): Promise<void> {
    if (sameJson(await this.#read(name), record)) return;
    const labels = { [LABEL.fleetRecord]: 'true', [LABEL.managedBy]: MANAGER };
    const draft: Draft<Secret> = {
      metadata: { namespace: this.namespace, name, labels },
      data: { [KEY]: Buffer.from(JSON.stringify(record)).toString('base64') },
    };
    await withoutAnswer(`write Secret ${name}`, this.kube.put(Secrets, draft));
  }
}
