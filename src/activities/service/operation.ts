/** The activities of an operation. */
import { StorageClasses, VolumeClaims } from '../../api/kinds.js';
import type { Change } from '../../api/services/deployment.js';
import { Planes, ProviderProfiles, ServiceDeployments, ServiceOperations } from '../../api/services/kinds.js';
import { timestamp } from '../../domain/conditions.js';
import { observedProfile } from '../../domain/plane/catalog.js';
import { bytes } from '../../domain/quantity.js';
import { hasChange } from '../../domain/service/change.js';
import { isFinal, type OperationReport } from '../../domain/service/operation.js';
import type { Written } from '../../domain/written.js';
import { retryingConflicts } from '../../kube/client.js';
import { activities } from '../bind.js';
import type { Registrar } from '../plane/context.js';
import { observeOperation } from './observe-operation.js';
import { hasRolledOut, orderRotation, runnerUnderstands } from './changes.js';
import { validName } from './observe.js';
import { atSite } from './orders.js';
import { recordsOf, type ServiceRef } from './records.js';
import { checkRecovery, createTarget, handOverBackup, isHandedOver } from './restore.js';
import { announce, swapStatus } from '../writes.js';

async function recordOperationStatus(
  registrar: Registrar,
  ref: ServiceRef,
  given: OperationReport,
  before: OperationReport,
): Promise<Written> {
  const report = isFinal(given) ? { ...given, completedAt: timestamp(registrar.kube.now()) } : given;
  const { reason, message } = report.conditions?.[0] ?? {};
  const written = await swapStatus(registrar, ServiceOperations, ref, {
    report,
    before,
    derived: { reason, message },
  });
  if (written.state === 'Done' && isFinal(report) && reason && message) {
    const type = report.phase === 'Succeeded' || report.phase === 'Cancelled' ? 'Normal' : 'Warning';
    await announce(registrar, { kind: ServiceOperations, ref }, '', { type, reason, message });
  }
  return written;
}

/** Only records the request: the service's workflow is the only writer of revisions. One request at a time. */
function requestChange(
  registrar: Registrar,
  serviceUid: string,
  operation: string,
  change: Change,
): Promise<void> {
  return retryingConflicts(async () => {
    const deployment = await registrar.kube.get(
      ServiceDeployments,
      recordsOf(registrar, serviceUid).deployment,
    );
    if (!deployment) return;
    const { expansion, instance } = deployment.spec;
    const taken = expansion && (expansion.operation === operation || expansion.refusal === undefined);
    if (taken || hasChange(instance, change)) return;
    await registrar.kube.update(ServiceDeployments, {
      ...deployment,
      spec: { ...deployment.spec, expansion: { operation, ...change } },
    });
  });
}

/** Whether both the profile and the cluster say that the class expands volumes. */
function classExpands(registrar: Registrar, serviceUid: string, storageClass: string): Promise<boolean> {
  return atSite(registrar, serviceUid, async ({ kube, disposition }) => {
    const plane = await registrar.kube.get(Planes, { name: disposition.spec.dataPlane });
    const profile =
      plane?.spec.providerProfileRef &&
      (await registrar.kube.get(ProviderProfiles, plane.spec.providerProfileRef));
    if (
      !profile ||
      !observedProfile(profile).expandingClasses.includes(storageClass) ||
      !validName(storageClass)
    ) {
      return false;
    }
    return (await kube.get(StorageClasses, { name: storageClass }))?.allowVolumeExpansion === true;
  });
}

/** Whether the runner has applied the revision, and no volume of the instance is still smaller than `size`. */
function hasGrown(
  registrar: Registrar,
  serviceUid: string,
  revision: number,
  size: number,
): Promise<boolean> {
  return atSite(registrar, serviceUid, async (site) => {
    if (((await site.read(site.records.state))?.revision ?? 0) < revision) return false;
    const claims = await site.kube.list(VolumeClaims, { namespace: site.subject.namespace });
    return claims.every(({ status }) => !status?.capacity?.storage || bytes(status.capacity.storage) >= size);
  });
}

export const operationActivities = activities({
  observeOperation,
  recordOperationStatus,
  requestChange,
  requestExpansion: (registrar: Registrar, serviceUid: string, operation: string, size: string) =>
    requestChange(registrar, serviceUid, operation, { size }),
  createTarget,
});

/** These call planes' clusters, which may be slow. */
export const remoteOperationActivities = activities({
  classExpands,
  hasGrown,
  hasRolledOut,
  runnerUnderstands,
  orderRotation,
  checkRecovery,
  isHandedOver,
  handOverBackup,
});

export type OperationActivities = ReturnType<typeof operationActivities>;
export type RemoteOperationActivities = ReturnType<typeof remoteOperationActivities>;
