/** The end of a snapshot: its retention, and the removal of its data. */
import {
  Definitions,
  metadataOf,
  Namespaces,
  resourceName,
  TenantRestores,
  TenantSnapshots,
} from '../../api/kinds.js';
import { ANNOTATION, SNAPSHOT_FINALIZER } from '../../api/names.js';
import type { TenantSnapshot } from '../../api/tenant-snapshot.js';
import { formatDuration } from '../../domain/duration.js';
import { Refusal } from '../../domain/refusal.js';
import type { SnapshotReport } from '../../domain/snapshot/progress.js';
import { isUnderWay } from '../../domain/snapshot/restore.js';
import { withReprieve } from '../../domain/snapshot/rules.js';
import type { Kube } from '../../kube/client.js';
import { shortDigestOf } from '../../kube/ids.js';
import { setFinalizer } from '../writes.js';
import { deleteArchive, openArchive } from './store.js';
import { withdrawRequest, type SnapshotStep } from './take.js';

/** An edit may have extended its retention, so it is due only once its status is about that. */
export const isDue = ({ metadata, status }: TenantSnapshot, now: number): boolean =>
  status?.observedGeneration === metadata.generation && now >= Date.parse(status?.retainUntil ?? '');

/** Deletes it, or returns a status that keeps it longer. */
export async function expireSnapshot(step: SnapshotStep): Promise<SnapshotReport | undefined> {
  const { kube, clocks, snapshot, report } = step;
  if (!isDue(snapshot, kube.now())) return undefined;
  clocks.requireAgreement();
  const reprieved = withReprieve(report, kube.now());
  if (!reprieved) await kube.delete(TenantSnapshots, snapshot);
  return reprieved;
}

const isGoing = async (kube: Kube, ...[kind, ref]: Parameters<Kube['get']>): Promise<boolean> =>
  (await kube.get(metadataOf(kind), ref))?.metadata.deletionTimestamp !== undefined;

/** Its namespace is being deleted, which nobody meant for this snapshot alone. It moves to Tenure's. */
async function rescue({ kube, platform, snapshot, report }: SnapshotStep): Promise<void> {
  const { metadata } = snapshot;
  if (metadata.namespace === platform.namespace) return;
  const { tenantName = '', retainUntil = '', archive } = report;
  await kube.ensure(TenantSnapshots, {
    metadata: {
      namespace: platform.namespace,
      name: `${tenantName}-kept-${shortDigestOf(metadata.uid)}`,
      labels: metadata.labels,
      annotations: { [ANNOTATION.archive]: archive?.url ?? '' },
    },
    spec: { tenantName, retention: formatDuration(Math.max(Date.parse(retainUntil) - kube.now(), 1000)) },
  });
}

async function isKept(step: SnapshotStep, url: string): Promise<boolean> {
  const { kube, snapshot, report } = step;
  if ((await step.snapshotIndex.holdersOf(url)).some(({ uid }) => uid !== snapshot.metadata.uid)) return true;
  if (report.phase !== 'Completed' || isDue(snapshot, kube.now())) return false;
  if (await isGoing(kube, Definitions, { name: resourceName(TenantSnapshots) })) return true;
  if (!(await isGoing(kube, Namespaces, { name: snapshot.metadata.namespace ?? '' }))) return false;
  await rescue(step);
  return true;
}

/** Deletes its data, and then lets it go. */
export async function collectSnapshot(step: SnapshotStep): Promise<void> {
  const { kube, snapshot, report } = step;
  const { namespace = '', name, uid } = snapshot.metadata;
  const user = (await kube.list(TenantRestores, { namespace })).find(
    ({ spec, status }) =>
      isUnderWay(status) && [spec.snapshotName, status?.safetySnapshotName].includes(name),
  );
  if (user) throw new Refusal(`restore ${user.metadata.name} is using it`);
  if (report.phase !== 'Completed') await withdrawRequest(step);
  const url = report.archive?.url;
  if (url && !(await isKept(step, url))) await deleteArchive(await openArchive(step, url, step.signal));
  await setFinalizer(
    step,
    TenantSnapshots,
    { namespace, name, uid },
    { name: SNAPSHOT_FINALIZER, present: false },
  );
}
