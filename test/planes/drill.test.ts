/** @module-tag slow */
import { expect, test } from 'vitest';
import { offerPsql } from '../../src/cli/dev-psql.js';
import { exampleBucket, examplePlane, exampleService } from '../../src/cli/examples.js';
import { drillBlocks, expectDrilled } from '../support/drill.js';
import { ownStack } from '../support/isolated.js';

const rig = ownStack({ direct: true, planes: true, s3: true, postgres: true });

test("the sandbox's psql line connects, and the commands of docs/drill.md get real rows back, as they are written", async ({
  signal,
}) => {
  const { stack, world } = rig;
  const said: string[] = [];
  const stage = { stack, say: (line: string) => void said.push(line), stop: signal };
  await Promise.all([
    stack.s3?.start(stage.say, await exampleBucket()),
    examplePlane(stage, stack.s3?.endpoint ?? ''),
  ]);
  await exampleService(stage);
  await offerPsql(stage, stack.bin);
  const psql = said.at(-1)?.replace('Connect to orders: ', '');
  const query = `${psql} -XAt -c 'select ssl from pg_stat_ssl where pid = pg_backend_pid()'`;
  expect((await world.run('/bin/bash', ['-c', query])).stdout).toBe('t');

  const script = (await drillBlocks()).join('\n').replaceAll(/--timeout=\d+m/g, '--timeout=2m');
  const printed = await world.run('/bin/bash', ['-euo', 'pipefail', '-c', script]);
  expectDrilled(printed);
  expect(printed.stdout).toMatch(/^rescued: apples, pears, plums, last words$/m);
}, 600_000);
