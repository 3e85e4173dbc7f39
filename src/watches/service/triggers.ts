/** What wakes the workflows of services, bindings, dispositions and backups. */
import { pathOf } from '../../api/names.js';
import type { NamespacedRef } from '../../api/objects.js';
import { SERVICES_NAME } from '../../api/services/names.js';
import { bindingStart, dispositionStart, retentionStart, serviceStart } from '../../temporal/starts.js';
import {
  admitting,
  always,
  changed,
  createdOrDeleted,
  fingerprintChanged,
  lost,
  on,
  type Controller,
  type Watcher,
} from '../triggers.js';
import { recipient, reportedServices, backupFinished, onRoom, reported } from './common.js';
import { type OperationWatch, operationController } from './operations.js';
import { serviceWatches, type ServiceWatches } from './watches.js';

export function serviceControllers(
  watch: Watcher,
  operations: OperationWatch,
  hubNamespace: string,
): Controller[] {
  const watches = serviceWatches(watch, hubNamespace);
  return [
    ...[services, bindings, dispositions, retention].map((controller) => controller(watches)),
    operationController(watches, operations),
  ];
}

function services(w: ServiceWatches): Controller {
  const inProject = w.services.index((it) => it.namespace);
  const placedIn = w.dispositions.index((it) =>
    it.active && it.labelled ? it.service.namespace : undefined,
  );
  const usingBucket = w.deployments.index((it) => it.bucket);
  const exists = (ref: NamespacedRef) => w.services.get(pathOf(ref)) !== undefined;
  // It is started even for a service that is gone, which may have left a placement behind.
  const workflow = (ref: NamespacedRef) =>
    recipient(serviceStart(ref), ref.namespace, {
      state: () => w.services.get(pathOf(ref))?.state ?? 'Busy',
    });
  const owner = ({ service }: { service: NamespacedRef }) => workflow(service);
  const allPlaced = () => w.dispositions.summaries().filter((it) => it.active && it.labelled);

  const triggers = [
    admitting(w.services, workflow),
    on(
      w.services,
      (it) => fingerprintChanged(it) || lost('hasFinalizer')(it) || lost('hasStatus')(it),
      (it) => [workflow(it)],
    ),
    // A service's own new placement is not relevant to it. One that has no service is.
    on(w.dispositions, fingerprintChanged, (it, { before }) =>
      (before ? exists(it.service) || before.active : !exists(it.service) && it.active) ? [owner(it)] : [],
    ),
    on(w.deployments, always, (it, { before, after }) => {
      const asked = after?.expandingFor !== undefined && after.expandingFor !== before?.expandingFor;
      return asked || (!before && !w.dispositions.get(w.pathOfInstance(it.id))?.active) ? [owner(it)] : [];
    }),
    on(w.planes, fingerprintChanged, ({ project, name }) =>
      placedIn(project)
        .filter(({ plane }) => plane === name)
        .map(owner),
    ),
    on(w.planes, always, ({ name }, change) => reportedServices(w, name, change).map(workflow)),
    on(
      w.backups,
      (it) => backupFinished(it) || !it.after,
      (it) => (exists(it.service) ? [owner(it)] : []),
    ),
    ...w.buckets.map((objects) =>
      on(objects, fingerprintChanged, ({ path }) => usingBucket(path).map(owner)),
    ),
    on(w.namespaces, fingerprintChanged, ({ name }) => placedIn(name).map(owner)),
    on(w.signingKeys, fingerprintChanged, () => allPlaced().map(owner)),
    ...onRoom(w, (project) =>
      (project === undefined ? w.services.summaries() : inProject(project))
        .filter((it) => it.waiting)
        .map(workflow),
    ),
  ];
  const orphans = () => allPlaced().filter(({ service }) => !exists(service));
  return { triggers, wanted: () => [...w.services.summaries().map(workflow), ...orphans().map(owner)] };
}

function bindings(w: ServiceWatches): Controller {
  const inProject = w.bindings.index((it) => it.namespace);
  const workflow = (ref: NamespacedRef) =>
    recipient(bindingStart(ref), ref.namespace, {
      exists: () => w.bindings.get(pathOf(ref)),
      state: () => w.bindings.get(pathOf(ref))?.state ?? 'Busy',
    });
  const all = () => w.bindings.summaries().map(workflow);
  const of = ({ namespace, name }: NamespacedRef) =>
    inProject(namespace)
      .filter(({ service }) => service === name)
      .map(workflow);

  const triggers = [
    admitting(w.bindings, workflow),
    on(
      w.bindings,
      (it) => changed('generation')(it) || lost('adopted')(it),
      (it) => [workflow(it)],
    ),
    on(w.services, changed('deleting'), of),
    on(w.dispositions, fingerprintChanged, ({ service }) => of(service)),
    on(w.planes, fingerprintChanged, ({ project }) => inProject(project).map(workflow)),
    on(w.planes, always, ({ project }, change) =>
      reported(change).flatMap((id) =>
        inProject(project)
          .filter((it) => it.id === id)
          .map(workflow),
      ),
    ),
    on(w.namespaces, fingerprintChanged, ({ name }) => inProject(name).map(workflow)),
    on(w.signingKeys, fingerprintChanged, all),
  ];
  return { triggers, wanted: all };
}

function dispositions(w: ServiceWatches): Controller {
  const unresolvedIn = w.dispositions.index((it) => (it.holding && !it.active ? it.boundIn : undefined));
  const named = w.dispositions.index((it) => it.name);
  const workflow = ({ name }: { name: string }) =>
    recipient(dispositionStart(name), named(name)[0]?.service.namespace ?? '', {
      exists: () => named(name)[0],
      state: () => 'Idle',
    });

  const triggers = [
    on(w.dispositions, fingerprintChanged, (it) => [workflow(it)]),
    on(
      w.deployments,
      ({ after }) => !after,
      ({ id }) => [workflow({ name: SERVICES_NAME.disposition.of(id) })],
    ),
    ...w.controlPlanes.map((objects) =>
      on(objects, createdOrDeleted, ({ namespace }) => unresolvedIn(namespace).map(workflow)),
    ),
    on(w.namespaces, fingerprintChanged, ({ name }) => unresolvedIn(name).map(workflow)),
  ];
  return { triggers, wanted: () => w.dispositions.summaries().map(workflow) };
}

function retention({ backups }: ServiceWatches): Controller {
  const workflow = (project: string) => recipient(retentionStart(project), project, { state: () => 'Idle' });
  return {
    triggers: [on(backups, changed('dueAt'), ({ service }) => [workflow(service.namespace)])],
    wanted: () => [...new Set(backups.summaries().map(({ service }) => service.namespace))].map(workflow),
  };
}
