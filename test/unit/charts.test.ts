import { existsSync } from 'node:fs';
import { chmod, cp, mkdir, mkdtemp, readdir, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { contentDigest } from '../../src/helm/chart.js';
import { openCharts } from '../../src/helm/charts.js';
import { ChartLibrary } from '../../src/helm/library.js';
import { FAKE_VCLUSTER_CHART } from '../../src/sandbox/operator.js';

let folder: string;
let source: string;
let scratch: string;

beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), 'tenure-charts-'));
  [source, scratch] = [join(folder, 'chart'), join(folder, 'scratch')];
  await Promise.all([cp(FAKE_VCLUSTER_CHART, source, { recursive: true }), mkdir(scratch)]);
  return () => rm(folder, { recursive: true });
});

async function open(path: string) {
  const settings = { source: { type: 'local', path }, defaultVersion: '0.35.2' } as const;
  const noPuller: any = undefined;
  const charts = await openCharts(noPuller, settings, scratch);
  return { id: charts.identity.id, ...(await charts.load(undefined)) };
}
const hasSchema = (chart: string) => existsSync(join(chart, 'values.schema.json'));

test('Helm gets a copy without the schema, which still checks values and still names the source', async () => {
  const chart = await open(source);
  expect([hasSchema(source), hasSchema(chart.path)]).toEqual([true, false]);
  expect(chart.check?.({ misspelt: true })).toEqual(['misspelt is not a value of this chart']);

  await writeFile(join(source, 'values.schema.json'), '{}');
  expect((await open(source)).id).not.toBe(chart.id);
});

test.for(['current', 'earlier'])(
  'the %s chart outlives both its source and the temporary folder',
  async (which) => {
    const noPuller: any = undefined;
    const charts = await openCharts(
      noPuller,
      { source: { type: 'local', path: source }, defaultVersion: '0.35.2' },
      scratch,
    );
    const records = { chartSource: () => Promise.resolve(charts.stored) };
    const library = new ChartLibrary(which === 'current' ? charts : undefined, records, noPuller, {
      scratch,
    });
    const content = async () => contentDigest((await library.load(charts.identity, '0.35.2'))?.path ?? '');
    const before = await content();
    await Promise.all([source, scratch].map((it) => rm(it, { recursive: true })));
    expect(await content()).toBe(before);
  },
);

test('a schema that is left to Helm stays in its copy', async () => {
  await mkdir(join(source, 'charts'));
  const chart = await open(source);
  expect([chart.check, hasSchema(chart.path)]).toEqual([undefined, true]);
});

test('a folder of links, or a link to the folder, is the same chart, and loses no file', async () => {
  const [links, link] = [join(folder, 'links'), join(folder, 'link')];
  await Promise.all([mkdir(links), symlink('chart', link)]);
  for (const name of await readdir(source)) await symlink(join('..', 'chart', name), join(links, name));

  const { id } = await open(source);
  expect([(await open(links)).id, (await open(link)).id]).toEqual([id, id]);
  expect(hasSchema(links)).toBe(true);
});

test('the copy of a read-only chart can be removed by its owner', async () => {
  await chmod(join(source, 'templates'), 0o555);
  const { path } = await open(source);
  await chmod(join(source, 'templates'), 0o755);
  expect((await stat(join(path, 'templates'))).mode & 0o700).toBe(0o700);
});

test('a folder that is no chart is refused before any of it is copied', async () => {
  await expect(open(join(source, 'templates'))).rejects.toThrow(/templates is not a chart: .*Chart\.yaml/);
  expect(await readdir(scratch, { recursive: true })).toEqual([expect.stringMatching(/^source-/)]);
});
