/** Validates a PostgreSQL plan, and a service's `spec.parameters`, which the API server does not validate. */
import { z } from 'zod';
import type { Plan } from '../../api/services/plan.js';
import { isSchedule, tidySchedule } from '../../domain/cron.js';
import { plain, some } from '../../domain/text.js';
import type { Parameters } from '../../domain/service/observation.js';

const MONITORING = 'services.kube-dc.com/postgresql-monitoring';

export const planFault = ({ metadata }: Plan): string | undefined =>
  metadata.annotations?.[MONITORING]?.trim().toLowerCase() === 'none'
    ? undefined
    : `it lacks the annotation ${MONITORING}: none`;

const RESERVED = /^(postgres|template[01]|streaming_replica|public|pg_.*|cnpg_.*)$/i;

const identifier = z
  .string({ error: 'must be a name' })
  .trim()
  .regex(
    /^[A-Za-z_][\w-]{0,62}$/,
    'must be at most 63 letters, digits, hyphens and underscores, and not begin with a digit',
  )
  .refine((name) => !RESERVED.test(name), 'is reserved by PostgreSQL or its operator');

const SCHEDULE = 'must be five cron fields, such as "0 2 * * *"';
const DAYS = 'must be a whole number of days, from 1 to 3650';

/** Kube-DC's guides have these. Only the value that leaves the feature off is accepted. */
const lacking = (feature: string, off: z.ZodType) =>
  z
    .unknown()
    .refine((given) => off.safeParse(given).success, `asks for ${feature}, which Tenure does not have`)
    .nullish();

const parameters = z.strictObject({
  database: identifier.nullish(),
  owner: identifier.nullish(),
  readonlyRole: lacking('a read-only role', z.literal(false)),
  postgresql: lacking('settings of PostgreSQL', z.strictObject({ parameters: z.strictObject({}).nullish() })),
  pooler: lacking('a connection pooler', z.object({ enabled: z.literal(false).nullish() })),
  breakGlass: lacking(
    'superuser access',
    z.strictObject({ enableSuperuserAccess: z.literal(false).nullish() }),
  ),
  expose: lacking(
    'access from outside the cluster',
    z.strictObject({ type: z.literal('internal').nullish() }),
  ),
  backup: z
    .strictObject({
      enabled: z.literal(true, { error: 'cannot be turned off on a tenant cluster' }).nullish(),
      schedule: z
        .string({ error: SCHEDULE })
        .max(128, SCHEDULE)
        .transform(tidySchedule)
        .refine(isSchedule, SCHEDULE)
        .nullish(),
      retentionDays: z.coerce.number({ error: DAYS }).int(DAYS).min(1, DAYS).max(3650, DAYS).nullish(),
      method: z
        .string()
        .trim()
        .toLowerCase()
        .pipe(z.literal('plugin', { error: 'must be Plugin, or left out' }))
        .nullish(),
      store: lacking('a backup store of its own', z.never()),
    })
    .nullish(),
});

export function readParameters(given: unknown): Parameters | { fault: string } {
  const { data, error } = parameters.safeParse(given ?? {});
  if (!data) {
    const faults = error.issues.map((issue) => {
      const where = ['spec.parameters', ...issue.path].join('.');
      return issue.code === 'unrecognized_keys'
        ? `${where} has no field ${some(issue.keys)}`
        : `${where} ${issue.message}`;
    });
    return { fault: plain(some(faults)) };
  }
  const database = data.database ?? 'app';
  const { schedule, retentionDays, method } = data.backup ?? {};
  return {
    database,
    owner: data.owner ?? database,
    backup: {
      schedule: schedule ?? undefined,
      retentionDays: retentionDays ?? undefined,
      method: method ? 'Plugin' : undefined,
    },
  };
}
