import { z } from 'zod';
import type { SnapshotSettings } from '../domain/snapshot/store.js';
import type { Peer } from '../domain/tenant/isolation.js';
import { parsePeers } from './peers.js';
import * as is from './setting-types.js';

export const SNAPSHOT_VARIABLES = z.object({
  TENURE_SNAPSHOT_URL: is.bucketUrl.optional(),
  TENURE_SNAPSHOT_SECRET: is.objectName.optional(),
  TENURE_SNAPSHOT_ENDPOINT: is.endpoint.optional(),
  TENURE_SNAPSHOT_REGION: is.objectName.prefault('us-east-1'),
  TENURE_SNAPSHOT_EGRESS_TO: is.peers.optional(),
  TENURE_SNAPSHOT_RETENTION: is.duration('1s', '3650d').prefault('14d'),
  TENURE_SNAPSHOT_MAX_RETENTION: is.duration('1s', '3650d').prefault('365d'),
});

/** A network policy can match an address, or the namespace of a Service, and no other host name. */
function peersAt(endpoint: string): Peer[] {
  const { hostname, port, protocol } = new URL(endpoint);
  const namespace = /^[^.]+\.([^.]+)\.svc(\.|$)/.exec(hostname)?.[1];
  if (namespace) return [{ namespace }];
  const peers = parsePeers(`${hostname}:${port || (protocol === 'http:' ? 80 : 443)}`) ?? [];
  return peers.filter((it) => 'cidr' in it);
}

export function snapshotSettings(env: z.infer<typeof SNAPSHOT_VARIABLES>): SnapshotSettings {
  const { TENURE_SNAPSHOT_URL: url, TENURE_SNAPSHOT_REGION: region } = env;
  const endpoint = env.TENURE_SNAPSHOT_ENDPOINT ?? `https://s3.${region}.amazonaws.com`;
  return {
    retentionMs: env.TENURE_SNAPSHOT_RETENTION,
    maxRetentionMs: env.TENURE_SNAPSHOT_MAX_RETENTION,
    store: url && {
      ...{ ...url, endpoint, region },
      secretName: env.TENURE_SNAPSHOT_SECRET ?? '',
      peers: env.TENURE_SNAPSHOT_EGRESS_TO ?? peersAt(endpoint),
    },
  };
}
