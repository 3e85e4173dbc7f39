import { settledByRequest, typeOf } from '../../domain/service/operation.js';
import { REQUEUE_NOW } from '../core/requeue.js';
import { ResourceRun, type ResourceInput } from '../core/resource-run.js';
import { backUp } from './backup.js';
import { change } from './change.js';
import { expand } from './expand.js';
import { restore } from './restore.js';
import { rotate } from './rotate.js';
import { OPERATION } from './run.js';

const STEPS = {
  Backup: backUp,
  RestoreToNew: restore,
  ExpandStorage: expand,
  RotateCredentials: rotate,
  Resize: change,
  Scale: change,
  MinorUpgrade: change,
};

/**
 * One operation, to its final phase. It is Running on record before it changes anything, and all that it creates has a
 * name that derives from the request, so no step has a second effect if it is repeated.
 */
export async function serviceOperation(input: ResourceInput): Promise<void> {
  const run = new ResourceRun(input, OPERATION);
  for (;;) {
    const observed = await run.observe();
    if (!observed && !run.loop.inbox.pending) return;
    await run.loop.reconcileThenWait(async () => {
      const settled = observed && settledByRequest(observed);
      const type = observed && typeOf(observed.spec.type);
      if (settled) await run.record(settled);
      return !settled && type ? STEPS[type](run, observed, type) : REQUEUE_NOW;
    });
  }
}
