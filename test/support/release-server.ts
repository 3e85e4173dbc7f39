import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { copyFile, mkdir, mkdtemp, readFile, rm } from 'node:fs/promises';
import { createServer } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { create } from 'tar';
import { freePort } from '../../src/sandbox/ports.js';
import { releaseOf, type Program } from '../../src/sandbox/releases.js';

/** The maker's archive around a program. Packing it without compression saves the CPU. */
async function archive(scratch: string, program: string, member: string) {
  const cwd = await mkdtemp(join(scratch, 'archive-'));
  await mkdir(dirname(join(cwd, member)), { recursive: true });
  await copyFile(program, join(cwd, member));
  const content = await create({ cwd, gzip: { level: 0 } }, [member]).concat();
  await rm(cwd, { recursive: true });
  return content;
}

/** Serves these files as a mirror of the programs' release pages, with checksums in each maker's format. */
export async function startReleaseServer(scratch: string, programs: Partial<Record<Program, string>>) {
  const files = new Map<string, Buffer | string>();
  const pathOf = (url: string) => url.replace('https:/', '');
  for (const [name, path] of Object.entries(programs)) {
    const { url, checksums, member } = releaseOf(name as Program);
    const content = member ? await archive(scratch, path, member) : await readFile(path);
    const digest = createHash('sha256').update(content).digest('hex');
    const listing = `${'0'.repeat(64)}  another.zip\n${digest}  ${basename(url)}\n`;
    files.set(pathOf(url), content).set(pathOf(checksums), member ? listing : digest);
  }
  const server = createServer(({ url = '' }, response) => {
    // Like GitHub, it hands each download on to another address.
    if (!url.endsWith('?moved')) return response.writeHead(302, { location: `${url}?moved` }).end();
    const content = files.get(url.replace('?moved', ''));
    return response.writeHead(content ? 200 : 404).end(content);
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${port}`,
    files,
    close() {
      server.close().closeAllConnections();
      files.clear();
    },
  };
}
