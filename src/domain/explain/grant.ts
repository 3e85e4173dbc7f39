import { pathOf } from '../../api/names.js';
import type { Grant } from '../../api/services/grant.js';
import { noSuchCluster, objectionTo, type Objection } from '../plane/consent.js';
import { grantMarks } from '../plane/grants.js';
import { describeRelease } from '../plane/release.js';
import { checkTheWorker, kubectl, rule, type Explanation, type Remedy, type Rule } from './explanation.js';
import { explainPlane, type PlaneCase } from './plane-remedies.js';

/** In the order in which `objectionTo` asks. */
const QUALIFICATIONS: [Objection['reason'], string][] = [
  ['Consumed', 'it has never served'],
  ['IncarnationMismatch', "it names a cluster's name and UID"],
  ['Terminating', 'it is not being deleted'],
  ['NotAfterWatermark', 'it was created after the last withdrawal'],
  ['FamiliesNarrower', 'it covers the families that are needed'],
];

function qualifications(objection: Objection | undefined): Rule[] {
  const failedAt = QUALIFICATIONS.findIndex(([reason]) => reason === objection?.reason);
  return QUALIFICATIONS.map(([name, statement], index) =>
    objection && index > failedAt
      ? { name, statement, state: 'unknown' }
      : rule(
          name,
          statement,
          index === failedAt && { reason: name, message: `it ${objection?.message ?? ''}` },
        ),
  );
}

/** `found` is about the cluster that the grant names, and is absent if its Project has neither that nor a plane of it. */
export function explainGrant({ metadata, spec, status }: Grant, found: PlaneCase | undefined): Explanation {
  const { name, uid } = spec.kdcCluster;
  const remove: Remedy = {
    rule: 'grant',
    purpose: 'Delete it, since it cannot serve',
    command: kubectl('delete', 'servicedataplanegrant', metadata),
  };
  const { phase = 'Pending', reason, message } = status ?? {};
  const head = { subject: `grant/${pathOf(metadata)}`, phase, reason, message, deadlines: [] };
  if (!found) {
    const stray = { reason: 'IncarnationMismatch', message: noSuchCluster(name, uid) } as const;
    const goals = [{ title: 'To qualify', rules: qualifications(stray) }];
    const anew: Remedy = {
      rule: stray.reason,
      purpose: 'Give a grant for the cluster of that name, if there is one',
      command: ['tenure', 'plane', 'grant', pathOf({ ...metadata, name })],
    };
    const waitingFor = status?.servedGeneration ? undefined : `nothing: it ${stray.message}`;
    return { ...head, goals, waitingFor, remedies: waitingFor ? [remove, anew] : [] };
  }

  const { seen } = found;
  const registration = seen.plane?.status.registration;
  const facts = seen.grants.find((it) => it.uid === metadata.uid);
  const due = grantMarks(seen, registration).find((it) => it.uid === metadata.uid)?.status ?? status;
  const plane = explainPlane(found);
  const { goals, deadlines, remedies, waitingFor } = plane;
  if (!facts) return { ...head, goals: [], waitingFor: 'its turn among many grants', remedies: [remove] };
  if (due?.phase === 'Bound') return { ...head, goals, deadlines, remedies, waitingFor };
  if (due?.phase === 'Consumed') {
    const release = due.remoteRelease?.state === 'Pending' ? describeRelease(due.remoteRelease) : undefined;
    return {
      ...head,
      waitingFor: release,
      goals: due.remoteRelease
        ? [
            {
              title: 'To leave the cluster clean',
              rules: [rule('release', 'the remote release has ended', release)],
            },
          ]
        : [],
      remedies: remedies.filter((it) => it.rule === 'release' || it.rule === 'grant'),
    };
  }

  const rival = rule('rival', 'no other grant serves the cluster', due?.reason === 'DuplicateGrant' && due);
  const own = {
    title: 'To qualify',
    rules: [rival, ...qualifications(rival.detail ? undefined : objectionTo(facts, seen, registration))],
  };
  if (due?.phase === 'Refused') {
    const anew = remedies.filter((it) => it.rule === 'grant');
    return {
      ...head,
      goals: [own],
      deadlines,
      waitingFor: `nothing: ${due.message ?? ''}`,
      remedies: [remove, ...anew],
    };
  }
  return {
    ...{ ...head, goals: [own, ...goals], deadlines },
    waitingFor: waitingFor ?? "its plane's next pass",
    remedies: remedies.length > 0 ? remedies : [checkTheWorker('grant')],
  };
}
