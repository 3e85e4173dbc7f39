import type { SnapshotSchedule } from '../../api/tenant-snapshot.js';
import type { TenantSpec } from '../../api/tenant.js';
import { around, isSchedule, tidySchedule, timeZoneOf } from '../cron.js';
import { given } from '../tenant/identity.js';
import { scheduleAt, scheduleFaults, scheduleIn } from '../tenant/schedule.js';
import { quoted } from '../tenant/spec.js';
import { NO_STORE, type SnapshotSettings } from './store.js';

const zoneOf = (snapshots: SnapshotSchedule) => timeZoneOf(given(snapshots?.timeZone) ?? 'UTC');

export function* snapshotScheduleFaults(snapshots: SnapshotSchedule): Generator<string> {
  const { schedule, timeZone } = snapshots ?? {};
  if (schedule !== undefined && !isSchedule(tidySchedule(schedule))) {
    yield `spec.snapshots.schedule ${quoted(schedule)} names no time; write five cron fields, like "0 2 * * *"`;
  } else if (schedule !== undefined && !/^\d+ /.test(tidySchedule(schedule))) {
    yield `spec.snapshots.schedule ${quoted(schedule)} is more often than once an hour; give it a single minute`;
  }
  if (!zoneOf(snapshots)) {
    yield `spec.snapshots.timeZone ${quoted(timeZone)} is not a time zone; write it like Europe/Berlin`;
  }
}

export const isFollowed = (snapshots: SnapshotSchedule): boolean =>
  snapshots?.schedule !== undefined && snapshotScheduleFaults(snapshots).next().done === true;

const timesOf = (snapshots: SnapshotSchedule, now: number) =>
  around(tidySchedule(snapshots?.schedule ?? ''), zoneOf(snapshots) ?? 'UTC', now);

/** Its last time up to now and its next, if there is a valid schedule. */
export const scheduledTimes = (snapshots: SnapshotSchedule, now: number) =>
  isFollowed(snapshots) ? timesOf(snapshots, now) : undefined;

/** Fixed, so that the answer does not change with the day. */
const SAMPLED_FROM = Date.UTC(2027, 0, 6, 12);
const SAMPLED_SLEEPS = 7;

function alwaysFallsInSleep(spec: TenantSpec): boolean {
  const own = scheduleIn(spec);
  if (!own || !isFollowed(spec.snapshots) || !scheduleFaults(own).next().done) return false;
  for (let from = SAMPLED_FROM, sleeps = 0; sleeps < SAMPLED_SLEEPS; sleeps++) {
    const { next } = timesOf(spec.snapshots, from);
    const { asleep, until } = scheduleAt({ ...own, awakeUntil: undefined }, next);
    if (!asleep) return false;
    from = until - 1;
  }
  return true;
}

/** What a Ready tenant's status adds if its spec counts on snapshots that cannot be taken. */
export function snapshotCaveats(spec: TenantSpec, { store }: SnapshotSettings): string[] {
  if (!store && (spec.snapshots?.schedule !== undefined || spec.deletionPolicy === 'SnapshotAndDelete')) {
    return [`it can have no snapshot, since ${NO_STORE}`];
  }
  return alwaysFallsInSleep(spec)
    ? ['it sleeps at every time of spec.snapshots.schedule, so those snapshots are skipped']
    : [];
}
