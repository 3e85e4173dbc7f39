/**
 * Personal access to a virtual cluster with a real API server, and the guide to self-service.
 * @module-tag slow
 */
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Events, PolicyBindings, Secrets, TenantLogins } from '../../src/api/kinds.js';
import { checkOf, Shell } from '../support/command.js';
import { ownStack } from '../support/isolated.js';
import { Claim, makeClass, makeTeam, person } from '../support/team.js';
import { textIn, until, untilEqual, withEnv } from '../support/world.js';

const rig = ownStack({
  kubelet: { mode: 'real' },
  env: { SERVICES_ALLOWED_SERVER_HOSTS: '127.0.0.1' },
  direct: true,
});

async function logIn({ shell, folder, world }: Awaited<ReturnType<typeof person>>, name: string) {
  const file = join(folder, 'member.kubeconfig');
  const { exitCode, all } = await shell.tenure('tenant', 'login', name, '--file', file);
  expect(exitCode, all).toBe(0);
  const kubectl = (...args: string[]) =>
    world.run('kubectl', ['--kubeconfig', file, ...args]).then(
      ({ stdout }) => stdout,
      (error: unknown) => String((error as any).stderr),
    );
  const plugin = /args:\n([^]*?)\n\s+env:/.exec(await readFile(file, 'utf8'))?.[1] ?? '';
  const token = async () =>
    JSON.parse((await shell.tenure(...plugin.split(/\s*- /).slice(2))).stdout).status.token;
  return { kubectl, token };
}

test('members act as themselves with their roles, and a former member and a stranger get nothing', async () => {
  const { world } = rig;
  await makeClass(world, 'plain', { isolation: { network: 'Open' } });
  await makeTeam(world, 'green');
  const [ann, bob, eve] = [
    await person(world, 'green', 'ann'),
    await person(world, 'green', 'bob', 'tenure-member'),
    await person(world, 'green', 'eve', 'tenure-member'),
  ];
  const claim = new Claim(ann.world, 'green', 'shared');
  const admin = { kind: 'User', name: ann.user, role: 'admin' };
  await claim.provision({
    className: 'plain',
    members: [admin, { kind: 'User', name: ` ${bob.user} `, role: 'edit' }],
  });

  const asAnn = await logIn(ann, 'shared');
  expect(await asAnn.kubectl('create', 'namespace', 'app')).toContain('created');
  // The sandbox's clusters do not aggregate roles.
  await asAnn.kubectl(
    'patch',
    'clusterrole',
    'edit',
    '--type=merge',
    '-p',
    '{"aggregationRule":null,"rules":[{"apiGroups":[""],"resources":["configmaps"],"verbs":["create"]}]}',
  );
  const asBob = await logIn(bob, 'green/shared');
  expect(await asBob.kubectl('auth', 'whoami')).toMatch(
    /system:serviceaccount:tenure-edit:system-serviceaccount-green-bob-/,
  );
  const creates = (namespace: string) =>
    asBob.kubectl('create', 'configmap', `c${Date.now()}`, '-n', namespace);
  expect([await creates('app'), await creates('kube-system'), await creates('tenure-admin')]).toEqual([
    expect.stringContaining('created'),
    expect.stringContaining('forbidden'),
    expect.stringContaining('forbidden'),
  ]);

  expect((await eve.shell.tenure('tenant', 'login', 'green/shared')).all).toContain(
    'is not a member of that tenant',
  );
  for (const claimed of [{ user: ann.user }, { user: eve.user, groups: ['green-admins'] }]) {
    const spec = { tenantName: claim.tenantName, publicKey: '', ...claimed };
    await expect(
      eve.world.make(TenantLogins, { metadata: { namespace: 'green', name: 'forged' }, spec }),
    ).rejects.toThrow('must be your own');
  }

  const answers = (token: string) =>
    asAnn.kubectl('get', '--raw', '/api', '--token', token).then((it) => it.includes('versions'));
  const asEditor = await asBob.token();
  expect(await answers(asEditor)).toBe(true);
  await claim.change({ members: [admin, { kind: 'User', name: bob.user, role: 'view' }] });
  await untilEqual("the editor's token to work", () => answers(asEditor), false);
  // kubectl has a token of its own, and an API server remembers for 10 seconds that a token was good.
  const whoIsBob = () => asBob.kubectl('auth', 'whoami');
  await expect.poll(whoIsBob).toContain('tenure-view');

  // Neither a spec that is refused nor a worker that was down keeps a member in.
  const asViewer = await asBob.token();
  await rig.stack.worker.stop();
  await world.edit(
    PolicyBindings,
    { name: 'tenantclaim-class-limits' },
    ({ spec }) => (spec.validationActions = ['Audit']),
  );
  await until('the edit', () =>
    claim.change({ members: [admin], ...withEnv('refused') }).catch(() => undefined),
  );
  await rig.stack.worker.start();
  await claim.reaches('Failed', /does not allow/);
  await untilEqual("the viewer's token to work", () => answers(asViewer), false);
  await expect.poll(whoIsBob).toContain('is not a member');
  expect(await asAnn.kubectl('auth', 'can-i', '*', '*')).toBe('yes');
  expect(checkOf(await new Shell(world).json('doctor'), 'Classes').message).toContain(
    'tenantclaim-class-limits',
  );
  await world.edit(
    PolicyBindings,
    { name: 'tenantclaim-class-limits' },
    ({ spec }) => (spec.validationActions = ['Deny']),
  );

  const sources: unknown[] = [await world.workerLog(), await world.kube.list(Events)];
  for await (const { workflowId, runId } of world.temporal.workflow.list()) {
    sources.push(await world.temporal.workflow.getHandle(workflowId, runId).fetchHistory());
  }
  const text = textIn(sources);
  const config = atob(
    (await world.get(Secrets, { namespace: 'green', name: 'shared-kubeconfig' })).data.config,
  );
  const secrets = [asEditor, asViewer, /token: "?([\w.-]+)/.exec(config)?.[1] ?? ''];
  expect(text).toMatch(/answerLogin[^]*has logged in|has logged in[^]*answerLogin/);
  expect(secrets.filter((it) => text.includes(it))).toEqual([]);

  await world.edit(
    PolicyBindings,
    { name: 'tenant-login-identity' },
    ({ spec }) => (spec.validationActions = ['Audit']),
  );
  expect((await ann.shell.tenure('tenant', 'login', 'shared')).all).toContain(
    'tenant-login-identity is not in force',
  );
  await world.edit(
    PolicyBindings,
    { name: 'tenant-login-identity' },
    ({ spec }) => (spec.validationActions = ['Deny']),
  );
}, 480_000);

test('wiping Temporal changes neither the binding of a claim nor the deadline of a released tenant', async () => {
  const { world, stack } = rig;
  await makeClass(world, 'wiped');
  await makeTeam(world, 'grey');
  const [kept, dropped] = [new Claim(world, 'grey', 'kept'), new Claim(world, 'grey', 'dropped')];
  await Promise.all([kept, dropped].map((it) => it.provision({ className: 'wiped', sleep: false })));
  await dropped.destroy();
  const released = await world.reaches(dropped.tenantName, 'Sleeping');
  const { uid } = (await world.tenant(kept.tenantName)).metadata;

  await stack.temporal.daemon.stop(0);
  for (const suffix of ['', '-wal', '-shm']) await rm(stack.temporal.database + suffix, { force: true });
  await stack.temporal.daemon.start();
  await kept.change({ sleep: true });
  await kept.reaches('Sleeping');
  await until('its workflow', () =>
    world.settle(dropped.tenantName).then(
      () => true,
      () => false,
    ),
  );
  expect((await world.tenant(kept.tenantName)).metadata.uid).toBe(uid);
  expect((await world.tenant(dropped.tenantName)).status.expiry).toEqual(released.status.expiry);
});

test('the commands of docs/self-service.md work as they are written', async () => {
  const { world } = rig;
  const page = await readFile('docs/self-service.md', 'utf8');
  const script = [...page.matchAll(/```sh\n(.*?)```/gs)].map(([, commands]) => commands).join('\n');
  const folder = world.coordinates.folder;
  const prelude = `ln -s "$PWD/examples" ${folder}/examples; cd ${folder}; PR=42\n`;
  const { stdout } = await world.run('/bin/bash', ['-euo', 'pipefail', '-c', prelude + script]);

  expect(stdout).toMatch(/^dev +Ready +dev +0\.35\.2 /m);
  expect(stdout).toMatch(/system:serviceaccount:tenure-admin:system-serviceaccount-payments-developer/);
  expect(stdout).toMatch(/^hello +Active/m);
  expect(await world.tenant(new Claim(world, 'payments', 'pr-42').tenantName)).toBeUndefined();
}, 480_000);
