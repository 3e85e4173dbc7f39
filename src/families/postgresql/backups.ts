import { z } from 'zod';
import type { BackupProgress } from '../../api/services/backup.js';
import { PostgresBackups, PostgresClusters, PostgresSchedules, type PostgresBackup } from './kinds.js';
import { SERVICES_LABEL } from '../../api/services/names.js';
import { timestamp } from '../../domain/conditions.js';
import { plain } from '../../domain/text.js';
import { retryingConflicts, type Kube } from '../../kube/client.js';
import type { BackupAdapter, EngineBackup, Place } from '../adapter.js';
import {
  archiveSections,
  isByBarman,
  methodFor,
  PREFERS_PLUGIN,
  servesPlugin,
  usesPlugin,
} from './barman.js';
import { clusterRef, sixFields } from './mapping.js';

const SCHEDULE = 'scheduled';
const SCHEDULE_LABEL = 'cnpg.io/scheduled-backup';

/** The operator does not call these failed, and starts no further scheduled backup while one exists. They hold no data. */
const ABANDONED = ['walArchivingFailing', 'invalid backup definition'];

const PHASES = new Map<string, BackupProgress['phase']>([
  ['pending', 'Pending'],
  ['completed', 'Completed'],
  ['failed', 'Failed'],
  ...ABANDONED.map((phase) => [phase, 'Failed'] as const),
]);

const lenient = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);
const time = lenient(z.iso.datetime({ offset: true }).transform((text) => timestamp(Date.parse(text))));

const reported = z
  .object({
    phase: lenient(z.string().min(1)),
    backupId: lenient(z.string().regex(/^[\w.-]{1,128}$/)),
    startedAt: time,
    stoppedAt: time,
    error: lenient(z.string().min(1)),
  })
  .catch({});

function progressOf(status: unknown): BackupProgress {
  const {
    phase: word = 'pending',
    backupId: id,
    startedAt,
    stoppedAt,
    error = word,
  } = reported.parse(status);
  const phase = PHASES.get(word) ?? 'Running';
  const times = { startedAt, completedAt: stoppedAt };
  if (phase === 'Completed' && !id) {
    return { phase: 'Failed', ...times, message: 'the engine calls it completed, and gives no ID' };
  }
  return { phase, id, ...times, message: phase === 'Failed' ? plain(error, 300) : undefined };
}

function read(place: Place, { metadata, spec, status }: PostgresBackup): EngineBackup {
  const ours = spec.cluster.name === clusterRef(place).name && isByBarman(spec);
  const kind = metadata.labels?.[SCHEDULE_LABEL] ? 'Scheduled' : 'Requested';
  return {
    name: plain(metadata.name, 253),
    kind: ours ? kind : 'Foreign',
    progress: progressOf(status),
    acknowledged: metadata.labels?.[SERVICES_LABEL.acknowledged] !== undefined,
  };
}

async function backupSpec(kube: Kube, place: Place) {
  const ref = clusterRef(place);
  return { cluster: { name: ref.name }, ...methodFor(await kube.get(PostgresClusters, ref)) };
}

export const backups: BackupAdapter = {
  kind: PostgresBackups,

  // A move to the plugin restarts the servers, so an instance keeps its form until it is asked to move.
  configure: (kube, home, { archive, method }) =>
    retryingConflicts(async () => {
      const cluster = await kube.get(PostgresClusters, clusterRef(home));
      if (!cluster) return undefined;
      const isNew = cluster.metadata.annotations?.[PREFERS_PLUGIN] && !cluster.spec.backup?.barmanObjectStore;
      const mayMove = method === 'Plugin' || Boolean(isNew);
      const plugin = usesPlugin(cluster) || (mayMove && (await servesPlugin(kube, home.namespace)));
      const spec = await archiveSections(kube, home, archive, plugin && { beside: cluster.spec.plugins });
      await kube.patch(PostgresClusters, cluster, { spec });
      return plugin ? 'Plugin' : undefined;
    }),

  async schedule(kube, home, schedule) {
    const { namespace, labels } = home;
    const ref = { namespace, name: SCHEDULE };
    if (!schedule) return kube.remove(PostgresSchedules, ref);
    await kube.put(PostgresSchedules, {
      metadata: { ...ref, labels },
      spec: { ...(await backupSpec(kube, home)), schedule: sixFields(schedule) },
    });
  },

  async start(kube, home, name) {
    await kube.ensure(PostgresBackups, {
      metadata: { namespace: home.namespace, name, labels: home.labels },
      spec: await backupSpec(kube, home),
    });
  },

  async get(kube, place, name) {
    const backup = await kube.getIfDefined(PostgresBackups, { namespace: place.namespace, name });
    return backup && read(place, backup);
  },

  async unacknowledged(kube, place, atMost) {
    const selection = { namespace: place.namespace, labelSelector: `!${SERVICES_LABEL.acknowledged}` };
    const found = await kube.ifDefined(PostgresBackups, kube.first(PostgresBackups, selection, atMost));
    return (found ?? []).map((backup) => read(place, backup));
  },

  acknowledge: (kube, { namespace }, name) =>
    retryingConflicts(async () => {
      const backup = await kube.get(PostgresBackups, { namespace, name });
      if (!backup) return;
      const read = { metadata: { ...backup.metadata, namespace, name } };
      await (ABANDONED.includes(backup.status?.phase ?? '')
        ? kube.delete(PostgresBackups, read)
        : kube.patch(PostgresBackups, read, {
            metadata: { labels: { [SERVICES_LABEL.acknowledged]: 'true' } },
          }));
    }),
};
