/** `tenure tenant restore`. */
import { TenantRestores } from '../../api/kinds.js';
import { pathOf } from '../../api/names.js';
import type { TenantRestore } from '../../api/tenant-restore.js';
import { NOT_IN_A_SNAPSHOT, type TenantSnapshot } from '../../api/tenant-snapshot.js';
import { parseName } from '../../domain/explain/subject.js';
import { Refusal } from '../../domain/refusal.js';
import { subjectName, triggerOf } from '../../domain/snapshot/rules.js';
import { plain } from '../../domain/text.js';
import { retryingConflicts } from '../../kube/client.js';
import { accepted, awaitResult, conclude, confirm, showEffects } from '../action.js';
import type { ActionOptions, Exit } from '../options.js';
import type { Session } from '../session.js';
import { relative } from '../terminal.js';
import { findSnapshots, takenAt } from './list.js';
import { newName, resultOf } from './take.js';

interface RestoreOptions extends ActionOptions {
  from?: string;
  into?: string;
  deleteVolumes?: boolean;
  skipSafetySnapshot?: boolean;
}

async function choose(session: Session, argument: string, from: string | undefined): Promise<TenantSnapshot> {
  const all = await findSnapshots(session, argument);
  const wanted = from === undefined ? undefined : parseName('snapshot', from);
  const found = all.find((it) =>
    wanted
      ? it.metadata.name === wanted.name &&
        (wanted.project ?? it.metadata.namespace) === it.metadata.namespace
      : it.status?.phase === 'Completed' && !it.metadata.deletionTimestamp && triggerOf(it) !== 'Safety',
  );
  if (found) return found;
  const what = wanted ? `snapshot ${wanted.name}` : 'completed snapshot';
  throw new Refusal(`${plain(argument, 320)} has no ${what}; tenure tenant snapshots lists them`);
}

async function agree(
  session: Session,
  snapshot: TenantSnapshot,
  restore: TenantRestore,
  options: RestoreOptions,
) {
  const { volumes = [], confirmation } = restore.status ?? {};
  const at = takenAt(snapshot);
  showEffects(
    session,
    `This restores snapshot ${snapshot.metadata.name}, taken at ${at} (${relative(at)}), in place:`,
    [
      `All objects in ${subjectName(snapshot)} are replaced. Its API is down meanwhile, and its pods are restarted.`,
      `The snapshot holds ${NOT_IN_A_SNAPSHOT}: no data of a volume comes back.`,
      options.skipSafetySnapshot
        ? 'No safety snapshot is taken, so this cannot be undone.'
        : 'A safety snapshot of the objects is taken first.',
      ...volumes.map(
        (it) => `Volume claim ${it} is not in the snapshot, and is deleted with its data for good.`,
      ),
    ],
  );
  if (volumes.length > 0 && options.yes && !options.deleteVolumes) {
    throw new Refusal(
      'nothing was changed: to agree to the loss of those volumes, also pass --delete-volumes',
    );
  }
  await confirm(session, 'Go on?', options);
  await retryingConflicts(async () => {
    const latest = await session.kube.get(TenantRestores, restore.metadata);
    if (latest) await session.kube.patch(TenantRestores, latest, { spec: { confirm: confirmation } });
  });
}

const asksAgain = (restore: TenantRestore | undefined): restore is TenantRestore =>
  restore?.status?.phase === 'AwaitingConfirmation' && restore.status.confirmation !== restore.spec.confirm;

export async function restore(session: Session, argument: string, options: RestoreOptions): Promise<Exit> {
  const { kube } = session;
  const { from, into, skipSafetySnapshot, timeout } = options;
  const snapshot = await choose(session, argument, from);
  const { metadata } = await kube.create(TenantRestores, {
    metadata: { namespace: snapshot.metadata.namespace, name: newName(into ?? subjectName(snapshot)) },
    spec: { snapshotName: snapshot.metadata.name, into, skipSafetySnapshot },
  });
  // It asks again if a volume has been created since its last question.
  for (;;) {
    let latest: TenantRestore | undefined;
    const result = await awaitResult(session, timeout, async () => {
      latest = await kube.get(TenantRestores, metadata);
      if (latest?.status?.phase !== 'AwaitingConfirmation') return resultOf(latest);
      return asksAgain(latest)
        ? accepted('')
        : resultOf({ status: { message: 'checking the snapshot again' } });
    });
    if (!asksAgain(latest)) return conclude(session, `restore/${pathOf(metadata)}`, result);
    await agree(session, snapshot, latest, options).catch(async (error: unknown) => {
      await kube.remove(TenantRestores, metadata);
      throw error;
    });
  }
}
