import type { FailureReason, TenantStatus } from '../../api/tenant.js';
import type { Schedule } from '../backoff.js';
import { plain, some } from '../text.js';
import { describeEntry } from './inventory.js';
import {
  partOf,
  type LiveTenant,
  type Part,
  type Report,
  type TenantObservation,
  type Times,
  type TenantState,
} from './observation.js';
import { PARTS } from './parts.js';
import { caveatsOf } from './timetable-words.js';

/** The backoff after a failure. Retries never stop. */
export const RETRY: Schedule = { firstMs: 1000, maxMs: 300_000 };
/** The resync while waiting, for changes that no watch reports, such as a volume that stays unbound. */
export const RECHECK: Schedule = { firstMs: 5000, maxMs: 300_000 };

export const ACCEPTED: TenantState = {
  phase: 'Pending',
  reason: 'Provisioning',
  message: 'accepted; making its namespace and quota',
};

export const failed = (reason: FailureReason, message: string): TenantState => ({
  phase: 'Failed',
  reason,
  message: plain(message),
});

export const provisioning = (message: string): TenantState => ({
  phase: 'Provisioning',
  reason: 'Provisioning',
  message: plain(message),
});

export const INSTALLING = provisioning('installing the virtual cluster');

export const deleting = (message: string): TenantState => ({
  phase: 'Deleting',
  reason: 'Deleting',
  message: plain(message),
});

const holdOn = (services: string[] | undefined): string =>
  services
    ? `the deletionProtection of service ${some(services)} holds its teardown, which begins when nothing protects it`
    : 'spec.deletionProtection holds its teardown, which begins when that is false';

const deletionBlocked = (
  { phase, message }: TenantState,
  { deletionAwaits, data }: LiveTenant,
): TenantState => ({
  phase: 'Deleting',
  reason: 'DeletionHeld',
  message: plain(`${deletionAwaits?.message ?? holdOn(data?.protectedServices)}. It is ${phase}: ${message}`),
});

/** Whether its status says that Helm runs for it, or is about to, on a release that exists. */
export const isUpgrading = ({ phase, message = '' }: Pick<TenantStatus, 'phase' | 'message'> = {}): boolean =>
  phase === 'Provisioning' && /^(upgrading|repairing|waiting for chart) /.test(message);

export const unsettled = (tenant: LiveTenant) =>
  PARTS.filter(({ name }) => partOf(tenant, name).state !== 'InSync');

/** The tenant's state, if no step can fix the part. */
export function obstacle(part: Part, reason: FailureReason): TenantState | undefined {
  if (part.state === 'Blocked') return failed(reason, part.message);
  if (part.state === 'Invalid') return failed('InvalidSpec', part.message);
  return part.state === 'Terminating' || part.state === 'Paused' ? provisioning(part.message) : undefined;
}

/** The state of a tenant whose steps have all run. */
export function judge(tenant: LiveTenant): TenantState {
  const blocked = PARTS.map(({ name, reason }) => obstacle(partOf(tenant, name), reason)).find(Boolean);
  if (blocked) return blocked;
  const { health } = tenant;
  switch (health.state) {
    case 'Failing':
      return failed(health.reason, health.message);
    case 'Starting':
      return provisioning(health.message);
    case 'Stopping':
      return { phase: 'Provisioning', reason: 'FallingAsleep', message: health.message };
    case 'Restoring':
      return { phase: 'Provisioning', reason: 'Restoring', message: health.message };
    case 'Asleep':
      return {
        phase: 'Sleeping',
        reason: 'Asleep',
        message: plain([health.message, ...caveatsOf(tenant.timetable)].join('; ')),
      };
    case 'Serving':
      return {
        phase: 'Ready',
        reason: 'Provisioned',
        message: plain(
          ['the virtual cluster is ready', ...health.caveats, ...caveatsOf(tenant.timetable)].join(', but '),
        ),
      };
  }
}

export function installing(tenant: LiveTenant): TenantState {
  const release = partOf(tenant, 'release');
  if (release.state === 'Absent') return INSTALLING;
  return provisioning(`${release.state === 'Outdated' ? 'upgrading' : 'repairing'} the virtual cluster`);
}

/** Whether something is about to be created that the status does not list yet. */
export function hasUnrecorded({ inventory }: TenantObservation, recorded: Report | undefined): boolean {
  const listed = new Set(recorded?.inventory.map(describeEntry));
  return inventory.some((entry) => !listed.has(describeEntry(entry)));
}

export const timesOf = ({ sleep, expiry }: Times = {}): Times => ({ sleep, expiry });

export function reportOn(tenant: LiveTenant, state: TenantState): Report {
  const { ref, access, inventory, timetable, deletionHeld, breach, data } = tenant;
  const overridesWarning = breach?.state === 'Warned' ? breach.message : undefined;
  const reported = deletionHeld ? deletionBlocked(state, tenant) : state;
  return {
    ...reported,
    ...access,
    ...data,
    ...timesOf(timetable),
    overridesWarning,
    inventory,
    observedGeneration: ref.generation,
  };
}
