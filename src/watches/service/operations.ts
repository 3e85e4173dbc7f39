/** The operations that have not ended, and what wakes them. Only those whose turn it is follow their service. */
import { pathOf } from '../../api/names.js';
import type { NamespacedRef } from '../../api/objects.js';
import { ServiceOperations } from '../../api/services/kinds.js';
import {
  queuedOperation,
  type OperationIndex,
  leadersOf,
  type QueuedOperation,
} from '../../domain/service/operation-queue.js';
import { operationStart } from '../../temporal/starts.js';
import {
  admitting,
  always,
  changed,
  fingerprintChanged,
  lost,
  on,
  resyncOn,
  type Controller,
  type Watcher,
} from '../triggers.js';
import { recipient, reportedServices, backupFinished, onRoom } from './common.js';
import type { ServiceWatches } from './watches.js';

/** One that has ended is kept only for its idempotency key. */
export function operationWatch(watch: Watcher) {
  const operations = watch(
    ServiceOperations,
    (it) => {
      const summary = queuedOperation(it);
      return summary.open || summary.key !== undefined ? summary : undefined;
    },
    { optional: false },
  );
  const open = operations.index((it) => (it.open ? it.queue : undefined));
  const running = operations.index((it) => (it.phase === 'Running' ? it.queue : undefined));
  // So that an event does not cost a pass over thousands that wait.
  function contenders(queue: string): QueuedOperation[] {
    const started = running(queue);
    return started.length > 0 ? started : open(queue);
  }
  const withKey = operations.index((it) => it.key);
  const accepted = operations.index((it) => (it.open && it.phase ? it.namespace : undefined));
  const current =
    <T>(lookUp: (key: string) => T) =>
    (key: string) => {
      if (operations.problem) throw new Error(operations.problem);
      return lookUp(key);
    };
  const index: OperationIndex = {
    contenders: current(contenders),
    withKey: current(withKey),
    countAccepted: current((project) => accepted(project).length),
  };
  return { operations, contenders, index };
}

export type OperationWatch = ReturnType<typeof operationWatch>;

export function operationController(
  w: ServiceWatches,
  { operations, contenders }: OperationWatch,
): Controller {
  const inProject = operations.index((it) => (it.open ? it.namespace : undefined));
  const open = () => operations.summaries().filter((it) => it.open);
  const workflow = (ref: NamespacedRef) =>
    recipient(operationStart(ref), ref.namespace, {
      exists: () => operations.get(pathOf(ref))?.open,
      state() {
        const own = operations.get(pathOf(ref));
        if (own && !own.phase) return 'New';
        return !own?.open || leadersOf(contenders(own.queue)).includes(own) ? 'Busy' : 'Idle';
      },
    });
  const leaders = (some: QueuedOperation[]) =>
    [...new Set(some.map(({ queue }) => queue))]
      .flatMap((queue) => leadersOf(contenders(queue)))
      .map(workflow);
  const about = ({ namespace, name }: NamespacedRef) =>
    leaders(inProject(namespace).filter((it) => it.services.includes(name)));

  const triggers = [
    admitting(operations, workflow),
    resyncOn(
      operations,
      ({ before, after }) => !before && after?.open === true,
      (it) => [workflow(it)],
    ),
    on(
      operations,
      ({ before, after }) => before?.cancelled === false && after?.cancelled === true,
      (it) => [workflow(it)],
    ),
    on(operations, lost('open'), (it, { after }) => [
      // Its workflow may have been waiting when it was deleted. None waits before it has recorded a phase.
      ...(!after && it.phase ? [workflow(it)] : []),
      ...leadersOf(contenders(it.queue))
        .filter(({ phase }) => phase !== 'Running')
        .map(workflow),
    ]),
    on(w.services, changed('progress'), about),
    on(w.dispositions, fingerprintChanged, ({ service }) => about(service)),
    on(
      w.deployments,
      ({ before, after }) =>
        Boolean(after && before?.expandingFor && before.expandingFor !== after.expandingFor),
      ({ service }) => about(service),
    ),
    on(w.planes, always, ({ name }, change) => reportedServices(w, name, change).flatMap(about)),
    on(w.backups, backupFinished, ({ service }) => about(service)),
    ...onRoom(w, (project) => leaders(project === undefined ? open() : inProject(project))),
  ];
  return { triggers, wanted: () => open().map(workflow) };
}
