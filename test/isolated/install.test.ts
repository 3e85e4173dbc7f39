import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { Definitions, Pods, Tenants } from '../../src/api/kinds.js';
import { Daemon, httpOk } from '../../src/sandbox/daemon.js';
import { freePort } from '../../src/sandbox/ports.js';
import { productionInstall } from '../support/production-install.js';
import { testInSteps } from '../support/steps.js';
import { SYSTEM, WORKERS } from '../support/worker-pod.js';
import { until } from '../support/world.js';

const { rig, install, kubectl, helm, putCredentials } = productionInstall();
const logs = (pattern: RegExp) =>
  until(
    `the log to have ${pattern}`,
    () => rig.world.workerLog(),
    (log) => pattern.test(log),
  );

test.for([
  'create tenantclasses.tenure.dev',
  'create pods --subresource=exec',
  'create serviceaccounts --subresource=token',
  'patch customresourcedefinitions',
  'create leases -n kube-system',
  'list servicedataplanes',
])("the worker's account may not %s", async (action) => {
  const args = ['auth', 'can-i', ...action.split(' '), `--as=system:serviceaccount:${SYSTEM}:tenure`];
  await expect(rig.world.run('kubectl', args)).rejects.toMatchObject({ stdout: 'no' });
});

const step = testInSteps(
  'the chart installs workers that serve tenants, rotate their credentials, and survive an upgrade',
);

step('two workers are admitted under the restricted profile, with a disruption budget', async () => {
  await expect.poll(() => rig.world.kube.list(Pods, WORKERS)).toHaveLength(2);
  await expect(kubectl('run plain --image=none')).rejects.toThrow(/violates PodSecurity "restricted/);
  expect((await kubectl('get poddisruptionbudget tenure -o jsonpath={.spec.maxUnavailable}')).stdout).toBe(
    '1',
  );
});

step(
  'what the chart renders starts a worker that serves a tenant, over mutual TLS and from a private registry',
  async () => {
    await install.pod.daemon.start();
    await rig.world.provision('secured');
    expect(install.registry.downloads).toHaveLength(1);
  },
);

step(
  'it keeps its credentials while Temporal refuses the new ones, and then moves to those without a restart',
  async () => {
    await putCredentials(install.issued.otherClient, 'second');
    await install.pod.syncSecrets();
    await logs(/refuses the client certificate.*keeping Temporal's earlier credentials/);
    await install.pod.daemon.ready();

    install.gate.demand({ clientCa: install.issued.otherCa, apiKeys: ['second'] });
    await logs(/using new credentials for Temporal/);
    await rig.world.provision('rotated');
    await install.pod.daemon.ready();
  },
);

step(
  'an upgrade updates the CRDs, and can add a development server that is admitted and runs on its volume',
  async () => {
    const { world, stack } = rig;
    await install.pod.daemon.stop(0);
    const chart = join(stack.folder, 'newer-chart');
    await cp('deploy/chart', chart, { recursive: true });
    const crd = join(chart, 'templates', 'crds', 'tenants.yaml');
    await writeFile(crd, (await readFile(crd, 'utf8')).replace('- ten\n', '- ten\n      - newer\n'));
    await helm(`upgrade tenure ${chart} -f -`, {
      temporal: { namespace: 'trial', devServer: { enabled: true } },
    });
    const { spec } = await world.get(Definitions, { name: 'tenants.kubespaces.io' });
    expect(spec.names.shortNames).toEqual(['ten', 'newer']);
    expect((await world.get(Tenants, { name: 'secured' })).status.phase).toBe('Ready');

    const server = await until('its pod', () =>
      world.get(Pods, { namespace: SYSTEM, name: 'tenure-temporal-0' }),
    );
    expect(server.spec.volumes).toContainEqual({
      name: 'data',
      persistentVolumeClaim: { claimName: 'data-tenure-temporal-0' },
    });
    const [volume, ui] = [join(stack.folder, 'data'), await freePort()];
    await mkdir(volume);
    const local = { '0.0.0.0': '127.0.0.1', '7233': await freePort(), '8233': ui, '/data': volume };
    const args = server.spec.containers[0].args.map((arg) =>
      arg.replace(/0\.0\.0\.0|[78]233|\/data/, (found) => local[found]),
    );
    const probe = () => httpOk(`http://127.0.0.1:${ui}/api/v1/namespaces/trial`);
    const logFile = join(stack.folder, 'dev-server.log');
    // As in its pod: with the pod's variables alone and, where user namespaces allow it, as a user with no name.
    const asItsUser = ['unshare', `--map-user=${server.spec.securityContext.runAsUser}`];
    const { failed } = await execa('env', [...asItsUser, 'true'], { reject: false });
    const variables = server.spec.containers[0].env.map(
      ({ name, value }) => `${name}=${value.replace('/tmp', volume)}`,
    );
    const line = [...(failed ? [] : asItsUser), 'env', '-i', ...variables, stack.programs.temporal, ...args];
    const daemon = new Daemon({ name: 'it', program: 'env', args: line, logFile, probe }, console.error);
    onTestFinished(() => daemon.stop());
    await daemon.start();
    expect(await readFile(join(volume, 'temporal.db'), 'latin1')).toMatch(/^SQLite/);
  },
);
