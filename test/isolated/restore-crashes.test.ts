/** @module-tag slow */
import { expect, test } from 'vitest';
import { TenantRestores } from '../../src/api/kinds.js';
import { isWrite, loseAnswer } from '../support/proxy.js';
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
  let secrets = 0;
  const isNewSecret = ({ method, url }) => method === 'POST' && url.includes('/secrets');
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
    // A kill between each Secret and its pod would let no pod run at all.
    (call) => isWrite(call) && !/events|leases/.test(call.url) && (!isNewSecret(call) || ++secrets === 1),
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
