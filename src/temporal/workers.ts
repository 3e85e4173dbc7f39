import { fileURLToPath } from 'node:url';
import { Worker, type NativeConnection, type WorkerOptions } from '@temporalio/worker';
import type { SelfService } from '../activities/claim/context.js';
import { claimActivities } from '../activities/claim/index.js';
import { boundedFailures } from '../activities/failures.js';
import { memberActivities } from '../activities/members/index.js';
import type { Registrar } from '../activities/plane/context.js';
import {
  deliveryActivities,
  planeActivities,
  probeActivities,
  remoteActivities,
} from '../activities/plane/index.js';
import { restoreActivities, restoreStoreActivities } from '../activities/restore/index.js';
import { rolloutActivities } from '../activities/rollout/index.js';
import { bindingActivities, credentialActivities } from '../activities/service/binding.js';
import { absenceActivities, instanceActivities, serviceActivities } from '../activities/service/index.js';
import { operationActivities, remoteOperationActivities } from '../activities/service/operation.js';
import type { SnapshotClients } from '../activities/snapshot/context.js';
import { snapshotActivities, snapshotStoreActivities } from '../activities/snapshot/index.js';
import { helmActivities, tenantActivities } from '../activities/tenant/index.js';
import { archiveQueue, helmQueue } from '../api/names.js';
import { deliveryQueue, probeQueue, remoteQueue } from '../api/services/names.js';
import type { TemporalSettings } from './connection.js';

const BUNDLE = fileURLToPath(new URL('../workflow-bundle.js', import.meta.url));

/**
 * A cached workflow takes from 0.2 MB for a tenant to 1 MB for a plane, mostly in the SDK's core. One that is not
 * cached is replayed when it wakes.
 */
const CACHED_WORKFLOWS = 150;

/** Each plane and each unresolved disposition occupies one slot. */
const PROBE_SLOTS = 5000;
const REMOTE_SLOTS = 1000;
const DELIVERY_SLOTS = 2;
const ARCHIVE_SLOTS = 4;

/**
 * Runs workflow code without the SDK's time limit. Node starts a thread to enforce it on every call into a workflow,
 * which was half of the workflow thread's time in a burst, and on Node 20 an interruption can abort the whole process.
 * The option is not public. `stuckDetector` does that limit's job.
 */
class UntimedWorker extends Worker {
  protected static override createWorkflowCreator(
    ...[bundle, options, logger]: Parameters<typeof Worker.createWorkflowCreator>
  ) {
    return super.createWorkflowCreator(
      bundle,
      Object.assign({}, options, { isolateExecutionTimeoutMs: undefined }),
      logger,
    );
  }
}

const QUICK_GRACE_MS = 15_000;

/** How long a stopping worker waits for its activities. Helm gets all its time, so that no release is left pending. */
export const drainMs = (helmTimeoutMs: number): number => Math.max(helmTimeoutMs, QUICK_GRACE_MS);

type Settings = TemporalSettings & { helmConcurrency: number };

const commonOptions = (connection: NativeConnection, { namespace }: Settings) =>
  ({
    connection,
    namespace,
    shutdownGraceTime: QUICK_GRACE_MS,
    interceptors: { activity: [boundedFailures] },
  }) satisfies Partial<WorkerOptions>;

/** Runs the workflows, and the activities that only call the API server. */
export function createWorkflowWorker(
  connection: NativeConnection,
  settings: Settings,
  clients: SnapshotClients & SelfService,
  registrar: Registrar,
): Promise<Worker> {
  return UntimedWorker.create({
    ...commonOptions(connection, settings),
    taskQueue: settings.taskQueue,
    workflowBundle: { codePath: BUNDLE },
    activities: {
      ...tenantActivities(clients),
      ...claimActivities(clients),
      ...rolloutActivities(clients),
      ...memberActivities(clients),
      ...snapshotActivities(clients),
      ...restoreActivities(clients),
      ...planeActivities(registrar),
      ...serviceActivities(registrar),
      ...bindingActivities(registrar),
      ...operationActivities(registrar),
    },
    maxCachedWorkflows: CACHED_WORKFLOWS,
    // They share one thread, and tasks that wait in here would time out. A new tenant holds one through its first steps.
    maxConcurrentWorkflowTaskExecutions: 20 + settings.helmConcurrency,
    // How long a dead worker delays the workflows that it had in its cache.
    stickyQueueScheduleToStartTimeout: '5s',
    // A history that cannot be replayed would stall for good. The sweep starts a new run, which reads Kubernetes afresh.
    workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
  });
}

/** Helm, the snapshot store, planes' clusters and delivery each have a queue and a limit of their own, so that none delays anything else. */
export function createActivityWorkers(
  connection: NativeConnection,
  settings: Settings,
  clients: SnapshotClients,
  registrar: Registrar,
): Promise<Worker[]> {
  const { taskQueue, helmConcurrency } = settings;
  const common = commonOptions(connection, settings);
  const registrarQueues = [
    {
      taskQueue: remoteQueue(taskQueue),
      activities: {
        ...remoteActivities(registrar),
        ...instanceActivities(registrar),
        ...credentialActivities(registrar),
        ...remoteOperationActivities(registrar),
      },
      maxConcurrentActivityTaskExecutions: REMOTE_SLOTS,
    },
    {
      taskQueue: deliveryQueue(taskQueue),
      activities: deliveryActivities(registrar),
      maxConcurrentActivityTaskExecutions: DELIVERY_SLOTS,
      shutdownGraceTime: drainMs(clients.helmTimeoutMs),
    },
    {
      taskQueue: probeQueue(taskQueue),
      activities: { ...probeActivities(registrar), ...absenceActivities(registrar) },
      maxConcurrentActivityTaskExecutions: PROBE_SLOTS,
      // Otherwise the SDK sends a heartbeat every minute, however long its timeout.
      maxHeartbeatThrottleInterval: '4m' as const,
      // Probes do not end by themselves, and another worker takes them up at once.
      shutdownGraceTime: 0,
    },
  ];
  return Promise.all([
    ...(registrar.settings.enabled
      ? registrarQueues.map((queue) => Worker.create({ ...common, ...queue }))
      : []),

    Worker.create({
      ...common,
      taskQueue: archiveQueue(taskQueue),
      activities: { ...snapshotStoreActivities(clients), ...restoreStoreActivities(clients) },
      maxConcurrentActivityTaskExecutions: ARCHIVE_SLOTS,
    }),
    Worker.create({
      ...common,
      taskQueue: helmQueue(taskQueue),
      activities: helmActivities(clients),
      maxConcurrentActivityTaskExecutions: helmConcurrency,
      shutdownGraceTime: drainMs(clients.helmTimeoutMs),
      // A cancellation arrives with the answer to a heartbeat.
      maxHeartbeatThrottleInterval: '1s',
    }),
  ]);
}
