import type { NamespacedRef } from '../../api/objects.js';
import type { ServiceBackup } from '../../api/services/backup.js';
import { Dispositions, Plans, ServiceBackups, ServiceOperations } from '../../api/services/kinds.js';
import { requestedBackup } from '../../api/services/names.js';
import type { ServiceOperation } from '../../api/services/operation.js';
import { canonical } from '../../domain/json.js';
import { sameIncarnation } from '../../domain/plane/rules.js';
import { usableAmong } from '../../domain/service/backups.js';
import { bytes } from '../../domain/quantity.js';
import { isUnresolved } from '../../domain/service/dispositions.js';
import { queuedOperation, positionOf } from '../../domain/service/operation-queue.js';
import {
  backupRecordOf,
  draftTarget,
  isCancelled,
  keyOf,
  reportIn,
  requestOf,
  sized,
  twinAmong,
} from '../../domain/service/operation-request.js';
import { changeOf, requestFault } from '../../domain/service/operation-parameters.js';
import { bucketFault, readTargetTime, windowFault } from '../../domain/service/recovery-window.js';
import {
  hadNoEffect,
  isFinal,
  typeOf,
  type OperationObservation,
  type RestoreSource,
} from '../../domain/service/operation.js';
import { recordId } from '../../kube/ids.js';
import { planeIn, type Registrar } from '../plane/context.js';
import { requireEnabled } from '../plane/observe.js';
import { backupRef, backupsOf } from './backup-records.js';
import { observePlacement, validName } from './observe.js';
import { recordsOf } from './records.js';

const effectOf = (operation: ServiceOperation, serviceUid: string | undefined): string =>
  recordId(canonical([serviceUid, keyOf(operation) ?? operation.metadata.uid, requestOf(operation)]));

/** The index names the candidates, finished ones first, and the API server says what has become of each. */
async function twinOf(
  { kube, operations }: Registrar,
  own: ServiceOperation,
  serviceUid: string | undefined,
) {
  const { key, name } = queuedOperation(own);
  if (key === undefined || own.status?.phase === 'Running') return undefined;
  const candidates = operations
    .withKey(key)
    .filter((it) => it.name !== name && !hadNoEffect(it.phase))
    .sort(
      (a, b) =>
        Number(a.open) - Number(b.open) ||
        Number(b.phase === 'Running') - Number(a.phase === 'Running') ||
        a.order.localeCompare(b.order),
    );
  for (const candidate of candidates) {
    const operation = await kube.get(ServiceOperations, candidate);
    const twin = operation && twinAmong([operation], own, serviceUid);
    if (twin) return twin;
  }
  return undefined;
}

async function clusterOf(
  registrar: Registrar,
  { metadata, spec, status }: ServiceBackup,
): Promise<RestoreSource['cluster']> {
  const { source, registration } = (await planeIn(registrar, metadata.namespace ?? '', spec.dataPlane)) ?? {};
  const binding = status?.recovery?.binding;
  if (!source || !binding || registration?.phase === 'PlaneLost') return 'Absent';
  const { chain, fate } = await registrar.sourceKind(source).cluster(source, binding);
  if (fate === 'Gone') return 'Absent';
  if (chain.state === 'Unreadable') return 'Unreadable';
  return chain.state === 'Verified' && sameIncarnation(chain.binding, binding) ? 'Bound' : 'Unbound';
}

export const targetTimeOf = ({ spec }: ServiceOperation): string | undefined =>
  readTargetTime(spec.restore?.targetTime ?? '');

export async function sourceOf(
  registrar: Registrar,
  backup: ServiceBackup,
  operation?: ServiceOperation,
): Promise<RestoreSource> {
  const ref = recordsOf(registrar, backup.spec.serviceUID).disposition;
  const [disposition, cluster] = await Promise.all([
    registrar.kube.get(Dispositions, ref),
    clusterOf(registrar, backup),
  ]);
  const source = { unresolved: disposition && isUnresolved(disposition) ? ref.name : undefined, cluster };
  const targetTime = operation && targetTimeOf(operation);
  const replays = targetTime ?? operation?.spec.restore?.latest;
  if (!replays || backup.status?.backup?.phase !== 'Completed') return source;
  const outsideWindow = bucketFault(targetTime, backup, disposition);
  if (outsideWindow || !targetTime) return { ...source, outsideWindow };
  const now = registrar.kube.now();
  const usable = usableAmong(
    await backupsOf(registrar, backup.metadata.namespace ?? '', backup.spec.serviceUID),
    now,
  );
  return { ...source, outsideWindow: windowFault(targetTime, { backup, usable, disposition }, now) };
}

export async function restoredBackup({ kube }: Registrar, { metadata, spec }: ServiceOperation) {
  const name = spec.restore?.backupRef.name ?? '';
  return validName(name) ? kube.get(ServiceBackups, { namespace: metadata.namespace, name }) : undefined;
}

/** The service that a restore creates. */
export async function targetOf({ kube }: Registrar, operation: ServiceOperation, backup: ServiceBackup) {
  const name = operation.spec.restore?.target.planRef?.name ?? backup.status?.recovery?.plan;
  const plan = name && validName(name) ? await kube.get(Plans, { name }) : undefined;
  return draftTarget(operation, backup, plan, effectOf(operation, backup.spec.serviceUID));
}

type Findings = Pick<
  OperationObservation,
  'serviceUID' | 'subject' | 'backup' | 'source' | 'size' | 'requestFault'
>;

async function observeRestore(
  registrar: Registrar,
  operation: ServiceOperation,
  namespace: string,
): Promise<Findings> {
  const { spec, status } = operation;
  const record = await restoredBackup(registrar, operation);
  const backup = record && backupRecordOf(record, registrar.kube.now());
  const draft = record && (await targetOf(registrar, operation, record));
  // The empty UID tells the rules that it has not been created.
  const candidate = draft && {
    ...draft,
    metadata: { ...draft.metadata, uid: '', resourceVersion: '', creationTimestamp: '' },
  };
  return {
    serviceUID: spec.serviceUID ?? status?.serviceUID ?? record?.spec.serviceUID,
    subject:
      spec.restore &&
      (await observePlacement(registrar, { namespace, name: spec.restore.target.name }, candidate)),
    backup,
    source: record && (await sourceOf(registrar, record, operation)),
    size: backup?.storage,
    requestFault: requestFault(spec, record?.status?.recovery?.archive),
  };
}

async function observeSubject(
  registrar: Registrar,
  operation: ServiceOperation,
  namespace: string,
): Promise<Findings> {
  const { spec, status } = operation;
  const { name } = spec.serviceRef;
  if (!/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name)) return {};
  const subject = await observePlacement(registrar, { namespace, name });
  const uid = spec.serviceUID ?? status?.serviceUID ?? subject.service?.uid;
  const ref = uid && backupRef(namespace, { name, uid }, requestedBackup(effectOf(operation, uid)));
  const record =
    ref && typeOf(spec.type) === 'Backup' ? await registrar.kube.get(ServiceBackups, ref) : undefined;
  const size = spec.parameters?.size;
  return {
    serviceUID: uid,
    subject,
    backup: record && backupRecordOf(record, registrar.kube.now()),
    size: size ? sized(size) : undefined,
    requestFault: requestFault(spec),
  };
}

/** `null` if it does not exist, or has finished. */
export async function observeOperation(
  registrar: Registrar,
  ref: NamespacedRef,
): Promise<OperationObservation | null> {
  requireEnabled(registrar);
  const operation = await registrar.kube.get(ServiceOperations, ref);
  if (!operation || isFinal(reportIn(operation))) return null;
  const { metadata, spec } = operation;
  const observe = typeOf(spec.type) === 'RestoreToNew' ? observeRestore : observeSubject;
  const position = positionOf(queuedOperation(operation), registrar.operations);
  const findings = position === 'OverLimit' ? {} : await observe(registrar, operation, ref.namespace);
  const storage = findings.subject?.placement?.deployment?.instance.storage;
  return {
    ...findings,
    uid: metadata.uid,
    // Parameters may be any text, of any size.
    spec: {
      ...spec,
      ...{ parameters: undefined },
      restore: spec.restore && { ...spec.restore, target: { name: spec.restore.target.name } },
    },
    change: changeOf(spec),
    cancelled: isCancelled(operation),
    status: reportIn(operation),
    effect: effectOf(operation, findings.serviceUID),
    position,
    twin: await twinOf(registrar, operation, findings.serviceUID),
    storageBytes: storage === undefined ? undefined : bytes(storage),
    patienceMs: registrar.settings.suspendAfterMs,
  };
}
