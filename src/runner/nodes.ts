import type { Node } from '../api/objects.js';
import { findCondition } from '../domain/conditions.js';
import { parseQuantity } from '../domain/quantity.js';
import { MAX_LISTED, type NodeSummary } from '../protocol/report.js';

const isReady = ({ status }: Node): boolean =>
  findCondition(status?.conditions, 'Ready', 'True') !== undefined;

const isWorker = ({ metadata: { labels = {} } }: Node): boolean =>
  !('node-role.kubernetes.io/control-plane' in labels);

/** An instance's pods have no tolerations of their own. */
const takesPods = ({ spec: { unschedulable, taints = [] } = {} }: Node): boolean =>
  !unschedulable && taints.every(({ effect }) => effect === 'PreferNoSchedule');

function allocatable(nodes: Node[]) {
  const millis = (resource: string) =>
    nodes.reduce((sum, { status }) => sum + (parseQuantity(status?.allocatable?.[resource] ?? 0) ?? 0n), 0n);
  const bounded = (amount: bigint) => Math.min(Number(amount), Number.MAX_SAFE_INTEGER);
  return { cpu: bounded(millis('cpu')), memory: bounded(millis('memory') / 1000n) };
}

export function summarizeNodes(nodes: Node[]): NodeSummary {
  const workers = nodes.filter(isWorker);
  const up = workers.filter(isReady);
  // A cluster that taints every worker gives its pods tolerations in some other way.
  const ready = up.some(takesPods) ? up.filter(takesPods) : up;
  return {
    workers: workers.length,
    allocatable: allocatable(workers),
    readyWorkers: ready.length,
    readyAllocatable: allocatable(ready),
    notReady: nodes
      .filter((node) => !isReady(node))
      .map(({ metadata }) => metadata.name)
      .slice(0, MAX_LISTED),
  };
}
