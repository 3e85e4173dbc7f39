import type { Schedule } from '../../domain/backoff.js';
import { findCondition } from '../../domain/conditions.js';
import { admit, isAdmitted } from '../../domain/service/admission.js';
import { isKeyStale } from '../../domain/service/backups.js';
import { ownPlane } from '../../domain/service/ending.js';
import type {
  Placement,
  PlaneView,
  ObservedService,
  ServiceObservation,
} from '../../domain/service/observation.js';
import { withheld } from '../../domain/service/placement.js';
import {
  stateFromEngine,
  placedStatus,
  stateFromPlane,
  recordedState,
  type Refusals,
  type ServiceState,
} from '../../domain/service/status.js';
import { quick, remote } from '../activities.js';
import { activityFault } from '../core/failures.js';
import { REQUEUE_NOW, type Result } from '../core/requeue.js';
import { takeBackup } from './backup.js';
import type { ServiceRun } from './run.js';

/** The plane's probes tell of every change within 15 s. These rechecks only notice it sooner. */
const RECHECK: Schedule = { firstMs: 500, maxMs: 3_600_000 };

const PLACING: ServiceState = {
  phase: 'Placing',
  reason: 'Placing',
  message: 'its capacity is reserved; it has not been sent to the cluster yet',
};

/** `null` once there is a new revision to observe. */
async function revise(
  observed: ServiceObservation,
  service: ObservedService,
  placement: Placement,
): Promise<Refusals | null> {
  const { deployment } = placement;
  const plane = ownPlane(observed, placement);
  const closed = plane && plane.phase !== 'Active' ? withheld(plane) : undefined;
  if (deployment?.expansion && !deployment.expansion.refusal && !closed) {
    await quick("Reserve an operation's change, and record the revision").commitExpansion({
      ...observed.ref,
      uid: service.uid,
    });
    return null;
  }
  if (deployment?.serviceGeneration === service.generation) return {};
  const admission = admit(observed, service, deployment);
  if (!isAdmitted(admission)) return { accepted: admission };
  if (closed) return { placed: closed };
  return quick('Reserve, and record the revision').commitService(
    { ...observed.ref, uid: service.uid },
    placement.plane,
    admission,
  );
}

async function keepRevision(
  { ref }: ServiceObservation,
  placement: Placement,
  revision: number,
): Promise<ServiceState> {
  const { serviceUID, dispatched, overcharged } = placement;
  const instance = dispatched ? await remote('Inspect the instance').inspectInstance(serviceUID) : undefined;
  if (instance?.ordered !== revision || isKeyStale(placement, instance)) {
    await remote(`Sign and send revision ${revision}`).dispatchRevision(serviceUID);
  }
  if (overcharged && instance?.state?.revision === revision) {
    await quick('Give back capacity').trimReservation(ref.namespace, serviceUID, revision);
  }
  if (instance?.state?.backups?.news) await remote('Record its backups').recordBackups(serviceUID);
  return { ...stateFromEngine(instance?.state, revision), backups: instance?.state?.backups ?? {} };
}

/** Instances go on backing up through a revocation's grace. */
async function followBackups({ failing }: PlaneView, { applied, serviceUID }: Placement): Promise<void> {
  if (applied && !findCondition(failing, 'ConnectorHealthy')) {
    await remote('Record its backups').recordBackups(serviceUID);
  }
}

/** As soon as an instance that has no backup runs and archives. */
async function takeFirstBackup(
  run: ServiceRun,
  placement: Placement,
  { phase, backups: reported }: ServiceState,
): Promise<Result> {
  const { first, archive } = placement.backups ?? {};
  if (!first || first.state === 'Completed' || !archive || 'fault' in archive) return undefined;
  if (first.state !== 'Running' && (phase !== 'Ready' || !reported?.archive || reported.fault)) {
    return undefined;
  }
  if (first.state === 'Failed') {
    return {
      at: Math.max(first.retryAt, Date.now() + RECHECK.firstMs),
      summary: 'Try the first backup again',
    };
  }
  return takeBackup(run, placement, 'first', RECHECK);
}

/** One reconcile of a placed service: take in its edits, keep its revision on the cluster, and report its state. */
export async function serve(
  run: ServiceRun,
  observed: ServiceObservation,
  service: ObservedService,
  placement: Placement,
): Promise<Result> {
  const refusals = await revise(observed, service, placement);
  if (!refusals) return REQUEUE_NOW;
  const report = (state: ServiceState) => run.record(placedStatus(observed, placement, state, refusals));

  const plane = ownPlane(observed, placement);
  const troubled = stateFromPlane(plane);
  if (troubled) await report(troubled);
  if (plane?.phase === 'Revoking') await followBackups(plane, placement);
  const revision = placement.deployment?.revision;
  if (plane?.phase !== 'Active' || !revision) {
    return troubled ? undefined : report(PLACING).then(() => undefined);
  }

  let state: ServiceState;
  try {
    state = await keepRevision(observed, placement, revision);
  } catch (error) {
    // One failed request says nothing of an instance that runs.
    const unsent = { ...PLACING, message: `${PLACING.message}: ${activityFault(error).message}` };
    if (!troubled) await report((placement.applied ? recordedState(service.status) : undefined) ?? unsent);
    throw error;
  }
  if (troubled) return undefined;
  await report(state);
  const configuring =
    findCondition(placedStatus(observed, placement, state).conditions, 'BackupReady')?.reason ===
    'Configuring';
  if (state.phase === 'Provisioning' || configuring) {
    return run.loop.backOff(`Revision ${revision}`, RECHECK, 'Check the instance again');
  }
  return takeFirstBackup(run, placement, state);
}
