/** What passes between a tenant's workflow and its activities. It is stored in histories, so it holds no secret. */
import type { NamespacedRef } from '../../api/objects.js';
import type {
  FailureReason,
  InventoryEntry,
  TenantPhase,
  TenantReason,
  TenantSpec,
  TenantStatus,
} from '../../api/tenant.js';
import type { Written } from '../written.js';
import type { Drift } from './drift.js';
import type { Breach } from './overrides-policy.js';
import type { PartName } from './parts.js';
import type { ReleaseState } from './release.js';
import type { Versions } from './versions.js';

/** One generation of one Tenant. A step that finds a different one does nothing. */
export interface TenantRef {
  name: string;
  uid: string;
  generation: number;
  /** A digest of the inputs of its effective spec. An observation in an older history lacks it. */
  specDigest?: string;
}

export interface TenantState {
  phase: TenantPhase;
  reason: TenantReason;
  message: string;
}

export type Access = Pick<
  TenantStatus,
  | 'kubeconfigSecretRef'
  | 'apiServerUrl'
  | 'appsDomain'
  | 'isolation'
  | 'className'
  | 'classTerms'
  | 'revision'
  | 'observedRevision'
  | 'restore'
  | keyof Versions
>;

export type DataStatus = Pick<TenantStatus, 'storage' | 'dataLoss' | 'protectedServices'>;

export type Times = Pick<TenantStatus, 'sleep' | 'expiry'>;

export interface Timetable extends Times {
  /** When it next changes without any edit. */
  until?: number;
  /** The grace of its expiry has run out. */
  overdue?: boolean;
  /** Its plane, or a disposition on that plane, depends on it. */
  needed?: boolean;
}

/** A status, without its conditions. */
export interface Report extends TenantState, Access, Times, DataStatus {
  overridesWarning?: string;
  observedGeneration?: number;
  inventory: InventoryEntry[];
}

export type Part =
  | { state: Drift | ReleaseState | 'Stalled' }
  /** No step can fix it: it belongs to someone else, is unreadable, or lacks a dependency. */
  | { state: 'Blocked'; message: string }
  /** Its part of the spec is invalid. */
  | { state: 'Invalid'; message: string }
  /** It waits for something that someone else has begun. */
  | { state: 'Terminating' | 'Paused'; message: string };

export type Health =
  | { state: 'Serving'; caveats: string[] }
  | { state: 'Starting'; message: string }
  | { state: 'Stopping'; message: string }
  | { state: 'Asleep'; message: string }
  | { state: 'Restoring'; message: string }
  | { state: 'Failing'; reason: FailureReason; message: string };

export interface TenantObservation {
  ref: TenantRef;
  resourceVersion: string;
  owner: string;
  hasFinalizer: boolean;
  /** What its status says. */
  recorded?: Report;
  /** What its status should list. */
  inventory: InventoryEntry[];
}

export interface LiveTenant extends TenantObservation {
  state: 'Live';
  /** An observation in an older history lacks the newer parts; read them with `partOf`. */
  parts: Partial<Record<PartName, Part>>;
  /** A digest of the chart and the values. */
  releaseDigest: string;
  breach?: Breach;
  health: Health;
  access: Access;
  timetable: Timetable;
  /** An observation in an older history lacks it. */
  data?: DataStatus;
  /** It has been deleted, and its deletion protection blocks the teardown. */
  deletionHeld: boolean;
  /** What blocks it instead, under its deletionPolicy. */
  deletionAwaits?: { message: string; snapshot?: NamespacedRef; retryAt?: number };
}

/** In the order of teardown. */
export const REMAINS = ['release', 'roles', 'exposure', 'certificate', 'namespace'] as const;
export type Remain = (typeof REMAINS)[number];

/** What teardown removes. Under `Retain` the virtual cluster stays as it is, and only its public addresses go. */
export const remainsUnder = ({ deletionPolicy }: TenantSpec): readonly Remain[] =>
  deletionPolicy === 'Retain' ? ['exposure', 'certificate'] : REMAINS;

export interface DeletingTenant extends TenantObservation {
  state: 'Deleting';
  /** What has not been observed to be gone. */
  remains: Remain[];
}

export type Observation = LiveTenant | DeletingTenant | { state: 'Gone' };

export type Outcome =
  | { state: 'Done' }
  /** The Tenant is no longer the one that the step was planned for. */
  | { state: 'Superseded' }
  | { state: 'Waiting'; message: string; retryInMs?: number };

/** The outcome of a write to the Tenant itself. */
export type TenantWritten = Written<{ recorded?: Report }>;

export const partOf = ({ parts }: LiveTenant, name: PartName): Part => parts[name] ?? { state: 'InSync' };
