/** Fifty exposed tenants at once, against a bare loop of Helm; and what one of them costs the API server. */
import { join } from 'node:path';
import { execa } from 'execa';
import pLimit from 'p-limit';
import { metadataOf, Secrets } from '../src/api/kinds.js';
import { FAKE_VCLUSTER_CHART } from '../src/sandbox/operator.js';
import type { Stack } from '../src/sandbox/sandbox.js';
import { isWrite, startProxy } from '../test/support/proxy.js';
import { figure, named, seconds, spread } from './figures.js';
import { POD_START_MS, provision } from './fleet.js';
import { inSandbox } from './sandbox.js';
import { Timeline } from './timeline.js';
import { usageOf } from './usage.js';

const BURST = 50;

const COUNTED = 10;

async function bareLoop({ bin, cluster }: Stack, timeline: Timeline, chart: string): Promise<void> {
  const names = named('bare', BURST);
  const env = { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: join(bin, '..', 'bare') };
  await pLimit(3).map(names, (name) =>
    execa(join(bin, 'helm'), ['upgrade', '--install', name, chart, '-n', name, '--create-namespace'], {
      env,
    }),
  );
  for (const name of names) await timeline.podOf(name);
}

/** Through a proxy, which would slow the burst down, and so on tenants of their own. Watches are not a tenant's. */
async function countRequests(stack: Stack, timeline: Timeline): Promise<void> {
  const { kube } = stack.cluster;
  const proxy = await startProxy(join(stack.bin, '..', 'host'), stack.access);
  await stack.worker.stop();
  await stack.worker.start({ KUBECONFIG: proxy.kubeconfig });
  await provision(kube, timeline, ['warm']);
  const before = proxy.calls.length;
  const names = named('counted', COUNTED);
  for (const name of names) await provision(kube, timeline, [name]);
  const calls = proxy.calls.slice(before).filter(({ url }) => !url.includes('watch=true'));
  await stack.worker.stop();
  proxy.close();

  const revisions = await kube.list(metadataOf(Secrets), {
    labelSelector: `owner=helm,name in (${names.join()})`,
  });
  figure('API requests a tenant', calls.length / COUNTED, '', 80);
  figure('  by Helm', calls.filter(({ byHelm }) => byHelm).length / COUNTED, '');
  figure('  writes', calls.filter(isWrite).length / COUNTED, '');
  figure('Helm revisions a tenant', revisions.length / COUNTED, '', 1);
}

function options(chart: string | undefined) {
  return {
    expose: true,
    kubelet: { mode: 'hollow', podStartMs: POD_START_MS },
    chart,
  } as const;
}

export const benchRequests = (chart: string | undefined): Promise<void> =>
  inSandbox({ ...options(chart), withoutWorker: true }, (stack, stop) =>
    countRequests(stack, new Timeline(stack.cluster.kube, stop)),
  );

async function cpuSeconds({ worker, temporal, cluster }: Stack) {
  const of = async ({ pid }: { pid?: number }) => (pid ? usageOf(pid) : { cpuSeconds: 0, childSeconds: 0 });
  const daemons = [
    worker,
    temporal.daemon,
    cluster.apiServer,
    cluster.etcd,
    cluster.controllerManager,
    process,
  ];
  const [own, server, apiServer, etcd, controllers, bench] = await Promise.all(daemons.map(of));
  const sum = (...amounts: (number | undefined)[]) =>
    amounts.reduce<number>((total, it) => total + (it ?? NaN), 0);
  return {
    Helm: sum(own?.childSeconds, bench?.childSeconds),
    'the API server and etcd': sum(apiServer?.cpuSeconds, etcd?.cpuSeconds),
    'the worker': sum(own?.cpuSeconds),
    Temporal: sum(server?.cpuSeconds),
    'the controllers and the fakes': sum(controllers?.cpuSeconds, bench?.cpuSeconds),
  };
}

/** How long `work` takes, and the CPU time of each process meanwhile. */
async function profiled(stack: Stack, work: () => Promise<void>) {
  const before: Record<string, number> = await cpuSeconds(stack);
  const took = await seconds(work);
  const cpu = Object.entries(await cpuSeconds(stack)).map(
    ([name, it]) => [name, it - (before[name] ?? NaN)] as const,
  );
  return { took, cpu: new Map(cpu) };
}

type Profile = Awaited<ReturnType<typeof profiled>>;

/** Each gets a sandbox of its own, so that neither works beside what the other has left. */
async function race(chart: string | undefined) {
  const bare = await inSandbox({ ...options(chart), withoutWorker: true }, (stack, stop) => {
    const timeline = new Timeline(stack.cluster.kube, stop);
    return profiled(stack, () => bareLoop(stack, timeline, chart ?? FAKE_VCLUSTER_CHART));
  });
  const tenure = await inSandbox(options(chart), (stack, stop) => {
    const { kube } = stack.cluster;
    const timeline = new Timeline(kube, stop);
    return profiled(stack, () => provision(kube, timeline, named('burst', BURST)));
  });
  return { bare, tenure };
}

function report(what: string, profiles: Profile[]): void {
  figure(what, spread(profiles.map(({ took }) => took)).median, 's');
  for (const name of profiles[0]?.cpu.keys() ?? []) {
    figure(`  CPU time of ${name}`, spread(profiles.map(({ cpu }) => cpu.get(name) ?? NaN)).median, 's');
  }
}

/** In rounds, since on a shared machine one differs from the next by 10% or more. */
export async function benchBurst(chart: string | undefined, count: number): Promise<void> {
  const rounds = [];
  while (rounds.length < count) rounds.push(await race(chart));
  const ratio = spread(rounds.map((it) => it.tenure.took / it.bare.took));
  console.log(`Medians of ${count} rounds:`);
  report(
    `${BURST} releases by a bare loop of Helm, to all pods ready`,
    rounds.map((it) => it.bare),
  );
  report(
    `${BURST} exposed tenants, to all Ready`,
    rounds.map((it) => it.tenure),
  );
  figure("The tenants against that round's bare loop", ratio.median, 'times', 1.1);
  figure('  worst', ratio.worst, 'times');
}
