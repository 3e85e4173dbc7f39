/** An explanation, for people and for programs. */
import type { Explanation, Remedy, Rule } from '../domain/explain/explanation.js';
import type { Session } from './session.js';
import { hanging, relative, styled, table, type Line, type Span } from './terminal.js';

type Speller = Pick<Session, 'spell'>;

const STATE_LABELS: Record<Rule['state'], Span> = {
  met: styled('green', 'met    '),
  unmet: styled('red', 'unmet  '),
  unknown: styled('dim', 'unknown'),
};

export const heading = (text: string): Line[] => ['', styled('bold', text)];

/** Leaves out a detail that repeats `waitingFor`, which has been printed already. */
function ruleLines({ state, statement, detail }: Rule, waitingFor?: string): Line[] {
  return [
    ['  ', STATE_LABELS[state], '  ', statement],
    ...(detail && detail !== waitingFor ? hanging([' '.repeat(13)], detail, 'dim') : []),
  ];
}

export const remedyLines = (session: Speller, remedies: Remedy[], indent = '  '): Line[] =>
  remedies.flatMap(({ purpose, command, caution }) => [
    ...hanging([indent], `${purpose}${command ? ':' : '.'}`),
    ...(command ? [[`${indent}  `, styled('cyan', session.spell(command))]] : []),
    ...(caution ? hanging([`${indent}  `], caution, 'yellow') : []),
  ]);

/** In JSON and YAML output too, a command is one shell line. */
export const remedyData = (session: Speller, remedies: Remedy[]) =>
  remedies.map(({ command, ...rest }) => ({ ...rest, command: command && session.spell(command) }));

export function explanationLines(session: Speller, explanation: Explanation): Line[] {
  const { subject, phase, reason, message, waitingFor, goals, deadlines, remedies, notes = [] } = explanation;
  const section = (title: string, some: Remedy[]) =>
    some.length > 0 ? [...heading(title), ...remedyLines(session, some)] : [];
  const needed = remedies.filter(({ optional }) => waitingFor && !optional);
  const state = styled(waitingFor ? 'yellow' : 'green', phase);
  return [
    [styled('bold', subject), ' is ', state, reason && reason !== phase ? ` (${reason})` : ''],
    ...(message && !(waitingFor && message.includes(waitingFor)) ? hanging(['  '], message, 'dim') : []),
    ...(waitingFor
      ? [...heading(explanation.hasEnded ? 'Cause' : 'Waiting for'), ...hanging(['  '], waitingFor)]
      : []),
    ...goals.flatMap(({ title, rules }) => [
      ...heading(title),
      ...rules.flatMap((it) => ruleLines(it, waitingFor)),
    ]),
    ...(deadlines.length > 0 ? heading('Next') : []),
    ...table(deadlines.map(({ at, what }) => [relative(at), styled('dim', at), what])),
    ...section('To unblock it', needed),
    ...section(
      'You could',
      remedies.filter((it) => !needed.includes(it)),
    ),
    ...notes.flatMap((note) => ['', ...hanging([], `Note: ${note}`, 'dim')]),
  ];
}

export const explanationData = (session: Speller, explanation: Explanation) => ({
  ...explanation,
  remedies: remedyData(session, explanation.remedies),
});
