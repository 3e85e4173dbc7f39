import type { NamespacedRef } from '../../api/objects.js';
import type { RolloutSettings } from '../../api/tenant-rollout.js';
import type { JsonMap } from '../json.js';
import type { SnapshotSettings } from '../snapshot/store.js';
import type { IsolationSettings } from './isolation.js';
import type { OverridesPolicy } from './overrides-policy.js';

export interface ApiExposure {
  gateway: NamespacedRef;
  section?: string;
  domain: string;
  dnsTarget?: string;
}

export interface AppsExposure {
  gateway: NamespacedRef;
  domain: string;
  clusterIssuer: string;
  /** Each tenant's listener is in a ListenerSet of its own, and not on the Gateway. */
  listenerSets?: boolean;
}

/** The settings that decide what a tenant consists of. */
export interface Platform {
  /** Tenure's own namespace. */
  namespace: string;
  /** Where the dispositions are, which take precedence over an expiry. */
  hubNamespace: string;
  expiryGraceMs: number;
  /** An image tag, for tenants that name none. */
  kubernetesVersion?: string;
  rollout?: RolloutSettings;
  api?: ApiExposure;
  apps?: AppsExposure;
  isolation: IsolationSettings;
  snapshots: SnapshotSettings;
  /** Absent while it is off. */
  overridesPolicy?: OverridesPolicy;
  /** From a class: chart values that no override can change. */
  fixedValues?: JsonMap;
  /** From a class: the keys of a Tenant's labels that its namespace gets. */
  propagateLabels?: string[];
}
