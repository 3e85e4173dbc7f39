import { LRUCache } from 'lru-cache';
import { resourceName, type Kind } from '../api/kinds.js';
import { pathOf } from '../api/names.js';
import type { Ref } from '../api/objects.js';

/** How old a read can be when the watch of its kind has gone silent. */
const MAX_AGE_MS = 5000;

const keyOf = (kind: Kind, ref?: Ref): string => `${resourceName(kind)} ${ref ? pathOf(ref) : ''}`;

/**
 * Reads of what every workflow needs and that seldom changes, such as the catalog. A watch forgets an object before it
 * wakes anyone for it, so whoever is woken reads it anew.
 */
export class RecentReads {
  readonly #reads = new LRUCache<string, Promise<unknown>>({ max: 1000, ttl: MAX_AGE_MS });

  /** Of one object, or without `ref` of the whole kind. All callers for one of these must read the same thing. */
  read<T>(kind: Kind, ref: Ref | undefined, read: () => Promise<T>): Promise<T> {
    const key = keyOf(kind, ref);
    const known = this.#reads.get(key);
    if (known) return known as Promise<T>;
    const reading = read();
    this.#reads.set(key, reading);
    reading.catch(() => this.#reads.delete(key));
    return reading;
  }

  /** Without `ref`, every object of the kind. */
  forget(kind: Kind, ref?: Ref): void {
    const list = keyOf(kind);
    const keys = ref ? [list, keyOf(kind, ref)] : [...this.#reads.keys()].filter((it) => it.startsWith(list));
    for (const key of keys) this.#reads.delete(key);
  }
}
