/** The fields of a Tenant that protect it, put it to sleep and end it. */
import { z } from 'zod';
import { checked, time, validated } from './fields.js';
import { ANNOTATION } from './names.js';

/** A list of values, ranges and steps. */
function cronField(value: string): string {
  const item = `([*?]|(${value})(-(${value}))?)(/[0-9]+)?`;
  return `${item}(,${item})*`;
}

const CRON = [
  '[0-5]?[0-9]',
  '[01]?[0-9]|2[0-3]',
  '0?[1-9]|[12][0-9]|3[01]',
  '0?[1-9]|1[0-2]|[a-z]{3}',
  '0?[0-7]|[a-z]{3}',
]
  .map(cronField)
  .join(String.raw`\s+`);

export const cron = (description: string) =>
  checked(
    128,
    description,
    String.raw`self.matches(r'(?i)^\s*${CRON}\s*$')`,
    'must be five cron fields, such as "0 20 * * mon-fri": minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-7',
  );

const COUNT = "self.find('[0-9]*[.]?[0-9]+')";

export const schedule = z.object({
  sleep: cron('When it goes to sleep, as five cron fields.'),
  wake: cron('When it wakes, as five cron fields.'),
  timeZone: z.string().max(64).optional().describe('Such as Europe/Berlin. Empty means UTC.'),
  awakeUntil: time('The schedule does not put it to sleep before this time.').optional(),
});

export const duration = (description: string) =>
  validated(
    32,
    description,
    {
      rule: String.raw`self.matches(r'(?i)^\s*([0-9]*[.]?[0-9]+\s*[smhdw]\s*)*$')`,
      message: 'must be a duration in weeks, days, hours, minutes or seconds, such as 30d or 1h30m',
    },
    {
      rule: String.raw`!self.matches(r'^\s*[0-9]*[.]?[0-9]+\s*M')`,
      messageExpression: `'is ambiguous; for months write 30d for each, and for minutes write ' + ${COUNT} + 'm'`,
      message: 'is ambiguous; for months write 30d for each, and for minutes write m',
    },
  ).optional();

export const guardrailSpec = {
  deletionProtection: z
    .boolean()
    .optional()
    .describe('While true, the Tenant cannot be deleted and does not expire.'),
  sleep: z
    .boolean()
    .optional()
    .describe('While true, its control plane and its pods are stopped. Its volumes are kept.'),
  sleepSchedule: schedule
    .partial()
    .meta({
      description:
        "It sleeps from each time of sleep to the next time of wake. awakeUntil alone applies to its class's schedule.",
      'x-kubernetes-validations': [
        {
          rule: 'has(self.sleep) ? has(self.wake) : !has(self.wake) && !has(self.timeZone) && has(self.awakeUntil)',
          message: 'needs both sleep and wake',
        },
      ],
    })
    .optional(),
  expiresAfter: duration(
    'How long after its creation it expires, such as 72h or 30d. It then sleeps for a grace period, and ' +
      "is deleted with its data unless this is raised. Empty means its class's default, or never.",
  ),
};

const sleep = z
  .object({
    cause: z
      .enum(['Requested', 'Scheduled', 'Expired'])
      .describe('Why it is to be asleep. Absent while it is to be awake.'),
    heldBy: z.string().describe('What keeps it awake, though it should sleep.'),
    nextChange: time('When the schedule next puts it to sleep, or wakes it.'),
  })
  .partial()
  .describe('Set while spec.sleep, a schedule or expiry has a say.');

const expiry = z
  .object({
    stage: z
      .enum(['Ahead', 'Near', 'Held', 'Grace', 'Final'])
      .describe(
        'Near comes shortly before it expires, Grace after that, and Final shortly before its deletion.',
      ),
    expiresAt: time('When it expires.'),
    deleteAt: time('When the grace ends. It never moves closer.').optional(),
    heldBy: z.string().optional().describe('What takes precedence over the expiry.'),
    claim: z.string().optional().describe('Its claim, if that has been deleted.'),
  })
  .describe('Set with spec.expiresAfter.');

const storage = z
  .object({
    namespaceUID: z.string().describe('The UID of its namespace.'),
    serviceUID: z
      .string()
      .optional()
      .describe('The UID of its Service, which owns the volume claims of its workloads.'),
    volumeUIDs: z.array(z.string()).describe("The UIDs of its control plane's volume claims."),
    store: z.string().optional().describe('The backing store on those claims, such as SQLite.'),
  })
  .describe('Where its data was when it last served. If that is gone, the data has been lost.');

const dataLoss = z
  .object({
    at: time('When Tenure noticed it.'),
    message: z.string().describe('What was lost.'),
  })
  .describe(`Set from a loss of its data until the annotation ${ANNOTATION.lossAcknowledged} has this time.`);

const protectedServices = z
  .array(z.string())
  .describe(
    'Managed services with deletionProtection whose data is in this tenant. They prevent its deletion.',
  );

export const guardrailStatus = { sleep, expiry, storage, dataLoss, protectedServices };

export type DataStorage = z.infer<typeof storage>;

export type Sleep = z.infer<typeof sleep>;
export type Expiry = z.infer<typeof expiry>;
export type SleepSchedule = z.infer<typeof schedule>;
