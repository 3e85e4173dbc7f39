/** Reads an archive to its end, as a stream, to show that it is whole. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { Refusal } from '../../domain/refusal.js';
import { LIMITS } from '../../domain/snapshot/rules.js';
import { ARCHIVE_KEYS } from '../../domain/snapshot/vcluster.js';
import { messageOf } from '../../domain/text.js';
import { orMissing, type StoredArchive } from './store.js';

export interface Contents {
  sha256: string;
  bytes: number;
  objects: number;
  /** Those of the given volume claims that are in it, by their UIDs. */
  volumes: Set<string>;
}

/** Far more than etcd takes for one value. */
const MAX_ENTRY_BYTES = 16 * 2 ** 20;

const damaged = (cause: string) => new Refusal(`the snapshot's data is damaged: ${cause}`);

const atMost = (maxBytes: number, what: string, each: (chunk: Buffer) => void = () => undefined) =>
  async function* (chunks: AsyncIterable<Buffer>) {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > maxBytes) {
        throw new Refusal(`the snapshot is over the limit of ${maxBytes / 2 ** 30} GiB ${what}`);
      }
      each(chunk);
      yield chunk;
    }
  };

/** `volumes` has the UID of each volume claim to look for, by its `<namespace>/<name>`. */
export async function readContents(
  body: AsyncIterable<Buffer>,
  volumes: Map<string, string>,
): Promise<Contents> {
  const digest = createHash('sha256');
  const contents = { bytes: 0, objects: 0, volumes: new Set<string>() };
  function onReadEntry(entry: ReadEntry): void {
    const { path, size } = entry;
    if (path.startsWith(ARCHIVE_KEYS.objects)) contents.objects += 1;
    const uid =
      path.startsWith(ARCHIVE_KEYS.volumeClaims) && volumes.get(path.slice(ARCHIVE_KEYS.volumeClaims.length));
    if (!uid || size > MAX_ENTRY_BYTES) {
      entry.resume();
      return;
    }
    // The value is protobuf, in which a UID is plain text.
    const chunks: Buffer[] = [];
    entry.on('data', (chunk) => chunks.push(chunk));
    entry.on('end', () => Buffer.concat(chunks).includes(uid) && contents.volumes.add(uid));
  }
  const parser = new Parser({ strict: true, onReadEntry });
  const faults: unknown[] = [];
  parser.on('error', (error) => faults.push(error));
  const ended = once(parser, 'end').catch(() => undefined);
  await pipeline(
    body,
    atMost(LIMITS.archiveBytes, 'compressed', (chunk) => {
      digest.update(chunk);
      contents.bytes += chunk.length;
    }),
    createGunzip(),
    atMost(LIMITS.unpackedBytes, 'unpacked'),
    async (chunks: AsyncIterable<Buffer>) => {
      for await (const chunk of chunks) if (faults.length === 0) parser.write(chunk);
    },
  ).catch((error: unknown) => {
    throw (error as NodeJS.ErrnoException).code?.startsWith('Z_') ? damaged(messageOf(error)) : error;
  });
  parser.end();
  await ended;
  if (faults.length > 0) throw damaged(messageOf(faults[0]));
  if (contents.objects === 0) throw damaged('it holds no object');
  return { ...contents, sha256: digest.digest('hex') };
}

export async function verifyArchive(
  { bucket, keys }: StoredArchive,
  { sha256, volumes = new Map() }: { sha256?: string; volumes?: Map<string, string> } = {},
): Promise<Contents> {
  const contents = await orMissing(() => bucket.read(keys.archive, (body) => readContents(body, volumes)));
  if (contents.sha256 !== (sha256 ?? contents.sha256)) throw damaged('it has changed since it was taken');
  return contents;
}
