/** A thousand tenants and two hundred planes on one worker: making them, leaving them idle, and a restart. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import pLimit from 'p-limit';
import { Tenants } from '../src/api/kinds.js';
import { exampleCatalog } from '../src/cli/examples.js';
import { QUIET_AFTER_MS } from '../src/domain/plane/probe-state.js';
import type { Kube } from '../src/kube/client.js';
import { freePort, LOOPBACK } from '../src/sandbox/ports.js';
import type { Stack } from '../src/sandbox/sandbox.js';
import { startFakePlanes } from './fake-planes.js';
import { figure, named, seconds, spread } from './figures.js';
import { POD_START_MS, provision } from './fleet.js';
import { withdraw, until, register } from './projects.js';

import { inSandbox } from './sandbox.js';
import { Timeline } from './timeline.js';
import { helmRuns, historyEvents, hubWrites, tenantObservations, usageOf, heartbeats } from './usage.js';

export interface Scale {
  chart?: string;
  tenants: number;
  planes: number;
  idleSeconds: number;
}

interface Bench extends Scale {
  stack: Stack;
  kube: Kube;
  timeline: Timeline;
  metrics: string;
  stop: AbortSignal;
}

const SAMPLES = 5;
/** After this long, the probes have slowed to their usual pace, and send few heartbeats. */
const SETTLE_MS = QUIET_AFTER_MS + 40_000;
const MONTH_S = 30 * 86_400;

/** While the burst is at work, and spread over its first half. */
async function disturb(
  bench: Bench,
  planes: Map<string, string>,
  victims: string[],
  pauseMs: number,
): Promise<void> {
  const { kube } = bench;
  const [revocations, deletions]: [number[], number[]] = [[], []];
  for (const [project, plane] of planes) {
    const name = victims.pop() ?? '';
    await sleep(revocations.length === 0 ? 2000 : pauseMs);
    revocations.push(await withdraw(bench, project, plane));
    await kube.remove(Tenants, { name });
    const isDeleting = async () =>
      ((await kube.get(Tenants, { name }))?.status?.phase ?? 'Deleting') === 'Deleting';
    deletions.push(await seconds(() => until(bench, isDeleting)));
  }
  figure(`A revocation during the burst, worst of ${SAMPLES}`, Math.max(...revocations), 's', 2);
  figure(`A deletion during the burst, worst of ${SAMPLES}`, Math.max(...deletions), 's', 2);
}

async function grow(bench: Bench, kubeconfig: () => string): Promise<void> {
  const { kube, timeline, tenants } = bench;
  const planes = new Map<string, string>();
  for (const project of named('revoked', SAMPLES)) {
    planes.set(project, await register(bench, project, kubeconfig()));
  }
  const victims = named('deleted', SAMPLES);
  await provision(kube, timeline, victims);

  const few = named('few', Math.ceil(tenants / 10));
  const each = (await seconds(() => provision(kube, timeline, few))) / few.length;
  const many = named('many', tenants - few.length);
  const [all] = await Promise.all([
    seconds(() => provision(kube, timeline, many)),
    disturb(bench, planes, victims, (each * many.length * 500) / SAMPLES),
  ]);
  figure(`A tenant, of ${few.length} at once`, each, 's');
  figure(`A tenant, of the next ${many.length} at once`, all / many.length, 's');
  figure('  against the first', all / many.length / each, 'times', 1.3);
  figure("The worker's peak memory", (await usageOf(bench.stack.worker.pid)).peakMemory, 'MiB', 512);
}

async function idle({ stack, kube, metrics, tenants, planes, idleSeconds }: Bench): Promise<void> {
  const connection = await Connection.connect({ address: stack.temporal.address });
  const counts = () =>
    Promise.all([
      historyEvents(new Client({ connection })),
      helmRuns(metrics),
      hubWrites(kube),
      heartbeats(metrics),
    ]);
  await sleep(SETTLE_MS);
  const [before, start] = [await counts(), await usageOf(stack.worker.pid)];
  await sleep(idleSeconds * 1000);
  const [end, after] = [await usageOf(stack.worker.pid), await counts()];
  await connection.close();
  console.log(`${tenants} tenants and ${planes} planes, idle for ${idleSeconds} s:`);
  for (const [index, what] of ['history events', 'Helm runs', 'writes on the hub'].entries()) {
    figure(`  ${what}`, (after[index] ?? NaN) - (before[index] ?? NaN), '', 0);
  }
  const beats = (after[3] - before[3]) / (planes + SAMPLES);
  figure(
    '  Temporal Actions of a plane, for 30 days',
    Math.round((beats * MONTH_S) / idleSeconds),
    '',
    12_000,
  );
  figure(
    "  the worker's share of a core",
    (100 * (end.cpuSeconds - start.cpuSeconds)) / idleSeconds,
    '%',
    10,
  );
  figure(`  growth of its memory, from ${start.memory} MiB`, end.memory - start.memory, 'MiB');
  figure(`  growth of its descriptors, from ${start.descriptors}`, end.descriptors - start.descriptors, '');
}

async function restart(bench: Bench): Promise<void> {
  const { stack, kube, timeline, metrics, tenants } = bench;
  const served: number[] = [];
  for (const name of named('newcomer', SAMPLES)) {
    await stack.worker.stop();
    const serve = async () => {
      stack.worker.launch();
      await provision(kube, timeline, [name]);
    };
    served.push(await seconds(serve));
  }
  const { median, worst } = spread(served);
  figure("From a worker's start to a new tenant Ready, its pod's 3 s included", median, 's', 10);
  figure(`  worst of ${SAMPLES}`, worst, 's', 10);
  const round = await seconds(() =>
    until(bench, async () => (await tenantObservations(metrics)) > tenants, 1000),
  );
  figure('From then until it has resynced every tenant', round, 's');
  figure('Helm runs for the old tenants', (await helmRuns(metrics)) - 1, '', 0);
  figure("That worker's peak memory", (await usageOf(stack.worker.pid)).peakMemory, 'MiB', 512);
}

export async function benchScale(scale: Scale): Promise<void> {
  const metrics = `${LOOPBACK}:${await freePort()}`;
  const options = {
    planes: true,
    kubelet: { mode: 'hollow', podStartMs: POD_START_MS },
    values: { registrar: { delivery: 'external' } },
    chart: scale.chart,
    env: { TENURE_METRICS_ADDRESS: metrics },
  } as const;
  await inSandbox(options, async (stack, stop) => {
    const { kube } = stack.cluster;
    const bench = { ...scale, stack, kube, stop, metrics, timeline: new Timeline(kube, stop) };
    const kubeconfig = await startFakePlanes(join(stack.bin, '..', 'host'), stop);
    await exampleCatalog({ stack, stop, say: console.log }, stack.objectStore?.endpoint ?? '');
    await grow(bench, kubeconfig);
    await pLimit(8).map(named('project', scale.planes), (project) => register(bench, project, kubeconfig()));
    await idle(bench);
    await restart(bench);
  });
}
