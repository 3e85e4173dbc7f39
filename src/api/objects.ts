/** The parts of Kubernetes objects that Tenure reads, typed as they are on the wire. */

export type Labels = Record<string, string>;

export interface Ref {
  name: string;
  namespace?: string;
}

export interface NamespacedRef extends Ref {
  namespace: string;
}

export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
}

export interface Metadata extends Ref {
  uid: string;
  resourceVersion: string;
  creationTimestamp: string;
  generation?: number;
  deletionTimestamp?: string;
  labels?: Labels;
  annotations?: Labels;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: { manager?: string; operation?: string; time?: string; fieldsV1?: object }[];
}

export interface KubeObject {
  metadata: Metadata;
}

/** An object before the API server has stored it. */
export type Draft<T extends KubeObject> = Omit<T, 'metadata'> & { metadata: Ref & Partial<Metadata> };

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastTransitionTime?: string;
}

export interface Specified extends KubeObject {
  spec?: object;
}

export interface Namespace extends KubeObject {
  status?: { conditions?: Condition[] };
}

export interface Secret extends KubeObject {
  type?: string;
  data?: Record<string, string>;
}

export interface ConfigMap extends KubeObject {
  data?: Record<string, string>;
}

export interface Node extends KubeObject {
  spec?: { unschedulable?: boolean; taints?: { key: string; effect: string }[] };
  status?: { allocatable?: Record<string, string>; conditions?: Condition[] };
}

export interface Service extends KubeObject {
  spec?: { clusterIPs?: string[]; ports?: { port: number }[] };
}

export interface EndpointSlice extends KubeObject {
  endpoints?: { addresses: string[]; conditions?: { ready?: boolean } }[] | null;
  ports?: { port?: number }[] | null;
}

export interface StorageClass extends KubeObject {
  allowVolumeExpansion?: boolean;
}

export interface PolicyBinding extends KubeObject {
  spec: { policyName: string; validationActions?: string[] };
}

export interface ResourceQuota extends KubeObject {
  spec: { hard?: Record<string, string> };
  status?: { hard?: Record<string, string>; used?: Record<string, string> };
}

interface Container {
  name: string;
  image?: string;
  command?: string[];
  env?: object[];
}

interface PodSpec {
  nodeSelector?: Labels;
  initContainers?: Container[];
  containers?: Container[];
  volumes?: { persistentVolumeClaim?: { claimName: string } }[];
}

/** A StatefulSet or a Deployment. */
export interface Workload extends KubeObject {
  spec: {
    replicas?: number;
    selector: { matchLabels?: Labels };
    template?: {
      metadata?: { annotations?: Labels };
      spec?: PodSpec;
    };
    volumeClaimTemplates?: { metadata: { name: string } }[];
  };
  status?: {
    observedGeneration?: number;
    replicas?: number;
    readyReplicas?: number;
    updatedReplicas?: number;
    /** Of a StatefulSet's pod template. */
    currentRevision?: string;
    updateRevision?: string;
    conditions?: Condition[];
  };
}

export interface ContainerStatus {
  name: string;
  state?: {
    waiting?: { reason?: string; message?: string };
    running?: object;
    terminated?: { exitCode: number; reason?: string; message?: string };
  };
}

export interface Pod extends KubeObject {
  spec: PodSpec;
  status?: {
    phase?: string;
    reason?: string;
    conditions?: Condition[];
    containerStatuses?: ContainerStatus[];
    initContainerStatuses?: ContainerStatus[];
  };
}

export interface VolumeClaim extends KubeObject {
  spec: { storageClassName?: string; resources?: { requests?: { storage?: string } } };
  status?: { phase?: string; capacity?: { storage?: string } };
}

export interface Event extends KubeObject {
  involvedObject: Ref & { apiVersion: string; kind: string; uid: string };
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  source?: { component: string };
  count?: number;
  firstTimestamp?: string | null;
  lastTimestamp?: string | null;
}

export type Notice = Pick<Event, 'type' | 'reason' | 'message'>;

export interface Lease extends KubeObject {
  spec: { holderIdentity?: string; leaseDurationSeconds?: number; renewTime?: string };
}

export interface Listener {
  name: string;
  port: number;
  protocol: string;
  hostname?: string;
  tls?: object;
  allowedRoutes?: { namespaces?: { from?: string; selector?: { matchLabels?: Labels } } };
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

export interface ListenerSet extends KubeObject {
  spec: { listeners: Listener[] };
  status?: { conditions?: Condition[]; listeners?: { name: string; conditions?: Condition[] }[] };
}

export interface Gateway extends ListenerSet {
  spec: {
    listeners: Listener[];
    allowedListeners?: { namespaces?: { from?: string; selector?: LabelSelector } };
  };
}

export interface ParentRef extends Ref {
  group?: string;
  kind?: string;
  sectionName?: string;
  port?: number;
}

export interface HTTPRoute extends KubeObject {
  spec: { parentRefs?: ParentRef[] };
}

export interface Route extends Specified {
  status?: { parents?: { parentRef: Ref; conditions?: Condition[] }[] };
}
