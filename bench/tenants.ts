/** How much time Tenure adds to the start of a tenant's pod. */
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Tenants } from '../src/api/kinds.js';
import type { Kube } from '../src/kube/client.js';
import { spread } from './figures.js';
import { POD_START_MS } from './fleet.js';
import { inSandbox } from './sandbox.js';
import { Timeline } from './timeline.js';

const TARGET_MS = 500;
const QUIET_MS = 1000;

export function benchTenants(count: number, chart: string | undefined): Promise<void> {
  const options = {
    expose: true,
    kubelet: { mode: 'hollow', podStartMs: POD_START_MS },
    chart,
  } as const;
  return inSandbox(options, ({ cluster }, stop) => measure(cluster.kube, stop, count, chart));
}

async function measure(
  kube: Kube,
  stop: AbortSignal,
  count: number,
  chart: string | undefined,
): Promise<void> {
  const timeline = new Timeline(kube, stop);
  const added: number[] = [];
  console.log(
    `\n${chart ?? 'The fake chart'}, exposed, with a quota, on ${availableParallelism()} cores. In ms:\n`,
  );
  console.log('tenant  apply to pod  pod start  pod to Ready  added');
  for (let index = 1; index <= count; index++) {
    await sleep(QUIET_MS);
    const name = `bench-${index}`;
    const applied = performance.now();
    await kube.create(Tenants, {
      metadata: { name },
      spec: { owner: 'bench', resources: { cpu: 4, memory: '8Gi' } },
    });
    const { podCreated, podReady, tenantReady } = await timeline.of(name);
    const [before, after] = [podCreated - applied, tenantReady - podReady];
    added.push(before + after);
    const cells = [
      [index, 6],
      [before, 14],
      [podReady - podCreated, 11],
      [after, 14],
      [before + after, 7],
    ] as const;
    console.log(cells.map(([value, width]) => value.toFixed(0).padStart(width)).join(''));
  }
  const { median, worst } = spread(added);
  console.log(
    `\nAdded: median ${median.toFixed(0)} ms, worst ${worst.toFixed(0)} ms; the target is ${TARGET_MS} ms.`,
  );
}
