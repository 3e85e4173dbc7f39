import type { Disposition } from '../../api/services/disposition.js';
import { SERVICES_LABEL } from '../../api/services/names.js';
import type { DispositionObservation } from '../service/resolution.js';
import {
  checkTheWorker,
  deadline,
  rule,
  unmetIn,
  type Explanation,
  type Goal,
  type Remedy,
  type Rule,
} from './explanation.js';

export const resolveRemedy = (name: string): Remedy => ({
  rule: 'resolution',
  purpose: `Resolve ${name}, accepting that its data may still exist`,
  command: ['tenure', 'disposition', 'resolve', name, '--as', 'AcceptedUnresolved'],
  caution: 'If you have verified that the data is gone, say --as ConfirmedDestroyed. Neither can be undone.',
});

/** How to remove the backup guard, if that still blocks the deletion of an instance's namespace. */
export function guardAdvice({ spec, status }: Disposition): string | undefined {
  return status?.namespaceRelease?.state === 'Released'
    ? undefined
    : `Its backup guard has not been lifted; an administrator of that cluster can: kubectl label namespace ${spec.instanceNamespace} ${SERVICES_LABEL.backupGuard}-`;
}

/** It has no command, since commands run against the hub. */
export const deleteInstanceRemedy = (disposition: Disposition): Remedy => ({
  rule: 'absence',
  purpose: `Or, if the data is not wanted, delete namespace ${disposition.spec.instanceNamespace} on the plane's cluster; the hub notices by itself`,
  caution: guardAdvice(disposition),
});

function namespaceRelease({ status }: Disposition): Rule[] {
  const { state, message = '' } = status?.namespaceRelease ?? {};
  return state
    ? [rule('guard', "the guard is off the instance's namespace", state !== 'Released' && message)]
    : [];
}

function unresolved({ instanceNamespace, fate }: DispositionObservation): Goal {
  const source = rule(
    'source',
    'the bound cluster and its control plane are gone',
    fate !== 'Gone' && `they are ${fate ?? ''}`,
  );
  return {
    title: 'To free its name, slot and capacity, any one of',
    rules: [
      rule(
        'absence',
        "the instance's namespace is gone",
        `the hub has not observed the deletion of ${instanceNamespace}`,
      ),
      fate === undefined || fate === 'Unreadable'
        ? { ...source, state: 'unknown', detail: undefined }
        : source,
      rule('resolution', 'an operator has resolved it', 'nobody has'),
    ],
  };
}

export function explainDisposition(disposition: Disposition, observed: DispositionObservation): Explanation {
  const { metadata, spec } = disposition;
  const { project, service, outcome, resolution, state, instanceNamespace } = observed;
  const resolved = resolution
    ? `; resolved as ${resolution.kind} by ${resolution.actor}: ${resolution.reason}`
    : '';
  const guard = namespaceRelease(disposition);
  const guardGoals =
    guard.length > 0 ? [{ title: 'To let the tenant delete its namespace', rules: guard }] : [];
  const head = {
    subject: `disposition/${metadata.name}`,
    phase: outcome,
    reason: state,
    message: `the record of service ${project}/${service} on ${spec.dataPlane}${resolved}`,
    deadlines: deadline('may be collected', observed.dueAt),
  };
  switch (state) {
    case 'Active': {
      const ask: Remedy = {
        rule: 'outcome',
        purpose: 'See the status of its service',
        command: ['tenure', 'why', `service/${project}/${service}`],
      };
      return {
        ...head,
        waitingFor: observed.deleting
          ? 'its placement to end, since it was deleted while it holds an instance'
          : undefined,
        goals: [
          {
            title: 'To have an outcome',
            rules: [rule('outcome', 'its placement has ended', 'the hub still manages the instance')],
          },
        ],
        remedies: [ask],
      };
    }
    case 'Unresolved':
      return {
        ...head,
        waitingFor: `namespace ${instanceNamespace} or its cluster to go, or a resolution`,
        goals: [unresolved(observed), ...guardGoals],
        remedies: [resolveRemedy(metadata.name), deleteInstanceRemedy(disposition)],
      };
    case 'Released': {
      const rules = [
        rule(
          'ledger',
          'the ledger holds nothing for it',
          observed.charged && 'its workflow has not freed the reservation yet',
        ),
        rule(
          'deployment',
          'its ServiceDeployment is gone',
          observed.placed && `${spec.placement} still exists`,
        ),
      ];
      const goals = [{ title: 'To be collected', rules }];
      const [first] = unmetIn(goals);
      return {
        ...head,
        notes: resolution ? [guardAdvice(disposition) ?? []].flat() : [],
        waitingFor: first?.detail,
        goals,
        remedies: first ? [checkTheWorker(first.name)] : [],
      };
    }
  }
}
