/** A real S3 server, SeaweedFS, with the certificate of the sandbox's API server. */
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Secrets } from '../api/kinds.js';
import type { StoreKey } from '../domain/snapshot/store.js';
import type { Kube } from '../kube/client.js';
import { Bucket, StoreError } from '../s3/bucket.js';
import { certificateIn, flags, keyIn } from './cluster.js';
import type { Daemon, Daemons } from './daemon.js';
import { OPERATOR_NAMESPACE } from './operator.js';
import { LOOPBACK, stablePorts } from './ports.js';
import { optionalProgram, type Progress } from './programs.js';

export const SEAWEEDFS = { program: 'weed', conda: 'seaweedfs=4.18' };
export const SNAPSHOT_BUCKET = 'snapshots';

const SERVERS = ['master', 'volume', 'filer', 's3'] as const;
const PORTS = SERVERS.flatMap((it) => [`${it}.port`, `${it}.port.grpc`] as const);

export class S3Server {
  daemon?: Daemon;
  readonly endpoint: string;
  /** The file of the CA that its clients must trust. */
  readonly caFile: string;

  private constructor(
    private readonly place: { folder: string; host: string; daemons: Daemons },
    private readonly ports: Record<(typeof PORTS)[number], number>,
    private readonly secret: string,
  ) {
    this.endpoint = `https://${LOOPBACK}:${ports['s3.port']}`;
    this.caFile = certificateIn(place.host);
  }

  /** Chooses its address and its keys. It starts later, so that nothing else waits for its download. */
  static async prepare(place: S3Server['place']): Promise<S3Server> {
    const file = join(place.folder, 'secret');
    await mkdir(join(place.folder, 'data'), { recursive: true, mode: 0o700 });
    if (!existsSync(file)) await writeFile(file, randomBytes(20).toString('hex'), { mode: 0o600 });
    return new S3Server(
      place,
      await stablePorts(join(place.folder, 'ports.json'), PORTS),
      await readFile(file, 'utf8'),
    );
  }

  /** As the guide recommends, it may not list the bucket. */
  async snapshotKey(): Promise<Required<StoreKey>> {
    const ca = await readFile(this.caFile, 'utf8');
    return { accessKeyId: 'tenure-snapshot-writer', secretAccessKey: this.secret.slice(0, 20), ca };
  }

  /** As its administrator. */
  async bucket(name: string): Promise<Bucket> {
    const key = { ...(await this.snapshotKey()), accessKeyId: 'admin', secretAccessKey: this.secret };
    return new Bucket({ endpoint: this.endpoint, region: 'us-east-1', bucket: name }, key);
  }

  /** `buckets` are further ones, each with a key of its own. */
  async start(progress: Progress, buckets: Record<string, StoreKey> = {}): Promise<void> {
    const { folder, host, daemons } = this.place;
    const identity = ({ accessKeyId, secretAccessKey }: StoreKey, actions: string[]) => ({
      ...{ name: accessKeyId, actions },
      credentials: [{ accessKey: accessKeyId, secretKey: secretAccessKey }],
    });
    const identities = [
      identity((await this.bucket('')).key, ['Admin']),
      identity(await this.snapshotKey(), [`Read:${SNAPSHOT_BUCKET}`, `Write:${SNAPSHOT_BUCKET}`]),
      ...Object.entries(buckets).map(([name, key]) =>
        identity(
          key,
          ['Read', 'Write', 'List'].map((it) => `${it}:${name}`),
        ),
      ),
    ];
    const config = join(folder, 'identities.json');
    await writeFile(config, JSON.stringify({ identities }), { mode: 0o600 });
    const settings = {
      ...{ dir: join(folder, 'data'), ip: LOOPBACK, 'ip.bind': LOOPBACK, ...this.ports },
      ...{ 'master.telemetry': false, 'master.electionTimeout': '100ms', 'master.heartbeatInterval': '50ms' },
      ...{ 'master.volumeSizeLimitMB': 256, 'volume.max': 1000, 'volume.preStopSeconds': 0 },
      ...{ s3: true, 's3.config': config, 's3.port.iceberg': 0 },
      ...{ 's3.cert.file': this.caFile, 's3.key.file': keyIn(host) },
    };
    this.daemon = daemons.add({
      name: 'the S3 server',
      program: await optionalProgram(SEAWEEDFS, progress),
      args: ['-logtostderr', 'server', ...flags(settings)],
      logFile: join(folder, 'weed.log'),
      probe: () => Promise.all([SNAPSHOT_BUCKET, ...Object.keys(buckets)].map((name) => this.#create(name))),
      graceMs: 2000,
    });
    await this.daemon.start();
  }

  /** Removes the sockets that SeaweedFS leaves in /tmp. */
  async close(): Promise<void> {
    const sockets = SERVERS.flatMap((it) => [
      `${it}-${this.ports[`${it}.port`]}`,
      `${it}-grpc-${this.ports[`${it}.port.grpc`]}`,
    ]);
    await Promise.all(sockets.map((it) => rm(`/tmp/seaweedfs-${it}.sock`, { force: true })));
  }

  /** SeaweedFS 4.18 holds up writes for 15 s after its first (its issue 8777), so the second shows that it is ready. */
  async #create(name: string): Promise<void> {
    const bucket = await this.bucket(name);
    await bucket.put('', '').catch((error: unknown) => {
      if (!(error instanceof StoreError && error.status === 409)) throw error;
    });
    await bucket.put('ready', 'first');
    await bucket.put('ready', 'second');
    await bucket.delete('ready');
  }
}

const SECRET = 'snapshot-store';

export const snapshotValues = ({ endpoint }: S3Server) => ({
  tenants: { snapshots: { url: `s3://${SNAPSHOT_BUCKET}/tenants`, endpoint, secretName: SECRET } },
});

export async function storeSnapshotKey(kube: Kube, server: S3Server): Promise<void> {
  const { accessKeyId, secretAccessKey, ca } = await server.snapshotKey();
  await kube.put(Secrets, {
    metadata: { namespace: OPERATOR_NAMESPACE, name: SECRET },
    data: {
      AWS_ACCESS_KEY_ID: btoa(accessKeyId),
      AWS_SECRET_ACCESS_KEY: btoa(secretAccessKey),
      'ca.crt': btoa(ca),
    },
  });
}
