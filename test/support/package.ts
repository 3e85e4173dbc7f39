/** Installs this checkout, as it is on disk, into a project elsewhere. */
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { packaged } from '../../src/sandbox/paths.js';

const checkout = packaged('');

// `npm test` hands its own project and settings down in variables.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^npm_(config_local_prefix|package_|lifecycle_)/.test(name),
);
const npm = (cwd: string, ...args: string[]) =>
  execa('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], {
    cwd,
    env: Object.fromEntries(inherited),
    extendEnv: false,
  });

export async function tarball(scratch: string): Promise<string> {
  const { stdout } = await npm(checkout, 'pack', '--json', `--pack-destination=${scratch}`);
  return join(scratch, JSON.parse(stdout)[0].filename);
}

export async function gitUrl(scratch: string): Promise<string> {
  const repository = join(scratch, 'tenure.git');
  await execa('git', ['init', '--bare', repository]);
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false'].flatMap((it) => [
    '-c',
    it,
  ]);
  const git = (...args: string[]) =>
    execa('git', [`--git-dir=${repository}`, `--work-tree=${checkout}`, ...settings, ...args], {
      cwd: checkout,
    });
  await git('add', '--all');
  await git('commit', '--message=Snapshot');
  return `git+${pathToFileURL(repository).href}`;
}

/** An empty project that prefers the locked versions, which npm has in its cache. It drops those that nothing needs. */
export async function emptyProject(folder: string): Promise<void> {
  await mkdir(folder);
  const lock = JSON.parse(await readFile(packaged('package-lock.json'), 'utf8'));
  lock.packages[''] = {};
  await writeFile(join(folder, 'package.json'), '{"name": "consumer"}');
  await writeFile(join(folder, 'package-lock.json'), JSON.stringify(lock));
}

export const installInto = (project: string, source: string) => npm(project, 'install', source);
