import { patched } from '@temporalio/workflow';
import { settledByRequest, typeOf } from '../../domain/service/operation.js';
import { local, quick } from '../activities.js';
import { REQUEUE_NOW } from '../core/requeue.js';
import { ResourceRun, type ResourceInput } from '../core/resource-run.js';
import { backUp } from './backup.js';
import { change } from './change.js';
import { expand } from './expand.js';
import { restore } from './restore.js';
import { rotate } from './rotate.js';
import { operationResource } from './run.js';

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
  // So that it takes one workflow task to refuse or queue an operation, of which a flood brings thousands.
  let isNew = !input.carried && patched('local-admission');
  const run = new ResourceRun(
    input,
    operationResource((summary) => (isNew ? local : quick)(summary)),
  );
  for (;;) {
    const observed = await run.observe();
    if (!observed && !run.loop.inbox.pending) return;
    await run.loop.reconcileThenWait(async () => {
      const settled = observed && settledByRequest(observed);
      const type = observed && typeOf(observed.spec.type);
      if (settled) await run.record(settled);
      if (settled || !type) return REQUEUE_NOW;
      return STEPS[type](run, observed, type).finally(() => (isNew = false));
    });
  }
}
