import type { FailureReason } from '../../api/tenant.js';

interface PartRow {
  /** Its key in observations, and its rule in `tenure why`. */
  name: string;
  /** The activity that brings it in sync. The name is recorded in histories, so it must not change. */
  activity: string;
  /** Labels that activity in the Temporal UI. */
  summary: string;
  /** The reason of the Ready condition when the activity fails. */
  reason: FailureReason;
  /** What holds when it is in sync. */
  statement: string;
}

/**
 * A tenant's parts, in the order of provisioning. A part that fails blocks those after it. A new one can go anywhere,
 * since an observation in an older history lacks it and so needs no activity for it. Never reorder the others.
 */
export const PARTS = [
  {
    name: 'namespace',
    activity: 'ensureNamespace',
    summary: 'Namespace',
    reason: 'NamespaceFailed',
    statement: "its namespace exists, and is this Tenant's",
  },
  // Early, so that no other failure prevents a tenant from sleeping.
  {
    name: 'sleep',
    activity: 'sleepOrWake',
    summary: 'Stop its pods',
    reason: 'ProvisioningFailed',
    statement: 'it runs or is stopped as its sleep and expiry say',
  },
  // These two come before every part that a spec can make fail, so that no owner can block them.
  {
    name: 'network',
    activity: 'ensureNetworkPolicies',
    summary: 'Network policies',
    reason: 'IsolationFailed',
    statement: 'its network policies match its isolation',
  },
  {
    name: 'synced',
    activity: 'removeSynced',
    summary: 'Remove what vCluster may no longer sync',
    reason: 'IsolationFailed',
    statement: 'nothing is on the host that vCluster may no longer sync',
  },
  // Before those too, since a final snapshot needs no more than a running control plane.
  {
    name: 'snapshot',
    activity: 'requestFinalSnapshot',
    summary: 'Request its final snapshot',
    reason: 'ProvisioningFailed',
    statement: 'its snapshot schedule is valid, and no final snapshot waits to be requested',
  },
  {
    name: 'quota',
    activity: 'ensureQuota',
    summary: 'ResourceQuota',
    reason: 'QuotaFailed',
    statement: 'its ResourceQuota matches the spec',
  },
  {
    name: 'limitRange',
    activity: 'ensureLimitRange',
    summary: 'LimitRange',
    reason: 'QuotaFailed',
    statement: 'its LimitRange matches the spec',
  },
  {
    name: 'api',
    activity: 'exposeApi',
    summary: 'Networking: API route',
    reason: 'NetworkingFailed',
    statement: "its API's route matches the settings",
  },
  {
    name: 'apps',
    activity: 'exposeApps',
    summary: 'Networking: apps listener and certificate',
    reason: 'AppsNetworkingFailed',
    statement: "its apps' listener and certificate match the settings",
  },
  {
    name: 'release',
    activity: 'installVCluster',
    summary: 'vCluster',
    reason: 'ProvisioningFailed',
    statement: 'its Helm release is deployed, and matches the spec',
  },
  {
    name: 'pods',
    activity: 'retryPods',
    summary: 'Retry the pod that was refused',
    reason: 'QuotaFailed',
    statement: 'no pod waits to be tried again',
  },
  {
    name: 'stuckPods',
    activity: 'replaceStuckPods',
    summary: 'Replace a pod that never became ready',
    reason: 'ProvisioningFailed',
    statement: 'no pod of an abandoned revision is left',
  },
  {
    name: 'restart',
    activity: 'restartControlPlane',
    summary: 'Restart the control plane',
    reason: 'ProvisioningFailed',
    statement: 'its control plane needs no restart',
  },
  {
    name: 'formerExposure',
    activity: 'removeFormerExposure',
    summary: 'Remove what earlier gateway settings made',
    reason: 'NetworkingFailed',
    statement: 'nothing is left of earlier gateway settings',
  },
] as const satisfies readonly PartRow[];

/** These keep it isolated, and stop and start it. The others are left alone while a restore holds the tenant. */
export const DURING_A_RESTORE: readonly PartName[] = ['namespace', 'sleep', 'network', 'synced'];

export type PartName = (typeof PARTS)[number]['name'];
export type PartActivity = (typeof PARTS)[number]['activity'];
