/** Lets `psql` reach the sandbox's example service, with what its binding has delivered. */
import { symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { Secrets } from '../api/kinds.js';
import { readAccess } from '../domain/plane/access.js';
import { Kube } from '../kube/client.js';
import { fromAccess } from '../kube/credentials.js';
import { LOOPBACK } from '../sandbox/ports.js';
import { findPostgres } from '../sandbox/postgres/engine.js';
import { exampleBinding, poll, type Stage } from './examples.js';
import { shellPath } from './foreground.js';

const PLANE_KUBECONFIG = 'prod-cp-admin-kubeconfig';

export async function offerPsql(stage: Stage, bin: string): Promise<void> {
  const folder = dirname(bin);
  const programs = await findPostgres(stage.say);
  await symlink(join(programs, 'psql'), join(bin, 'psql'));
  const { metadata, spec } = await exampleBinding(stage);
  const data = await poll(stage, async () => {
    const admin = await stage.stack.cluster.kube.get(Secrets, {
      namespace: metadata.namespace,
      name: PLANE_KUBECONFIG,
    });
    const kubeconfig = admin?.data?.['admin.svc'];
    const plane = kubeconfig ? new Kube(fromAccess(readAccess(atob(kubeconfig), [LOOPBACK]))) : undefined;
    const delivered = { namespace: spec.consumer.namespace, name: spec.delivery.secretName };
    // After a restart, the Secret is there before its server is.
    const secret = await plane?.get(Secrets, delivered).catch(() => undefined);
    const probe = ['--host', LOOPBACK, '--port', atob(secret?.data?.port ?? '')];
    return secret && !(await execa(join(programs, 'pg_isready'), probe, { reject: false })).failed
      ? secret.data
      : undefined;
  });
  if (!data) return;

  const value = (key: string) => atob(data[key] ?? '');
  const [service, sslrootcert] = [spec.serviceRef.name, join(folder, 'postgres-ca.crt')];
  const settings = [
    ...['host', 'port', 'dbname', 'password', 'sslmode'].map((key) => `${key}=${value(key)}`),
    ...[`user=${value('username')}`, `hostaddr=${LOOPBACK}`, `sslrootcert=${sslrootcert}`],
  ];
  await writeFile(sslrootcert, value('ca.crt'));
  await writeFile(join(folder, 'pg_service.conf'), `[${service}]\n${settings.join('\n')}\n`, { mode: 0o600 });
  stage.say(
    `Connect to ${service}: PGSERVICEFILE=${shellPath(folder, 'pg_service.conf')} ${shellPath(folder, 'bin/psql')} service=${service}`,
  );
}
