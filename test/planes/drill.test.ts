/** @module-tag slow */
import { symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { exampleBucket, examplePlane } from '../../src/cli/examples.js';
import { findPostgres } from '../../src/sandbox/postgres/engine.js';
import { drillBlocks, expectDrilled } from '../support/drill.js';
import { ownStack } from '../support/isolated.js';

const rig = ownStack({ direct: true, planes: true, s3: true, postgres: true });

test('the commands of docs/drill.md get real rows back, as they are written', async ({ signal }) => {
  const { stack, world } = rig;
  const say = () => undefined;
  await symlink(join(await findPostgres(say), 'psql'), join(stack.bin, 'psql'));
  await Promise.all([
    stack.s3?.start(say, await exampleBucket()),
    examplePlane({ stack, say, stop: signal }, stack.s3?.endpoint ?? ''),
  ]);
  const script = (await drillBlocks()).join('\n').replaceAll(/--timeout=\d+m/g, '--timeout=2m');
  const printed = await world.run('/bin/bash', ['-euo', 'pipefail', '-c', script]);
  expectDrilled(printed);
  expect(printed.stdout).toMatch(/^rescued: apples, pears, plums, last words$/m);
}, 600_000);
