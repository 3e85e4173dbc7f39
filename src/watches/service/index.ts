import { SERVICES_NAME } from '../../api/services/names.js';
import type { WatchContext } from '../../kube/watch.js';
import type { Starter } from '../../temporal/starter.js';
import {
  bindingStart,
  dispositionStart,
  operationStart,
  retentionStart,
  serviceStart,
} from '../../temporal/starts.js';
import { watchGroup, type WatchGroup } from '../group.js';
import { WakeUpQueue } from '../queue.js';
import { ServiceDirectory } from './directory.js';
import { serviceObjectWatches } from './objects.js';

export function serviceWatches(context: WatchContext, hubNamespace: string, starter: Starter): WatchGroup {
  /** A service's workflow is started even for one that is gone, since that may have left something behind. */
  function deliver(id: string): Promise<void> {
    const binding = SERVICES_NAME.bindingWorkflow.baseOf(id);
    if (binding !== undefined) {
      const known = directory.bindings.watch.get(binding);
      return known ? starter.wake(bindingStart(known)) : starter.wakeIfRunning(id);
    }
    const operation = SERVICES_NAME.operationWorkflow.baseOf(id);
    if (operation !== undefined) {
      const known = directory.operations.open.get(operation);
      return known ? starter.wake(operationStart(known)) : starter.wakeIfRunning(id);
    }
    const project = SERVICES_NAME.retentionWorkflow.baseOf(id);
    if (project !== undefined) return starter.wake(retentionStart(project));
    const disposition = SERVICES_NAME.dispositionWorkflow.baseOf(id);
    if (disposition === undefined) {
      const [namespace = '', name = ''] = SERVICES_NAME.serviceWorkflow.baseOf(id)?.split('/') ?? [];
      return starter.wake(serviceStart({ namespace, name }));
    }
    return directory.dispositions.get(`${hubNamespace}/${disposition}`)
      ? starter.wake(dispositionStart(disposition))
      : starter.wakeIfRunning(id);
  }

  function isAtRest(id: string): boolean {
    const service = SERVICES_NAME.serviceWorkflow.baseOf(id);
    if (service !== undefined) return directory.services.get(service)?.waiting === false;
    const binding = SERVICES_NAME.bindingWorkflow.baseOf(id);
    if (binding !== undefined) return directory.bindings.watch.get(binding)?.marked === true;
    return SERVICES_NAME.operationWorkflow.baseOf(id) === undefined;
  }

  const queue = new WakeUpQueue({ deliver, isAtRest, taken: (id) => starter.caughtUp(id) }, context.log);
  const directory: ServiceDirectory = new ServiceDirectory(context, hubNamespace, queue.add.bind(queue));
  const watches = [
    directory.services,
    directory.bindings.watch,
    directory.operations.open,
    directory.operations.backups,
    directory.dispositions,
    ...serviceObjectWatches(context, directory, hubNamespace),
  ];
  return watchGroup(watches, queue, () => [
    ...directory.bindings.watch.summaries().map(bindingStart),
    ...directory.operations.open.summaries().map(operationStart),
    ...directory.operations.retaining().map(retentionStart),
    ...directory.managed().map(serviceStart),
    ...directory.dispositions.summaries().map(({ name }) => dispositionStart(name)),
  ]);
}
