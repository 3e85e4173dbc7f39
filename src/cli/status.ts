import { setTimeout as sleep } from 'node:timers/promises';
import {
  resourceName,
  TenantClaims,
  TenantRestores,
  TenantRollouts,
  Tenants,
  TenantSnapshots,
  type Kind,
} from '../api/kinds.js';
import type { KubeObject } from '../api/objects.js';
import { Dispositions, Grants, ManagedServices, Planes } from '../api/services/kinds.js';
import { findCondition, timestamp } from '../domain/conditions.js';
import type { Command } from '../domain/explain/explanation.js';
import {
  claimRow,
  dispositionRow,
  fleetOf,
  grantRow,
  noWorkerRow,
  planeRow,
  serviceRow,
  tenantRow,
  type Fleet,
  type Row,
} from '../domain/explain/fleet.js';
import { rolloutRow } from '../domain/explain/rollout.js';
import { restoreRow, snapshotRow } from '../domain/explain/snapshot.js';
import { canonical } from '../domain/json.js';
import type { Timers } from '../domain/plane/observation.js';
import { Refusal } from '../domain/refusal.js';
import type { Selection } from '../kube/client.js';
import { unlessForbidden } from '../kube/errors.js';
import { Watch, type WatchContext } from '../kube/watch.js';
import { heading } from './explanation.js';
import { type WorkerDeployment, hasReadyWorker } from './installation.js';
import { filterLinks } from './links.js';
import { EXIT, type Exit } from './options.js';
import type { Session } from './session.js';
import { clipped, relative, span, styled, table, type Line } from './terminal.js';

export interface StatusOptions {
  watch?: boolean;
  all?: boolean;
}

/** What is shown beside the objects. */
interface Surroundings {
  notes: string[];
  links: Record<string, string>;
  /** A row if no worker is ready. */
  workerRows: () => Promise<Row[]>;
}

type Report = Fleet & Omit<Surroundings, 'workerRows'>;

const reportOf = async (rows: Row[], { workerRows, ...rest }: Surroundings): Promise<Report> => ({
  ...fleetOf([...(await workerRows()), ...rows], Date.now()),
  ...rest,
});

function workerRowsOf(
  { kube }: Session,
  deployment: WorkerDeployment | undefined,
): Surroundings['workerRows'] {
  let since = findCondition(deployment?.status?.conditions, 'Available', 'False')?.lastTransitionTime;
  return async () => {
    // A failed read is no evidence, and shows in the notes of the other reads.
    const isReady = !deployment || (await hasReadyWorker(kube, deployment).catch(() => true));
    since = isReady ? undefined : (since ?? timestamp(Date.now()));
    return since ? [noWorkerRow(since)] : [];
  };
}

/** One kind's part of the fleet. */
interface KindReader {
  resource: string;
  list(): Promise<Row[]>;
  watch(context: WatchContext): Pick<Watch<KubeObject, Row>, 'run' | 'summaries' | 'problem'>;
}

/** With `-n`, one Project's part, which has no tenants. */
function readersOf({ kube, options: { namespace } }: Session, timers: Timers | undefined): KindReader[] {
  function reader<T extends KubeObject>(
    kind: Kind<T>,
    rowOf: (object: T) => Row,
    selection: Selection = {},
  ): KindReader {
    function summarize(object: T): Row | undefined {
      const row = rowOf(object);
      return !namespace || row.project === namespace ? row : undefined;
    }
    return {
      resource: resourceName(kind),
      list: async () => (await kube.list(kind, selection)).flatMap((object) => summarize(object) ?? []),
      watch: (context) => new Watch(context, { kind, selection, summarize }),
    };
  }
  return [
    ...(namespace ? [] : [reader(Tenants, tenantRow), reader(TenantRollouts, rolloutRow)]),
    reader(TenantClaims, claimRow, { namespace }),
    reader(TenantSnapshots, snapshotRow, { namespace }),
    reader(TenantRestores, restoreRow, { namespace }),
    reader(Planes, (it) => planeRow(it, timers)),
    reader(Grants, grantRow, { namespace }),
    reader(ManagedServices, serviceRow, { namespace }),
    reader(Dispositions, (it) => dispositionRow(it, timers)),
  ];
}

const SHOWN = { attention: 10, deadlines: 5 };

function reportLines(
  session: Session,
  { attention, deadlines, counts, notes, links }: Report,
  all = false,
): Line[] {
  const first = <T>(items: T[], count: number) => (all ? items : items.slice(0, count));
  const more = (items: unknown[], count: number): Line[] =>
    !all && items.length > count
      ? [styled('dim', `  and ${items.length - count} more; --all shows them`)]
      : [];
  const troubles = first(attention, SHOWN.attention).map(
    ({ subject, phase, reason, since, message, concern }) => [
      subject,
      styled(concern === 'Broken' ? 'red' : 'yellow', phase),
      reason ?? '',
      span(Date.now() - Date.parse(since)),
      styled('dim', message ?? ''),
    ],
  );
  const totals = Object.entries(counts).map(([kind, phases]) => [
    `${kind}s`,
    String(Object.values(phases).reduce((sum, count) => sum + count)),
    Object.entries(phases)
      .map(([phase, count]) => `${count} ${phase}`)
      .join(', '),
  ]);
  const [worst] = attention;
  const next: Command =
    worst?.kind === 'worker' ? ['tenure', 'doctor'] : ['tenure', 'why', worst?.subject ?? ''];
  return [
    worst
      ? styled('bold', `Needs attention (${attention.length})`)
      : styled('green', 'Nothing needs attention.'),
    ...table(troubles).map((line) => (all ? line : clipped(line))),
    ...more(attention, SHOWN.attention),
    ...(deadlines.length > 0 ? heading(`Deadlines (${deadlines.length})`) : []),
    ...table(
      first(deadlines, SHOWN.deadlines).map(({ at, subject, what }) => [
        relative(at),
        styled('dim', at),
        `${subject} ${what}`,
      ]),
    ),
    ...more(deadlines, SHOWN.deadlines),
    ...heading('Fleet'),
    ...(totals.length > 0 ? table(totals) : ['  empty']),
    ...(Object.keys(links).length > 0 ? [...heading('Temporal UI'), ...table(Object.entries(links))] : []),
    ...(worst ? ['', ['Next: ', styled('cyan', session.spell(next))]] : []),
    ...notes.flatMap((note) => ['', styled('yellow', `Note: ${note}`)]),
  ];
}

const FRAME_MS = 500;

/** On a terminal it redraws as the ages change. Elsewhere it prints only when something has changed. */
async function follow(
  session: Session,
  readers: KindReader[],
  surroundings: Surroundings,
  all?: boolean,
): Promise<never> {
  const { kube, out } = session;
  const log = (await import('pino')).pino({ enabled: false });
  const watches = readers.map((reader) => reader.watch({ kube, log, periodMs: 20_000 }));
  for (const watch of watches) void watch.run(new AbortController().signal);
  for (let last = ''; ;) {
    await sleep(FRAME_MS);
    const problems = watches.flatMap(({ problem }) => problem ?? []);
    if (problems.some((problem) => problem.endsWith('not listed yet'))) continue;
    const stale = problems.slice(0, 1).map((problem) => `this may be out of date; ${problem}`);
    const rows = watches.flatMap((it) => it.summaries());
    const report = await reportOf(rows, { ...surroundings, notes: [...surroundings.notes, ...stale] });
    const lines = reportLines(session, report, all);
    const frame = canonical(process.stdout.isTTY && !out.format ? lines : report);
    if (frame === last) continue;
    out.clear();
    await out.answer(report, () =>
      process.stdout.isTTY ? lines : [`--- ${new Date().toISOString()}`, ...lines],
    );
    last = frame;
  }
}

export async function status(session: Session, { watch, all }: StatusOptions): Promise<Exit> {
  const notes: string[] = [];
  // Status must work even when the worker's installation is broken.
  const installation = await session.installation().catch((error: unknown) => {
    if (error instanceof Refusal) notes.push(error.message);
    else unlessForbidden(error);
    return undefined;
  });
  const readers = readersOf(session, installation?.settings.registrar.timers);
  const listed = await Promise.all(
    readers.map(async (reader) => ({ reader, rows: await reader.list().catch(unlessForbidden) })),
  );
  const hidden = listed.flatMap(({ reader, rows }) => (rows ? [] : reader.resource));
  if (hidden.length === readers.length) {
    throw new Refusal(
      "you may not list any of Tenure's resources here; to see one Project, pass -n <project>",
    );
  }
  if (hidden.length > 0) notes.push(`you may not list ${hidden.join(', ')}`);
  const readable = listed.flatMap(({ reader, rows }) => (rows ? reader : []));
  const list = installation && (await session.workflowsUrl());
  const surroundings = {
    notes,
    links: Object.fromEntries(list ? filterLinks(list) : []),
    workerRows: workerRowsOf(session, installation?.deployment),
  };
  if (watch) return follow(session, readable, surroundings, all);

  const rows = listed.flatMap((it) => it.rows ?? []);
  const report = await reportOf(rows, surroundings);
  await session.out.answer(report, () => reportLines(session, report, all));
  return report.attention.length > 0 ? EXIT.no : EXIT.ok;
}
