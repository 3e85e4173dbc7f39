/** What a tenant's protection, snapshots, sleep and expiry add to its explanation. */
import { ANNOTATION, pathOf } from '../../api/names.js';
import { SERVICES_NAME } from '../../api/services/names.js';
import type { LiveTenant, TenantRef, Times } from '../tenant/observation.js';
import { some } from '../text.js';
import {
  deadline,
  kubectl,
  patch,
  rule,
  type Deadline,
  type Explanation,
  type Remedy,
  type Rule,
} from './explanation.js';

type Addition = Partial<Pick<Explanation, 'waitingFor' | 'goals' | 'remedies'>>;

export function tenantDeadlines({ sleep, expiry }: Times = {}): Deadline[] {
  const at = (time: string | undefined) => Date.parse(time ?? '');
  const ahead = expiry?.stage === 'Ahead' || expiry?.stage === 'Near';
  return [
    ...deadline(sleep?.cause ? 'wakes' : 'goes to sleep', sleep?.heldBy ? undefined : at(sleep?.nextChange)),
    ...deadline('expires', ahead ? at(expiry.expiresAt) : undefined),
    ...deadline('is deleted with its data', at(expiry?.deleteAt)),
  ];
}

const seePlane = (name: string, { uid }: TenantRef): Remedy => ({
  rule: name,
  purpose: 'See what depends on it',
  command: ['tenure', 'why', `plane/${SERVICES_NAME.plane.of(uid)}`],
});

const unprotect = (name: string, ref: TenantRef, caution: string): Remedy => ({
  rule: name,
  purpose: 'Turn off its deletion protection',
  command: patch('tenant', { name: ref.name }, { spec: { deletionProtection: false } }),
  caution,
});

function unprotectService(path: string): Remedy {
  const [namespace, name = ''] = path.split('/');
  return {
    rule: 'unprotected',
    purpose: `Turn off the deletion protection of service ${path}`,
    command: patch('managedservice', { namespace, name }, { spec: { deletionProtection: false } }),
    caution: 'Its data is then deleted with the tenant.',
  };
}

function onLoss({ data: { dataLoss } = {}, ref: { name } }: LiveTenant): Addition {
  if (!dataLoss) return {};
  const annotation = `${ANNOTATION.lossAcknowledged}=${dataLoss.at}`;
  return {
    waitingFor: `someone to acknowledge that ${dataLoss.message}`,
    goals: [
      {
        title: 'To need no attention',
        rules: [rule('intact', 'no loss of its data is unacknowledged', dataLoss)],
      },
    ],
    remedies: [
      {
        rule: 'intact',
        purpose: 'Once its owner knows, acknowledge the loss',
        command: kubectl('annotate', 'tenant', { name }, '--overwrite', annotation),
      },
    ],
  };
}

function onDeletion({
  deletionHeld,
  deletionAwaits,
  ref,
  data: { protectedServices } = {},
}: LiveTenant): Addition {
  if (!deletionHeld || deletionAwaits) return {};
  if (protectedServices) {
    const services = some(protectedServices);
    return {
      waitingFor: `the deletionProtection of service ${services} to be false, since it has been deleted`,
      goals: [
        { title: 'To be torn down', rules: [rule('unprotected', 'no service in it is protected', services)] },
      ],
      remedies: protectedServices.map(unprotectService),
    };
  }
  return {
    waitingFor: 'spec.deletionProtection to be false, since it has been deleted',
    goals: [{ title: 'To be torn down', rules: [rule('unprotected', 'it is not protected', 'it is')] }],
    remedies: [
      unprotect('unprotected', ref, 'Its virtual cluster and its data are then deleted at once.'),
      {
        rule: 'unprotected',
        purpose: 'To keep it instead, first follow "Deletion protection" in docs/guardrails.md',
        optional: true,
      },
    ],
  };
}

/** What a restore or a final snapshot means for a tenant. */
function onSnapshots({ ref, access: { restore }, deletionAwaits }: LiveTenant): Addition {
  const see = (subject: string): Remedy => ({
    rule: 'snapshot',
    purpose: 'See how far that is',
    command: ['tenure', 'why', subject],
  });
  if (restore) {
    return {
      waitingFor: `the end of restore ${pathOf(restore)}`,
      remedies: [see(`restore/${pathOf(restore)}`)],
    };
  }
  if (!deletionAwaits) return {};
  const { message, snapshot } = deletionAwaits;
  const rules: Rule[] = [{ name: 'snapshot', statement: 'its final snapshot has completed', state: 'unmet' }];
  const skip: Remedy = {
    rule: 'snapshot',
    purpose: 'Delete it without a snapshot',
    command: patch('tenant', { name: ref.name }, { spec: { deletionPolicy: 'Delete' } }),
    caution: 'Nothing of it can then be brought back.',
    optional: true,
  };
  return {
    waitingFor: message,
    goals: [{ title: 'To be torn down', rules }],
    remedies: [...(snapshot ? [see(`snapshot/${pathOf(snapshot)}`)] : []), skip],
  };
}

function onExpiry({ timetable: { expiry, needed }, ref, deletionHeld }: LiveTenant): Addition {
  if (deletionHeld || !expiry || expiry.stage === 'Ahead') return {};
  const { heldBy, deleteAt, expiresAt } = expiry;
  if (heldBy) {
    const remedy = needed
      ? seePlane('outranked', ref)
      : unprotect('outranked', ref, 'Once expired, it then sleeps for the grace and is deleted.');
    return {
      goals: [
        {
          title: 'To expire',
          rules: [rule('outranked', 'nothing takes precedence over its expiry', heldBy)],
        },
      ],
      remedies: [{ ...remedy, optional: true }],
    };
  }
  const extend: Remedy = expiry.claim
    ? { rule: 'unexpired', purpose: `To keep it, create claim ${expiry.claim} again` }
    : {
        rule: 'unexpired',
        purpose: 'Give it another week',
        command: ['tenure', 'tenant', 'extend', ref.name, '7d'],
      };
  if (!deleteAt) return { remedies: [{ ...extend, optional: true }] };
  return {
    waitingFor: 'an extension, or the end of its grace',
    goals: [
      { title: 'To be kept', rules: [rule('unexpired', 'it has not expired', `it did, at ${expiresAt}`)] },
    ],
    remedies: [extend],
  };
}

function onSleep({ timetable: { sleep = {}, needed }, ref }: LiveTenant): Addition {
  if (sleep.heldBy) {
    return {
      goals: [{ title: 'To sleep', rules: [rule('dispensable', 'nothing needs it to run', sleep.heldBy)] }],
      remedies: needed ? [{ ...seePlane('dispensable', ref), optional: true }] : [],
    };
  }
  if (sleep.cause !== 'Requested' && sleep.cause !== 'Scheduled') return {};
  return {
    remedies: [
      { rule: 'sleep', purpose: 'Wake it', command: ['tenure', 'tenant', 'wake', ref.name], optional: true },
    ],
  };
}

/** They come before its readiness, since they may cost its data. */
export function withGuardrails(observed: LiveTenant, readiness: Addition): Partial<Explanation> {
  const all = [
    onLoss(observed),
    onDeletion(observed),
    onSnapshots(observed),
    onExpiry(observed),
    onSleep(observed),
    readiness,
  ];
  return {
    waitingFor: all.find((it) => it.waitingFor)?.waitingFor,
    goals: all.flatMap(({ goals = [] }) => goals),
    remedies: all.flatMap(({ remedies = [] }) => remedies),
    deadlines: tenantDeadlines(observed.timetable),
  };
}
