/** The histories that released versions recorded. Workflows with such histories may still be running somewhere. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const released = readFileSync('test/unit/released-histories.sha256', 'utf8')
  .trim()
  .split('\n')
  .map((line) => line.split(/ +/));

test('no released history is changed or removed', () => {
  const checksumOf = (file?: string) =>
    createHash('sha256')
      .update(readFileSync(`test/histories/${file}`))
      .digest('hex');
  expect(released.length).toBeGreaterThanOrEqual(118);
  expect(
    released.map(([, file]) => [checksumOf(file), file]),
    'restore the history, and make the workflow replay it with patched()',
  ).toEqual(released);
});
