import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Pods, Secrets } from '../../src/api/kinds.js';
import { accessAs } from '../../src/sandbox/accounts.js';
import { Daemon } from '../../src/sandbox/daemon.js';
import { kubeconfigText } from '../../src/sandbox/kubeconfig.js';
import { nodeArguments } from '../../src/sandbox/operator.js';
import { freePort } from '../../src/sandbox/ports.js';
import type { Rig } from './isolated.js';
import { until } from './world.js';

export const SYSTEM = 'tenure-system';
export const WORKERS = { namespace: SYSTEM, labelSelector: 'app.kubernetes.io/name=tenure' };

/**
 * Simulates the kubelet for a pod of the chart's Deployment: its command, variables, Secrets and account, with its paths
 * moved into a folder and its ports to loopback.
 */
export async function workerPod({ stack, world }: Rig) {
  const [pod]: any[] = await until(
    'a pod of the workers',
    () => world.kube.list(Pods, WORKERS),
    ({ length }) => length,
  );
  const { containers, volumes, serviceAccountName } = pod.spec;
  const [{ command, env, volumeMounts }] = containers;
  const root = join(stack.folder, pod.metadata.name);
  const mounts: string[] = volumeMounts.map(({ mountPath }) => mountPath);
  for (const path of mounts) await mkdir(root + path, { recursive: true });

  async function syncSecrets() {
    for (const { name, mountPath } of volumeMounts) {
      const sources = volumes.find((it) => it.name === name).projected?.sources ?? [];
      for (const { secret } of sources.filter((it) => it.secret)) {
        const { data } = await world.get(Secrets, { namespace: SYSTEM, name: secret.name });
        const [{ key, path }] = secret.items;
        await writeFile(join(root, 'next'), Buffer.from(data[key], 'base64'));
        await rename(join(root, 'next'), join(root, mountPath, path));
      }
    }
  }
  await syncSecrets();

  const kubeconfig = join(root, 'kubeconfig');
  const access = await accessAs(stack.cluster, { namespace: SYSTEM, name: serviceAccountName });
  await writeFile(kubeconfig, kubeconfigText('pod', access));
  const metrics = `127.0.0.1:${await freePort()}`;
  const mounted = (value: string) => mounts.includes(value) || mounts.includes(dirname(value));
  const moved = (value: string) => (/^:\d+$/.test(value) ? metrics : mounted(value) ? root + value : value);
  const { PATH, TMPDIR, TENURE_HEALTH_ADDRESS, NODE_OPTIONS, GOMAXPROCS, TOKIO_WORKER_THREADS } =
    stack.worker.spec.env ?? {};
  const spec = {
    ...stack.worker.spec,
    args: nodeArguments(command),
    env: {
      ...{ PATH, TMPDIR, TENURE_HEALTH_ADDRESS, NODE_OPTIONS, GOMAXPROCS, TOKIO_WORKER_THREADS },
      ...Object.fromEntries(env.map(({ name, value }) => [name, moved(value)])),
      KUBECONFIG: kubeconfig,
    },
  };
  return { daemon: new Daemon(spec, console.error), syncSecrets, metrics };
}

export type WorkerPod = Awaited<ReturnType<typeof workerPod>>;
