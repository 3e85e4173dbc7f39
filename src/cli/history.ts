import { NAME, pathOf } from '../api/names.js';
import { Grants } from '../api/services/kinds.js';
import { grantWorkflowId, planeWorkflowId, SERVICES_NAME } from '../api/services/names.js';
import { parseSubject, planeUid, type Subject, type SubjectKind } from '../domain/explain/subject.js';
import { offshootsOf, timelineOf, type Entry } from '../domain/explain/timeline.js';
import { grantedSource } from '../domain/plane/sources.js';
import { Refusal } from '../domain/refusal.js';
import { claimedTenantName } from '../kube/ids.js';
import { findSource, refOf, sourcesIn } from './find.js';
import { EXIT, type Exit } from './options.js';
import type { Session } from './session.js';
import { hanging, styled, type Line, type Style } from './terminal.js';

/** The workflows of a subject, the main one first. The object itself need not exist any more. */
const WORKFLOWS: Record<SubjectKind, (session: Session, subject: Subject) => string[] | Promise<string[]>> = {
  tenant: (_, { name }) => [NAME.workflow.of(name), NAME.membersWorkflow.of(name)],
  claim(session, subject) {
    const ref = refOf(session, subject);
    return [NAME.claimWorkflow.of(pathOf(ref)), NAME.membersWorkflow.of(claimedTenantName(ref))];
  },
  rollout: (_, { name }) => [NAME.rolloutWorkflow.of(name)],
  snapshot: (session, subject) => [NAME.snapshotWorkflow.of(pathOf(refOf(session, subject)))],
  restore: (session, subject) => [NAME.restoreWorkflow.of(pathOf(refOf(session, subject)))],
  plane: async (session, subject) => [
    planeWorkflowId(planeUid(subject) ?? (await findSource(session, subject)).uid),
  ],
  async grant(session, subject) {
    const ref = refOf(session, subject);
    const grant = await session.kube.get(Grants, ref);
    // A deleted grant may have named any cluster of its Project.
    const sources = grant ? [grantedSource(grant)] : await sourcesIn(session, ref.namespace);
    return [...sources.map(({ uid }) => planeWorkflowId(uid)), grantWorkflowId(pathOf(ref))];
  },
  service: (session, subject) => [SERVICES_NAME.serviceWorkflow.of(pathOf(refOf(session, subject)))],
  binding: (session, subject) => [SERVICES_NAME.bindingWorkflow.of(pathOf(refOf(session, subject)))],
  operation: (session, subject) => [SERVICES_NAME.operationWorkflow.of(pathOf(refOf(session, subject)))],
  disposition: (_, { name }) => [SERVICES_NAME.dispositionWorkflow.of(name)],
};

const STYLES: Record<Entry['kind'], Style | undefined> = {
  run: 'dim',
  status: undefined,
  action: 'cyan',
  step: 'dim',
  failure: 'red',
  wait: 'yellow',
};

function entryLines({ at, kind, text, repeats }: Entry): Line[] {
  const again = repeats ? ` (${repeats.count} times, until ${repeats.lastAt})` : '';
  return hanging([styled('dim', at), '  ', styled(STYLES[kind], kind.padEnd(9))], text + again, STYLES[kind]);
}

/** A grant's history is part of its plane's. */
const concerns = ({ kind, name }: Subject, { workflowId, text }: Entry): boolean =>
  kind !== 'grant' || workflowId.startsWith('grant/') || `${text} `.toLowerCase().includes(`grant ${name} `);

export async function history(session: Session, words: string[], { runs }: { runs: number }): Promise<Exit> {
  const subject = parseSubject(words);
  const ids = await WORKFLOWS[subject.kind](session, subject);
  const temporal = await session.temporal();
  await temporal.check();
  const read = (workflowIds: Iterable<string>) =>
    Promise.all([...workflowIds].map((id) => temporal.history(id, runs)));
  const own = await read(ids);
  const histories = [...own, ...(await read(offshootsOf(own.flatMap(({ happenings }) => happenings))))];
  const entries = timelineOf(histories.flatMap(({ happenings }) => happenings)).filter((it) =>
    concerns(subject, it),
  );
  const workflowId = ids.find((id) => entries.some((it) => it.workflowId === id));
  if (!workflowId) {
    throw new Refusal(
      `Temporal has no history of ${subject.kind} ${subject.name}: there never was one, or its retention has passed`,
    );
  }

  const cuts = {
    limit: `there are runs before these ${runs}; --runs shows more`,
    retention: 'Temporal no longer has the earlier runs',
  };
  const notes = [...new Set(histories.flatMap(({ cut }) => (cut ? cuts[cut] : [])))];
  if (entries.some(({ actor }) => actor)) notes.push('Temporal does not verify the names of actors');
  const url = await session.link(workflowId);
  await session.out.answer({ workflowId, url, entries, notes }, () => [
    ...notes.map((note) => styled('dim', `Note: ${note}`)),
    ...entries.flatMap(entryLines),
    '',
    url
      ? ['Temporal UI: ', styled('cyan', url)]
      : styled('dim', `For a link to workflow ${workflowId}, set TENURE_TEMPORAL_UI or --temporal-ui.`),
  ]);
  return EXIT.ok;
}
