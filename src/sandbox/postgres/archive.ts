/** An instance's base backups and WAL in the S3 server. The layout is the sandbox's own, and not Barman's. */
import { buffer } from 'node:stream/consumers';
import { Bucket } from '../../s3/bucket.js';
import type { Store } from '../fakes/postgres-engine.js';

export type ArchivePlace = Store & { ca: string };

export function openArchive({ endpointURL, destinationPath, serverName, ...key }: ArchivePlace) {
  const { hostname, pathname } = new URL(destinationPath);
  const bucket = new Bucket({ endpoint: endpointURL, region: 'us-east-1', bucket: hostname }, key);
  const at = (path: string) => `${pathname.slice(1)}/${serverName}/${path}`;
  return {
    put: (path: string, content: Buffer) => bucket.put(at(path), content),
    get: (path: string) => bucket.read(at(path), buffer),
  };
}
