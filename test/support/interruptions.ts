import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Turns } from '../../src/domain/turns.js';
import { accessAs } from '../../src/sandbox/accounts.js';
import type { Hub } from './hub.js';
import { isWrite, startProxy, type Proxy } from './proxy.js';
import { inRunner, type Site } from './site.js';

/** Kills take minutes, so the usual run only loses the answers, and the workflows with all that they knew. */
const KILLS = Boolean(process.env.TENURE_TEST_KILLS);

/** Lets each write through, but for its answer, the first time that it is made to an address. */
function afterEachWrite(proxy: Proxy, interrupt: () => void) {
  const seen = new Set<string>();
  return proxy.intercept(
    (call) => {
      const key = call.method + call.url;
      const fresh =
        isWrite(call) && !/dryRun|events|runner-report|servicedataplanes/.test(call.url) && !seen.has(key);
      seen.add(key);
      return fresh;
    },
    (response, forward) => {
      response.writeHead = () => {
        interrupt();
        return response.destroy();
      };
      response.flushHeaders = () => undefined;
      forward();
    },
  );
}

/** Interrupts the worker and the runner after each write that they make, until `end`. */
export async function interruptions(hub: Hub, site: Site, workflowIds: string[]) {
  const { cluster, folder, managed } = hub.tenant;
  const link = await startProxy(folder, await accessAs(cluster, inRunner('runner')));
  const counts = { worker: 0, runner: 0 };
  const turns = new Turns();
  const work: Promise<unknown>[] = [];
  const restartRunner = async (env = {}) => {
    await managed.runner?.stop(0);
    managed.runner?.launch(env);
  };
  const behindLink = { KUBECONFIG: join(folder, 'proxy.kubeconfig') };
  await restartRunner(behindLink);

  function interruptWorker() {
    counts.worker += 1;
    const { workflow } = hub.world.temporal;
    const forget = () => Promise.allSettled(workflowIds.map((id) => workflow.getHandle(id).terminate()));
    work.push(
      KILLS ? hub.killWorker().then(() => turns.take('worker', () => hub.restartWorker())) : forget(),
    );
  }
  function interruptRunner() {
    counts.runner += 1;
    if (KILLS) work.push(turns.take('runner', () => restartRunner(behindLink)));
  }
  const rules = [
    afterEachWrite(hub.proxy, interruptWorker),
    afterEachWrite(site.link, interruptWorker),
    afterEachWrite(link, interruptRunner),
  ];

  let ending: Promise<typeof counts> | undefined;
  async function end() {
    for (const remove of rules) remove();
    await Promise.all(work);
    await restartRunner();
    link.close();
    return counts;
  }
  onTestFinished(() => (ending ??= end()).then(() => undefined));
  return { count: () => counts.worker + counts.runner, end: () => (ending ??= end()) };
}
