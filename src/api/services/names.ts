/** The names of managed services. They are public: users, runners and running workflows depend on them. */
import { pattern } from '../names.js';

const GROUP = 'services.kube-dc.com';

export const PLANE_FINALIZER = `${GROUP}/registration`;
export const SERVICE_FINALIZER = `${GROUP}/placement`;
export const BINDING_FINALIZER = `${GROUP}/credential`;
/** On a disposition and on a ServiceDeployment. */
export const RECORD_FINALIZER = `${GROUP}/record`;

export const SERVICES_LABEL = {
  sourceNamespace: `${GROUP}/source-namespace`,
  sourceName: `${GROUP}/source-name`,
  project: `${GROUP}/project`,
  service: `${GROUP}/service`,
  serviceUID: `${GROUP}/service-uid`,
  placement: `${GROUP}/placement`,
  binding: `${GROUP}/binding`,
  instance: `${GROUP}/instance`,
  backupGuard: `${GROUP}/backup-guard`,
  acknowledged: `${GROUP}/acknowledged`,
  dataPlane: `${GROUP}/data-plane`,
  generation: `${GROUP}/generation`,
  provider: 'kube-dc.com/infrastructure-provider',
} as const;

export const SERVICES_ANNOTATION = {
  optIn: `${GROUP}/data-plane`,
  families: `${GROUP}/families`,
  project: `${GROUP}/project`,
  confirmDelete: `${GROUP}/confirm-delete`,
  restore: `${GROUP}/restore`,
  cancel: `${GROUP}/cancel`,
  rotation: 'tenure/rotation',
  collectedGeneration: 'tenure/collected-generation',
  digest: 'tenure/digest',
} as const;

/** The value of the opt-in annotation, and of a family label. */
export const ENABLED = 'enabled';

export const SERVICES_NAME = {
  familyLabel: pattern(`${GROUP}/family-`),
  plane: pattern('dp-'),
  disposition: pattern('disp-'),
  deployment: pattern('dep-'),
  serviceWorkflow: pattern('service/'),
  bindingWorkflow: pattern('binding/'),
  operationWorkflow: pattern('operation/'),
  retentionWorkflow: pattern('backups/'),
  dispositionWorkflow: pattern('disposition/'),
  ledger: pattern('ledger-'),
  clusterProfile: pattern('tenure-family-'),
  actionAnnotation: pattern('tenure/'),
} as const;

export const audienceOf = (plane: string, generation: number): string => `${plane}/g${generation}`;

export const planeWorkflowId = (sourceUid: string): string => `plane/${SERVICES_NAME.plane.of(sourceUid)}`;

export const releaseWorkflowId = (sourceUid: string, generation: number): string =>
  `release/${audienceOf(SERVICES_NAME.plane.of(sourceUid), generation)}`;

export const grantWorkflowId = (path: string): string => `grant/${path}`;

export const PLANE_WORKFLOW = 'planeRegistration';
export const RELEASE_WORKFLOW = 'remoteRelease';
export const SERVICE_WORKFLOW = 'serviceLifecycle';
export const BINDING_WORKFLOW = 'bindingLifecycle';
export const OPERATION_WORKFLOW = 'serviceOperation';
export const RETENTION_WORKFLOW = 'backupRetention';
export const DISPOSITION_WORKFLOW = 'dispositionLifecycle';
export const GRANT_WORKFLOW = 'grantReview';
export const RELEASE_SUMMARY = "Removes the runner's trust and guard from the cluster";

export const OPERATION_TYPES = [
  'Backup',
  'RestoreToNew',
  'ExpandStorage',
  'RotateCredentials',
  'Resize',
  'Scale',
  'MinorUpgrade',
] as const;

/** Each is both a signal and an Update. */
export const PLANE_ACTIONS = ['reinstate', 'declareLost', 'abandonRemoteRelease'] as const;

/** `id` is the digest of the service's UID that also names its disposition. */
export const instanceNamespaceOf = (service: string, id: string): string =>
  `msvc-${service.slice(0, 37)}-${id}`;

export const SIGNING_KEYS = 'tenure-signing-keys';

/** The admission policies without which the registrar does not register. */
export const PREFLIGHT_POLICIES = [
  'reserve-service-selection-labels',
  'family-clusterprofile-deletion-protection',
] as const;

export const PREFLIGHT_METRIC = 'kdc_services_registrar_preflight_ok';

/** On a plane's cluster. */
export const RUNNER = {
  namespace: 'kube-dc-service-runner',
  /** Its Helm release, its Deployment and its ServiceAccount. */
  name: 'runner',
  guard: 'runner-state-guard',
  backupGuard: 'instance-backup-guard',
} as const;

export const DEFAULT_BUCKET_CLAIM = 'db-backups';

/** The engine's name for the backup of an operation. */
export const requestedBackup = (effect: string): string => `manual-${effect}`;

/** The prefix of the engine's name for a backup that is taken before a destruction. */
export const FINAL_BACKUP_PREFIX = 'final-';

/** The same for the one that an instance takes when it has none. */
export const FIRST_BACKUP_PREFIX = 'first-';

/** The keys of a bucket's Secret: the Project's, and each copy of it. */
export const BUCKET_KEYS = { id: 'AWS_ACCESS_KEY_ID', secret: 'AWS_SECRET_ACCESS_KEY' } as const;

/** In an instance's namespace: the bucket's key for its own backups, and for the one that it is restored from. */
export const INSTANCE_SECRET = { archive: 'tenure-bucket', restore: 'tenure-restore' } as const;

export const RUNNER_USER = `system:serviceaccount:${RUNNER.namespace}:${RUNNER.name}`;

export const remoteQueue = (taskQueue: string): string => `${taskQueue}-remote`;
export const deliveryQueue = (taskQueue: string): string => `${taskQueue}-delivery`;
export const probeQueue = (taskQueue: string): string => `${taskQueue}-probes`;
