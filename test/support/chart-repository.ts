import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { certificateIn, keyIn } from '../../src/sandbox/cluster.js';

const digestOf = (content: Buffer) => `sha256:${createHash('sha256').update(content).digest('hex')}`;
const json = (value: object) => Buffer.from(JSON.stringify(value));
const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';

/** Serves each version's archive as a chart repository and as an OCI registry, with the certificate of the sandbox in `folder`. */
export async function serveCharts(
  archives: Map<string, Buffer>,
  { folder, port, login }: { folder: string; port: number; login?: string },
) {
  const versions = [...archives.keys()];
  const files = new Map<string, Buffer>();
  const put = (kind: string, mediaType: string, content: Buffer) => {
    files.set(`/v2/charts/vcluster/${kind}/${digestOf(content)}`, content);
    return { mediaType, digest: digestOf(content), size: content.length };
  };
  for (const [version, archive] of archives) {
    const manifest = json({
      schemaVersion: 2,
      config: put('blobs', 'application/vnd.cncf.helm.config.v1+json', json({ name: 'vcluster', version })),
      layers: [put('blobs', 'application/vnd.cncf.helm.chart.content.v1.tar+gzip', archive)],
    });
    put('manifests', MANIFEST, manifest);
    files.set(`/v2/charts/vcluster/manifests/${version}`, manifest).set(`/vcluster-${version}.tgz`, archive);
  }
  const entries = versions.map((version) => ({
    apiVersion: 'v2',
    name: 'vcluster',
    version,
    urls: [`vcluster-${version}.tgz`],
  }));
  files.set('/index.yaml', json({ apiVersion: 'v1', entries: { vcluster: entries } }));
  files.set('/v2/charts/vcluster/tags/list', json({ tags: versions }));

  const downloads: string[] = [];
  const host = join(folder, 'host');
  const server = createServer(
    { cert: await readFile(certificateIn(host)), key: await readFile(keyIn(host)) },
    ({ url = '', headers: { authorization } }, response) => {
      if (login && authorization !== `Basic ${btoa(login)}`) {
        return response.writeHead(401, { 'www-authenticate': 'Basic realm="charts"' }).end();
      }
      const content = files.get(url.split('?')[0] ?? '');
      if (!content) return response.writeHead(404).end();
      if (content[0] === 0x1f) downloads.push(url);
      const headers = { 'content-length': content.length, 'docker-content-digest': digestOf(content) };
      return response
        .writeHead(200, {
          ...headers,
          'content-type': url.includes('/manifests/') ? MANIFEST : 'application/octet-stream',
        })
        .end(content);
    },
  );

  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    host: `127.0.0.1:${port}`,
    downloads,
    close: () => server.close().closeAllConnections(),
  };
}
