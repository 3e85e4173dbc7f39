/** Claims, with a team's rights. */
import { beforeAll, describe, expect, test } from 'vitest';
import {
  Namespaces,
  NetworkPolicies,
  ResourceQuotas,
  Secrets,
  TenantClaims,
  Tenants,
} from '../../src/api/kinds.js';
import { Shell } from '../support/command.js';
import { sharedWorld } from '../support/shared.js';
import { Claim, conditionsOf, makeClass, makeTeam, person, refusalOf } from '../support/team.js';
import { slowTest } from '../support/tiers.js';
import { inside, namespaceOf, textIn, until, untilEqual, withEnv, withPod } from '../support/world.js';

const world = sharedWorld();
const SMALL = {
  defaults: { resources: { cpu: 3 }, expiresAfter: '10d', vcluster: { kubernetesVersion: '1.33.2' } },
  limits: { resources: { cpu: 4, memory: '8Gi', storage: '20Gi' }, expiresAfter: '2w' },
  values: { controlPlane: { statefulSet: { pods: { annotations: { fixed: 'by the class' } } } } },
  allowedOverrides: ['controlPlane.statefulSet.pods', 'controlPlane.statefulSet.resources.limits.memory'],
  propagateLabels: ['cost-center'],
  namespaceSelector: { matchExpressions: [{ key: 'team', operator: 'Exists' }] },
};
let ann: Awaited<ReturnType<typeof person>>;
const claimOf = (name: string) => new Claim(ann.world, 'red', name);

beforeAll(async () => {
  await makeClass(world, 'small', SMALL);
  await makeTeam(world, 'red', { team: 'red', 'cost-center': 'cc-1' });
  await makeTeam(world, 'no-team');
  ann = await person(world, 'red', 'ann');
});

describe.concurrent('a claim', () => {
  test('gets a cluster of its class, and gets it back with its data after a deletion by mistake', async () => {
    const claim = claimOf('dev');
    const { tenantName } = claim;
    const spec = {
      className: 'small',
      ...withPod({ pods: { annotations: { fixed: 'by the team', note: 'hunter2-pw' } } }),
    };
    const annotations = { 'tenure/isolation-exempt': 'true', 'tenure/overrides-exempt': 'true' };
    const created = await claim.create(spec, { annotations, labels: { 'cost-center': 'free', other: 'x' } });
    expect(created.status).toEqual({ observedGeneration: -1 });
    const { status } = await claim.reaches('Ready');
    expect(status).toMatchObject({
      ...{ tenantName, className: 'small', kubeconfigSecretName: 'dev-kubeconfig' },
      ...{
        chartVersion: '0.35.2',
        kubernetesVersion: '1.33.2',
        isolation: { podSecurity: 'baseline', network: 'Isolated' },
      },
    });
    expect(Date.parse(status.expiry.expiresAt) - Date.parse(status.tenantCreatedAt)).toBe(10 * 86_400_000);

    const quota = await world.get(ResourceQuotas, inside(tenantName, `${tenantName}-quota`));
    expect(quota.spec.hard).toMatchObject({
      'limits.cpu': '3',
      'limits.memory': '8Gi',
      'requests.storage': '20Gi',
    });
    expect((await world.values(tenantName)).controlPlane.statefulSet.pods.annotations.fixed).toBe(
      'by the class',
    );
    const { labels } = (await world.get(Namespaces, { name: namespaceOf(tenantName) })).metadata;
    expect([labels['cost-center'], labels.other]).toEqual(['cc-1', undefined]);
    expect(textIn(await world.get(NetworkPolicies, inside(tenantName, 'tenure-control-plane')))).toMatch(
      /^red$/m,
    );
    const secret = { namespace: 'red', name: 'dev-kubeconfig' };
    expect(atob((await ann.world.get(Secrets, secret)).data.config)).toContain(
      `https://${tenantName}.${namespaceOf(tenantName)}:443`,
    );
    const { volume } = await world.incarnation(tenantName);

    await claim.destroy();
    const released = await world.reaches(
      tenantName,
      'Sleeping',
      /its claim red\/dev was deleted.*create the claim again/,
    );
    expect(Date.parse(released.status.expiry.deleteAt)).toBeGreaterThan(Date.now() + 71 * 3_600_000);
    const back = await claim.provision(spec);
    expect([back.status.expiry, (await world.incarnation(tenantName)).volume]).toEqual([
      status.expiry,
      volume,
    ]);
    expect((await ann.world.get(Secrets, secret)).metadata.ownerReferences[0].uid).toBe(back.metadata.uid);

    const history = textIn(await world.temporal.workflow.getHandle('claim/red/dev').fetchHistory());
    expect(history).toContain('copyKubeconfig');
    expect(history).not.toMatch(/hunter2|hollow/);
    expect((await ann.shell.json('why', 'claim/dev')).exitCode).toBe(0);
    expect((await ann.shell.tenure('tenant', 'kubeconfig', 'dev')).stdout).toContain(
      `server: ${status.apiServerUrl}`,
    );

    await claim.change({ reclaimPolicy: 'Delete' });
    await claim.destroy();
    expect(await world.tenant(tenantName)).toBeUndefined();
    await untilEqual('its kubeconfig', () => world.get(Secrets, secret), undefined);
  });

  test.for([
    [{ resources: { cpu: '4100m' } }, 'spec.resources.cpu 4100m exceeds the limit of 4 in class small'],
    [{ resources: { memory: 9_000_000_000 } }, 'spec.resources.memory 9000000000 exceeds the limit of 8Gi'],
    [{ expiresAfter: '1W 7d 1s' }, 'spec.expiresAfter 1W 7d 1s exceeds the limit of 2w'],
    [{ deletionProtection: true }, 'would suspend the limit of 2w'],
    [withEnv('x'), 'may not set controlPlane.statefulSet.env in class small'],
    [{ vcluster: { valuesOverrides: { rbac: {} } } }, 'may not set rbac'],
  ] as const)('is refused at apply, as is a Tenant, with %j', async ([spec, message]) => {
    const [team, operator] = [ann.world.kube.dryRun(), world.kube.dryRun()];
    const metadata = { namespace: 'red', name: 'greedy' };
    const wanted: any = { className: 'small', ...spec };
    expect(await refusalOf(() => team.create(TenantClaims, { metadata, spec: wanted }))).toContain(message);
    const tenant = { metadata: { name: 'greedy' }, spec: { owner: 'x', ...wanted } };
    expect(await refusalOf(() => operator.create(Tenants, tenant))).toContain(message);
  });

  test('at its limits is admitted, but not in a namespace that the class is not offered to', async () => {
    const spec = { className: 'small', resources: { cpu: '4000m', memory: '8192Mi' }, expiresAfter: '14D' };
    const create = (namespace: string) =>
      world.kube.dryRun().create(TenantClaims, { metadata: { namespace, name: 'full' }, spec });
    expect(await refusalOf(() => create('no-team'))).toContain(
      'namespace no-team is not offered class small',
    );
    expect((await create('red')).spec).toEqual(spec);
  });

  test('with what admission cannot see gets no Tenant, and is stalled', async () => {
    const [deep, classless] = [claimOf('deep'), claimOf('classless')];
    await deep.create({ className: 'small', ...withPod({ resources: { limits: { cpu: '64' } } }) });
    await classless.create({ className: 'large' });
    const refused = await deep.reaches(
      'Failed',
      /does not allow: controlPlane.statefulSet.resources.limits.cpu/,
    );
    await classless.reaches('Failed', /is offered no class large. It may claim: .*small/);
    expect(conditionsOf(refused)).toEqual(['Ready=False', 'Stalled=True']);
    expect([await world.tenant(deep.tenantName), await world.tenant(classless.tenantName)]).toEqual([
      undefined,
      undefined,
    ]);
    const { remedies, exitCode } = await ann.shell.json('why', 'tenantclaims.tenure.dev/deep');
    expect([remedies[0].command, exitCode]).toEqual([
      expect.stringMatching(/edit tenantclaim deep -n red$/),
      2,
    ]);
    expect((await ann.shell.json('status')).attention.map(({ subject }) => subject)).toContain(
      'claim/red/deep',
    );
    await expect(deep.change({ className: 'large' })).rejects.toThrow('cannot change');
  });

  test("shows its team no Tenant, and no other team's claim", async () => {
    const { kube } = ann.world;
    const requests = [
      kube.list(Tenants),
      kube.list(TenantClaims),
      kube.list(TenantClaims, { namespace: 'no-team' }),
    ];
    const statuses = await Promise.all(
      requests.map((it) =>
        it.then(
          () => 200,
          (error: unknown) => (error as any).status,
        ),
      ),
    );
    expect(statuses).toEqual([403, 403, 403]);
  });

  slowTest('overwrites no foreign Secret, and binds no Tenant that is not its own', async () => {
    const [taken, squatted] = [claimOf('taken'), claimOf('squatted')];
    const secret = await world.make(Secrets, {
      metadata: { namespace: 'red', name: 'taken-kubeconfig' },
      data: { config: btoa('mine') },
    });
    const stranger = await world.create(squatted.tenantName, { sleep: true });
    for (const claim of [taken, squatted]) {
      await claim.create({ className: 'small', reclaimPolicy: 'Delete' });
    }
    await taken.reaches('Failed', /Secret taken-kubeconfig exists and is not Tenure's/);
    await squatted.reaches('Failed', /exists and belongs to no claim/);
    await squatted.destroy();
    expect(await world.get(Secrets, secret.metadata)).toEqual(secret);
    expect((await world.tenant(squatted.tenantName)).spec).toEqual(stranger.spec);

    await world.remove(Secrets, secret.metadata);
    expect(conditionsOf(await taken.reaches('Ready'))).toEqual(['Ready=True']);
    await world.destroy(taken.tenantName);
    await taken.reaches('Failed', /its virtual cluster was deleted/);
    expect(await world.tenant(taken.tenantName)).toBeUndefined();
  });

  slowTest(
    'releases its Tenant without its finalizer too, and a namespace that is created again needs an operator',
    async () => {
      await makeTeam(world, 'reborn-team', { team: 'reborn-team' });
      const claim = new Claim(world, 'reborn-team', 'kept');
      await claim.provision({ className: 'small', reclaimPolicy: 'Retain' });
      const { volume } = await world.incarnation(claim.tenantName);
      await until('a deletion with no finalizer', async () => {
        const stripped = await world.edit(
          TenantClaims,
          claim.ref,
          ({ metadata }) => (metadata.finalizers = []),
        );
        return world.kube.delete(TenantClaims, stripped).then(
          () => true,
          () => false,
        );
      });
      await world.reaches(claim.tenantName, 'Sleeping');
      await world.remove(Namespaces, { name: 'reborn-team' });
      await untilEqual('the namespace', () => world.get(Namespaces, { name: 'reborn-team' }), undefined);
      await makeTeam(world, 'reborn-team', { team: 'another' });
      await claim.create({ className: 'small', reclaimPolicy: 'Delete' });
      const { status } = await claim.reaches('Failed', /an earlier namespace of this name/);
      await new Shell(world).paste(
        `${/tenure tenant adopt \S+/.exec(status.message)?.[0]} --yes --sandbox-dir`,
        world.coordinates.folder,
      );
      await claim.reaches('Ready');
      expect((await world.incarnation(claim.tenantName)).volume).toBe(volume);
      await claim.destroy();
    },
  );

  slowTest('sleeps, wakes and is extended by its team, within its class', async () => {
    const claim = claimOf('timed');
    const { status } = await claim.provision({ className: 'small', reclaimPolicy: 'Delete' });
    const act = async (...args: string[]) => (await ann.shell.tenure('tenant', ...args)).all;
    expect(await act('sleep', 'timed')).toMatch(/^claim\/red\/timed is asleep/m);
    expect(conditionsOf(await claim.get())).toEqual(['Ready=False']);
    expect(await act('wake', 'red/timed')).toMatch(/is awake/);
    await act('extend', 'claim/timed', '2d');
    expect(
      Date.parse((await claim.get()).status.expiry.expiresAt) - Date.parse(status.expiry.expiresAt),
    ).toBe(2 * 86_400_000);
    expect(await act('extend', 'timed', '3d')).toContain('exceeds the limit of 2w');
    const operator = new Shell(world);
    expect((await operator.tenure('tenant', 'sleep', claim.tenantName)).all).toContain(
      'name that instead: claim/red/timed',
    );
    expect((await operator.tenure('history', 'claim/red/timed')).all).toMatch(
      /Create or update its Tenant[^]*Sleeping \(Asleep\)/,
    );
    expect((await operator.tenure('usage', '--by', 'label:cost-center', '--csv')).stdout).toMatch(
      /^cost-center,tenants,[^]*^cc-1,\d/m,
    );
    await claim.destroy();
  });
});
