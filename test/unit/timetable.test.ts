import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { observeTimetable } from '../../src/activities/tenant/timetable.js';
import { extended } from '../../src/domain/tenant/expiry.js';
import { scheduleAt } from '../../src/domain/tenant/schedule.js';
import { podsOf, scalingOf } from '../../src/domain/tenant/sleep.js';
import { noticesOf } from '../../src/domain/tenant/timetable-words.js';
import { NO_DEPENDENTS, timetableFaults, timetableOf } from '../../src/domain/tenant/timetable.js';
import { runs } from '../support/properties.js';

const HOUR = 3_600_000;
const utc = (text: string) => Date.parse(`${text}Z`);
const minuteOf = (ms: number) => new Date(ms).toISOString().slice(5, 16);

/** Follows a schedule from timer to timer, as a workflow does. */
function changes(schedule, from: string, count: number) {
  const found: string[] = [];
  for (let at = scheduleAt(schedule, utc(from)); found.length < count;) {
    const next = scheduleAt(schedule, at.until);
    if (next.asleep !== at.asleep) found.push(`${next.asleep ? 'sleep' : 'wake'} ${minuteOf(at.until)}`);
    at = next;
  }
  return found;
}

describe('a schedule', () => {
  const berlin = (sleep: string, wake: string) => ({ sleep, wake, timeZone: 'Europe/Berlin' });
  const nights = berlin('0 20 * * *', '0 7 * * *');

  test.for([
    ['forward', nights, '2027-03-27T12:00', ['sleep 03-27T19:00', 'wake 03-28T05:00', 'sleep 03-28T18:00']],
    ['back', nights, '2027-10-30T12:00', ['sleep 10-30T18:00', 'wake 10-31T06:00', 'sleep 10-31T19:00']],
    [
      'forward over its time of waking',
      berlin('0 22 * * *', '30 2 * * *'),
      '2027-03-27T12:00',
      ['sleep 03-27T21:00', 'wake 03-28T01:00', 'sleep 03-28T20:00'],
    ],
    [
      'back, and repeat its whole sleep',
      berlin('15 2 * * *', '45 2 * * *'),
      '2027-10-30T12:00',
      ['sleep 10-31T00:15', 'wake 10-31T00:45', 'sleep 11-01T01:15'],
    ],
    [
      'forward by half an hour',
      { ...nights, timeZone: 'Australia/Lord_Howe' },
      '2027-10-02T00:00',
      ['sleep 10-02T09:30', 'wake 10-02T20:00', 'sleep 10-03T09:00'],
    ],
  ] as const)('keeps to the local time when the clocks go %s', ([, schedule, from, expected]) => {
    expect(changes(schedule, from, 3)).toEqual(expected);
  });

  test('says the same at every moment before its timer, whenever a worker happens to observe', () => {
    const cron = fc.tuple(fc.constantFrom(0, 15, 30), fc.nat(4), fc.constantFrom('*', 'sun', 'mon-fri'));
    const text = cron.map(([minute, hour, days]) => `${minute} ${hour} * * ${days}`);
    const change = fc.constantFrom(
      ['Europe/Berlin', '2027-03-28T01:00'],
      ['Europe/Berlin', '2027-10-31T01:00'],
      ['America/Santiago', '2027-09-05T04:00'],
      ['America/Santiago', '2027-04-04T03:00'],
    );
    const offset = fc.oneof(
      fc.integer({ min: -4 * HOUR, max: 4 * HOUR }),
      fc.integer({ min: -16, max: 16 }).map((it) => (it * HOUR) / 4),
    );
    const holds = fc.property(
      text,
      text,
      change,
      offset,
      fc.nat(100),
      (...[sleep, wake, [timeZone, at], ms, percent]) => {
        const now = utc(at) + ms;
        const { asleep, until } = scheduleAt({ sleep, wake, timeZone }, now);
        expect(until).toBeGreaterThan(now);
        const later = now + Math.floor(((until - 1 - now) * percent) / 100);
        expect(scheduleAt({ sleep, wake, timeZone }, later)).toEqual({ asleep, until });
      },
    );
    fc.assert(holds, runs(200));
  });

  test('sleeps through a weekend, and can be kept awake for a while', () => {
    const weekdays = berlin('0 20 * * *', '0 7 * * mon-fri');
    expect(changes(weekdays, '2027-01-08T12:00', 2)).toEqual(['sleep 01-08T19:00', 'wake 01-11T06:00']);
    expect(changes({ ...weekdays, awakeUntil: '2027-01-09T15:00:00Z' }, '2027-01-08T12:00', 2)).toEqual([
      'sleep 01-09T15:00',
      'wake 01-11T06:00',
    ]);
  });

  test('is the same as people type it', () => {
    const clean = { sleep: '0 20 * * 1-5', wake: '0 7 * * *', timeZone: 'America/New_York' };
    const typed = { sleep: ' 0  20 * *\tMON-Fri\n', wake: '00 07 * * *', timeZone: ' america/new york ' };
    expect([...timetableFaults({ owner: 'o', sleepSchedule: typed })]).toEqual([]);
    expect(changes(typed, '2027-03-11T00:00', 6)).toEqual(changes(clean, '2027-03-11T00:00', 6));
  });

  test.for([
    [
      { sleepSchedule: { ...nights, sleep: '0 25 * * *' } },
      /sleepSchedule.sleep "0 25 \* \* \*" names no time/,
    ],
    [{ sleepSchedule: { ...nights, wake: '0 7 31 2 *' } }, /sleepSchedule.wake .* names no time/],
    [{ sleepSchedule: { ...nights, wake: nights.sleep } }, /would never sleep/],
    [{ sleepSchedule: { ...nights, timeZone: 'Berlin' } }, /timeZone "Berlin" is not a time zone/],
    [{ expiresAfter: '0s' }, /more than 0/],
    [{ expiresAfter: '3651d' }, /at most 3650d/],
  ] as const)('or an expiry that cannot be followed is named: %j', ([spec, fault]) => {
    expect([...timetableFaults({ owner: 'o', ...spec })]).toEqual([expect.stringMatching(fault)]);
  });
});

describe('expiry', () => {
  const tenantOf = (spec, status = {}): any => ({
    metadata: { creationTimestamp: '2027-01-01T00:00:00Z' },
    spec: { expiresAfter: '10d', ...spec },
    status,
  });
  const at = (time: string | number, tenant, dependents = NO_DEPENDENTS) =>
    timetableOf(tenant, {
      dependents,
      values: tenant.spec.vcluster?.valuesOverrides ?? {},
      graceMs: 72 * HOUR,
      now: typeof time === 'string' ? utc(time) : time,
    });
  const inGrace = at('2027-01-11T00:00', tenantOf({}));

  test('warns a day before the sleep, and a day before the deletion', () => {
    const told: string[] = [];
    let [status, now] = [{}, utc('2027-01-01T00:00')];
    for (
      let timetable = at(now, tenantOf({}));
      !timetable.overdue;
      timetable = at(now, tenantOf({}, status))
    ) {
      for (const { type, reason } of noticesOf(status, timetable)) {
        told.push(`${minuteOf(now)} ${type} ${reason} ${timetable.sleep?.cause ?? 'awake'}`);
      }
      [status, now] = [timetable, timetable.until ?? NaN];
    }
    expect([...told, minuteOf(now)]).toEqual([
      '01-10T00:00 Warning ExpiringSoon awake',
      '01-11T00:00 Warning Expired Expired',
      '01-13T00:00 Warning DeletionSoon Expired',
      '01-14T00:00',
    ]);
  });

  test('gives the whole grace to a tenant whose time had long passed, and never less afterwards', () => {
    const late = at('2027-06-01T00:00', tenantOf({}));
    expect(late).toMatchObject({ overdue: false, expiry: { deleteAt: '2027-06-04T00:00:00Z' } });
    expect(at('2027-06-02T00:00', tenantOf({ expiresAfter: '1s' }, late)).expiry?.deleteAt).toBe(
      late.expiry?.deleteAt,
    );
  });

  test.for([
    ['protection', { deletionProtection: true }, NO_DEPENDENTS],
    ['a live registration', {}, { plane: 'dp-1', dispositions: [] }],
    ['a disposition', {}, { dispositions: ['disp-1'] }],
  ] as any[])(
    'is outranked by %s, also at the end of the grace, which then starts anew',
    ([, spec, dependents]) => {
      const held = at('2027-02-01T00:00', tenantOf(spec, inGrace), dependents);
      expect(held).toEqual({
        needed: !spec.deletionProtection,
        expiry: { stage: 'Held', expiresAt: expect.any(String), heldBy: expect.any(String) },
      });
      expect(at('2027-03-01T00:00', tenantOf({}, held)).expiry?.deleteAt).toBe('2027-03-04T00:00:00Z');
    },
  );

  test('is never carried out in the reconcile of its last warning, nor by the deadline of an earlier expiry', () => {
    expect(at('2027-02-01T00:00', tenantOf({}, inGrace))).toMatchObject({
      overdue: false,
      expiry: { stage: 'Final', deleteAt: '2027-02-02T00:00:00Z' },
    });
    const final = at('2027-01-13T12:00', tenantOf({}, inGrace));
    expect(at(final.expiry?.deleteAt?.slice(0, 16) ?? '', tenantOf({}, final)).overdue).toBe(true);
    expect(at('2027-02-01T00:00', tenantOf({ expiresAfter: '17d' }, final)).expiry).toMatchObject({
      stage: 'Grace',
      deleteAt: '2027-02-04T00:00:00Z',
    });
  });

  test('stands still while a restore holds the tenant', async () => {
    const final = at('2027-01-13T12:00', tenantOf({}, inGrace));
    const kube = {
      now: () => Date.parse(final.expiry?.deleteAt ?? ''),
      getIfDefined: () => undefined,
      ifDefined: () => [],
      list: () => [],
    };
    const isOverdue = async (restore?: object) => {
      const tenant = tenantOf({}, { ...final, restore });
      const context: any = {
        kube,
        tenant,
        plan: { values: {} },
        platform: { expiryGraceMs: 72 * HOUR },
        classing: {},
      };
      return (await observeTimetable(context)).timetable.overdue;
    };
    expect([await isOverdue(), await isOverdue({ name: 'undo' })]).toEqual([true, undefined]);
  });

  test('does not stop a control plane that has no volume, and says so once', () => {
    const vcluster = {
      valuesOverrides: {
        controlPlane: { statefulSet: { persistence: { volumeClaim: { enabled: false } } } },
      },
    };
    const lapsed = at('2027-01-11T00:00', tenantOf({ vcluster }));
    expect(lapsed.sleep).toEqual({ heldBy: expect.stringMatching(/no volume/) });
    expect(noticesOf({}, lapsed).map(({ reason }) => reason)).toEqual(['Expired', 'SleepRefused']);
    expect(noticesOf(lapsed, lapsed)).toEqual([]);
  });

  test('goes on beside a schedule that is suspended for ever', () => {
    const sleepSchedule = { sleep: '0 20 * * *', wake: '0 7 * * *', awakeUntil: '9999-12-31T12:00:00Z' };
    expect(at('2027-01-02T22:00', tenantOf({ sleepSchedule }))).toMatchObject({
      sleep: { cause: undefined },
      until: utc('2027-01-10T00:00'),
    });
  });

  test('is put off from the expiry, or from now if that has passed', () => {
    expect(extended(tenantOf({}), 36 * HOUR, utc('2027-01-02T00:00'))).toBe('11d12h');
    expect(extended(tenantOf({}), HOUR, utc('2027-01-12T00:00:30'))).toBe('11d1h30s');
  });

  test('leaves asleep an extended tenant that was asked to sleep', () => {
    const tenant = tenantOf({ expiresAfter: '30d', sleep: true }, inGrace);
    expect(at('2027-01-12T00:00', tenant).sleep).toEqual({ cause: 'Requested' });
  });
});

describe('sleep', () => {
  const workload = (replicas: number, annotations = {}): any => ({
    metadata: { annotations },
    spec: { replicas },
  });
  const marked = (mark: string) => ({ 'tenure/wake-replicas': mark });

  test.for([
    ['remembers three replicas', workload(3), true, { replicas: 0, mark: '3' }],
    [
      'keeps that memory when it is scaled by hand',
      workload(1, marked('3')),
      true,
      { replicas: 0, mark: '3' },
    ],
    ['wakes with them', workload(0, marked('3')), false, { replicas: 3, mark: null }],
    ['wakes with one if the mark is spoilt', workload(0, marked('-1')), false, { replicas: 1, mark: null }],
    [
      'does not start what vcluster has paused',
      workload(0, { ...marked('1'), 'loft.sh/paused': 'true' }),
      false,
      { replicas: 0, mark: null },
    ],
  ] as const)('%s', ([, given, asleep, expected]) => {
    expect(scalingOf(given, { asleep, installedAsleep: false })).toEqual(expected);
  });

  test("does not wait for a tenant's pod that is labelled like the control plane", () => {
    const labels = { app: 'vcluster', release: 'acme', 'vcluster.loft.sh/managed-by': 'acme' };
    const pod: any = { metadata: { labels } };
    expect(podsOf('acme', [pod])).toEqual({ controlPlane: [], synced: [pod] });
  });
});
