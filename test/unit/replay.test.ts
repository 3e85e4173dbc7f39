import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { packaged } from '../../src/sandbox/paths.js';

const folder = packaged('test/histories');
const options = { workflowBundle: { codePath: packaged('dist/workflow-bundle.js') } };
const read = (file: string) => gunzipSync(readFileSync(`${folder}/${file}`)).toString();

Runtime.install({ logger: new DefaultLogger('ERROR') });

test('every recorded history replays against the production bundle', async () => {
  const files = readdirSync(folder);
  const histories = files.map((file) => ({ workflowId: file, history: JSON.parse(read(file)) }));
  const results: [string, unknown][] = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(options, histories)) {
    results.push([workflowId, error]);
  }
  expect(files.length).toBeGreaterThan(0);
  expect(results).toEqual(files.map((file) => [file, undefined]));
});

test('a history whose steps differ from the code does not', async () => {
  const history = JSON.parse(read('tenant-ready.json.gz').replace('"ensureQuota"', '"ensureLimitRange"'));
  await expect(Worker.runReplayHistory(options, history)).rejects.toThrow(/ensureLimitRange.*ensureQuota/);
});

test('the bundle has none of the schemas, which would cost each worker memory', () => {
  expect(readFileSync(options.workflowBundle.codePath, 'utf8').includes('node_modules/zod')).toBe(false);
});
