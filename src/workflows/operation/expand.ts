import type { Placement } from '../../domain/service/observation.js';
import {
  expansionFault,
  managedPlacement,
  SERVICE_GONE,
  rejected,
  reportOf,
  running,
  succeeded,
  type OperationObservation,
  type OperationState,
} from '../../domain/service/operation.js';
import { quick, remote } from '../activities.js';
import type { Result } from '../core/requeue.js';
import { report, type OperationRun } from './run.js';

const awaitingRoom = ({ text }: { text: string }) =>
  running('Reserving', `waiting for ${text} an instance to be reserved`);

/** Asks the service's workflow to reserve the storage in a revision. Returns the progress, unless that is done. */
export async function reserveStorage(
  observed: OperationObservation,
  placement: Placement,
): Promise<OperationState | undefined> {
  const { uid, size, storageBytes = 0 } = observed;
  if (!size || size.bytes <= storageBytes) return undefined;
  const { operation, refusal } = placement.deployment?.expansion ?? {};
  if (operation === uid && refusal) return rejected('StorageBudgetExceeded', refusal);
  if (operation !== uid) {
    await quick(`Ask for ${size.text}`).requestExpansion(placement.serviceUID, uid, size.text);
  }
  return awaitingRoom(size);
}

export async function expand(run: OperationRun, observed: OperationObservation): Promise<Result> {
  const { status, serviceUID, size } = observed;
  const begun = status.phase === 'Running';
  const fault = begun ? undefined : expansionFault(observed);
  if (fault) return report(run, observed, fault);
  const placement = managedPlacement(observed, serviceUID);
  if (!placement?.deployment || !size || observed.subject?.service?.deleting !== false) {
    return report(run, observed, SERVICE_GONE);
  }

  const { revision, instance } = placement.deployment;
  if (!begun) {
    if (
      !(await remote('Check the storage class').classExpands(placement.serviceUID, instance.storageClass))
    ) {
      const message = `storage class ${instance.storageClass} must allow expansion, on the cluster and in the ProviderProfile`;
      return report(run, observed, rejected('ExpansionUnsupported', message));
    }
    await run.record(reportOf(observed, awaitingRoom(size)));
  }
  const reserving = await reserveStorage(observed, placement);
  if (reserving) return report(run, observed, reserving);
  const grown = await remote('Read the size of the volumes').hasGrown(
    placement.serviceUID,
    revision,
    size.bytes,
  );
  return report(
    run,
    observed,
    grown
      ? succeeded('StorageExpanded', `each instance has ${instance.storage}`)
      : running(
          'Expanding',
          `waiting for the runner to apply revision ${revision}, and for the volumes to grow`,
        ),
  );
}
