/** `npm run e2e`: prepares the cluster that the user names, runs the suite on it, and cleans up. */
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { execa } from 'execa';
import { valuesOption } from '../../src/cli/command-parts.js';
import { Refusal } from '../../src/domain/refusal.js';
import { KubeError } from '../../src/kube/errors.js';
import { linkPrograms } from '../../src/sandbox/folder.js';
import { findPrograms } from '../../src/sandbox/programs.js';
import type { Target } from './support/target.js';

const program = new Command('npm run e2e --')
  .description('Test Tenure on real pods. It installs the chart, unless the cluster has it.')
  .requiredOption('--context <name>', 'the context of the cluster; the current one is never assumed')
  .option('--kubeconfig <file>', 'by default KUBECONFIG, or ~/.kube/config')
  .addOption(valuesOption("values for Tenure's chart, with an image that the cluster can run"))
  .option('--image <name>', 'a busybox image for workloads', 'busybox:1.37')
  .option('--s3-image <name>', 'an image of SeaweedFS, which it then runs as the snapshot store')
  .option('--drill', 'run docs/drill.md on the plane acme/prod, which must have CloudNativePG')
  .option('--api-gateway <host:port>', 'where this machine reaches the API Gateway; by default its address')
  .option('--apps-gateway <host:port>', 'likewise for the apps Gateway')
  .option('--apps-ca <file>', "the CA of the apps' certificates; without it only their names are checked")
  .argument('[filter...]', 'run only the files with these words in their names')
  .parse();
const { context, kubeconfig, values = [], ...options } = program.opts();

// Images may have to be pulled. It is read when the tests' support is loaded.
process.env.TENURE_TEST_PATIENCE_S ??= '420';
const { install, removeTestObjects } = await import('./support/installation.js');
const { worldOf } = await import('./support/target.js');

const interrupted = new AbortController();

async function run(folder: string): Promise<number> {
  if (!context.trim()) throw new Refusal('--context is empty');
  const bin = join(folder, 'bin');
  await linkPrograms(await findPrograms(console.log, ['helm', 'kubectl']), bin);
  // Nothing that follows can reach another context.
  const view = ['config', 'view', '--minify', '--flatten', `--context=${context}`];
  const only = await execa(
    join(bin, 'kubectl'),
    [...view, ...(kubeconfig ? [`--kubeconfig=${kubeconfig}`] : [])],
    { reject: false },
  );
  if (only.failed) throw new Refusal(only.stderr);
  await writeFile(join(folder, 'kubeconfig'), only.stdout, { mode: 0o600 });

  const prefix = `e2e-${randomBytes(3).toString('hex')}`;
  const target = { ...options, folder, prefix, ownsInstallation: false } as Target;
  const world = worldOf(target);
  console.log(`Testing ${context}, at ${world.kube.transport.server}, under names that start with ${prefix}`);
  const undo: (() => Promise<unknown>)[] = [];
  try {
    target.ownsInstallation = await install(
      world,
      target,
      values.map((file) => resolve(file)),
      undo,
    );
    undo.push(() => removeTestObjects(world, prefix));
    const { exitCode = 1 } = await execa(
      'vitest',
      ['run', '--mode=e2e', '--reporter=verbose', ...program.args],
      {
        ...{ preferLocal: true, stdio: 'inherit', reject: false, cancelSignal: interrupted.signal },
        env: { TENURE_E2E_TARGET: JSON.stringify(target) },
      },
    );
    return exitCode;
  } finally {
    console.log('Cleaning up');
    for (const step of undo.toReversed()) await step();
  }
}

// A signal ends the tests, and this process then cleans up.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupted.abort());
const folder = await mkdtemp(join(tmpdir(), 'tenure-e2e-'));
try {
  process.exitCode = await run(folder);
} catch (error) {
  if (!(error instanceof Refusal || error instanceof KubeError)) throw error;
  console.error(`e2e: ${error.message}`);
  process.exitCode = 1;
} finally {
  await rm(folder, { recursive: true, force: true });
}
