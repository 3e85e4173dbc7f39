import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { certificateIn } from '../../src/sandbox/cluster.js';
import type { SandboxOptions } from '../../src/sandbox/sandbox.js';
import { startProxy, type Proxy } from './proxy.js';
import { startStack, type TestStack } from './stack.js';
import { World } from './world.js';

export interface Rig {
  stack: TestStack;
  world: World;
  proxy: Proxy;
  /** Starts the worker, behind the proxy, with these settings on top of the stack's. Its Helm trusts the chart server. */
  startWorker(env?: NodeJS.ProcessEnv): Promise<void>;
  /** SIGKILL, for the worker and so for its Helm processes. */
  killWorker(): Promise<void>;
  restartWorker(env?: NodeJS.ProcessEnv): Promise<void>;
  health(path: string): Promise<{ status: number; text: string }>;
}

export type Options = Partial<SandboxOptions> & {
  /** Starts the worker without the proxy, which costs CPU time. */ direct?: boolean;
  /** See `startProxy`. */ bypass?: boolean;
};

/** A stack for the enclosing suite alone, for tests that stop things or change the whole cluster. */
export function ownStack(options: Options | (() => Promise<Options>) = {}): Rig {
  const rig = {
    startWorker: (env) =>
      rig.stack.worker.start({
        KUBECONFIG: rig.proxy.kubeconfig,
        SSL_CERT_FILE: certificateIn(join(rig.stack.folder, 'host')),
        ...env,
      }),
    killWorker: () => rig.stack.worker.stop(0),
    async restartWorker(env) {
      await rig.stack.worker.stop();
      await rig.startWorker(env);
    },
    async health(path) {
      const response = await fetch(rig.stack.health + path).catch(() => undefined);
      return { status: response?.status ?? 0, text: (await response?.text()) ?? '' };
    },
  } as Rig;

  beforeAll(async () => {
    const chosen = typeof options === 'function' ? await options() : options;
    rig.stack = await startStack({ ...chosen, withoutWorker: true });
    rig.world = new World(rig.stack.coordinates);
    rig.proxy = await startProxy(join(rig.stack.folder, 'host'), rig.stack.access, chosen);
    if (chosen.direct) await rig.stack.worker.start();
    else if (!chosen.withoutWorker) await rig.startWorker();
  });
  afterAll(async () => {
    await rig.stack.stop().finally(() => rig.proxy.close());
  });
  return rig;
}
