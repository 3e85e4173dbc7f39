import { setMaxListeners } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { certificateIn } from '../src/sandbox/cluster.js';
import { folderFrom } from '../src/sandbox/paths.js';
import { freePort, LOOPBACK } from '../src/sandbox/ports.js';
import { Sandbox, type SandboxOptions, type Stack } from '../src/sandbox/sandbox.js';
import { serveCharts } from '../test/support/chart-repository.js';

/** The worker pulls an archive from a repository on loopback, and reads a folder itself. */
async function chartSource(chart: string | undefined, folder: string) {
  const [, version] = /^vcluster-(.+)\.tgz$/.exec(basename(chart ?? '')) ?? [];
  if (!chart || !version) return { env: { VCLUSTER_CHART_REF: chart } };
  const archives = new Map([[version, await readFile(chart)]]);
  const port = await freePort();
  return {
    env: {
      VCLUSTER_CHART_REF: `https://${LOOPBACK}:${port}`,
      VCLUSTER_CHART_VERSION: version,
      TENURE_REGISTRY_CA_PATH: certificateIn(join(folder, 'host')),
    },
    serve: () => serveCharts(archives, { folder, port }),
  };
}

export async function inSandbox<T>(
  { chart, env, ...options }: Partial<SandboxOptions> & { chart?: string },
  work: (stack: Stack, stop: AbortSignal) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'tenure-bench-'));
  const source = await chartSource(chart, folder);
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const sandbox = new Sandbox({
    folder,
    thirdParty: { upstream: folderFrom('TENURE_UPSTREAM') },
    untunedTemporal: true,
    progress: console.log,
    onCrash: ending.abort.bind(ending),
    env: { ...source.env, ...env },
    ...options,
  });
  try {
    const stack = await sandbox.start();
    const repository = await source.serve?.();
    return await work(stack, ending.signal).finally(() => repository?.close());
  } finally {
    ending.abort();
    await sandbox.stop();
    await rm(folder, { recursive: true, force: true });
  }
}
