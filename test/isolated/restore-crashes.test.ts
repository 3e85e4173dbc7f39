/** @module-tag slow */
import { expect, test } from 'vitest';
import { TenantRestores } from '../../src/api/kinds.js';
import { isWrite, loseAnswer, type Call } from '../support/proxy.js';
import { operators, snapshotStack } from '../support/snapshot-stack.js';
import { until } from '../support/world.js';
import { changedSinceSnapshot, expectWhole } from './suites/restores.js';

const rig = snapshotStack();

test('a worker that is killed after each write of a restore, and loses its history, still finishes it', async () => {
  const { world } = rig;
  const own = operators(rig);
  await changedSinceSnapshot(rig, 'killed');
  await own.restore('killed', { snapshotName: 'killed' }, 'AwaitingConfirmation');

  let kills = 0;
  const seen = new Set<string>();
  // A step repeats its writes until its status is written, so a kill after each repetition would let none end.
  const isFresh = ({ method, url }: Call) =>
    url.includes('/status') || seen.size < seen.add(method + url).size;
  let recovery: Promise<unknown> | undefined;
  async function crash() {
    kills += 1;
    await rig.killWorker();
    for await (const { workflowId } of world.temporal.workflow.list({
      query: 'ExecutionStatus = "Running"',
    })) {
      if (workflowId === 'installation') continue;
      await world.temporal.workflow
        .getHandle(workflowId)
        .terminate()
        .catch(() => undefined);
    }
    recovery = undefined;
    rig.stack.worker.launch({ KUBECONFIG: rig.proxy.kubeconfig });
  }
  const stop = rig.proxy.intercept(
    (call) => isWrite(call) && !/events|leases/.test(call.url) && isFresh(call),
    loseAnswer(() => void (recovery ??= crash())),
  );
  await own.confirm('killed');
  const { status } = await until(
    'its end',
    () => world.get(TenantRestores, own.ref('killed')),
    (it) => /Completed|Failed/.test(it.status.phase),
    () => kills,
  );
  stop();
  await recovery;

  // Killed between its Secret and its pod, it cannot know that no pod has run, and so it goes back.
  await expectWhole(rig, 'killed', status.phase === 'Completed' ? 'old' : 'new');
  expect(kills).toBeGreaterThan(15);
}, 900_000);
