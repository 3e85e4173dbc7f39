/** Configures and starts an instance's backups. The hub records them. */
import { Secrets } from '../api/kinds.js';
import { INSTANCE_SECRET } from '../api/services/names.js';
import { sameJson } from '../domain/json.js';
import { isOwed } from '../domain/service/backups.js';
import { messageOf } from '../domain/text.js';
import type { FamilyAdapter, Home } from '../families/adapter.js';
import { KubeError, withoutAnswer } from '../kube/errors.js';
import { shortDigestOf } from '../kube/ids.js';
import { BACKUP_BATCH, recoveryCredential } from '../protocol/instance.js';
import type { Audience } from '../protocol/instructions.js';
import { brief, type InstanceStore } from './instance-store.js';

/** Returns whether there is a key. */
async function copyKey({ kube, id }: InstanceStore, { namespace, labels }: Home): Promise<boolean> {
  const ref = { namespace, name: INSTANCE_SECRET.archive };
  const [key, copy] = await Promise.all([kube.get(Secrets, recoveryCredential(id)), kube.get(Secrets, ref)]);
  if (key && !sameJson(key.data, copy?.data)) {
    await withoutAnswer(
      `write Secret ${ref.name}`,
      kube.put(Secrets, { metadata: { ...ref, labels }, data: key.data }),
    );
  }
  return key !== undefined;
}

/** Returns whether it still waits to move to a plugin. */
async function carryOut(
  store: InstanceStore,
  trust: Audience,
  adapter: FamilyAdapter,
  home: Home,
): Promise<boolean> {
  const [archive, backup] = await Promise.all([
    store.instruction('archive', trust),
    store.instruction('backup', trust),
  ]);
  const terms = archive.type === 'Archive' && (await copyKey(store, home)) ? archive : undefined;
  if (terms) {
    const method = await adapter.backups.configure(store.kube, home, terms);
    await store.noteBackups({ archive: terms.version, method });
  }
  if (
    backup.type === 'Backup' &&
    store.state.backups?.archive &&
    backup.name !== store.state.backups.started
  ) {
    await adapter.backups.start(store.kube, home, backup.name);
    await store.noteBackups({ started: backup.name });
  }
  // Last, so that a refused schedule blocks no other backup.
  if (terms) await adapter.backups.schedule(store.kube, home, terms.schedule);
  return terms?.method !== undefined && terms.method !== store.state.backups?.method;
}

/** For an instance that is not fenced. It continues while an order to end is pending. */
export async function serveBackups(store: InstanceStore, trust: Audience): Promise<void> {
  const { adapter, home } = store.engine ?? {};
  const instance = home && (await adapter?.observe(store.kube, home));
  if (!adapter || !home || !instance) return;
  const lacksPlugin = await carryOut(store, trust, adapter, home).catch(async (error: unknown) => {
    if (error instanceof KubeError && !error.transient) {
      await store.noteBackups({ fault: brief(`the cluster refuses it: ${messageOf(error)}`) });
    }
    throw error;
  });
  const waiting = await adapter.backups.unacknowledged(store.kube, home, BACKUP_BATCH);
  await store.noteBackups({
    news: waiting.length > 0 ? shortDigestOf(waiting) : undefined,
    fault: instance.archiveFault && brief(instance.archiveFault),
  });
  // No watch tells of its installation, so the retries look for it.
  if (lacksPlugin) throw new Error('the cluster has no plugin to move its backups to');
}

/** Idempotent. Returns the name of the publication. */
export async function closePublication(store: InstanceStore): Promise<string> {
  const { publication } = store.records;
  if (!(await store.read(publication))?.closed) {
    const { adapter, home } = store.engine ?? {};
    const waiting = (home && (await adapter?.backups.unacknowledged(store.kube, home, BACKUP_BATCH))) ?? [];
    const backups = waiting.filter(isOwed).map(({ name }) => name);
    await store.write(publication, {
      closed: true,
      backups,
      overflows: waiting.length === BACKUP_BATCH || undefined,
    });
  }
  return publication.ref.name;
}
