import type { Kind } from '../api/kinds.js';
import type { Labels } from '../api/objects.js';
import type { BackupProgress } from '../api/services/backup.js';
import type { Instance } from '../api/services/deployment.js';
import type { Plan } from '../api/services/plan.js';
import type { ServiceStatus } from '../api/services/service.js';

import type { Parameters } from '../domain/service/observation.js';
import type { Kube } from '../kube/client.js';
import type { Order, RestoreOrder } from '../protocol/instructions.js';

/** An instance's namespace, and the name of its service. */
export interface Place {
  namespace: string;
  name: string;
}

/** The same, with the labels for every object that is created for it. */
export interface Home extends Place {
  labels: Labels;
}

export interface EngineObservation {
  state: 'Ready' | 'NotReady' | 'Failed';
  message: string;
  /** Why it cannot write to its archive. */
  archiveFault?: string;
}

/** The engine's own record of one backup. It is untrusted, and its fields have been bounded. */
export interface EngineBackup {
  name: string;
  /** `Foreign` belongs to another instance, or is not in its archive. */
  kind: 'Scheduled' | 'Requested' | 'Foreign';
  progress: BackupProgress;
  acknowledged: boolean;
}

/** The hub reads and acknowledges backups itself, so that this works without a runner. */
export interface BackupAdapter {
  readonly kind: Kind;
  /** Configures the engine to write to the archive, with the key in `INSTANCE_SECRET.archive`. Returns the method in force. */
  configure(
    kube: Kube,
    home: Home,
    terms: Pick<Order<'Archive'>, 'archive' | 'method'>,
  ): Promise<Order<'Archive'>['method']>;
  /** Sets the backup schedule to these five cron fields, or removes it. */
  schedule(kube: Kube, home: Home, schedule: string | undefined): Promise<void>;
  /** Starts the backup of this name, unless it exists. */
  start(kube: Kube, home: Home, name: string): Promise<void>;
  get(kube: Kube, place: Place, name: string): Promise<EngineBackup | undefined>;
  unacknowledged(kube: Kube, place: Place, atMost: number): Promise<EngineBackup[]>;
  acknowledge(kube: Kube, place: Place, name: string): Promise<void>;
}

/** All that Tenure knows of one service family. */
export interface FamilyAdapter {
  readonly family: string;
  /** The kinds that it creates for an instance. The runner watches those objects that have the home's labels. */
  readonly kinds: Kind[];
  readonly backups: BackupAdapter;
  /** What is wrong with a plan for this family. */
  planFault(plan: Plan): string | undefined;
  readParameters(given: unknown): Parameters | { fault: string };
  /** For a plan that names no image. */
  imageOf(engineVersion: string): string;
  endpoints(place: Place): NonNullable<ServiceStatus['endpoints']>;
  /** Dry-runs the creation of an instance with its backups, which the engine's operator should admit. */
  probeAdmission(dryRun: Kube, namespace: string): Promise<unknown>;
  /**
   * Updates the engine's resource to match the instance, and keeps its other fields. Creates it only with `first`, so
   * that a deleted engine never comes back empty. With an `origin` it starts from that backup, with the key in
   * `INSTANCE_SECRET.restore`.
   */
  apply(kube: Kube, home: Home, instance: Instance, first?: { origin?: RestoreOrder }): Promise<void>;
  /** The data of a binding's Secret; `undefined` until the engine's operator has created the credential. */
  credential(
    kube: Kube,
    place: Place,
    endpoint: Order<'Binding'>['endpoint'],
  ): Promise<Record<string, string> | undefined>;
  /** Gives the credential a new password, once for each name. Returns whether the engine's operator has taken it up. */
  rotate(kube: Kube, place: Place, name: string): Promise<boolean>;
  /** Whether every server runs as the instance says. */
  hasRolledOut(kube: Kube, place: Place, instance: Instance): Promise<boolean>;
  /** `undefined` if the engine's resource does not exist. */
  observe(kube: Kube, place: Place): Promise<EngineObservation | undefined>;
}
