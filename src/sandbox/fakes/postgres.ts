import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { Secrets } from '../../api/kinds.js';
import { pathOf } from '../../api/names.js';
import type { Ref } from '../../api/objects.js';
import { SERVICES_LABEL } from '../../api/services/names.js';
import { timestamp } from '../../domain/conditions.js';
import { KeyedMutex } from '../../domain/keyed-mutex.js';
import { Refusal } from '../../domain/refusal.js';
import { PostgresClusters, type PostgresCluster } from '../../families/postgresql/kinds.js';
import { retryingConflicts, type Kube } from '../../kube/client.js';
import { KubeError } from '../../kube/errors.js';
import { control, type FakeContext, MODE_ANNOTATION } from './controller.js';
import { fakeBackups } from './postgres-backups.js';
import type { Engine } from './postgres-engine.js';

const UNRECOVERABLE = 'Cluster is unrecoverable';
const USER_LABEL = 'cnpg.io/userType';

const names = z.object({ database: z.string(), owner: z.string() });
const bootstrap = z.object({ initdb: names, recovery: names }).partial();

/** Runs its database with the password of its Secret. Returns that Secret's version. */
async function run(kube: Kube, engine: Engine, cluster: PostgresCluster): Promise<string> {
  const { namespace, name } = cluster.metadata;
  const { initdb, recovery } = bootstrap.safeParse(cluster.spec.bootstrap).data ?? {};
  const { database = 'app', owner = 'app' } = initdb ?? recovery ?? {};
  const entries = {
    host: `${name}-rw`,
    port: '5432',
    dbname: database,
    username: owner,
    password: randomUUID(),
  };
  let secret = await kube.ensure(Secrets, {
    metadata: { namespace, name: `${name}-app`, labels: { [USER_LABEL]: 'app' } },
    data: Object.fromEntries(Object.entries(entries).map(([key, value]) => [key, btoa(value)])),
  });
  const { port, ca } = await engine.run(cluster, {
    database,
    owner,
    password: atob(secret.data?.password ?? ''),
  });
  const data = { ...secret.data, port: btoa(String(port)) };
  if (data.port !== secret.data?.port) secret = await kube.update(Secrets, { ...secret, data });
  await kube.put(Secrets, {
    metadata: { namespace, name: `${name}-ca` },
    data: { 'ca.crt': btoa(ca), 'ca.key': btoa('a stand-in for the key') },
  });
  return secret.metadata.resourceVersion;
}

const healthy = (instances: number) => ({
  ...{ phase: 'Cluster in healthy state', instances, readyInstances: instances },
  conditions: [
    {
      type: 'Ready',
      status: 'True',
      reason: 'ClusterIsReady',
      message: 'Cluster is Ready',
      lastTransitionTime: timestamp(Date.now()),
    },
  ],
});

async function serve(kube: Kube, engine: Engine, ref: Ref): Promise<void> {
  const cluster = await kube.get(PostgresClusters, ref);
  if (!cluster) return engine.remove(ref);
  const { metadata, spec, status: before } = cluster;
  if (metadata.annotations?.[MODE_ANNOTATION] === 'manual' || before?.phase === UNRECOVERABLE) return;
  const status = await run(kube, engine, cluster).then(
    (applicationSecretVersion) => ({
      ...(before?.readyInstances !== spec.instances && healthy(spec.instances)),
      secretsResourceVersion: { applicationSecretVersion },
    }),
    (error: unknown) => {
      if (!(error instanceof Refusal) || error instanceof KubeError) throw error;
      return { phase: UNRECOVERABLE, phaseReason: error.message };
    },
  );
  await retryingConflicts(async () => {
    const latest = await kube.get(PostgresClusters, ref);
    const isManual = latest?.metadata.annotations?.[MODE_ANNOTATION] === 'manual';
    if (latest && !isManual) await kube.patch(PostgresClusters, latest, { status });
  });
}

/** Simulates CloudNativePG's operator: it creates the Secrets, runs one server, reports every instance ready, and backs up. */
export async function fakePostgresOperator(context: FakeContext, engine: Engine): Promise<void> {
  const { kube } = context;
  const turns = new KeyedMutex();
  const reconcile = (ref: Ref) => turns.run(pathOf(ref), () => serve(kube, engine, ref));
  // The owner's password, and the bucket's key.
  const secrets = [USER_LABEL, SERVICES_LABEL.instance].map((labelSelector) =>
    control(context, { kind: Secrets, selection: { labelSelector } }, async (secret, { namespace }) => {
      for (const { metadata } of secret ? await kube.list(PostgresClusters, { namespace }) : []) {
        await reconcile(metadata);
      }
    }),
  );
  await Promise.all([
    control(context, { kind: PostgresClusters }, (_, ref) => reconcile(ref)),
    ...secrets,
    fakeBackups(context, engine),
  ]);
  await engine.stop();
}
