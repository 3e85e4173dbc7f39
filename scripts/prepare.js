/**
 * Makes a checkout ready to run: installs the dependencies and builds, each only if it is out of date. npm also runs
 * it before it packs, and when it installs from git. It writes to standard error, since scripts read npm's output.
 */
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

/** @param {string} path */
const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/**
 * @param {string} step
 * @param {string} program
 * @param {string[]} args
 */
function run(step, program, args) {
  console.error(step);
  const { status } = spawnSync(program, args, { stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

// npm would build in a folder that it is filling and emptying at the same time, and fail obscurely.
if (process.env.npm_config_global === 'true' && /git-clone\w+$/.test(process.cwd())) {
  console.error(
    'npm cannot install Tenure globally from git. Leave out --global, or run `npm pack <the same URL>` and install that tarball.',
  );
  process.exit(1);
}

const installed = join('node_modules', '.package-lock.json');
// At the end of an install, npm may have written the two lock files in either order.
const outdated =
  process.env.npm_lifecycle_event === 'prepare'
    ? changedAt(join('node_modules', 'esbuild')) === 0
    : changedAt(installed) < changedAt('package-lock.json');
if (outdated) {
  const quietly = ['--no-audit', '--no-fund', '--loglevel=error'];
  run('Installing dependencies', 'npm', [
    'ci',
    '--include=dev',
    '--prefer-offline',
    '--ignore-scripts',
    // The npm that runs this hands its own flags down.
    '--global=false',
    '--dry-run=false',
    `--prefix=${process.cwd()}`,
    ...quietly,
  ]);
}

const sources = readdirSync('src', { recursive: true, encoding: 'utf8' }).map((path) => join('src', path));
if (
  changedAt(join('dist', 'workflow-bundle.js')) < Math.max(...[installed, 'src', ...sources].map(changedAt))
) {
  run('Building', process.execPath, [join('scripts', 'build.js')]);
}
