/** A new version of Kubernetes for a large fleet. */
import { Client, Connection } from '@temporalio/client';
import { TenantRollouts, Tenants } from '../src/api/kinds.js';
import { NAME } from '../src/api/names.js';
import { freePort, LOOPBACK } from '../src/sandbox/ports.js';
import type { Stack } from '../src/sandbox/sandbox.js';
import { figure, named, seconds } from './figures.js';
import { POD_START_MS, provision } from './fleet.js';
import { until } from './projects.js';
import { inSandbox } from './sandbox.js';
import { Timeline } from './timeline.js';
import { helmRuns, usageOf } from './usage.js';

const name = 'fleet-1';

async function historyLengths(address: string): Promise<number[]> {
  const connection = await Connection.connect({ address });
  const { workflow } = new Client({ connection });
  const lengths: number[] = [];
  for await (const { workflowId, runId } of workflow.list({
    query: `WorkflowId = "${NAME.rolloutWorkflow.of(name)}"`,
  })) {
    lengths.push((await workflow.getHandle(workflowId, runId).describe()).historyLength);
  }
  await connection.close();
  return lengths;
}

async function rollOut({
  stack,
  metrics,
  stop,
}: {
  stack: Stack;
  metrics: string;
  stop: AbortSignal;
}): Promise<void> {
  const { kube } = stack.cluster;
  const [{ status: { kubernetesVersion = '' } = {} } = {}] = await kube.first(Tenants, {}, 1);
  await stack.worker.stop();
  await stack.worker.start({
    TENURE_KUBERNETES_VERSION: kubernetesVersion.replace(/\d+$/, (patch) => String(Number(patch) + 1)),
  });
  const statusOf = async () => (await kube.get(TenantRollouts, { name }))?.status;
  const hasEnded = async () => ['Completed', 'Halted'].includes((await statusOf())?.phase ?? '');
  const took = await seconds(() => until({ kube, stop }, hasEnded, 2000));
  const { total = 0, updated = 0 } = (await statusOf())?.counts ?? {};
  const lengths = await historyLengths(stack.temporal.address);
  figure(`A rollout to ${total} tenants`, took, 's');
  figure('  tenants that it did not reach', total - updated, '', 0);
  figure('  Helm runs for each tenant', (await helmRuns(metrics)) / total, '', 1);
  figure(`  the longest history of its ${lengths.length} runs`, Math.max(...lengths), 'events', 2000);
  figure("  the worker's peak memory", (await usageOf(stack.worker.pid)).peakMemory, 'MiB', 512);
}

export async function benchRollout(tenants: number, chart: string | undefined): Promise<void> {
  const metrics = `${LOOPBACK}:${await freePort()}`;
  const kubelet = { mode: 'hollow', podStartMs: POD_START_MS } as const;
  await inSandbox({ kubelet, chart, env: { TENURE_METRICS_ADDRESS: metrics } }, async (stack, stop) => {
    const { kube } = stack.cluster;
    await provision(kube, new Timeline(kube, stop), named('fleet', tenants));
    await rollOut({ stack, metrics, stop });
  });
}
