import type { SnapshotSchedule } from '../../api/tenant-snapshot.js';
import type { TenantSpec } from '../../api/tenant.js';
import { around, isSchedule, tidySchedule, timeZoneOf } from '../cron.js';
import { given } from '../tenant/identity.js';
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

/** Its last time up to now and its next, if there is a valid schedule. */
export const scheduledTimes = (snapshots: SnapshotSchedule, now: number) =>
  isFollowed(snapshots)
    ? around(tidySchedule(snapshots?.schedule ?? ''), zoneOf(snapshots) ?? 'UTC', now)
    : undefined;

/** What a Ready tenant's status adds if its spec counts on snapshots that cannot be taken. */
export const snapshotCaveats = (
  { snapshots, deletionPolicy }: TenantSpec,
  { store }: SnapshotSettings,
): string[] =>
  !store && (snapshots?.schedule !== undefined || deletionPolicy === 'SnapshotAndDelete')
    ? [`it can have no snapshot, since ${NO_STORE}`]
    : [];
