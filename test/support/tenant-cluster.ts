import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pino } from 'pino';
import type { Cluster } from '../../src/sandbox/cluster.js';
import { ManagedCluster } from '../../src/sandbox/fakes/managed-cluster.js';
import { upstream, type TestStack } from './stack.js';
import { World } from './world.js';

/** A tenant's cluster, as its own administrator sees it. */
export interface TenantCluster {
  managed: ManagedCluster;
  cluster: Cluster;
  folder: string;
  world: World;
}

export async function startTenantCluster(
  stack: TestStack,
  onCrash: (error: Error) => void,
  Version = ManagedCluster,
): Promise<TenantCluster> {
  const folder = join(stack.folder, 'tenant');
  const { programs, objectStore } = stack;
  const log = pino({ enabled: false });
  const managed = new Version({
    name: 'tenant',
    folder,
    programs,
    log,
    upstream,
    onCrash,
    caFile: objectStore?.caFile ?? '',
  });
  const cluster = await managed.start();
  return {
    managed,
    cluster,
    folder,
    world: new World({ ...stack.coordinates, kubeconfig: cluster.kubeconfig, admin: cluster.admin }),
  };
}

export async function publishCatalog(stack: TestStack, world: World, ...flags: string[]) {
  const catalog = await readFile('examples/catalog.yaml', 'utf8');
  await world.run(
    'kubectl',
    ['apply', '-f', '-', ...flags],
    catalog.replace('https://objects.example', stack.objectStore?.endpoint ?? ''),
  );
}
