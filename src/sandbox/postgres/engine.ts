import { readFile, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pathOf } from '../../api/names.js';
import { Refusal } from '../../domain/refusal.js';
import { messageOf } from '../../domain/text.js';
import { endpoints } from '../../families/postgresql/credentials.js';
import type { PostgresCluster } from '../../families/postgresql/kinds.js';
import type { FakeContext } from '../fakes/controller.js';
import { archiveOf, recoveryOf, type Engine, type Login } from '../fakes/postgres-engine.js';
import { optionalProgram, type Progress } from '../programs.js';
import { PostgresServer } from './server.js';

export const POSTGRESQL = { program: 'initdb', conda: 'postgresql=17.10' };

/** The folder of its programs. */
export const findPostgres = async (progress: Progress): Promise<string> =>
  dirname(await realpath(await optionalProgram(POSTGRESQL, progress)));

/** Runs one real server for each Cluster, whatever its image and its number of instances. */
export function realPostgres(
  { kube, log }: FakeContext,
  { folder, caFile }: { folder: string; caFile: string },
): Engine {
  const running = new Map<string, { server: PostgresServer; port: number; ca: string }>();

  async function start(cluster: PostgresCluster, login: Login) {
    const { namespace = '', name, uid } = cluster.metadata;
    const path = pathOf(cluster.metadata);
    const server = new PostgresServer({
      folder: join(folder, 'postgres', uid),
      bin: await findPostgres(log.info.bind(log)),
      storeCa: await readFile(caFile, 'utf8'),
      hosts: endpoints({ namespace, name }).flatMap(({ addresses }) => addresses.map(({ host }) => host)),
      onCrash({ message }) {
        running.delete(path);
        log.warn({ path }, message);
      },
    });
    const recovery = server.hasData ? undefined : await recoveryOf(kube, cluster);
    const address = await server.start(login, recovery).catch(async (error: unknown) => {
      await server.stop();
      throw new Refusal(messageOf(error));
    });
    const started = { server, ...address };
    running.set(path, started);
    return started;
  }

  return {
    async run(cluster, login) {
      const { server, ...address } = running.get(pathOf(cluster.metadata)) ?? (await start(cluster, login));
      await server.setPassword(login);
      const store = await archiveOf(kube, cluster);
      if (store) await server.archiveTo(store);
      return address;
    },
    async backUp({ metadata }, store, id) {
      const { server } = running.get(pathOf(metadata)) ?? {};
      if (!server) throw new Error('its server is not running');
      await server.backUp(store, id);
    },
    async remove(ref) {
      await running.get(pathOf(ref))?.server.remove();
      running.delete(pathOf(ref));
    },
    async stop() {
      await Promise.all([...running.values()].map(({ server }) => server.stop()));
    },
  };
}
