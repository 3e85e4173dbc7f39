import { settledByRequest, typeOf } from '../../domain/service/operation.js';
import { AT_ONCE } from '../loop.js';
import { ResourceRun, type ResourceInput } from '../resource-run.js';
import { backUp } from './backup.js';
import { expand } from './expand.js';
import { restore } from './restore.js';
import { OPERATION } from './run.js';

const STEPS = { Backup: backUp, RestoreToNew: restore, ExpandStorage: expand };

/**
 * One operation, to its final phase. It is Running on record before it changes anything, and all that it makes has a
 * name that derives from the request, so no step has a second effect if it is repeated.
 */
export async function serviceOperation(input: ResourceInput): Promise<void> {
  const run = new ResourceRun(input, OPERATION);
  for (;;) {
    const seen = await run.observe();
    if (!seen && !run.inbox.pending) return;
    await run.pass(async () => {
      const settled = seen && settledByRequest(seen);
      const type = seen && typeOf(seen.spec.type);
      if (settled) await run.record(settled);
      return !settled && type ? STEPS[type](run, seen) : AT_ONCE;
    });
  }
}
