/** What a run puts on the cluster, and takes off again. */
import {
  Definitions,
  Namespaces,
  resourceName,
  Secrets,
  TenantClasses,
  TenantRollouts,
  Tenants,
} from '../../../src/api/kinds.js';
import { RESOURCES } from '../../../src/api/resources.js';
import { FamilyBundles, Planes, ProviderProfiles } from '../../../src/api/services/kinds.js';
import { findDeployment, readInstallation } from '../../../src/cli/installation.js';
import { Refusal } from '../../../src/domain/refusal.js';
import { ReleaseRecords } from '../../../src/helm/records.js';
import { until, type World } from '../../support/world.js';
import { startStore } from './store.js';
import type { Target } from './target.js';

const NAMESPACE = 'tenure-system';

const deleteAll = async (world: World, resource: string, names: string[]) =>
  names.length > 0 &&
  world.run('kubectl', ['delete', resource, ...names, '--ignore-not-found', '--timeout=10m']);

/** Installs the chart unless the cluster has it, and says whether it did. Each step leaves its reverse in `undo`. */
export async function install(
  world: World,
  { prefix, s3Image }: Target,
  values: string[],
  undo: (() => Promise<unknown>)[],
) {
  const { kube } = world;
  const found = await findDeployment(kube);
  if (found) {
    if (values.length > 0) throw new Refusal('Tenure is installed already, so --values would have no effect');
    console.log(`Using the Tenure in namespace ${found.metadata.namespace}`);
    return false;
  }
  for (const { kind } of RESOURCES) {
    if ((await kube.ifDefined(kind, kube.first(kind, {}, 1)))?.length) {
      throw new Refusal(
        `the cluster has ${kind.plural} and no Tenure, and an install for the tests would take them over`,
      );
    }
  }
  if (await new ReleaseRecords(kube).latest({ namespace: NAMESPACE, name: 'tenure' })) {
    throw new Refusal(
      `namespace ${NAMESPACE} has a Helm release tenure with no Deployment; repair or uninstall it`,
    );
  }

  const existing = (await kube.list(Definitions)).map(({ metadata }) => metadata.name);
  const added = RESOURCES.map(({ kind }) => resourceName(kind)).filter((name) => !existing.includes(name));
  undo.push(() => deleteAll(world, 'crd', added));
  if (!(await kube.get(Namespaces, { name: NAMESPACE }))) {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await kube.create(Namespaces, { metadata: { name: NAMESPACE, labels } });
    undo.push(() => deleteAll(world, 'namespace', [NAMESPACE]));
  }

  undo.push(
    () => deleteAll(world, 'namespace', [`${prefix}-s3`]),
    () => world.remove(Secrets, { namespace: NAMESPACE, name: `${prefix}-s3` }),
  );
  const store = s3Image ? await startStore(world, `${prefix}-s3`, s3Image, NAMESPACE) : [];

  console.log(`Installing Tenure's chart in namespace ${NAMESPACE}`);
  undo.push(
    () => deleteAll(world, 'namespace', [`${prefix}-hub`]),
    () => world.run('helm', ['uninstall', 'tenure', '-n', NAMESPACE, '--ignore-not-found', '--wait']),
  );
  const own = [
    ...['temporal.devServer.enabled=true', `hubNamespace=${prefix}-hub`],
    ...['registrar.enabled=true', `registrar.tenantProfile=${prefix}`],
    ...store,
  ];
  const flags = [
    ...values.map((file) => `--values=${file}`),
    `--set=${own.join()}`,
    '--wait',
    '--timeout=7m',
  ];
  await world
    .run('helm', ['install', 'tenure', 'deploy/chart', '-n', NAMESPACE, ...flags])
    .catch(async (error: unknown) => {
      const { stdout } = await world.run('kubectl', ['get', 'pods', '-n', NAMESPACE]);
      throw new Refusal(`the chart did not install: ${(error as any).stderr}\n${stdout}`);
    });
  undo.push(async () => {
    await world.remove(FamilyBundles, { name: 'postgresql' });
    await world.remove(ProviderProfiles, { name: prefix });
  });
  await publishCatalog(world, prefix);
  return true;
}

/** What a Tenant needs to be a plane. The runner is the worker's image. */
async function publishCatalog(world: World, profile: string) {
  const { deployment }: any = await readInstallation(world.kube);
  const { image } = deployment.spec.template.spec.containers[0];
  await world.make(ProviderProfiles, {
    metadata: { name: profile },
    spec: {
      provider: 'e2e',
      kubernetesAccess: { type: 'VirtualCluster' },
      qualifiedFamilies: ['postgresql'],
    },
  });
  await world.make(FamilyBundles, {
    metadata: { name: 'postgresql' },
    spec: { runner: { image, version: deployment.metadata.labels['app.kubernetes.io/version'] } },
  });
}

/** Also what an interrupted test has left. */
export async function removeTestObjects(world: World, prefix: string) {
  const own = async (kind, nameOf = (it) => it.metadata.name) =>
    (await world.kube.list(kind)).filter((it) => nameOf(it)?.startsWith(`${prefix}-`));
  const names = (objects) => objects.map(({ metadata }) => metadata.name);
  const claimed = await own(Tenants, (it) => it.spec.className);
  await deleteAll(world, 'tenant', names([...(await own(Tenants)), ...claimed]));
  await deleteAll(world, 'tenantclass', names(await own(TenantClasses)));
  await deleteAll(world, 'tenantrollout', names(await own(TenantRollouts, (it) => it.spec.className)));
  const planes = await until(
    'the planes of the deleted Tenants to end',
    () => own(Planes, (it) => it.spec.source?.name),
    (all) => all.every(({ status }) => ['Retired', 'PlaneLost'].includes(status?.registration?.phase)),
  );
  await deleteAll(world, resourceName(Planes), names(planes));
  await deleteAll(
    world,
    'namespace',
    names(await own(Namespaces)).filter((name) => name !== `${prefix}-hub`),
  );
}
