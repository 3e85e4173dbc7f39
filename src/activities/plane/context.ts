import type { Logger } from 'pino';
import { Planes } from '../../api/services/kinds.js';
import { SERVICES_NAME } from '../../api/services/names.js';
import type { Plane, Registration, SourceRef } from '../../api/services/plane.js';
import type { KeyedMutex } from '../../domain/keyed-mutex.js';
import type { Delivery, Timers } from '../../domain/plane/observation.js';
import type { OperationIndex } from '../../domain/service/operation-queue.js';
import type { Chart } from '../../helm/chart.js';
import type { Helm } from '../../helm/command.js';
import type { ChartPuller } from '../../helm/puller.js';
import type { Kube } from '../../kube/client.js';
import type { Clocks } from '../clocks.js';
import type { Connector } from './connector.js';
import type { SigningKeys } from './signing-keys.js';
import type { SourceKind } from './sources/source.js';

export interface RegistrarSettings {
  enabled: boolean;
  timers: Timers;
  suspendAfterMs: number;
  allowedServerHosts: string[];
  /** The Service at which a KdcCluster's control plane is reached. */
  controlPlaneService: 'internal' | 'external';
  delivery: Delivery | 'auto';
  /** The ProviderProfile of every plane that is a Tenant. */
  tenantProfile?: string;
  hubNamespace: string;
}

/** What an observation of the hub needs, in the worker or in the `tenure` command. */
export interface Hub {
  kube: Kube;
  settings: RegistrarSettings;
  sourceKind: (ref: SourceRef) => SourceKind;
  keys: Pick<SigningKeys, 'load'>;
  runnerChart: Chart & { digest: string };
  /** The worker's namespace. */
  namespace: string;
  /** Whether Temporal has the search attribute for a plane's cluster. */
  hasClusterAttribute?: () => boolean;
}

/** The dependencies of the registrar's activities. */
export interface Registrar extends Hub {
  log: Logger;
  connector: Connector;
  clocks: Clocks;
  operations: OperationIndex;
  keys: SigningKeys;
  ledgerMutex: KeyedMutex;
  helm: Helm;
  helmTimeoutMs: number;
  puller: ChartPuller;
  /** A temporary folder, private to this process. */
  scratch: string;
}

export const planeName = ({ uid }: SourceRef): string => SERVICES_NAME.plane.of(uid);

export const planeOf = ({ kube }: Hub, source: SourceRef): Promise<Plane | undefined> =>
  kube.get(Planes, { name: planeName(source) });

/** `undefined` unless the plane is in this Project: a Tenant that has moved gets a new plane with the same name. */
export async function planeIn(
  { kube }: Hub,
  project: string,
  name: string,
): Promise<{ source: SourceRef; registration?: Registration } | undefined> {
  const plane = await kube.get(Planes, { name });
  const source = plane?.spec.source;
  return source?.namespace === project ? { source, registration: plane?.status?.registration } : undefined;
}
