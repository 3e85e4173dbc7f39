import type { Placement } from '../../domain/service/observation.js';
import {
  expansionFault,
  failed,
  managedPlacement,
  rejected,
  reportOf,
  running,
  succeeded,
  type OperationObservation,
  type Verdict,
} from '../../domain/service/operation.js';
import { quick, remote } from '../activities.js';
import type { Pause } from '../loop.js';
import { report, type OperationRun } from './run.js';

const awaitingRoom = ({ text }: { text: string }) =>
  running('Reserving', `waiting for ${text} an instance to be reserved`);

/** Has the storage reserved and put in a revision. It gives how that stands, unless it is done. */
export async function reserveStorage(
  seen: OperationObservation,
  placement: Placement,
): Promise<Verdict | undefined> {
  const { uid, size, storageBytes = 0 } = seen;
  if (!size || size.bytes <= storageBytes) return undefined;
  const { operation, refusal } = placement.deployment?.expansion ?? {};
  if (operation === uid && refusal) return rejected('StorageBudgetExceeded', refusal);
  if (operation !== uid) {
    await quick(`Ask for ${size.text}`).requestExpansion(placement.serviceUID, uid, size.text);
  }
  return awaitingRoom(size);
}

export async function expand(run: OperationRun, seen: OperationObservation): Promise<Pause | undefined> {
  const { status, serviceUID, size } = seen;
  const begun = status.phase === 'Running';
  const fault = begun ? undefined : expansionFault(seen);
  if (fault) return report(run, seen, fault);
  const placement = managedPlacement(seen, serviceUID);
  if (!placement?.deployment || !size || seen.subject?.service?.deleting !== false) {
    return report(run, seen, failed('ServiceGone', 'the service is being deleted, or is no longer managed'));
  }

  const { revision, instance } = placement.deployment;
  if (!begun) {
    if (
      !(await remote('Check the storage class').classExpands(placement.serviceUID, instance.storageClass))
    ) {
      const message = `storage class ${instance.storageClass} must allow expansion, on the cluster and in the ProviderProfile`;
      return report(run, seen, rejected('ExpansionUnsupported', message));
    }
    await run.record(reportOf(seen, awaitingRoom(size)));
  }
  const reserving = await reserveStorage(seen, placement);
  if (reserving) return report(run, seen, reserving);
  const grown = await remote('Read the size of the volumes').hasGrown(
    placement.serviceUID,
    revision,
    size.bytes,
  );
  return report(
    run,
    seen,
    grown
      ? succeeded('StorageExpanded', `each instance has ${instance.storage}`)
      : running(
          'Expanding',
          `waiting for the runner to apply revision ${revision}, and for the volumes to grow`,
        ),
  );
}
