import { fileURLToPath } from 'node:url';
import {
  makeTelemetryFilterString,
  Runtime,
  Worker,
  type LogLevel,
  type NativeConnection,
  type WorkerOptions,
} from '@temporalio/worker';
import type { Logger } from 'pino';
import { boundedFailures } from '../activities/failures.js';
import type { Registrar } from '../activities/plane/context.js';
import {
  deliveryActivities,
  planeActivities,
  probeActivities,
  remoteActivities,
} from '../activities/plane/index.js';
import { bindingActivities, credentialActivities } from '../activities/service/binding.js';
import { absenceActivities, instanceActivities, serviceActivities } from '../activities/service/index.js';
import { operationActivities, remoteOperationActivities } from '../activities/service/operation.js';
import { helmActivities, tenantActivities, type Clients } from '../activities/tenant/index.js';
import { helmQueue } from '../api/names.js';
import { deliveryQueue, PREFLIGHT_METRIC, probeQueue, remoteQueue } from '../api/services/names.js';
import { messageOf } from '../domain/text.js';
import type { TemporalSettings } from './connection.js';

const BUNDLE = fileURLToPath(new URL('../workflow-bundle.js', import.meta.url));

/** A cached workflow takes about 1 MB. One that is not cached is replayed when it wakes. */
const CACHED_WORKFLOWS = 100;

/** Each plane and each unresolved disposition keeps one busy. */
const PROBE_SLOTS = 5000;
const REMOTE_SLOTS = 1000;
const DELIVERY_SLOTS = 2;

// A failed activity is retried, or told in a status and logged from there. Only one queue has workflows.
const ROUTINE_WARNINGS = /^(Activity failed|No workflows registered)/;

/** Sends the SDK's logs to ours, and serves its metrics if an address is given. */
export function installRuntime(log: Logger, metricsAddress: string | undefined): void {
  const write = (level: LogLevel, message: string, meta: Record<string, unknown> = {}) => {
    const { workflowId, activityType, attempt, error } = meta;
    const routine = ['TRACE', 'DEBUG', 'INFO'].includes(level) || ROUTINE_WARNINGS.test(message);
    const fields = {
      source: 'temporal',
      workflowId,
      activityType,
      attempt,
      cause: error === undefined ? undefined : messageOf(error),
    };
    log[routine ? 'debug' : level === 'WARN' ? 'warn' : 'error'](fields, message);
  };
  const at = (level: LogLevel) => write.bind(undefined, level);
  Runtime.install({
    logger: {
      log: write,
      trace: at('TRACE'),
      debug: at('DEBUG'),
      info: at('INFO'),
      warn: at('WARN'),
      error: at('ERROR'),
    },
    shutdownSignals: [],
    telemetryOptions: {
      logging: { filter: makeTelemetryFilterString({ core: 'WARN', other: 'ERROR' }), forward: {} },
      metrics: metricsAddress ? { prometheus: { bindAddress: metricsAddress } } : undefined,
    },
  });
}

export function preflightGauge(): (holds: boolean) => void {
  const gauge = Runtime.instance().metricMeter.createGauge(
    PREFLIGHT_METRIC,
    'int',
    undefined,
    "1 while the registrar's preflight holds",
  );
  return (holds) => {
    gauge.set(holds ? 1 : 0);
  };
}

/** Helm, planes' clusters and delivery each have a queue and a limit of their own, so that none delays anything else. */
export function createWorkers(
  connection: NativeConnection,
  { namespace, taskQueue, helmConcurrency }: TemporalSettings & { helmConcurrency: number },
  clients: Clients,
  registrar: Registrar,
): Promise<Worker[]> {
  const common = {
    connection,
    namespace,
    shutdownGraceTime: '15s',
    interceptors: { activity: [boundedFailures] },
  } satisfies Partial<WorkerOptions>;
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
    },
    {
      taskQueue: probeQueue(taskQueue),
      activities: { ...probeActivities(registrar), ...absenceActivities(registrar) },
      maxConcurrentActivityTaskExecutions: PROBE_SLOTS,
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
      taskQueue,
      workflowBundle: { codePath: BUNDLE },
      activities: {
        ...tenantActivities(clients),
        ...planeActivities(registrar),
        ...serviceActivities(registrar),
        ...bindingActivities(registrar),
        ...operationActivities(registrar),
      },
      maxCachedWorkflows: CACHED_WORKFLOWS,
      // They share one thread. After a start every workflow replays, and tasks that wait in here would time out.
      maxConcurrentWorkflowTaskExecutions: 10,
      // How long a dead worker holds up the workflows that it had in its cache.
      stickyQueueScheduleToStartTimeout: '5s',
    }),
    Worker.create({
      ...common,
      taskQueue: helmQueue(taskQueue),
      activities: helmActivities(clients),
      maxConcurrentActivityTaskExecutions: helmConcurrency,
      // A cancellation arrives with the answer to a heartbeat.
      maxHeartbeatThrottleInterval: '1s',
    }),
  ]);
}
