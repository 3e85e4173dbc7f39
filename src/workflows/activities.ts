/** The activities of managed services, by the queue that each runs on. `summary` labels one in the Temporal UI. */
import { proxyActivities, proxyLocalActivities, workflowInfo } from '@temporalio/workflow';
import type {
  DeliveryActivities,
  PlaneActivities,
  ProbeActivities,
  RemoteActivities,
} from '../activities/plane/index.js';
import type { BindingActivities, CredentialActivities } from '../activities/service/binding.js';
import type {
  AbsenceActivities,
  InstanceActivities,
  ServiceActivities,
} from '../activities/service/index.js';
import type { OperationActivities, RemoteOperationActivities } from '../activities/service/operation.js';
import { deliveryQueue, probeQueue, remoteQueue } from '../api/services/names.js';
import { LOCAL, retry } from './core/activity-options.js';

const once = { maximumAttempts: 1 };
const heartbeatTimeout = '20s';

export const quick = (summary: string) =>
  proxyActivities<PlaneActivities & ServiceActivities & BindingActivities & OperationActivities>({
    summary,
    retry,
    startToCloseTimeout: '15s',
  });

/** For a new operation. The admission queue limits how many of those hold a workflow task. */
export const local = (summary: string) => proxyLocalActivities<OperationActivities>({ summary, ...LOCAL });

export const remote = (summary: string) =>
  proxyActivities<RemoteActivities & InstanceActivities & CredentialActivities & RemoteOperationActivities>({
    summary,
    retry: once,
    taskQueue: remoteQueue(workflowInfo().taskQueue),
    startToCloseTimeout: '2m',
    heartbeatTimeout,
  });

/**
 * These fail only with their worker, and a retry adds nothing to the history, so retries have no limit. Temporal Cloud
 * bills each heartbeat, so one that is `quiet` sends one in 4 minutes, and takes up to 5 to leave a dead worker.
 */
export const probing = (summary: string, quiet: boolean) =>
  proxyActivities<ProbeActivities & AbsenceActivities>({
    summary,
    retry: { initialInterval: '1s', backoffCoefficient: 1 },
    taskQueue: probeQueue(workflowInfo().taskQueue),
    // Longer than a run lasts.
    startToCloseTimeout: '40 days',
    heartbeatTimeout: quiet ? '5m' : heartbeatTimeout,
  });

export const delivery = (summary: string) =>
  proxyActivities<DeliveryActivities>({
    summary,
    retry: once,
    taskQueue: deliveryQueue(workflowInfo().taskQueue),
    startToCloseTimeout: '1h',
    heartbeatTimeout,
  });
