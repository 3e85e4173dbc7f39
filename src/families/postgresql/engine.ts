import { Pods, VolumeClaims } from '../../api/kinds.js';
import type { Instance } from '../../api/services/deployment.js';
import { explain, findCondition } from '../../domain/conditions.js';
import { valueAt } from '../../domain/json.js';
import { bytes, parseQuantity } from '../../domain/quantity.js';
import { retryingConflicts, type Kube } from '../../kube/client.js';
import type { EngineObservation, FamilyAdapter, Place } from '../adapter.js';
import { backups } from './backups.js';
import { archiveSections, PREFERS_PLUGIN, recoverySections, S3_ENV, servesPlugin } from './barman.js';
import { credential, endpoints, rotate } from './credentials.js';
import { imageOf } from './images.js';
import { ObjectStores, PostgresClusters, PostgresSchedules, type PostgresCluster } from './kinds.js';
import { clusterRef, partsOf } from './mapping.js';
import { planFault, readParameters } from './parameters.js';

/** The phases that the operator does not leave by itself. */
const TERMINAL_PHASES = /unrecoverable|invalid image catalog/;
const DISK_FULL = 'Not enough disk space';

type Size = Pick<Instance, 'instances' | 'image' | 'cpu' | 'memory' | 'storage'> & { storageClass?: string };

const specOf = ({ instances, image, cpu, memory, storage, storageClass }: Size) => ({
  instances,
  imageName: image,
  resources: { requests: { cpu, memory }, limits: { cpu, memory } },
  storage: { size: storage, storageClass },
  // The disruption budget of a single server would block every drain of its node.
  enablePDB: instances > 1,
});

/** A change of `env` or `affinity` restarts the servers, so those are set only here. */
const firstSpecOf = (size: Size & { engineVersion: string }) => ({
  ...specOf(size),
  imageName: size.image ?? imageOf(size.engineVersion),
  env: S3_ENV,
  affinity: { podAntiAffinityType: 'required', topologyKey: 'kubernetes.io/hostname' },
});

/** The condition Ready does not say which spec it is about, so the instances are counted too. */
function judge({ spec, status = {} }: PostgresCluster): EngineObservation {
  const { phase = '', phaseReason, readyInstances = 0, conditions } = status;
  const message = explain({
    reason: `${readyInstances} of ${spec.instances} instances are ready`,
    message: explain({ reason: phase, message: phaseReason }),
  });
  if (TERMINAL_PHASES.test(phase)) return { state: 'Failed', message };
  const ready = findCondition(conditions, 'Ready', 'True') && readyInstances === spec.instances;
  const archiving = findCondition(conditions, 'ContinuousArchiving', 'False');
  const archiveFault = phase.includes('unknown plugin')
    ? 'the Barman Cloud plugin is not running'
    : archiving && explain(archiving);
  return { state: ready ? 'Ready' : 'NotReady', message, archiveFault };
}

/** On a full disk the operator stops before it resizes them (its issue 9301). */
async function growClaims(kube: Kube, place: Place, storage: string): Promise<void> {
  for (const claim of await kube.list(VolumeClaims, partsOf(place, 'pvcRole=PG_DATA'))) {
    if (claim.status?.phase === 'Bound' && bytes(claim.spec.resources?.requests?.storage) < bytes(storage)) {
      await kube.patch(VolumeClaims, claim, { spec: { resources: { requests: { storage } } } });
    }
  }
}

const PROBE = {
  ...{ family: 'postgresql', engineVersion: '17', database: 'app', owner: 'app' },
  ...{ instances: 1, cpu: '1', memory: '1Gi', storage: '1Gi' },
  ...{ endpoint: 'https://store.invalid', bucket: 'probe', path: 'probe', retentionDays: 1 },
};

/** PostgreSQL, on CloudNativePG. */
export const postgresql: FamilyAdapter = {
  family: 'postgresql',
  kinds: [PostgresClusters, PostgresSchedules, ObjectStores],
  ...{ backups, planFault, readParameters, imageOf, endpoints, credential, rotate },

  async probeAdmission(dryRun, namespace) {
    const home = { namespace, name: 'admission-probe', labels: {} };
    const plugin = await servesPlugin(dryRun, namespace);
    const spec = {
      ...firstSpecOf(PROBE),
      ...(await archiveSections(dryRun, home, PROBE, plugin && { beside: [] })),
    };
    const admitted = await dryRun.create(PostgresClusters, { metadata: clusterRef(home), spec });
    if (!plugin && !admitted.spec.backup?.barmanObjectStore) {
      throw new Error('its CloudNativePG has no built-in backups; install the Barman Cloud plugin');
    }
  },

  apply: (kube, home, instance, first) =>
    retryingConflicts(async () => {
      const { labels } = home;
      const { database, owner, storage } = instance;
      const ref = clusterRef(home);
      const existing = await kube.get(PostgresClusters, ref);
      if (existing) {
        const patched = await kube.patch(PostgresClusters, existing, {
          metadata: { labels },
          spec: specOf(instance),
        });
        if (patched.status?.phase === DISK_FULL) await growClaims(kube, home, storage);
      } else if (first) {
        const start = first.origin
          ? await recoverySections(kube, home, first.origin)
          : { bootstrap: { initdb: { database, owner } } };
        await kube.create(PostgresClusters, {
          metadata: { ...ref, labels, annotations: { [PREFERS_PLUGIN]: 'true' } },
          spec: { ...firstSpecOf(instance), ...start },
        });
      }
    }),

  async observe(kube, place) {
    const cluster = await kube.get(PostgresClusters, clusterRef(place));
    return cluster && judge(cluster);
  },

  // The Cluster is still Ready for a moment after a change, so only its pods can tell.
  async hasRolledOut(kube, place, { image, cpu, memory }) {
    const cluster = await kube.get(PostgresClusters, clusterRef(place));
    if (!cluster || judge(cluster).state !== 'Ready') return false;
    const pods = await kube.list(Pods, partsOf(place, 'podRole=instance'));
    return pods.every(({ metadata, spec, status }) => {
      const server = spec.containers?.find(({ name }) => name === 'postgres');
      const has = (resource: string, amount: string) =>
        parseQuantity(String(valueAt(server, `resources.limits.${resource}`))) === parseQuantity(amount);
      const isUp = !metadata.deletionTimestamp && findCondition(status?.conditions, 'Ready', 'True');
      return isUp && has('cpu', cpu) && has('memory', memory) && (!image || server?.image === image);
    });
  },
};
