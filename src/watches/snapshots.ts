/** What wakes the workflows of snapshots, their schedules and restores. */
import { LRUCache } from 'lru-cache';
import { TenantClasses, TenantRestores, Tenants, TenantSnapshots } from '../api/kinds.js';
import { pathOf, RESTORE_FINALIZER, SNAPSHOT_FINALIZER } from '../api/names.js';
import type { KubeObject, NamespacedRef } from '../api/objects.js';
import type { SnapshotSchedule, TenantSnapshot } from '../api/tenant-snapshot.js';
import { hasEnded } from '../domain/snapshot/progress.js';
import { seriesOf } from '../domain/snapshot/rules.js';
import { isFollowed } from '../domain/snapshot/schedule.js';
import { given } from '../domain/tenant/identity.js';
import { restoreStart, scheduleStart, snapshotStart } from '../temporal/starts.js';
import type { Recipient } from './admission-queue.js';
import { admitting, fingerprintChanged, on, resyncOn, type Controller, type Watcher } from './triggers.js';

const refOf = ({ metadata: { namespace = '', name } }: KubeObject): NamespacedRef => ({ namespace, name });

/** Sorts in the order of creation. */
const placeOf = ({ metadata }: KubeObject): string => `${metadata.creationTimestamp} ${metadata.name}`;

function summarizeSnapshot(snapshot: TenantSnapshot) {
  const { metadata, status = {} } = snapshot;
  const hasFinalizer = metadata.finalizers?.includes(SNAPSHOT_FINALIZER);
  const isSettled = hasEnded(status) && status.observedGeneration === metadata.generation && hasFinalizer;
  return {
    ...{ ref: refOf(snapshot), uid: metadata.uid, phase: status.phase },
    ...{ series: seriesOf(snapshot), place: placeOf(snapshot) },
    url: metadata.deletionTimestamp ? undefined : status.archive?.url,
    /** From when on it has work. */
    dueAt: isSettled && !metadata.deletionTimestamp ? Date.parse(status.retainUntil ?? '') : 0,
    fingerprint: [metadata.generation, isSettled],
  };
}

/** A snapshot at rest has no workflow. The sweep starts one when its retention has ended. */
function snapshotWatch(watch: Watcher, now: () => number) {
  const snapshots = watch(TenantSnapshots, summarizeSnapshot);
  const inSeries = snapshots.index((it) => it.series);
  const byUrl = snapshots.index((it) => it.url);
  const workflow = ({ ref }: { ref: NamespacedRef }): Recipient => ({
    id: snapshotStart(ref).id,
    lane: 'snapshots',
    project: ref.namespace,
    state() {
      const latest = snapshots.get(pathOf(ref));
      return latest && !latest.phase ? 'New' : 'Busy';
    },
    start: () => snapshots.get(pathOf(ref)) && snapshotStart(ref),
  });
  const due = (it: { ref: NamespacedRef; dueAt: number }) => (it.dueAt <= now() ? [workflow(it)] : []);
  const controller: Controller = {
    triggers: [admitting(snapshots, workflow), on(snapshots, fingerprintChanged, due)],
    wanted: () => snapshots.summaries().flatMap(due),
  };
  return {
    controller,
    earlier: (snapshot: TenantSnapshot) =>
      snapshots.listed.then(() => inSeries(seriesOf(snapshot)).filter((it) => it.place < placeOf(snapshot))),
    holdersOf: (url: string) => snapshots.listed.then(() => byUrl(url)),
  };
}

function restoreWatch(watch: Watcher) {
  const restores = watch(TenantRestores, (it) => {
    const isOpen = !hasEnded(it.status) || it.metadata.finalizers?.includes(RESTORE_FINALIZER);
    return isOpen
      ? { ref: refOf(it), isNew: !it.status?.phase, fingerprint: it.metadata.generation }
      : undefined;
  });
  const holds = watch(Tenants, ({ metadata, status }) => {
    if (!status?.restore) return undefined;
    const { namespace, name, uid } = status.restore;
    return { ref: { namespace, name }, name: metadata.name, restoreUid: uid };
  });
  const byRestore = holds.index(({ ref }) => pathOf(ref));
  const workflow = ({ ref }: { ref: NamespacedRef }): Recipient => ({
    id: restoreStart(ref).id,
    lane: 'snapshots',
    project: ref.namespace,
    state: () => (restores.get(pathOf(ref))?.isNew ? 'New' : 'Busy'),
    start: () => ((restores.get(pathOf(ref)) ?? byRestore(pathOf(ref))[0]) ? restoreStart(ref) : undefined),
  });
  const itself = (it: { ref: NamespacedRef }) => [workflow(it)];
  const controller: Controller = {
    triggers: [
      admitting(restores, workflow),
      on(restores, fingerprintChanged, itself),
      on(holds, ({ before }) => !before, itself),
    ],
    wanted: () => [...restores.summaries(), ...holds.summaries()].map(workflow),
  };
  return { controller, heldFor: (ref: NamespacedRef) => holds.listed.then(() => byRestore(pathOf(ref))) };
}

/** With the index that the activities read. `now` is the API server's time. */
export function snapshotWatches(watch: Watcher, now: () => number) {
  const { controller: snapshots, ...ofSnapshots } = snapshotWatch(watch, now);
  const { controller: restores, ...ofRestores } = restoreWatch(watch);
  return { controllers: [snapshots, restores], index: { ...ofSnapshots, ...ofRestores } };
}

export function scheduleController(watch: Watcher): Controller {
  const classes = watch(TenantClasses, ({ metadata, spec: { snapshots } }) =>
    snapshots ? { name: metadata.name, snapshots, fingerprint: snapshots } : undefined,
  );
  const tenants = watch(Tenants, ({ metadata, spec }) => {
    const { snapshots, owner } = spec;
    const className = given(spec.className);
    return (snapshots ?? className) && !metadata.deletionTimestamp
      ? {
          name: metadata.name,
          owner,
          className,
          snapshots,
          fingerprint: [metadata.uid, className, snapshots],
        }
      : undefined;
  });
  const validated = new LRUCache<string, boolean>({
    max: 1000,
    memoMethod: (key) => isFollowed(JSON.parse(key) as SnapshotSchedule),
  });
  /** The sweep asks for each tenant, and few schedules are distinct. */
  function isScheduled(name: string): boolean {
    const { snapshots, className = '' } = tenants.get(name) ?? {};
    return validated.memo(JSON.stringify({ ...classes.get(className)?.snapshots, ...snapshots }));
  }
  const workflow = ({ name, owner }: { name: string; owner: string }): Recipient => ({
    id: scheduleStart(name).id,
    lane: 'snapshots',
    project: owner,
    state: () => 'Idle',
    start: () => (isScheduled(name) ? scheduleStart(name) : undefined),
  });
  const mayHaveOne = (it?: { snapshots?: object; className?: string }) =>
    (it?.snapshots ?? classes.get(it?.className ?? '')) !== undefined;
  return {
    triggers: [
      resyncOn(
        tenants,
        (change) => fingerprintChanged(change) && [change.before, change.after].some(mayHaveOne),
        (it) => [workflow(it)],
      ),
      resyncOn(classes, fingerprintChanged, ({ name }) =>
        tenants.summaries().flatMap((it) => (it.className === name ? workflow(it) : [])),
      ),
    ],
    wanted: () => tenants.summaries().filter(mayHaveOne).map(workflow),
  };
}
