/** The phases of a registration, and the one step that it takes from what was seen. */
import type { Registration } from '../../api/services/plane.js';
import { findCondition, timestamp } from '../conditions.js';
import { plain } from '../text.js';
import { bootstrap } from './bootstrap.js';
import {
  isOptedIn,
  qualifyingGrants,
  rememberedGeneration,
  soleGrant,
  withdrawalOf,
  withWatermark,
  type Withdrawal,
} from './consent.js';
import { graceEnd, receiptWindowEnd, stallTime } from './deadlines.js';
import { isSettled } from './grants.js';
import type { Health } from './health.js';
import { isTerminal, type Observation, type PlaneObservation } from './observation.js';
import { firstRelease } from './release.js';
import {
  admission,
  allMet,
  explainUnmet,
  granting,
  registeringAgain,
  reinstatement,
  sameIncarnation,
  type Unmet,
} from './rules.js';

export interface Moment {
  seen: PlaneObservation;
  /** What the probes have found, if they have looked at the plane as it now is. */
  health?: Health;
  now: number;
}

const WITHDRAWALS: Record<Withdrawal, string> = {
  GrantDeleted: 'the grant was deleted',
  OptInRemoved: 'the opt-in annotation was removed',
};

/** What is recorded, or else where a new plane begins. */
export const registrationOf = (seen: Observation): Registration =>
  seen.plane?.status.registration ?? {
    phase: 'Bootstrapping',
    generation: rememberedGeneration(seen) + 1,
    remoteRelease: { state: 'NotStarted' },
  };

/** An opt-in makes a plane. After a collection it takes a grant too, or the plane would come straight back. */
export const mayCreate = (seen: Observation): boolean =>
  allMet(rememberedGeneration(seen) > 0 ? granting(seen) : admission(seen));

/** Whether a workflow has anything to do or to wait for. */
export const isAwaited = (seen: Observation): boolean =>
  seen.plane !== undefined ||
  seen.ledger !== undefined ||
  seen.source.state === 'Unreadable' ||
  (isOptedIn(seen) && rememberedGeneration(seen) === 0) ||
  seen.grants.some(({ status }) => !isSettled(status)) ||
  qualifyingGrants(seen).length > 0;

export function advance(moment: Moment): Registration {
  const next = step(moment, withWatermark(moment.seen, registrationOf(moment.seen)));
  return { ...withWatermark(moment.seen, next), message: plain(next.message ?? '') };
}

function step(moment: Moment, current: Registration): Registration {
  const { seen, health, now } = moment;
  if (isTerminal(current.phase)) return registerAgain(seen, current) ?? current;

  const loss = lossOf(seen, now);
  if (loss) return { ...end(current, now), phase: 'PlaneLost', ...loss };
  const ending = endOfSource(seen, current);
  if (current.phase === 'RetiringHeld') return retire(moment, current, ending);
  if (ending) return startRetiring(current, ending, now);
  if (current.phase === 'Revoking') return awaitDeadline(moment, current);

  const withdrawal = withdrawalOf(seen, current);
  if (withdrawal) return revoke(moment, current, withdrawal);
  return current.phase === 'Bootstrapping' ? bootstrap(seen, current, health) : serve(moment, current);
}

function lossOf(seen: PlaneObservation, now: number): Unmet | undefined {
  const { declareLost } = seen.plane.spec;
  if (declareLost) return { reason: 'DeclaredLost', message: `an operator declared it lost: ${declareLost}` };
  if (seen.cluster.fate === 'Gone') {
    const reason = seen.projectDeletedAt === undefined ? 'SourceDestroyed' : 'ProjectDeleting';
    return { reason, message: 'the bound cluster and its control plane are both gone' };
  }
  if (seen.holdings.active > 0 && now >= receiptWindowEnd(seen)) {
    return {
      reason: 'ProjectDeleting',
      message: "the Project was deleted, and its instances' receipts did not come in time",
    };
  }
  return undefined;
}

/** What ends a registration with no grace. */
function endOfSource(
  { ref, source, cluster, projectDeletedAt }: Observation,
  { binding }: Registration,
): Unmet | undefined {
  if (projectDeletedAt !== undefined) {
    return { reason: 'ProjectDeleting', message: `Project ${ref.namespace} is terminating` };
  }
  if (source.state === 'Gone' || (source.state === 'Present' && source.deleting)) {
    return { reason: 'SourceDeleting', message: `${ref.kind} ${ref.name} was deleted` };
  }
  if (binding && cluster.chain.state === 'Verified' && !sameIncarnation(binding, cluster.chain.binding)) {
    return {
      reason: 'IncarnationChanged',
      message: `${ref.name} now leads to another cluster than the one that was bound`,
    };
  }
  return cluster.fate === 'Going'
    ? { reason: 'SourceDeleting', message: 'the bound cluster or its control plane was deleted' }
    : undefined;
}

function serve({ seen, health }: Moment, current: Registration): Registration {
  const { chain } = seen.cluster;
  const connector = findCondition(health?.conditions ?? seen.plane.status.conditions, 'ConnectorHealthy');
  if (chain.state === 'Broken') {
    return { ...current, phase: 'Suspended', reason: 'BindingUnverifiable', message: chain.cause };
  }
  if (connector?.status === 'False') {
    return { ...current, phase: 'Suspended', reason: connector.reason, message: connector.message };
  }
  return current.phase === 'Suspended' && chain.state === 'Verified'
    ? { ...current, phase: 'Active', reason: 'Resumed', message: 'the hub reaches the cluster again' }
    : current;
}

function revoke(moment: Moment, current: Registration, cause: Withdrawal): Registration {
  const { seen, now } = moment;
  const grace = seen.timers.revocationGraceMs;
  if (current.phase === 'Bootstrapping' || grace === 0) {
    return startRetiring(current, { reason: cause, message: WITHDRAWALS[cause] }, now);
  }
  // Times are stored to the second, and the grace is never cut short.
  const deadline = timestamp(Math.ceil((now + grace) / 1000) * 1000);
  return revoking(seen, { ...current, phase: 'Revoking', reason: cause, revocation: { cause, deadline } });
}

function revoking(seen: Observation, current: Registration): Registration {
  const unmet = explainUnmet(reinstatement(seen, current));
  const outlook = `consent was withdrawn, and the plane retires at ${current.revocation?.deadline ?? ''} unless it is reinstated`;
  return { ...current, message: unmet ? `${outlook}; ${unmet}` : outlook };
}

function awaitDeadline({ seen, now }: Moment, current: Registration): Registration {
  if (now >= graceEnd(current)) {
    return startRetiring(current, { reason: 'GraceExpired', message: 'the revocation grace ran out' }, now);
  }
  const grant = soleGrant(seen, current);
  if (!grant || !allMet(reinstatement(seen, current))) return revoking(seen, current);
  return {
    ...current,
    phase: 'Active',
    reason: 'Reinstated',
    message: `reinstated by grant ${grant.name}`,
    grantRef: { name: grant.name, uid: grant.uid },
    revocation: undefined,
  };
}

const startRetiring = (current: Registration, cause: Unmet, now: number): Registration => ({
  ...current,
  phase: 'RetiringHeld',
  ...cause,
  retirement: { cause: cause.reason, since: timestamp(now) },
});

function retire({ seen, now }: Moment, current: Registration, ending: Unmet | undefined): Registration {
  const { active } = seen.holdings;
  const reason = ending?.reason ?? current.retirement?.cause;
  // Until the ledger is closed, a placement could still add to the count.
  if (active === 0 && seen.ledger?.open) return current;
  if (active === 0) {
    return {
      ...end(current, now),
      phase: 'Retired',
      reason,
      message: 'the registration has ended, and no instance is active',
    };
  }
  const waiting = `waiting for ${active} instance${active === 1 ? '' : 's'} to be detached`;
  if (now < stallTime(seen, current)) return { ...current, reason, message: waiting };
  return {
    ...current,
    reason: 'RetirementStalled',
    message: `${waiting} since ${current.retirement?.since ?? ''}; bring the cluster and its runner back, or set spec.declareLost`,
  };
}

const end = (current: Registration, now: number): Registration => ({
  ...current,
  terminalAt: timestamp(now),
  remoteRelease: firstRelease(current),
});

function registerAgain(seen: PlaneObservation, current: Registration): Registration | undefined {
  const grant = soleGrant(seen, current);
  if (!grant || !allMet(registeringAgain(seen, current))) return undefined;
  const { generation, grantWatermark, grantWatermarkUIDs, remoteRelease, installedOn } = current;
  // What the release had not removed is this generation's to replace, or to remove in its turn.
  const superseded = remoteRelease?.state === 'Pending';
  return {
    phase: 'Bootstrapping',
    reason: 'Binding',
    message: `registering again, by grant ${grant.name}`,
    generation: generation + 1,
    grantRef: { name: grant.name, uid: grant.uid },
    grantWatermark,
    grantWatermarkUIDs,
    installedOn: superseded ? installedOn : undefined,
    remoteRelease: { state: superseded ? 'Superseded' : 'NotStarted' },
  };
}
