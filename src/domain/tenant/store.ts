/** Where a control plane keeps its data, by the values of its release. */
import { canonical, valueAt, type JsonMap } from '../json.js';

/** In the order in which vCluster chooses. With none enabled, it uses SQLite. */
const TYPES = {
  'etcd.embedded': 'embedded etcd',
  'etcd.external': 'an external etcd',
  'etcd.deploy': 'a deployed etcd',
  'database.embedded': 'SQLite',
  'database.external': 'an external database',
} as const;

type StorePath = keyof typeof TYPES;

export interface Store {
  type: (typeof TYPES)[StorePath];
  /** Its address or its volume, without a login. Absent if the data lasts only as long as a pod. */
  place?: string;
}

const storeValue = (values: JsonMap, path: string) => valueAt(values, `controlPlane.backingStore.${path}`);

/** A data source without its login and its options, which can change while the data stays. */
const addressIn = (source: unknown): string =>
  typeof source === 'string' ? source.replace(/^.*@/s, '').replace(/\?.*$/s, '') : '';

function volumeOf(persistence: unknown): string | undefined {
  const [volume, templates] = ['dataVolume', 'volumeClaimTemplates'].map((key) => {
    const list = valueAt(persistence, key);
    return Array.isArray(list) && list.length > 0 ? list : undefined;
  });
  if (volume) return canonical(volume);
  const enabled = valueAt(persistence, 'volumeClaim.enabled');
  // A null removes the chart's default.
  return (templates ?? [undefined, true, 'true', 'auto'].some((it) => it === enabled)) ? 'claim' : undefined;
}

function placeOf(values: JsonMap, path: StorePath): string | undefined {
  const setting = (key: string) => storeValue(values, `${path}.${key}`);
  switch (path) {
    case 'etcd.external':
      return addressIn(setting('endpoint'));
    case 'database.external':
      return canonical([addressIn(setting('dataSource')), setting('connector') ?? '']);
    case 'etcd.deploy':
      return setting('statefulSet.enabled') === false
        ? 'elsewhere'
        : volumeOf(setting('statefulSet.persistence'));
    case 'etcd.embedded':
    case 'database.embedded': {
      const volume = volumeOf(valueAt(values, 'controlPlane.statefulSet.persistence'));
      return volume && volume + addressIn(setting('dataSource'));
    }
  }
}

export function storeOf(values: JsonMap): Store {
  const paths = Object.keys(TYPES) as StorePath[];
  const path = paths.find((it) => storeValue(values, `${it}.enabled`) === true) ?? 'database.embedded';
  return { type: TYPES[path], place: placeOf(values, path) };
}

/** What the status records of it, in case Helm's records are deleted. Any other place may be a secret. */
export const typeOnClaim = ({ type, place }: Store): string | undefined =>
  place === 'claim' ? type : undefined;

export function recordedStore(recorded: string | undefined): Store | undefined {
  const type = Object.values(TYPES).find((it) => it === recorded);
  return type && { type, place: 'claim' };
}

/** Whether the control plane keeps its data in a pod alone. */
export const isVolatile = (values: JsonMap): boolean => storeOf(values).place === undefined;

/** vCluster refuses to start with these values. */
export function* storeFaults(values: JsonMap): Generator<string> {
  const path = 'controlPlane.statefulSet.highAvailability.replicas';
  if (storeOf(values).type === 'SQLite' && Number(valueAt(values, path)) > 1) {
    yield `${path} in spec.vcluster.valuesOverrides must be 1 with SQLite; for more, create the Tenant with controlPlane.backingStore.etcd.deploy.enabled: true`;
  }
}

/** Why these values would start the control plane empty. vCluster then deletes all that it had synced, volumes included. */
export function abandonmentFault(installed: Store, values: JsonMap): string | undefined {
  const { type, place } = storeOf(values);
  const migrates =
    installed.type === 'a deployed etcd' &&
    type === 'embedded etcd' &&
    storeValue(values, 'etcd.embedded.migrateFromDeployedEtcd') === true;
  if (migrates || (type === installed.type && place === (installed.place ?? place))) return undefined;
  const change =
    type === installed.type
      ? `take ${type} from its volume or address`
      : `switch from ${installed.type} to ${type}`;
  return `spec.vcluster.valuesOverrides would ${change}, and the virtual cluster would start empty and delete its volumes; undo that change, or create another Tenant`;
}
