/** The soak's judge of deletions. If it let a wrong one pass, the soak would prove nothing about expiry. */
import { expect, test } from 'vitest';
import { breaksGuardrails } from '../soak/guardrails.js';

const [EARLY, DUE] = ['2030-01-01T11:59:59Z', '2030-01-01T12:00:00Z'];
const at = (stage: string) => ({ name: 'acme', phase: 'Sleeping', stage, deleteAt: DUE });
const inTeardown = { name: 'acme', phase: 'Deleting', deleted: DUE };

test.each([
  ['at its deadline', at('Final'), { ...at('Final'), deleted: DUE }, false],
  ['before its deadline', at('Final'), { ...at('Final'), deleted: EARLY }, true],
  ['with no final warning', at('Grace'), { ...at('Grace'), deleted: DUE }, true],
  ['while protected', at('Final'), { ...at('Final'), deleted: DUE, protected: true }, true],
  ['at its deadline, seen only in teardown', at('Final'), inTeardown, false],
  ['at its deadline, with the final warning unseen too', at('Grace'), inTeardown, false],
  ['before its deadline, seen only in teardown', at('Final'), { ...inTeardown, deleted: EARLY }, true],
  ['with no expiry, seen only in teardown', { name: 'acme', phase: 'Ready' }, inTeardown, true],
])('a tenant that nobody asked to delete, deleted %s', (_, before, after, wrong) => {
  expect(breaksGuardrails(before, after, new Set())).toBe(wrong);
});
