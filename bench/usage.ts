/** What the worker and its servers have done so far, from outside. It needs Linux's /proc. */
import { readdir, readFile } from 'node:fs/promises';
import type { Client } from '@temporalio/client';
import pLimit from 'p-limit';
import type { Kube } from '../src/kube/client.js';

const TICKS_PER_SECOND = 100;

export async function usageOf(pid: number | undefined) {
  const proc = `/proc/${pid ?? 0}`;
  const stat = (await readFile(`${proc}/stat`, 'utf8')).split(') ')[1]?.split(' ').map(Number) ?? [];
  const status = await readFile(`${proc}/status`, 'utf8');
  const mebibytes = (field: string) =>
    Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024);
  return {
    cpuSeconds: ((stat[11] ?? NaN) + (stat[12] ?? NaN)) / TICKS_PER_SECOND,
    /** Of the processes that it has waited for. */
    childSeconds: ((stat[13] ?? NaN) + (stat[14] ?? NaN)) / TICKS_PER_SECOND,
    memory: mebibytes('VmRSS'),
    peakMemory: mebibytes('VmHWM'),
    descriptors: (await readdir(`${proc}/fd`)).length,
  };
}

function total(metrics: string, series: RegExp): number {
  const lines = metrics.split('\n').filter((line) => series.test(line));
  return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

const scrape = async (address: string): Promise<string> => (await fetch(`http://${address}/metrics`)).text();

/** Those for releases. Each worker also asks for the version, and pulls the chart. */
export const helmRuns = async (metricsAddress: string): Promise<number> =>
  total(await scrape(metricsAddress), /^tenure_helm_\w+_count\{(?!.*command="(version|pull)")/);

/** Temporal Cloud bills these, and nothing else that an idle workflow causes. */
export const heartbeats = async (metricsAddress: string): Promise<number> =>
  total(await scrape(metricsAddress), /^temporal_request(_total)?\{.*"RecordActivityTaskHeartbeat"/);

export const tenantObservations = async (metricsAddress: string): Promise<number> =>
  total(await scrape(metricsAddress), /^temporal_activity_execution_latency\w*_count\{.*"observeTenant"/);

/** By anyone, but for the API server's own Lease. */
export async function hubWrites(kube: Kube): Promise<number> {
  const metrics = await kube.transport.text({
    method: 'GET',
    path: '/metrics',
    headers: { accept: 'text/plain' },
  });
  return total(
    metrics,
    /^apiserver_request_total\{(?!.*resource="leases").*verb="(POST|PUT|PATCH|APPLY|DELETE)"/,
  );
}

/** Of all running workflows. */
export async function historyEvents(temporal: Client): Promise<number> {
  const ids: string[] = [];
  for await (const { workflowId } of temporal.workflow.list({ query: 'ExecutionStatus = "Running"' })) {
    ids.push(workflowId);
  }
  const lengths = await pLimit(8).map(
    ids,
    async (id) => (await temporal.workflow.getHandle(id).describe()).historyLength,
  );
  return lengths.reduce((sum, length) => sum + length, 0);
}
