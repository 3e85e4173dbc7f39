import { resolve } from 'node:path';
import { KUBECONFIG_KEY, NAME } from '../api/names.js';
import { Refusal } from '../domain/refusal.js';
import { messageOf } from '../domain/text.js';
import type { Identity } from '../domain/tenant/identity.js';
import { DEFAULT_FOLDER } from '../sandbox/folder.js';
import { ISOLATION_VALUES } from '../sandbox/operator.js';
import { folderFrom } from '../sandbox/paths.js';
import { POSTGRESQL } from '../sandbox/postgres/engine.js';
import { canHave } from '../sandbox/programs.js';
import { SEAWEEDFS } from '../sandbox/s3.js';
import { Sandbox, type Stack } from '../sandbox/sandbox.js';
import { readValues } from './chart.js';
import { offerPsql } from './dev-psql.js';
import {
  exampleBucket,
  exampleCatalog,
  exampleClaim,
  examplePlane,
  exampleService,
  exampleTenant,
  type Stage,
} from './examples.js';
import { runInForeground, say, shellPath, welcome } from './foreground.js';
import { narrate } from './narrate.js';

export interface DevOptions {
  dir?: string;
  values?: string[];
  yes?: boolean;
  expose?: boolean;
  hollow?: boolean;
  maxClusters?: number;
  example: boolean;
  kubeDc: boolean;
}

function commandsFor(folder: string, tenant: Identity | undefined): string[] {
  const commands = ['kubectl get tenants'];
  if (tenant) {
    const kubeconfig = shellPath(folder, `${tenant.name}.kubeconfig`);
    commands.push(
      `kubectl get secret ${NAME.kubeconfig.of(tenant.name)} -n ${tenant.namespace} -o jsonpath='{.data.${KUBECONFIG_KEY}}' | base64 -d > ${kubeconfig}`,
      `kubectl --kubeconfig ${kubeconfig} create namespace hello`,
    );
  }
  return [
    ...commands,
    'kubectl get tenantclasses,tenantclaims -A',
    'kubectl get servicedataplanes,managedservices -A',
    'tenure status',
  ];
}

/** It comes after the Ready tenant, since a first start downloads it. The sandbox goes on without it. */
async function startStore({ s3 }: Stack): Promise<void> {
  await s3?.start(say, await exampleBucket()).catch((error: unknown) => {
    say(`Snapshots and backups will fail: ${messageOf(error)}`);
  });
}

async function managedServices(
  stage: Stage & { stack: Stack },
  store: Promise<void>,
  { kubeDc, postgres }: { kubeDc: boolean; postgres: boolean },
): Promise<void> {
  const endpoint = stage.stack.objectStore?.endpoint ?? '';
  if (!kubeDc) return exampleCatalog(stage, endpoint);
  await examplePlane(stage, endpoint);
  if (postgres) await store;
  await exampleService(stage);
  if (!postgres) return;
  await offerPsql(stage, stage.stack.bin).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    say(`No database can run: ${error.message}`);
  });
}

/** Runs a sandbox until a signal comes or one of its programs ends. */
export async function dev(options: DevOptions): Promise<void> {
  const { dir = DEFAULT_FOLDER, expose, hollow, maxClusters = 4, example, kubeDc } = options;
  const folder = resolve(dir);
  const ending = new AbortController();
  const s3 = canHave(SEAWEEDFS);
  const postgres = s3 && !hollow && canHave(POSTGRESQL);
  const sandbox = new Sandbox({
    ...{ folder, expose, s3, postgres },
    planes: true,
    kubelet: { mode: hollow ? 'hollow' : 'real', capacity: maxClusters },
    thirdParty: { upstream: folderFrom('TENURE_UPSTREAM'), ...(!kubeDc && { clusterApi: undefined }) },
    values: await readValues(options.values, ISOLATION_VALUES),
    env: process.env,
    progress: say,
    onCrash: ending.abort.bind(ending),
  });
  const serve = async () => {
    const stack = await sandbox.start();
    const { bin, temporal, cluster } = stack;
    const stage = { stack, say, stop: ending.signal };
    void narrate(stage);
    const commands = commandsFor(folder, example ? await exampleTenant(stage) : undefined);
    const last = 'Ctrl-C stops everything.';
    await welcome({ folder, bin, temporal, kubeconfig: cluster.kubeconfig, commands, last });
    const store = startStore(stack);
    await Promise.all([
      store,
      example && exampleClaim(stage),
      example && !hollow && managedServices(stage, store, { kubeDc, postgres }),
    ]);
  };
  await runInForeground(ending, { serve, stop: () => sandbox.stop() });
  say('Stopped. The next start has the same tenants, planes and services.');
  process.exit();
}
