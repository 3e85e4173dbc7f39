import { mkdir, readFile, stat, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import {
  ConfigMaps,
  Deployments,
  Gateways,
  Leases,
  Namespaces,
  Secrets,
  Tenants,
  TLSRoutes,
} from '../../src/api/kinds.js';
import { ManagedServices } from '../../src/api/services/kinds.js';
import { freePort } from '../../src/sandbox/ports.js';
import { checkOf, Shell } from '../support/command.js';
import { sharedWorld } from '../support/shared.js';
import { atGateways, inside, namespaceOf, until, untilEqual } from '../support/world.js';

const world = sharedWorld();
const shell = new Shell(world);
const { folder, kubeconfig } = world.coordinates;

const ESCAPES = '\u001b]0;owned\u0007\u001b[2J\u009b31m\u202e\r\n';

async function workflowsWhere(query: string) {
  const ids: string[] = [];
  for await (const { workflowId } of world.temporal.workflow.list({ query })) ids.push(workflowId);
  return ids;
}

describe.concurrent('the tenure command', () => {
  test('a quota that is too small: status lists it, the UI finds it, and the command that why gives heals it', async () => {
    const owner = `<img src=x> [a](b) \`c\`${ESCAPES}`;
    await world.create('asks-why', { owner, resources: { memory: '2Gi' } });
    await world.fails('asks-why', 'QuotaFailed', /4Gi/);
    const fleet = await shell.json('status');
    expect(fleet.exitCode).toBe(2);
    expect(fleet.attention).toContainEqual(
      expect.objectContaining({ subject: 'tenant/asks-why', reason: 'QuotaFailed' }),
    );

    const shown = '<img src=x> [a](b) `c` ]0;owned [2J 31m';
    const filter = `TenurePhase = "Failed" AND TenureOwner = "${shown}" AND ExecutionStatus = "Running"`;
    expect(
      await until(
        'the filter',
        () => workflowsWhere(filter),
        (ids) => ids.length,
      ),
    ).toEqual(['tenant/asks-why']);
    const { currentDetails } = await world.workflow('asks-why').query<any>('__temporal_workflow_metadata');
    expect(currentDetails).toMatch(/Phase:\*\* `Failed`[^]*Waiting for:\*\* `the control plane needs/);
    expect(currentDetails).toContain(`**Owner:** \`${shown.replaceAll('`', "'")}\``);

    await until(
      'a retry time',
      () => shell.json('why', 'ten', 'asks-why'),
      ({ deadlines }) => deadlines[0]?.what === 'its workflow tries again',
    );
    expect(await shell.unblock('tenant/asks-why')).toMatchObject({
      waitingFor: expect.stringContaining('needs limits.memory 4Gi but the quota allows 2Gi'),
      unmet: ['serving'],
    });
    expect((await world.reaches('asks-why', 'Ready')).spec.resources.memory).toBe('4Gi');
    const { exitCode, stdout } = await shell.tenure('why', 'tenant.kubespaces.io/Asks-Why');
    expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/^tenant\/asks-why is Ready/)]);
    expect(stdout).not.toMatch(/unmet/);
  });

  test('a teardown that a foreign finalizer holds: why names the object, and its command lets the tenant go', async () => {
    await world.provision('clings');
    const finalizers = ['example.com/one', 'example.com/two'];
    await world.make(ConfigMaps, { metadata: { ...inside('clings', 'precious'), finalizers } });
    await world.delete('clings');
    await world.reaches('clings', 'Deleting', /precious/);
    expect(await shell.unblock('tenant/clings')).toMatchObject({
      waitingFor: 'the deletion of ConfigMap precious, held by finalizer example.com/one, example.com/two',
      unmet: ['namespace', 'finalizers'],
    });
    await world.gone('clings');
  });

  test('a kubeconfig is waited for and kept private, and one that would run a program is refused', async () => {
    const file = join(folder, 'fetched.kubeconfig');
    await world.create('fetched');
    expect((await shell.tenure('tenant', 'kubeconfig', 'fetched', '--file', file)).exitCode).toBe(0);
    const secret = inside('fetched', 'vc-fetched');
    const text = atob((await world.get(Secrets, secret)).data.config);
    expect([await readFile(file, 'utf8'), (await stat(file)).mode & 0o777]).toEqual([text, 0o600]);

    const config = parse(text);
    config.users[0].user.exec = { command: 'true' };
    await world.edit(Secrets, secret, ({ data }) => (data.config = btoa(stringify(config))));
    expect(await shell.tenure('tenant', 'kubeconfig', 'fetched')).toMatchObject({
      exitCode: 1,
      stdout: '',
      stderr: expect.stringContaining('has "exec"'),
    });
  });

  test('history goes back through continue-as-new and a termination, and links to a page that exists', async () => {
    await world.provision('storied');
    const runId = async () => (await world.workflow('storied').describe()).runId;
    const first = await runId();
    await world.workflow('storied').terminate('by mistake');
    const second = await until('a new run', runId, (id) => id !== first);
    while ((await runId()) === second) {
      await Promise.allSettled(
        Array.from({ length: 100 }, () => world.workflow('storied').signal('changed')),
      );
    }
    const { entries, url } = await shell.json('history', 'tenant/storied');
    expect(entries.map(({ text }) => text).join('\n')).toMatch(
      /^Workflow tenant\/storied started\n[^]*\nvCluster\n[^]*Ready \(Provisioned\)[^]*was terminated: by mistake[^]*started\n[^]*continued as new/,
    );
    expect((await fetch(url.replace('/namespaces', '/api/v1/namespaces'))).status).toBe(200);
  });

  test('status --watch follows a Project, whose text stays text on a terminal and in JSON', async ({
    onTestFinished,
  }) => {
    await world.make(Namespaces, { metadata: { name: 'watched' } });
    const watching = shell.tenure('status', '--watch', '-n', 'watched');
    onTestFinished(() => void watching.kill());
    let output = '';
    watching.stdout.on('data', (chunk) => (output += String(chunk)));
    const shows = (text: string) =>
      until(
        text,
        () => output,
        (it) => it.includes(text),
      );
    await shows('Nothing needs attention');

    // No registrar runs here, so the status stays as it is written.
    const ref = { namespace: 'watched', name: 'orders' };
    await world.make(ManagedServices, {
      metadata: ref,
      spec: { classRef: { name: 'a' }, planRef: { name: 'b' } },
    });
    const ready = {
      type: 'Ready',
      status: 'False',
      reason: 'EngineFailed',
      message: `${ESCAPES}boom`,
      lastTransitionTime: '2026-01-01T00:00:00Z',
    };
    await world.edit(
      ManagedServices,
      ref,
      (it) => (it.status = { phase: 'Failed', conditions: [ready] }),
      'status',
    );
    await shows('boom');
    const inert = ' ]0;owned  [2J 31m   boom';
    expect(output).toContain(inert);
    expect(output).not.toMatch(/[^\P{Cc}\n]/u);

    const { stdout } = await shell.onTerminal(['status', '-n', 'watched']);
    expect(stdout).toContain('\u001b[31mFailed');
    expect(stripVTControlCharacters(stdout)).toContain(inert);
    expect(
      parse((await shell.tenure('status', '-n', 'watched', '-o', 'yaml')).stdout).attention[0].message,
    ).toBe(inert);
  });

  test('doctor finds what a Tenant left when its finalizer was taken off, and its commands remove that', async () => {
    const { uid } = (await world.provision('stripped')).metadata;
    // Teardown waits for the holder of this claim, and so has removed nothing when the finalizer goes.
    const claim = { namespace: 'tenure-system', name: `release-${uid}` };
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    await world.kube.put(Leases, {
      metadata: claim,
      spec: { holderIdentity: 'test', leaseDurationSeconds: 600, renewTime },
    });
    await until('its Secret', () => world.get(Secrets, atGateways('stripped-apps-tls')));
    await world.delete('stripped');
    await world.edit(Tenants, { name: 'stripped' }, ({ metadata }) => (metadata.finalizers = []));
    await world.remove(Leases, claim);
    const report = await shell.json('doctor');
    const own = ({ remedies }) => remedies.filter(({ purpose }) => purpose.includes('stripped'));
    for (const name of ['Temporal', 'Worker', 'Search attributes', 'Helm', 'Chart source', 'CRDs', 'RBAC']) {
      expect(checkOf(report, name)).toMatchObject({ state: 'ok' });
    }
    expect(checkOf(report, 'Gateways').message).toMatch(/api exists, and .*apps has room for \d+ more/);
    const remedies = own(checkOf(report, 'Leftovers'));
    expect([report.exitCode, remedies.map(({ purpose }) => purpose.split(' ')[1]).join(' ')]).toEqual([
      2,
      expect.stringMatching(
        /^ClusterRoleBinding ClusterRole listener TLSRoute Certificate Secret Namespace$/,
      ),
    ]);
    for (const { purpose, command } of remedies) {
      // Other tenants' listeners come and go meanwhile, and the patch holds only where this one was seen.
      if (!purpose.includes('listener')) await shell.paste(command, '--wait=false');
    }
    let listener = remedies.find(({ purpose }) => purpose.includes('listener'));
    await until('the listener to be removed', async () => {
      const output = await shell.paste(listener.command).catch(() => undefined);
      if (!output) [listener] = own(checkOf(await shell.json('doctor'), 'Leftovers'));
      return output;
    });
    const { listeners } = (await world.get(Gateways, atGateways('apps'))).spec;
    expect(listeners.map(({ name }) => name)).not.toContain('t-stripped');
    expect(await world.get(TLSRoutes, atGateways('tenant-api-stripped'))).toBeUndefined();
    await untilEqual(
      'the namespace',
      () => world.get(Namespaces, { name: namespaceOf('stripped') }),
      undefined,
    );
  });

  test('doctor names each fault of a broken installation, whose settings are partly in a Secret', async () => {
    const namespace = 'tenure-broken';
    const nowhere = `127.0.0.1:${await freePort()}`;
    await world.make(Namespaces, { metadata: { name: namespace } });
    const data = { chart: btoa(`https://user:hunter2@${nowhere}`) };
    await world.make(Secrets, { metadata: { namespace, name: 'settings' }, data });
    const settings = {
      TEMPORAL_ADDRESS: nowhere,
      KUBESPACES_GATEWAY_NAMESPACE: namespace,
      KUBESPACES_GATEWAY_NAME: 'absent',
      KUBESPACES_API_DOMAIN: 'tenure.test',
    };
    const env = [
      ...Object.entries(settings).map(([name, value]) => ({ name, value })),
      { name: 'VCLUSTER_CHART_REF', valueFrom: { secretKeyRef: { name: 'settings', key: 'chart' } } },
    ];
    const labels = { app: 'broken' };
    await world.make(Deployments, {
      metadata: { namespace, name: 'tenure' },
      spec: {
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [{ name: 'worker', image: 'none', env }] } },
      },
    });
    const report = await new Shell(world, ['--kubeconfig', kubeconfig, '--tenure-namespace', namespace]).json(
      'doctor',
    );
    const said = report.checks.map(({ state, name, message }) => `${state} ${name}: ${message}`).join('\n');
    expect(said).toMatch(/^failed Temporal: .*does not answer.*port-forward/m);
    expect(said).toMatch(/^failed Worker: 0 of its Deployment's 1 pod ready/m);
    expect(said).toMatch(/^failed Chart source: cannot get chart version/m);
    expect(said).toMatch(/^failed RBAC: system:serviceaccount:tenure-broken:default may not get tenants/m);
    expect(said).toMatch(/^failed Gateways: Gateway tenure-broken\/absent does not exist/m);
    expect(said).not.toContain('hunter2');
  });

  test('--context chooses the cluster and the Project, and without Temporal why still hands a namespace over', async () => {
    const config = parse(await readFile(kubeconfig, 'utf8'));
    const nowhere = `127.0.0.1:${await freePort()}`;
    const [{ context }] = config.contexts;
    config.clusters.push({ name: 'other', cluster: { server: `https://${nowhere}` } });
    config.contexts = [
      { name: 'other', context: { ...context, cluster: 'other' } },
      { name: 'hub', context: { ...context, namespace: 'mine' } },
    ];
    const file = join(folder, 'contexts.kubeconfig');
    await writeFile(file, stringify({ ...config, 'current-context': 'other' }));
    const there = new Shell(world, ['--kubeconfig', file, '--context', 'hub', '--temporal-address', nowhere]);
    expect((await there.tenure('why', 'service/orders')).stderr).toMatch(
      /^tenure: there is no service orders in Project mine;.*$/,
    );

    await world.make(Namespaces, { metadata: { name: namespaceOf('heir') } });
    await world.create('heir');
    await world.fails('heir', 'NamespaceFailed', /already exists/);
    expect(await there.unblock('tenant/heir')).toMatchObject({
      command: expect.stringContaining('--context hub label --overwrite namespace'),
      notes: [expect.stringContaining('its next retry is not known')],
    });
    await world.reaches('heir', 'Ready');
  });

  test('--sandbox finds the sandbox from a folder below it', async () => {
    const cwd = join(folder, 'project', 'deep');
    await mkdir(cwd, { recursive: true });
    await symlink(folder, join(cwd, '..', '.sandbox'));
    const { stdout } = await execa(
      join(folder, 'bin', 'tenure'),
      ['status', '--sandbox', '-n', 'kube-public'],
      { cwd },
    );
    expect(stdout).toMatch(/^Nothing needs attention/);
  });

  test.for([
    ['no kubeconfig', [], ['status'], /^tenure: there is no kubeconfig at .*--sandbox/],
    ['no sandbox', ['--sandbox-dir', join(folder, 'host')], ['status'], /^tenure: no sandbox is running in/],
    ['no such tenant', undefined, ['why', 'tenant/nobody'], /^tenure: there is no tenant nobody$/],
    [
      'an unknown format',
      undefined,
      ['status', '-o', `x${ESCAPES.trim()}`],
      /^error: .*'x ]0;owned .* It must be json or yaml/,
    ],
  ] as const)('%s gets one line, and no stack trace', async ([, flags, args, message]) => {
    const { exitCode, all } = await new Shell(world, flags && [...flags]).tenure(...args);
    expect([exitCode, all.split('\n')]).toEqual([1, [expect.stringMatching(message)]]);
  });
});
