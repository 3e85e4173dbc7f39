/** What an operation asks for: its idempotency key, the backup that it names, and the target of a restore. */
import type { Draft } from '../../api/objects.js';
import type { ServiceBackup } from '../../api/services/backup.js';
import { SERVICES_ANNOTATION } from '../../api/services/names.js';
import type { ServiceOperation } from '../../api/services/operation.js';
import type { Plan } from '../../api/services/plan.js';
import type { ManagedService } from '../../api/services/service.js';
import { untimed } from '../conditions.js';
import { canonical } from '../json.js';
import { dueAt } from './backups.js';
import { bytes } from '../quantity.js';
import { changeOf } from './operation-parameters.js';
import { readTargetTime } from './recovery-window.js';
import { hadNoEffect, isFinal, typeOf, type BackupRecord, type OperationReport } from './operation.js';

export const sized = (size: string | number) => ({ bytes: bytes(size), text: String(size) });

export const reportIn = ({ status = {} }: ServiceOperation): OperationReport => ({
  ...status,
  ...{ reason: undefined, message: undefined },
  conditions: untimed(status.conditions),
});

/** Names derive from it, so a field adds to it only when it is set. */
export function requestOf({ spec }: ServiceOperation): string {
  const { type, parameters, restore } = spec;
  const more = [
    changeOf(spec),
    restore?.targetTime && readTargetTime(restore.targetTime),
    restore?.latest,
  ].filter(Boolean);
  return canonical([
    typeOf(type),
    bytes(parameters?.size),
    restore?.backupRef.name,
    restore?.target,
    ...more,
  ]);
}

export const isCancelled = ({ metadata }: ServiceOperation): boolean =>
  metadata.annotations?.[SERVICES_ANNOTATION.cancel]?.trim().toLowerCase() === 'true';

export const keyOf = ({ spec }: ServiceOperation): string | undefined => spec.idempotencyKey?.trim();

/**
 * Another operation with the same key that has begun, or else is at least as old. Two different requests of the same
 * second may therefore reject each other, but never both run.
 */
export function twinAmong(
  operations: ServiceOperation[],
  own: ServiceOperation,
  serviceUid: string | undefined,
) {
  const { uid, creationTimestamp } = own.metadata;
  const twins = operations.filter((it) => {
    const { phase = 'Pending', serviceUID = it.spec.serviceUID ?? serviceUid } = it.status ?? {};
    const counts =
      phase === 'Pending' ? it.metadata.creationTimestamp <= creationTimestamp : !hadNoEffect(phase);
    const sameService = it.spec.serviceRef.name === own.spec.serviceRef.name && serviceUID === serviceUid;
    return it.metadata.uid !== uid && keyOf(it) === keyOf(own) && sameService && counts;
  });
  const twin = twins.find((it) => isFinal(reportIn(it))) ?? twins[0];
  return (
    twin && {
      name: twin.metadata.name,
      sameRequest: requestOf(twin) === requestOf(own),
      status: reportIn(twin),
    }
  );
}

export function backupRecordOf(record: ServiceBackup, now: number): BackupRecord {
  const { metadata, spec, status } = record;
  const archive = status?.recovery?.archive;
  return {
    ...{ name: metadata.name, uid: metadata.uid, origin: spec.origin, progress: status?.backup },
    service: { name: spec.serviceRef.name, uid: spec.serviceUID },
    expired: dueAt(record) <= now,
    storage: archive && sized(archive.storage),
    engine: archive && { family: archive.family, version: archive.engineVersion },
  };
}

/** The service that a restore creates. It gets the safest deletion policy that its plan allows. */
export function draftTarget(
  operation: ServiceOperation,
  backup: ServiceBackup,
  plan: Plan | undefined,
  effect: string,
): Draft<ManagedService> | undefined {
  const { recovery } = backup.status ?? {};
  const target = operation.spec.restore?.target;
  if (!target || !recovery) return undefined;
  const { database, owner, family } = recovery.archive;
  const {
    name,
    planRef = { name: recovery.plan },
    placement = { mode: 'TenantCluster' },
    connectivity = { classRef: { name: 'tenant-native' } },
    ...choices
  } = target;
  const policies = ['Retain', 'SnapshotAndDelete', 'Delete'] as const;
  return {
    metadata: {
      namespace: operation.metadata.namespace,
      name,
      annotations: { [SERVICES_ANNOTATION.restore]: effect },
    },
    spec: {
      ...{ classRef: plan?.spec.classRef ?? { name: family }, planRef, placement, connectivity },
      deletionPolicy: policies.find((it) => plan?.spec.allowedDeletionPolicies.includes(it)) ?? 'Retain',
      ...choices,
      parameters: { ...choices.parameters, database, owner },
    },
  };
}
