/** A Helm program, or a chart source, that does not answer. */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { Helm } from '../../src/helm/command.js';
import { ChartLoader } from '../../src/helm/loader.js';
import { withScratch } from '../../src/process/scratch.js';
import { slowTest } from '../support/tiers.js';

const find = (script: string, rest = process.env.PATH) =>
  withScratch(async (folder) => {
    await writeFile(join(folder, 'helm'), `#!/bin/sh\n${script}`, { mode: 0o700 });
    return Helm.find({ PATH: `${folder}:${rest}` }, folder);
  });

test('a Helm that fails at the start is not taken for a missing one', async () => {
  await expect(find('echo "Error: no plugins" >&2; exit 1')).rejects.toThrow(
    'the helm on PATH does not work: no plugins',
  );
});

slowTest('nor is one that hangs', async () => {
  await expect(find('sleep 100')).rejects.toThrow('it did not answer within 30 s');
});

test('a Helm that is alone on PATH has time to answer', async () => {
  expect((await find('/bin/sleep 1; echo v4.2.0', '/nowhere')).version).toBe('4.2.0');
});

test('a pull that hangs holds nobody for long, is not repeated, and its failure reaches those who come back', async () => {
  let fail: (error: Error) => void = () => undefined;
  const load = vi.fn((version): any =>
    version === 'cached' ? Promise.resolve('chart') : new Promise((_, reject) => (fail = reject)),
  );
  const loader = new ChartLoader({ load });
  expect([await loader.load('slow'), await loader.load('slow'), await loader.load('cached')]).toEqual([
    undefined,
    undefined,
    'chart',
  ]);
  fail(new Error('timed out'));
  await expect(loader.load('slow')).rejects.toThrow('timed out');
  expect(load).toHaveBeenCalledTimes(2);
});
