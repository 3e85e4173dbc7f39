/** The part of a pass that is the same in every phase: take the step that is due, and write down how things stand. */
import { log } from '@temporalio/workflow';
import type { Registration } from '../../api/services/plane.js';
import { canonical, sameJson } from '../../domain/json.js';
import { graceEnd } from '../../domain/plane/deadlines.js';
import { deliveryCheck } from '../../domain/plane/delivery.js';
import { grantMarks } from '../../domain/plane/grants.js';
import { MAX_GRANTS, type Observation, type PlaneObservation } from '../../domain/plane/observation.js';
import { sourceWarnings } from '../../domain/plane/opt-in.js';
import { advance, mayCreate, registrationOf } from '../../domain/plane/phases.js';
import { specOf } from '../../domain/plane/spec.js';
import { recordedFindings, statusOf } from '../../domain/plane/status.js';
import { targetOf } from '../../domain/plane/target.js';
import { activityFault } from '../failures.js';
import { quick } from '../activities.js';
import type { PlaneRun } from './run.js';

/** After `Created` or `Moved`, what was seen is out of date. */
export type Step = 'Created' | 'Moved' | 'Stayed';

export async function admit(run: PlaneRun, seen: Observation): Promise<Step> {
  run.monitor.stop();
  if (seen.ledger) await quick('Remove the plane from the ledger').setLedgerEntry(seen.ref, undefined);
  if (!mayCreate(seen)) return 'Stayed';
  await quick('Create the plane').createPlane(seen.ref, specOf(seen, registrationOf(seen)));
  return 'Created';
}

const position = ({ phase, generation, grantRef, binding }: Partial<Registration> = {}) => [
  phase,
  generation,
  grantRef,
  binding,
];

export async function record(run: PlaneRun, seen: PlaneObservation): Promise<Step> {
  const { plane } = seen;
  const before = registrationOf(seen);
  run.monitor.follow(targetOf(seen, before), recordedFindings(plane.status));
  const { health } = run.monitor;
  const after = advance({ seen, health, now: Date.now() });

  const spec = specOf(seen, after);
  const respecified = !sameJson(spec, plane.spec);
  if (respecified || !plane.marked) await run.write((it) => quick("The plane's spec").recordSpec(it, spec));

  const status = statusOf(seen, after, {
    health,
    installFault: seen.faults[0] ?? run.install.last?.fault,
    delivery: deliveryCheck(seen, after, run.delivery.last),
  });
  if (!sameJson(status, plane.status)) {
    const deadline =
      after.reason === 'Reinstated' && before.phase === 'Revoking' ? graceEnd(before) : undefined;
    const summary = `Status: ${after.phase}, ${after.reason ?? ''}`;
    await run.write((it) => quick(summary).recordPlaneStatus(it, status, deadline));
    run.adopt(status);
  }
  return respecified || !sameJson(position(plane.status.registration), position(after)) ? 'Moved' : 'Stayed';
}

/** Whether every grant now says what it should. One that cannot be written holds up nothing but collection. */
export async function markGrants(run: PlaneRun, seen: Observation): Promise<boolean> {
  const marks = grantMarks(seen, run.registration);
  if (marks.length === 0) return true;
  const phases = [...new Set(marks.map(({ status }) => status.phase))].join(', ');
  try {
    await quick(`Grants: ${phases}`).markGrants(seen.ref.namespace, marks);
  } catch (error) {
    log.warn('cannot write the status of a grant', { error: activityFault(error).message });
    return false;
  }
  if (seen.grants.length === MAX_GRANTS) run.inbox.wake();
  return true;
}

export async function warnTenant(run: PlaneRun, seen: Observation): Promise<void> {
  const warnings = sourceWarnings(seen);
  if (run.hasWarningsFor(seen)) await quick('Warn the tenant').warnTenant(seen.ref, warnings);
  run.carried.warned = canonical(warnings);
}
