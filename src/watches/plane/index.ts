import { pathOf, pattern } from '../../api/names.js';
import { grantWorkflowId, planeWorkflowId, releaseWorkflowId } from '../../api/services/names.js';
import type { WatchContext } from '../../kube/watch.js';
import type { Starter } from '../../temporal/starter.js';
import { grantStart, planeStart, releaseStart } from '../../temporal/starts.js';
import { watchGroup, type WatchGroup } from '../group.js';
import type { Precedence } from '../precedence.js';
import { WakeUpQueue } from '../queue.js';
import { PlaneDirectory } from './directory.js';
import { chainWatches, hubWatches } from './objects.js';
import { preflightWatches } from './preflight.js';

export interface PlaneWatchOptions {
  hubNamespace: string;
  starter: Starter;
  precedence: Precedence;
  onPreflight: (holds: boolean) => void;
}

const uidOf = (workflowId: string) => pattern(planeWorkflowId('')).baseOf(workflowId);

export function planeWatches(
  context: WatchContext,
  { hubNamespace, starter, precedence, onPreflight }: PlaneWatchOptions,
): WatchGroup {
  /** The queue holds workflow IDs, and what to do about one is decided when its turn comes. */
  async function deliver(id: string): Promise<void> {
    const [type, ...rest] = id.split('/');
    if (type === 'grant') {
      const grant = directory.grants.get(rest.join('/'));
      if (grant && directory.isStray(grant)) await starter.start(grantStart(grant));
      return;
    }
    const source = directory.sourceOf(uidOf(id) ?? '');
    await (source ? starter.wake(planeStart(source)) : starter.wakeIfRunning(id));
    if (!isAtRest(id)) precedence.claim(() => starter.caughtUp(id));
  }

  const isAtRest = (id: string) => directory.isAtRest(uidOf(id) ?? '');
  const queue = new WakeUpQueue({ deliver, isAtRest, taken: (id) => starter.caughtUp(id) }, context.log);
  const directory: PlaneDirectory = new PlaneDirectory(context, {
    plane: (uid) => {
      queue.add(planeWorkflowId(uid));
    },
    precaution: (uid) => {
      queue.addPrecaution(planeWorkflowId(uid));
    },
    release: (uid, generation) => {
      queue.add(releaseWorkflowId(uid, generation));
    },
    grant: (ref) => {
      queue.add(grantWorkflowId(pathOf(ref)));
    },
  });
  const chain = chainWatches(context, directory);
  const watches = [
    ...[directory.planes, ...directory.clusters, directory.grants],
    ...chain.watches,
    ...hubWatches(context, directory, hubNamespace),
    ...preflightWatches(context, directory, onPreflight),
  ];
  return watchGroup(watches, queue, () => [
    ...directory.awaited(chain.collected).map(planeStart),
    ...directory.planes
      .summaries()
      .flatMap(({ source, releasing }) => (releasing ? releaseStart(source, releasing) : [])),
    ...directory.grants
      .summaries()
      .filter((grant) => directory.isStray(grant))
      .map(grantStart),
  ]);
}
