import { createHash } from 'node:crypto';
import { createWriteStream, existsSync } from 'node:fs';
import { chmod, lstat, mkdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pRetry from 'p-retry';
import { extract } from 'tar';
import { Refusal } from '../domain/refusal.js';
import { messageOf } from '../domain/text.js';
import type { Release } from './releases.js';

const MAX_PROGRAM_BYTES = 512 * 2 ** 20;
const MAX_CHECKSUMS_BYTES = 2 ** 20;
const SILENCE_MS = 30_000;

/** The body of an answer, which may be slow but not silent. */
async function* body(url: string, maxBytes: number): AsyncGenerator<Uint8Array> {
  const request = new AbortController();
  const silence = setTimeout(() => {
    request.abort(new Error(`nothing came for ${SILENCE_MS / 1000} s`));
  }, SILENCE_MS);
  try {
    const response = await fetch(url, { signal: request.signal });
    if (response.status >= 500) throw new Error(`it answers ${response.status}`);
    if (!response.ok || !response.body) throw new Refusal(`it answers ${response.status}`);
    let size = 0;
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      silence.refresh();
      if ((size += chunk.length) > maxBytes) throw new Refusal(`it has more than ${maxBytes / 2 ** 20} MiB`);
      yield chunk;
    }
  } finally {
    clearTimeout(silence);
    request.abort();
  }
}

async function fetching<T>(url: string, attempt: () => Promise<T>): Promise<T> {
  try {
    return await pRetry(
      // p-retry takes the TypeError of a broken connection for a mistake in the code.
      () =>
        attempt().catch((error: unknown) => {
          throw error instanceof TypeError ? new Error(messageOf(error.cause ?? error)) : error;
        }),
      { retries: 2, minTimeout: 500, shouldRetry: ({ error }) => !(error instanceof Refusal) },
    );
  } catch (error) {
    throw new Refusal(`cannot fetch ${url}: ${messageOf(error)}`);
  }
}

async function publishedDigest({ url, checksums }: Release): Promise<string> {
  const text = await fetching(checksums, async () => {
    const chunks: Uint8Array[] = [];
    for await (const chunk of body(checksums, MAX_CHECKSUMS_BYTES)) chunks.push(chunk);
    return Buffer.concat(chunks).toString();
  });
  const lines = [...text.matchAll(/^([0-9a-f]{64})(?:[ \t]+\*?(\S+))?\s*$/gim)];
  const [, digest] = lines.find(([, , name = url]) => basename(name) === basename(url)) ?? [];
  if (!digest) throw new Refusal(`${checksums} has no checksum for ${basename(url)}`);
  return digest.toLowerCase();
}

/** Gives the SHA-256 of what it saved. */
async function save(url: string, file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(async function* () {
    for await (const chunk of body(url, MAX_PROGRAM_BYTES)) {
      hash.update(chunk);
      yield chunk;
    }
  }, createWriteStream(file));
  return hash.digest('hex');
}

/** Nothing is unpacked before its checksum holds, and `destination` appears whole or not at all. */
export async function download(release: Release, destination: string): Promise<void> {
  const { url, member } = release;
  const expected = await publishedDigest(release);
  const folder = join(dirname(destination), '.partial');
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { recursive: true });
  try {
    const file = join(folder, 'download');
    const actual = await fetching(url, () => save(url, file));
    if (actual !== expected) {
      throw new Refusal(`${url} has the SHA-256 ${actual}, but ${expected} is published; it was not kept`);
    }
    if (member) await extract({ file, cwd: folder }, [member]);
    const program = member ? join(folder, member) : file;
    if (!existsSync(program) || !(await lstat(program)).isFile()) {
      throw new Refusal(`${url} holds no file ${member ?? ''}`);
    }
    await chmod(program, 0o755);
    await rename(program, destination);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
