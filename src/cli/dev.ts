import { writeFile } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import { KUBECONFIG_KEY, NAME } from '../api/names.js';
import { quote } from '../domain/explain/explanation.js';
import type { Identity } from '../domain/tenant/identity.js';
import { folderFrom } from '../sandbox/paths.js';
import { Sandbox, type Stack } from '../sandbox/sandbox.js';
import { exampleCatalog, examplePlane, exampleService, exampleTenant } from './examples.js';
import { narrate } from './narrate.js';

export interface DevOptions {
  dir: string;
  expose?: boolean;
  hollow?: boolean;
  maxClusters: number;
  example: boolean;
  kubeDc: boolean;
}

function say(step: string): void {
  console.log(`${process.uptime().toFixed(1).padStart(6)}s  ${step}`);
}

/** Runs a sandbox until a signal comes or one of its programs ends. */
export async function dev({ dir, expose, hollow, maxClusters, example, kubeDc }: DevOptions): Promise<void> {
  const folder = resolve(dir);
  const ending = new AbortController();
  const ended = new Promise<Error | undefined>((settle) => {
    ending.signal.addEventListener('abort', () => {
      settle(ending.signal.reason instanceof Error ? ending.signal.reason : undefined);
    });
  });
  // npm passes on the Ctrl-C that this process has also had from the terminal, so more than one may come.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, ending.abort.bind(ending, signal));
  process.stdout.on('error', ending.abort.bind(ending, 'no terminal'));

  const sandbox = new Sandbox({
    folder,
    expose,
    planes: true,
    kubelet: { mode: hollow ? 'hollow' : 'real', capacity: maxClusters },
    thirdParty: { upstream: folderFrom('TENURE_UPSTREAM'), ...(!kubeDc && { clusterApi: undefined }) },
    env: process.env,
    progress: say,
    onCrash: ending.abort.bind(ending),
  });
  const serve = async () => {
    const stack = await sandbox.start();
    const stage = { stack, say, stop: ending.signal };
    void narrate(stage);
    await welcome(stack, folder, example ? await exampleTenant(stage) : undefined);
    if (!example || hollow || !stack.objectStore) return;
    const { endpoint } = stack.objectStore;
    if (!kubeDc) return exampleCatalog(stage, endpoint);
    await examplePlane(stage, endpoint);
    await exampleService(stage);
  };
  serve().catch(ending.abort.bind(ending));

  const failure = await ended;
  if (!failure) say('Stopping');
  await sandbox.stop();
  if (failure) throw failure;
  say('Stopped. The next start has the same tenants, planes and services.');
  process.exit();
}

async function welcome(
  { bin, cluster, temporal }: Stack,
  folder: string,
  tenant: Identity | undefined,
): Promise<void> {
  const exports = [
    `KUBECONFIG=${quote(cluster.kubeconfig)}`,
    `TEMPORAL_ADDRESS=${temporal.address}`,
    `TENURE_TEMPORAL_UI=${temporal.ui}`,
    `PATH=${quote(bin)}:"$PATH"`,
  ];
  await writeFile(join(folder, 'env'), exports.map((it) => `export ${it}\n`).join(''));

  const near = relative(process.cwd(), folder);
  const path = (name: string) => quote(near.startsWith('..') ? join(folder, name) : `./${join(near, name)}`);
  const commands = [`. ${path('env')}`, 'kubectl get tenants'];
  if (tenant) {
    const kubeconfig = path(`${tenant.name}.kubeconfig`);
    commands.push(
      `kubectl get secret ${NAME.kubeconfig.of(tenant.name)} -n ${tenant.namespace} -o jsonpath='{.data.${KUBECONFIG_KEY}}' | base64 -d > ${kubeconfig}`,
      `kubectl --kubeconfig ${kubeconfig} create namespace hello`,
    );
  }
  commands.push('kubectl get servicedataplanes,managedservices -A', 'tenure status');
  const lines = [
    `Temporal UI  ${temporal.ui}`,
    `Worker log   ${path('worker/worker.log')}`,
    '',
    'In another terminal, in this folder:',
    '',
    ...commands.map((command) => `  ${command}`),
    '',
    'Ctrl-C stops everything.',
  ];
  console.log(`\n${lines.join('\n')}\n`);
}
