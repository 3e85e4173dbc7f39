import { Cron } from 'croner';

import { pathOf } from '../../api/names.js';
import {
  PostgresBackups,
  PostgresClusters,
  PostgresSchedules,
  type PostgresBackup,
  type PostgresSchedule,
} from '../../families/postgresql/kinds.js';
import { timestamp } from '../../domain/conditions.js';
import { messageOf } from '../../domain/text.js';
import { methodFor } from '../../families/postgresql/barman.js';
import type { Kube } from '../../kube/client.js';
import { control, type FakeContext } from './controller.js';
import { archiveOf, type Engine } from './postgres-engine.js';

/** On a Cluster: `hang` or `fail`. */
const BACKUPS_ANNOTATION = 'sandbox.tenure/backups';

const compact = (time: number) => timestamp(time).replace(/\D/g, '');

async function take(kube: Kube, engine: Engine, backup: PostgresBackup): Promise<void> {
  const { namespace, uid } = backup.metadata;
  const cluster = await kube.get(PostgresClusters, { namespace, name: backup.spec.cluster.name });
  const mode = cluster?.metadata.annotations?.[BACKUPS_ANNOTATION];
  const startedAt = timestamp(Date.now());
  const store = cluster && (await archiveOf(kube, cluster));
  const id = `${compact(Date.now())}-${uid.slice(0, 8)}`;
  async function attempt() {
    if (mode) throw new Error('the fake was told to fail');
    if (!cluster || !store) throw new Error('the Cluster has no object store with a key');
    const { method } = methodFor(cluster);
    if ((backup.spec.method ?? 'barmanObjectStore') !== method) {
      throw new Error(`the Cluster's method is ${method}`);
    }
    await engine.backUp(cluster, store, id);
  }
  const ending = await attempt().then(
    () => ({ phase: 'completed', backupId: id }),
    (error: unknown) => ({ phase: 'failed', error: messageOf(error) }),
  );
  const status =
    mode === 'hang'
      ? { phase: 'running', startedAt }
      : { ...ending, startedAt, stoppedAt: timestamp(Date.now()) };
  await kube.patch(PostgresBackups, backup, { status });
}

function startScheduled(
  kube: Kube,
  { metadata: { namespace, name }, spec }: PostgresSchedule,
): Promise<unknown> {
  return kube.create(PostgresBackups, {
    metadata: {
      namespace,
      name: `${name}-${compact(Date.now())}`,
      labels: { 'cnpg.io/scheduled-backup': name },
    },
    spec: { cluster: spec.cluster, method: spec.method, pluginConfiguration: spec.pluginConfiguration },
  });
}

/** Takes each Backup that has no status, and starts those of ScheduledBackups. */
export async function fakeBackups(context: FakeContext, engine: Engine): Promise<void> {
  const { kube } = context;
  const jobs = new Map<string, Cron>();
  await Promise.all([
    control(context, { kind: PostgresBackups }, async (backup) => {
      if (backup && !backup.status?.phase) await take(kube, engine, backup);
    }),
    control(context, { kind: PostgresSchedules }, (schedule, ref) => {
      jobs.get(pathOf(ref))?.stop();
      jobs.delete(pathOf(ref));
      if (schedule) {
        const start = () => startScheduled(kube, schedule).then(() => undefined);
        jobs.set(pathOf(ref), new Cron(schedule.spec.schedule, { utcOffset: 0, catch: true }, start));
      }
      return Promise.resolve();
    }),
  ]);
  for (const job of jobs.values()) job.stop();
}
