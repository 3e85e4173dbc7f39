import { LRUCache } from 'lru-cache';
import { resourceName, type Kind } from '../api/kinds.js';
import { pathOf } from '../api/names.js';
import type { KubeObject, Ref } from '../api/objects.js';

const MAX_OBJECTS = 2000;

const keyOf = (kind: Kind, ref: Ref): string => `${resourceName(kind)} ${pathOf(ref)}`;

/**
 * The objects that watches have brought last, each as of the last event. It never shows that an object is absent, and
 * is for reads that a later event of the same watch would have repeated, or whose write has a precondition.
 */
export class Mirror {
  readonly #objects = new LRUCache<string, KubeObject>({ max: MAX_OBJECTS });

  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): T | undefined {
    return this.#objects.get(keyOf(kind, ref)) as T | undefined;
  }

  put(kind: Kind, object: KubeObject): void {
    // A write without them leaves them as they are, and they are most of an object's size.
    const metadata = { ...object.metadata, managedFields: undefined };
    this.#objects.set(keyOf(kind, metadata), { ...object, metadata });
  }

  /** Without `ref`, every object of the kind. */
  forget(kind: Kind, ref?: Ref): void {
    const all = () => [...this.#objects.keys()].filter((key) => key.startsWith(`${resourceName(kind)} `));
    for (const key of ref ? [keyOf(kind, ref)] : all()) this.#objects.delete(key);
  }
}
