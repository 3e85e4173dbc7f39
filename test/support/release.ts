/** The first release, built from the git history. The upgrade test starts from it, as it stored the oldest formats. */
import { mkdir, symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import type { ManagedCluster } from '../../src/sandbox/fakes/managed-cluster.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';

export const RELEASED_COMMIT = '63977e1';

/** False in a shallow clone, and in a copy of the files. */
export const hasReleasedCommit = async () =>
  !(await execa('git', ['cat-file', '-e', `${RELEASED_COMMIT}^{commit}`], { reject: false })).failed;

/** Its sandbox installs its own chart, and runs its own worker and runner. It uses this checkout's dependencies. */
export async function buildRelease(parent: string) {
  const cwd = join(parent, 'release');
  await mkdir(cwd);
  await execa('git', ['archive', RELEASED_COMMIT]).pipe('tar', ['-x', '-C', cwd]);
  await symlink(resolve('node_modules'), join(cwd, 'node_modules'));
  await execa(process.execPath, ['scripts/build.js'], { cwd });
  const load = (path: string) => import(join(cwd, 'dist', 'sandbox', path));
  return {
    Sandbox: (await load('sandbox.js')).Sandbox as typeof Sandbox,
    ManagedCluster: (await load('stand-ins/managed-cluster.js')).ManagedCluster as typeof ManagedCluster,
  };
}
