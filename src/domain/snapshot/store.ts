/** The operator's snapshot store, and the names of what is in it. */
import type { TenantSnapshot } from '../../api/tenant-snapshot.js';
import { timestamp } from '../conditions.js';
import type { Peer } from '../tenant/isolation.js';

export interface StorePlace {
  /** With its scheme, and no slash at the end. */
  endpoint: string;
  region: string;
  bucket: string;
}

export interface StoreKey {
  accessKeyId: string;
  secretAccessKey: string;
  /** PEM. */
  ca?: string;
}

export interface SnapshotSettings {
  retentionMs: number;
  maxRetentionMs: number;
  /** Absent while snapshots are off. */
  store?: StorePlace & {
    /** Empty, or ending in a slash. */
    prefix: string;
    /** In Tenure's namespace. */
    secretName: string;
    /** How an isolated control plane reaches it, if its address is not public. */
    peers: Peer[];
  };
}

export const NO_STORE = 'no snapshot store is set; an operator sets one with tenants.snapshots';

const SUFFIX = '.tar.gz';

/** Such as `20261230-0200`. */
export const compactTime = (ms: number): string =>
  timestamp(ms).replace(/[-:]/g, '').replace('T', '-').slice(0, 13);

/**
 * Control planes get the store's key while they read or write an archive. With the snapshot's random UID in its name, and
 * a key that may not list the bucket, a stolen key still leads to no other tenant's archive.
 */
export function archiveUrlOf(
  { bucket, prefix }: NonNullable<SnapshotSettings['store']>,
  tenantName: string,
  { metadata: { uid, creationTimestamp } }: TenantSnapshot,
): string {
  return `s3://${bucket}/${prefix}${tenantName}/${compactTime(Date.parse(creationTimestamp))}-${uid}${SUFFIX}`;
}

/** The objects of one snapshot: vCluster's archive, Tenure's record of it, and a manifest that adopts both. */
export function locate(url: string) {
  const [, bucket, base] = /^s3:\/\/([-.a-z0-9]+)\/((?:\w[-.\w]*\/)*[-\w]+)\.tar\.gz$/.exec(url.trim()) ?? [];
  return bucket && base
    ? { bucket, archive: base + SUFFIX, record: `${base}.json`, manifest: `${base}.yaml` }
    : undefined;
}
