import {
  ActivityCancellationType,
  proxyActivities,
  proxyLocalActivities,
  workflowInfo,
} from '@temporalio/workflow';
import type { HelmActivities, TenantActivities } from '../../activities/tenant/index.js';
import { helmQueue, type URGENT } from '../../api/names.js';
import { LOCAL, retry } from '../core/activity-options.js';

/** `summary` labels the activity in the Temporal UI. */
export const quick = (summary: string, priority?: typeof URGENT) =>
  proxyActivities<TenantActivities>({ summary, priority, retry, startToCloseTimeout: '20s' });

export const local = (summary: string) => proxyLocalActivities<TenantActivities>({ summary, ...LOCAL });

export const helm = (summary: string, priority?: typeof URGENT) =>
  proxyActivities<HelmActivities>({
    summary,
    priority,
    retry,
    taskQueue: helmQueue(workflowInfo().taskQueue),
    // The activity enforces Helm's own time limit; this covers the longest that may be set, and a pull.
    startToCloseTimeout: '25m',
    heartbeatTimeout: '10s',
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });
