import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { findPrograms } from '../../src/sandbox/programs.js';
import { SOURCES } from '../../src/sandbox/releases.js';
import { startReleaseServer } from '../support/release-server.js';
import { temporaryFolder } from '../support/stack.js';

let folder: string;
let server: Awaited<ReturnType<typeof startReleaseServer>>;
const find = () => findPrograms(() => undefined);
const served = (ending: RegExp) => [...server.files.keys()].find((path) => ending.test(path)) ?? '';

beforeEach(async () => {
  folder = await temporaryFolder();
  const names = Object.keys(SOURCES);
  for (const name of names) await writeFile(join(folder, `${name}.source`), `this is ${name}`);
  server = await startReleaseServer(
    folder,
    Object.fromEntries(names.map((it) => [it, join(folder, `${it}.source`)])),
  );
  vi.stubEnv('PATH', folder).stubEnv('TENURE_CACHE_DIR', join(folder, 'cache'));
  vi.stubEnv('TENURE_DOWNLOAD_MIRROR', ` ${server.url}/ `);
});
afterEach(async () => {
  vi.unstubAllEnvs();
  server.close();
  await rm(folder, { recursive: true });
});

test('without a conda client each program is fetched once, also by sandboxes that start together', async () => {
  const steps: string[] = [];
  const [programs] = await Promise.all([1, 2].map(() => findPrograms((step) => steps.push(step))));
  expect(steps).toHaveLength(6);
  for (const [name, path] of Object.entries(programs ?? {})) {
    expect(await readFile(path, 'utf8')).toBe(`this is ${name}`);
  }
  server.close();
  expect(await find()).toEqual(programs);
});

test.for([
  [
    'does not match its checksum',
    /helm.*gz$/,
    'swapped',
    /helm.*gz has the SHA-256 \w+, but \w+ is published; it was not kept/,
  ],
  ['has no checksum', /sha256sum$/, '<html>Sign in</html>', /sha256sum has no checksum for helm-/],
  ['has endless checksums', /sha256sum$/, 'x'.repeat(2 ** 21), /it has more than 1 MiB/],
  [
    'is missing',
    /helm.*gz$/,
    '',
    /^the sandbox needs helm: cannot fetch .*: it answers 404. With micromamba/,
  ],
] as const)(
  'a download that %s is refused and not kept, and the next start tries again',
  async ([, file, content, message]) => {
    const path = served(file);
    const original = server.files.get(path) ?? '';
    server.files.set(path, content);
    await expect(find()).rejects.toThrow(message);
    expect(
      (await readdir(join(folder, 'cache'), { recursive: true })).filter(
        (it) => it.startsWith('helm') && it.includes('/'),
      ),
    ).toEqual([]);

    server.files.set(path, original);
    expect(await readFile((await find()).helm, 'utf8')).toBe('this is helm');
  },
);
