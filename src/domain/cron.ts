import { Cron } from 'croner';

/** Numbers, names, lists, ranges and steps. Engines' operators know no extension such as L or #. */
const FIELD = /^([\d*?,/-]|[a-z]{3})+$/i;

export const tidySchedule = (text: string): string => text.trim().replace(/\s+/g, ' ');

/** Five cron fields that name a time that comes. */
export function isSchedule(text: string): boolean {
  const fields = text.split(' ');
  try {
    return (
      fields.length === 5 &&
      fields.every((it) => FIELD.test(it)) &&
      new Cron(text).nextRun(new Date(0)) !== null
    );
  } catch {
    return false;
  }
}

/** The time zone's own spelling, or `undefined` if there is no such zone. */
export function timeZoneOf(name: string): string | undefined {
  try {
    return new Intl.DateTimeFormat('en', { timeZone: name.replaceAll(' ', '_') }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

/** The last time of a schedule up to and including `now`, and the first after it. */
export function around(schedule: string, timezone: string, now: number): { last: number; next: number } {
  const cron = new Cron(schedule, { timezone });
  return {
    last: cron.previousRuns(1, new Date(now + 1))[0]?.getTime() ?? -Infinity,
    next: cron.nextRun(new Date(now))?.getTime() ?? Infinity,
  };
}
