import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { certificateIn, keyIn } from '../cluster.js';
import { LOOPBACK, stablePorts } from '../ports.js';

export interface ObjectStore {
  endpoint: string;
  /** The file of the CA that its clients must trust. */
  caFile: string;
  close(): void | Promise<void>;
}

/** Answers over TLS, which is all that a probe asks, with the certificate of the cluster in `folder`. It stores nothing. */
export async function fakeObjectStore(folder: string): Promise<ObjectStore> {
  const { store } = await stablePorts(join(folder, 'object-store.json'), ['store']);
  const tls = { cert: await readFile(certificateIn(folder)), key: await readFile(keyIn(folder)) };
  const server = createServer(tls, (_request, response) => response.writeHead(403).end());
  await once(server.listen(store, LOOPBACK), 'listening');
  return {
    endpoint: `https://${LOOPBACK}:${store}`,
    caFile: certificateIn(folder),
    close() {
      server.close().closeAllConnections();
    },
  };
}
