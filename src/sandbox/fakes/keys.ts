/** The keys of a fake vCluster's store, and the archive that the real one makes of them. */
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header, Parser, Pax } from 'tar';

/** Each value in base64. */
export type Keys = Record<string, string>;

export interface KeyStore {
  read(): Promise<Keys>;
  replace(keys: Keys): Promise<void>;
}

/** For a cluster with no API server. */
export function keysInFile(folder: string): KeyStore {
  const file = join(folder, 'keys.json');
  return {
    read: async () =>
      existsSync(file)
        ? (JSON.parse(await readFile(file, 'utf8')) as Keys)
        : { '/registry/namespaces/default': '' },
    async replace(keys) {
      await mkdir(folder, { recursive: true });
      await writeFile(file, JSON.stringify(keys));
    },
  };
}

export function keysInEtcd(url: string): KeyStore {
  const all = { key: btoa('/'), range_end: btoa('0') };
  async function call(method: string, body: object) {
    const response = await fetch(`${url}/v3/kv/${method}`, { method: 'POST', body: JSON.stringify(body) });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as { kvs?: { key: string; value?: string }[] };
  }
  return {
    async read() {
      const { kvs = [] } = await call('range', all);
      return Object.fromEntries(kvs.map(({ key, value = '' }) => [atob(key), value]));
    },
    async replace(keys) {
      await call('deleterange', all);
      for (const [key, value] of Object.entries(keys)) await call('put', { key: btoa(key), value });
    },
  };
}

const BLOCK = 512;

export function pack(keys: Keys): Buffer {
  const entries = Object.entries(keys).flatMap(([path, value]) => {
    const [body, block] = [Buffer.from(value, 'base64'), Buffer.alloc(BLOCK)];
    const isLong = new Header({ path, size: body.length, type: 'File', mode: 0o666 }).encode(block);
    return [
      ...(isLong ? [new Pax({ path }).encode()] : []),
      block,
      body,
      Buffer.alloc(-body.length & (BLOCK - 1)),
    ];
  });
  return gzipSync(Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]));
}

export async function unpack(archive: Buffer): Promise<Keys> {
  const entries: Promise<[string, string]>[] = [];
  const parser = new Parser({
    strict: true,
    onReadEntry: (entry) =>
      entries.push(entry.concat().then((body) => [entry.path, body.toString('base64')])),
  });
  const ended = once(parser, 'end');
  parser.end(archive);
  await ended;
  return Object.fromEntries(await Promise.all(entries));
}
