/** The observation of a service and its placement. It is stored in histories, so it contains no secret. */
import type { NamespacedRef } from '../../api/objects.js';
import type { DeploymentSpec, Instance } from '../../api/services/deployment.js';
import type { Outcome } from '../../api/services/disposition.js';
import type { Plan } from '../../api/services/plan.js';
import type { PlaneSpec, SourceRef } from '../../api/services/plane.js';
import type { ServiceSpec, ServiceStatus } from '../../api/services/service.js';
import type { InstanceState, Receipt } from '../../protocol/instance.js';
import type { Check, Phase } from '../plane/observation.js';
import type { Unmet } from '../plane/rules.js';
import type { ObservedBackups } from './backups.js';

/** A service's status, without the times of its conditions. */
export type ServiceReport = Omit<ServiceStatus, 'conditions'> & { conditions?: Check[] };

export type Parameters = Pick<Instance, 'database' | 'owner' | 'backup'>;

export interface ObservedService {
  uid: string;
  generation: number;
  deleting: boolean;
  /** Whether it has Tenure's finalizer. */
  held: boolean;
  /** Whether the annotation confirms that its data may be destroyed. */
  confirmed: boolean;
  /** Identifies the restore that created it. */
  restore?: string;
  spec: Omit<ServiceSpec, 'parameters'>;
  parameters: Parameters | { fault: string };
  status: ServiceReport;
}

export interface ObservedPlan {
  family?: string;
  /** A fault that its CRD cannot validate. */
  fault?: string;
  spec: Plan['spec'];
}

export interface PlaneView {
  name: string;
  source: SourceRef;
  phase: Phase;
  generation: number;
  deadline?: string;
  /** Its cluster is being deleted, with the data of its instances. */
  clusterEnds?: true;
  /** An operator has taken the Project out of its `allowedProjects`. */
  closed?: true;
  families: string[];
  readyFamilies: string[];
  capabilities: string[];
  storageBudgets: NonNullable<PlaneSpec['storageBudgets']>;
  /** Its conditions that are not True. */
  failing: Check[];
}

export interface Placement {
  /** The UID of its service, which may be gone. */
  serviceUID: string;
  disposition: string;
  plane: string;
  generation: number;
  instanceNamespace: string;
  /** `Resolved` for any outcome, once an operator has resolved it. */
  outcome: Outcome | 'Resolved';
  dispatched: boolean;
  /** Whether the hub has observed that the runner applied it. */
  applied: boolean;
  /** Whether more is reserved than its latest revision needs. */
  overcharged?: boolean;
  /** When its backups last moved to another bucket. */
  bucketChangedAt?: string;
  /** While the hub manages it for its service. */
  backups?: ObservedBackups;
  /** While it is managed: the parts of its status that the workflow only copies. */
  facts?: Pick<ServiceStatus, 'endpoints' | 'effectiveConfiguration' | 'lastBackup' | 'recoveryWindow'>;
  /** Without its signed revision. */
  deployment?: DeploymentSpec;
}

/** What the Project's other services hold. */
export interface Usage {
  /** The disposition that holds this name. */
  predecessor?: string;
  slots: number;
}

export interface ServiceObservation {
  ref: NamespacedRef;
  service?: ObservedService;
  /** The placement of an earlier service of this name that is still managed, or else this service's own. */
  placement?: Placement;
  /** That of the placement; or the one that would take the service, or why there is none. */
  plane: PlaneView | Unmet;
  plan?: ObservedPlan;
  usage: Usage;
  /** The UIDs of services of this name that have a reservation and no disposition. */
  reservedFor: string[];
  /** The end of the receipt window, if the Project is terminating. */
  windowEnd?: number;
}

/** The hub's own read of an instance's records and namespace. */
export interface InstanceObservation {
  /** Whether the cluster is still bound as it was when the service was placed. Checked only for an absent namespace. */
  bound: boolean;
  /** Whether the runner trusts the generation in which it was placed. */
  trusted: boolean;
  /** The revision on the cluster, if the current key signed it. */
  ordered?: number;
  /** The version of the archive order on the cluster, if the current key signed it and the bucket's key is there. */
  archived?: string;
  /** The retention of that order, once the runner has put it in force. */
  retentionDays?: number;
  end?: 'Detach' | 'Deletion' | 'Invalid';
  state?: InstanceState;
  receipt?: Receipt['outcome'];
  namespace: 'Present' | 'Terminating' | 'Absent';
}

export const isPlane = (plane: PlaneView | Unmet): plane is PlaneView => 'phase' in plane;
