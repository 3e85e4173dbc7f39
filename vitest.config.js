import { readdirSync, readFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

// Many servers share the cores. With one thread each, they spend a third less CPU time.
// The sandboxes pass these on.
process.env.GOMAXPROCS ??= '1';
if (totalmem() > 16 * 2 ** 30) process.env.GOMEMLIMIT ??= '1GiB';
process.env.TOKIO_WORKER_THREADS ??= '1';
process.env.NODE_OPTIONS ??= '--max-semi-space-size=32 --v8-pool-size=1';

// Tests wait for conditions, so these limits matter only when something is wrong.
const onServers = {
  testTimeout: 600_000,
  hookTimeout: 600_000,
  expect: { poll: { timeout: 120_000, interval: 100 } },
};

const all = Boolean(process.env.TENURE_TEST_ALL);
const tags = [{ name: 'slow', description: 'Left out of `npm test`', ...(!all && { skip: true }) }];

/**
 * The test files of a folder. Without `all`, one that is slow as a whole is not even imported.
 * @param {string} folder
 */
const filesIn = (folder) =>
  readdirSync(resolve(import.meta.dirname, 'test', folder))
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => `test/${folder}/${name}`)
    .filter(
      (path) => all || !readFileSync(resolve(import.meta.dirname, path), 'utf8').includes('@module-tag slow'),
    );

// Without isolation, a process imports the Temporal SDK and the source once for all its files.
const projects = [
  // Projects start in the order of their names, so those that wait longest for servers come first.
  { test: { name: 'data-planes', include: filesIn('planes'), tags, ...onServers } },
  { test: { name: 'isolated', include: filesIn('isolated'), tags, ...onServers } },
  {
    test: {
      name: 'shared',
      include: filesIn('shared'),
      globalSetup: 'test/support/shared-stack.ts',
      isolate: false,
      tags,
      ...onServers,
    },
  },
  { test: { name: 'unit', include: filesIn('unit'), isolate: false, tags, testTimeout: 240_000 } },
  {
    test: { name: 'workflows', include: filesIn('workflows'), isolate: false, tags, testTimeout: 240_000 },
    resolve: {
      alias: { '@temporalio/workflow': resolve(import.meta.dirname, 'test/workflows/support/sdk.ts') },
    },
  },
];

const soak = { test: { name: 'soak', include: ['test/soak/*.soak.ts'], ...onServers } };

// A small cluster has room for the tenants of one file at a time.
const e2e = {
  test: {
    name: 'e2e',
    include: ['test/e2e/*.e2e.ts'],
    fileParallelism: false,
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
};

export default defineConfig(({ mode }) => ({
  test: { maxWorkers: 4, projects: { soak: [soak], e2e: [e2e] }[mode] ?? projects },
}));
