import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { FAKE_VCLUSTER_CHART } from '../../src/sandbox/operator.js';
import { freePort } from '../../src/sandbox/ports.js';
import { serveCharts } from './chart-repository.js';
import type { World } from './world.js';

/** Serves versions of the fake chart. `login` is the `user:password` that it demands. */
export async function startChartServer(world: World, versions: string[], login?: string) {
  const { folder } = world.coordinates;
  const archives = new Map<string, Buffer>();
  for (const version of versions) {
    await world.run('helm', [
      'package',
      FAKE_VCLUSTER_CHART,
      `--version=${version}`,
      `--destination=${folder}`,
    ]);
    archives.set(version, await readFile(join(folder, `vcluster-${version}.tgz`)));
  }
  return serveCharts(archives, { folder, port: await freePort(), login });
}
