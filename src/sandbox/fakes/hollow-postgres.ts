import { createHash } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { canonical } from '../../domain/json.js';
import { Refusal } from '../../domain/refusal.js';
import { PostgresClusters } from '../../families/postgresql/kinds.js';
import type { Kube } from '../../kube/client.js';
import { recoveryOf, type Engine, type Store } from './postgres-engine.js';

/** On a Cluster: all that its database holds. */
const DATA_ANNOTATION = 'sandbox.tenure/data';

/** No database runs. A backup is a file in `folder`, which is found only under the place and the key that it was put with. */
export function hollowPostgres(kube: Kube, folder: string): Engine {
  function fileOf({ accessKeyId, secretAccessKey, ...location }: Store, id: string): string {
    const identity = canonical([location, id, [btoa(accessKeyId), btoa(secretAccessKey)]]);
    return join(folder, createHash('sha256').update(identity).digest('hex'));
  }
  return {
    async run(cluster) {
      const recovery = cluster.status?.readyInstances ? undefined : await recoveryOf(kube, cluster);
      if (recovery) {
        const data = await readFile(fileOf(recovery.store, recovery.backupID), 'utf8').catch(() => {
          throw new Refusal('there is no such backup under that key');
        });
        await kube.patch(PostgresClusters, cluster, {
          metadata: { annotations: { [DATA_ANNOTATION]: data } },
        });
      }
      return { port: 5432, ca: 'a fake certificate' };
    },
    async backUp({ metadata }, store, id) {
      await mkdir(folder, { recursive: true });
      await writeFile(fileOf(store, id), metadata.annotations?.[DATA_ANNOTATION] ?? '');
    },
    remove: () => Promise.resolve(),
    stop: () => Promise.resolve(),
  };
}
