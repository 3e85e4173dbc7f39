/**
 * `tenure dev` as a user gets it: installed in a project outside the checkout, on a machine with no conda client.
 * @module-tag slow
 */
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { findPrograms } from '../../src/sandbox/programs.js';
import { emptyProject, gitUrl, installInto, tarball } from '../support/package.js';
import { startReleaseServer } from '../support/release-server.js';
import { until, withPodMode } from '../support/world.js';

const TENANT = { apiVersion: 'kubespaces.io/v1alpha1', kind: 'Tenant', metadata: { name: 'added' } };

let scratch: string;
let cwd: string;
let releases: Awaited<ReturnType<typeof startReleaseServer>>;

beforeAll(async () => {
  // Programs run from here, which a folder in memory may not allow.
  scratch = await mkdtemp(join(tmpdir(), 'tenure-test-'));
  // The others have hundreds of megabytes, so each is served as a script that runs it.
  const { etcd, ...large } = await findPrograms(console.log);
  const served = { etcd };
  for (const [name, path] of Object.entries(large)) {
    await writeFile((served[name] = join(scratch, name)), `#!/bin/sh\nexec "${path}" "$@"\n`);
  }
  releases = await startReleaseServer(scratch, served);
  await mkdir(join(scratch, 'path'));
  await symlink(process.execPath, join(scratch, 'path', 'node'));
  cwd = join(scratch, "a folder's name");
  await emptyProject(cwd);
  await installInto(cwd, await tarball(scratch));
  await writeFile(join(cwd, 'own.kubeconfig'), "the user's own");
});
afterAll(async () => {
  releases.close();
  await rm(scratch, { recursive: true, force: true });
});

function tenure(args: string[], env = {}) {
  const settings = {
    KUBECONFIG: join(cwd, 'own.kubeconfig'),
    TEMPORAL_ADDRESS: '127.0.0.1:1',
    VCLUSTER_CHART_REF: '',
    PATH: join(scratch, 'path'),
    TENURE_CACHE_DIR: join(scratch, 'cache'),
    TENURE_DOWNLOAD_MIRROR: releases.url,
    ...env,
  };
  const child = execa(join(cwd, 'node_modules', '.bin', 'tenure'), args, {
    cwd,
    env: settings,
    reject: false,
    all: true,
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

async function startDev(last = 'Ctrl-C') {
  const child = tenure(['dev']);
  let output = '';
  child.all.on('data', (chunk) => (output += String(chunk)));
  for (const line of ['Ctrl-C', last]) {
    await until(
      line,
      () => output,
      (text: string) => text.includes(line) || child.exitCode !== null,
    );
  }
  return { child, output, commands: output.split('\n').filter((line) => /^ {2}[.k]/.test(line)) };
}

async function processes() {
  const { stdout } = await execa('ps', ['-A', '-o', 'pid=,ppid=,pgid=,stat=']);
  const rows = stdout.split('\n').map((line) => line.trim().split(/\s+/));
  return rows
    .filter((row) => !row[3]?.startsWith('Z'))
    .map(([pid, parent, group]) => ({ pid: Number(pid), parent: Number(parent), group: Number(group) }));
}

async function groupsStartedBy(pid: number | undefined) {
  const groups = (await processes()).filter(({ parent }) => parent === pid).map(({ group }) => group);
  return { groups, survivors: async () => (await processes()).filter(({ group }) => groups.includes(group)) };
}

const shell = (lines: string[]) =>
  execa('sh', ['-ec', lines.join('\n')], { cwd, env: { KUBECACHEDIR: join(cwd, 'cache') } });

test('from a tarball it fetches its programs, ends with the examples Ready, its lines work as pasted, and Ctrl-C stops every process', async () => {
  const { child, output, commands } = await startDev('Service acme/orders is Ready');
  releases.close();
  expect(output).toMatch(
    /Fetching .*kube-apiserver[^]*Tenant demo is Ready[^]*Ctrl-C[^]*Plane acme\/prod is Active/,
  );
  const ui = /Temporal UI +(\S+)/.exec(output)?.[1];
  expect((await fetch(`${ui}/api/v1/namespaces/default/workflows/tenant%2Fdemo`)).status).toBe(200);
  expect((await shell(commands)).stdout).toMatch(
    /demo +team@example.com +Ready[^]*namespace\/hello created[^]*acme +prod +true +Active[^]*orders .* Ready/,
  );

  // The next start must take this field back.
  await shell([
    commands[0] ?? '',
    'kubectl set env -n tenure-system deployment/tenure TENURE_LOG_LEVEL=warn',
  ]);
  expect(output).toMatch(/Planes not Active +http:\S+\/workflows\?query=/);

  const second = await tenure(['dev']);
  expect([second.exitCode, second.all]).toEqual([
    1,
    expect.stringMatching(/^tenure: a sandbox is already running in/),
  ]);

  await shell([
    commands[0] ?? '',
    'kubectl wait tenantclaim/dev -n payments --for=create --timeout=3m',
    'kubectl wait tenantclaim/dev -n payments --for=condition=Ready --timeout=3m',
  ]);
  const { groups, survivors } = await groupsStartedBy(child.pid);
  expect(groups).toHaveLength(15);
  child.kill('SIGINT');
  expect((await child).exitCode).toBe(0);
  expect(await survivors()).toEqual([]);
  expect(await readFile(join(cwd, 'own.kubeconfig'), 'utf8')).toBe("the user's own");
});

test(
  'from git, the next start has the same tenant with its data and serves a new one, and even SIGKILL leaves no process',
  async () => {
    await rm(join(cwd, 'node_modules', 'tenure'), { recursive: true });
    await installInto(cwd, await gitUrl(scratch));
    const { child, output, commands } = await startDev();
    expect(output).not.toContain('Applying');
    const saved = 'kubectl --kubeconfig .sandbox/demo.kubeconfig get namespace hello -o name';
    expect((await shell([commands[0] ?? '', saved])).stdout).toBe('namespace/hello');
    const added = await shell([
      commands[0] ?? '',
      `echo '${JSON.stringify({ ...TENANT, spec: { owner: 'o', ...withPodMode('hollow') } })}' | kubectl apply -f -`,
      'kubectl wait tenant/added --for=condition=Ready --timeout=3m',
    ]);
    expect(added.stdout).toContain('condition met');

    const { survivors } = await groupsStartedBy(child.pid);
    child.kill('SIGKILL');
    await expect.poll(survivors).toEqual([]);
  },
  // npm installs every dependency and builds the package first.
  600_000,
);

test("a mistake in the worker's settings ends it with that mistake", async () => {
  const { exitCode, stderr } = await tenure(['dev'], { KUBESPACES_APPS_DOMAIN: 'example.com' });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('apps exposure is set in part')]);
});

test('with no way to get the programs, one message says what to install', async () => {
  const { exitCode, all } = await tenure(['dev'], { TENURE_CACHE_DIR: join(cwd, 'no-cache') });
  expect(exitCode).toBe(1);
  expect(all).toMatch(
    /\ntenure: the sandbox needs etcd: cannot fetch \S+ connect ECONNREFUSED .* With micromamba[^\n]*$/,
  );
});

test("it does not move into a folder that has the user's files", async () => {
  const { exitCode, all } = await tenure(['dev', '--dir', '.']);
  expect([exitCode, all]).toEqual([1, expect.stringContaining('has files in it and is not a sandbox')]);
});
