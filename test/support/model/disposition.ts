/** `dispositionLifecycle`, pass by pass, as src/workflows/disposition and its activities take it. */
import type { Disposition } from '../../../src/api/services/disposition.js';
import { timestamp } from '../../../src/domain/conditions.js';
import type { DispositionFacts } from '../../../src/domain/service/resolution.js';
import { releaseReservation } from './commit.js';
import { fateOf, openSite, sightOf } from './observe.js';
import { AT_ONCE, type Pass, type World } from './world.js';

function observe(w: World, disposition: Disposition): DispositionFacts {
  const { spec, status: { outcome = 'Active', outcomeAt, resolution, namespaceRelease } = {} } = disposition;
  const { uid, name: service } = spec.service;
  const held = w.rules.isActive(disposition) ? 'Active' : 'Unresolved';
  return {
    uid,
    service,
    project: spec.project,
    instanceNamespace: spec.instanceNamespace,
    outcome,
    resolution,
    namespaceRelease,
    held: true,
    deleting: disposition.metadata.deletionTimestamp !== undefined,
    state: w.rules.isHolding(disposition) ? held : 'Released',
    fate: w.plane && fateOf(w, spec.binding),
    placed: w.deployments.has(uid),
    charged: uid in w.ledger.reservations,
    dueAt: Date.parse(resolution?.at ?? outcomeAt ?? '') + w.timers.retentionMs,
  };
}

function unresolved(w: World, uid: string): Disposition | undefined {
  const disposition = w.dispositions.get(uid);
  return disposition && w.rules.isUnresolved(disposition) ? disposition : undefined;
}

function* settle(w: World, uid: string, status: (at: string) => Disposition['status']): Pass {
  yield 'settleDisposition';
  if (unresolved(w, uid)) w.putStatus(uid, status(timestamp(w.now)));
  return AT_ONCE;
}

export function* dispositionPass(w: World, uid: string): Pass {
  const disposition = w.dispositions.get(uid);
  if (!disposition) return undefined;
  const seen = observe(w, disposition);
  const { memory } = w;
  const request = memory.resolves.find((it) => it.uid === uid);
  if (request) {
    const action = w.rules.parseResolve(request.payload);
    if (!('fault' in action) && !w.rules.resolveFault(seen, action) && !seen.resolution) {
      return yield* settle(w, uid, (at) => ({ resolution: { ...action, at } }));
    }
    memory.resolves = memory.resolves.filter((it) => it !== request);
    return AT_ONCE;
  }
  if (seen.state === 'Active') return undefined;
  return yield* seen.state === 'Unresolved' ? awaitEvidence(w, disposition, seen) : awaitCollection(w, seen);
}

function* awaitEvidence(w: World, disposition: Disposition, seen: DispositionFacts): Pass {
  const { uid, fate, namespaceRelease } = seen;
  const { sawAbsence } = w.memory;
  const outcome = fate === 'Gone' ? 'SourceDestroyed' : sawAbsence.has(uid) && 'Destroyed';
  if (outcome) return yield* settle(w, uid, (outcomeAt) => ({ outcome, outcomeAt }));
  yield 'lookForAbsence';
  const sight = sightOf(w, openSite(w, disposition));
  if (sight.namespace === 'Absent' && w.rules.isDestroyed(sight)) {
    sawAbsence.add(uid);
    return AT_ONCE;
  }
  return namespaceRelease?.state === 'Pending' ? yield* releaseNamespace(w, uid) : undefined;
}

function* releaseNamespace(w: World, uid: string): Pass {
  yield 'releaseNamespace';
  const disposition = unresolved(w, uid);
  if (disposition?.status?.namespaceRelease?.state !== 'Pending') return AT_ONCE;
  const { instance } = openSite(w, disposition);
  const serviceExists = w.services.get(disposition.spec.service.name)?.uid === uid;
  if (serviceExists && instance.backup === 'Completed') instance.backup = undefined;
  const owed = instance.published && instance.backup ? [{ name: 'daily', final: false, expired: false }] : [];
  const namespaceRelease = w.rules.judgeRelease({
    deletionPolicy: disposition.status.deletionPolicy ?? 'Retain',
    receipt: instance.receipt && { outcome: instance.receipt },
    fenced: instance.fence === 'Retain',
    owed,
    serviceExists,
    restoreCredential: false,
  });
  if (namespaceRelease.state === 'Pending') return 'Retry';
  if (namespaceRelease.state === 'Released') instance.guarded = false;
  w.putStatus(uid, { namespaceRelease });
  return AT_ONCE;
}

function* awaitCollection(w: World, { uid, charged, placed, deleting, dueAt = 0 }: DispositionFacts): Pass {
  if (charged) yield* releaseReservation(w, uid);
  if (!deleting && w.now < dueAt) return dueAt;
  if (placed) return undefined;
  yield 'collectDisposition';
  const disposition = w.dispositions.get(uid);
  if (disposition && !w.rules.isHolding(disposition)) w.dispositions.delete(uid);
  w.wake('plane', 'service');
  return AT_ONCE;
}
