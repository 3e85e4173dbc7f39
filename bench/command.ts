/** How soon the `tenure` command answers. */
import { loadavg } from 'node:os';
import { dirname } from 'node:path';
import { execa } from 'execa';
import pLimit from 'p-limit';
import { Tenants } from '../src/api/kinds.js';
import type { Tenant } from '../src/api/tenant.js';
import { statusFor } from '../src/domain/tenant/status.js';
import type { Kube } from '../src/kube/client.js';
import { packaged } from '../src/sandbox/paths.js';
import { spread } from './figures.js';
import { inSandbox } from './sandbox.js';

const TENANTS = 1000;
const FAILED_EVERY = 20;
const ROUNDS = 9;

/** The command reads only the Tenants, so their statuses are written here, as large as the worker's. */
async function makeTenant(kube: Kube, index: number): Promise<void> {
  const name = `bench-${index}`;
  const tenant: Tenant = await kube.create(Tenants, {
    metadata: { name },
    spec: { owner: 'bench@example.com', resources: { cpu: 4, memory: '8Gi', storage: '20Gi' } },
  });
  const verdict =
    index % FAILED_EVERY === 0
      ? ({ phase: 'Failed', reason: 'QuotaFailed', message: 'the quota is too small' } as const)
      : ({ phase: 'Ready', reason: 'Provisioned', message: 'the virtual cluster is ready' } as const);
  const kinds = ['Namespace', 'ReferenceGrant', 'TLSRoute', 'Listener', 'Certificate'] as const;
  const inventory = kinds.map((kind) => ({
    kind,
    name,
    namespace: 'gateway-system',
    uid: tenant.metadata.uid,
  }));
  const status = statusFor({ ...verdict, inventory, observedGeneration: 1 }, undefined, Date.now());
  await kube.update(Tenants, { ...tenant, status }, 'status');
}

async function time(label: string, args: string[], expected: RegExp, targetMs: number): Promise<void> {
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const startedAt = performance.now();
    const { all } = await execa(process.execPath, [packaged('dist/cli.js'), ...args], {
      reject: false,
      all: true,
    });
    times.push(performance.now() - startedAt);
    if (!expected.test(all)) throw new Error(`${label} printed:\n${all}`);
  }
  const { median, worst } = spread(times);
  console.log(
    `${label}: median ${median.toFixed(0)} ms, worst ${worst.toFixed(0)} ms; the target is ${targetMs} ms.`,
  );
}

export async function benchCommand(): Promise<void> {
  await time('tenure --help', ['--help'], /^Usage: tenure/, 300);
  await inSandbox({ withoutWorker: true }, async ({ cluster, bin }) => {
    await pLimit(16).map(Array.from({ length: TENANTS }).keys(), (index) => makeTenant(cluster.kube, index));
    const counted = new RegExp(`tenants +${TENANTS} +${TENANTS / FAILED_EVERY} Failed`);
    await time(
      'tenure status, with a kubeconfig',
      ['status', '--kubeconfig', cluster.kubeconfig],
      counted,
      2000,
    );
    await time('tenure status --sandbox', ['status', '--sandbox-dir', dirname(bin)], counted, 2000);
  });
  console.log(`The load average is ${loadavg()[0]?.toFixed(1) ?? ''}.`);
}
