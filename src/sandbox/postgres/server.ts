/** One real PostgreSQL server on loopback, with all its files in one folder. */
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { Daemon } from '../daemon.js';
import type { Login, Recovery, Store } from '../fakes/postgres-engine.js';
import { packaged } from '../paths.js';
import { LOOPBACK, stablePorts } from '../ports.js';
import { openArchive } from './archive.js';

export interface ServerSpec {
  folder: string;
  /** The folder of PostgreSQL's programs. */
  bin: string;
  /** Of the S3 server, as PEM. */
  storeCa: string;
  hosts: string[];
  onCrash: (error: Error) => void;
}

/** The superuser comes only through the socket, which is in a private folder. */
const HOST_RULES = `local all postgres trust
local replication postgres trust
hostssl all all ${LOOPBACK}/32 scram-sha-256
`;

const walCommand = (verb: string, place: string) => `"$NODE" "$WAL" ${verb} ../${place} %p %f`;

const SETTINGS = {
  ...{ listen_addresses: LOOPBACK, unix_socket_directories: '..', shared_buffers: '16MB', fsync: 'off' },
  ...{ ssl: 'on', ssl_cert_file: '../tls.crt', ssl_key_file: '../tls.key' },
  // As in CloudNativePG, the log is archived at least every 5 minutes.
  ...{ archive_mode: 'on', archive_timeout: '5min', archive_command: walCommand('put', 'archive.json') },
};

const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;
const identifier = (text: string): string => `"${text.replaceAll('"', '""')}"`;

/** PostgreSQL refuses to run as root. In a user namespace it has another ID, and still owns its files. */
const unprivileged = (program: string, args: string[]): [string, string[]] =>
  process.getuid?.() === 0 ? ['unshare', ['--map-user=65534', program, ...args]] : [program, args];

export class PostgresServer {
  #daemon?: Daemon;
  #port = 5432;
  #password?: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(private readonly spec: ServerSpec) {
    this.#env = {
      PATH: `${spec.bin}${delimiter}${process.env.PATH ?? ''}`,
      ...{ NODE: process.execPath, WAL: packaged('dist/sandbox/postgres/wal.js') },
    };
  }

  /** Whether its database has been created or recovered to the end. */
  get hasData(): boolean {
    return existsSync(this.#file('complete'));
  }

  async start({ database, owner }: Login, recovery?: Recovery): Promise<{ port: number; ca: string }> {
    const isNew = !this.hasData;
    if (isNew) await this.#create(recovery);
    this.#port = (await stablePorts(this.#file('ports.json'), ['port'])).port;
    const settings = {
      ...SETTINGS,
      port: this.#port,
      hba_file: this.#file('hba.conf'),
      ...(recovery && recoverySettings(recovery)),
    };
    const options = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
    const [program, args] = unprivileged('postgres', ['-D', this.#file('data'), ...options]);
    const probe = async () => {
      if ((await this.#sql('select pg_is_in_recovery()')) !== 'f') throw new Error('it is recovering');
    };
    const logFile = this.#file('postgres.log');
    this.#daemon = new Daemon(
      { name: 'PostgreSQL', program, args, env: this.#env, logFile, probe, graceMs: 3000 },
      this.spec.onCrash,
    );
    await this.#daemon.start();
    if (isNew && !recovery) {
      await this.#sql(
        `create role ${identifier(owner)} login; create database ${identifier(database)} owner ${identifier(owner)};`,
      );
    }
    await writeFile(this.#file('complete'), '');
    return { port: this.#port, ca: await readFile(this.#file('tls.crt'), 'utf8') };
  }

  async setPassword({ owner, password }: Login): Promise<void> {
    if (password !== this.#password) {
      await this.#sql(`alter role ${identifier(owner)} password ${literal(password)}`);
    }
    this.#password = password;
  }

  async archiveTo(store: Store): Promise<void> {
    const draft = this.#file(crypto.randomUUID());
    await writeFile(draft, JSON.stringify({ ...store, ca: this.spec.storeCa }));
    await rename(draft, this.#file('archive.json'));
  }

  /** It has no log of its own, and so completes only when that is in the archive. */
  async backUp(store: Store, id: string): Promise<void> {
    await this.archiveTo(store);
    const args = [
      '--format=tar',
      '--gzip',
      '--wal-method=none',
      '--checkpoint=fast',
      '--pgdata=-',
      '--no-manifest',
    ];
    const { stdout } = await execa('pg_basebackup', args, {
      ...this.#client(),
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: 2 ** 30,
    });
    await openArchive({ ...store, ca: this.spec.storeCa }).put(`base/${id}.tar.gz`, Buffer.from(stdout));
  }

  async stop(): Promise<void> {
    await this.#daemon?.stop();
  }

  async remove(): Promise<void> {
    await this.stop();
    await rm(this.spec.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  #file = (name: string): string => join(this.spec.folder, name);

  /** The folder's own path may be too long for a socket. */
  #client() {
    const env = { ...this.#env, PGHOST: '/proc/self/cwd', PGPORT: String(this.#port), PGUSER: 'postgres' };
    return { cwd: this.spec.folder, env, extendEnv: false, timeout: 60_000 };
  }

  async #sql(input: string): Promise<string> {
    return (await execa('psql', ['-XAtq', '--set=ON_ERROR_STOP=1'], { ...this.#client(), input })).stdout;
  }

  async #create(recovery?: Recovery): Promise<void> {
    const { hosts, storeCa: ca } = this.spec;
    await this.remove();
    await mkdir(this.#file('data'), { recursive: true, mode: 0o700 });
    await writeFile(this.#file('hba.conf'), HOST_RULES);
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=sandbox -keyout tls.key -out tls.crt';
    const names = `subjectAltName=${hosts.map((it) => `DNS:${it}`).join(',')}`;
    await execa('openssl', [...request.split(' '), '-addext', names], this.#client());
    if (!recovery) {
      const options = [
        '--no-sync',
        '--username=postgres',
        '--locale=C',
        '--encoding=UTF8',
        '--wal-segsize=1',
      ];
      await execa(...unprivileged('initdb', ['-D', 'data', ...options]), this.#client());
      return;
    }
    const origin = { ...recovery.store, ca };
    const input = await openArchive(origin).get(`base/${recovery.backupID}.tar.gz`);
    await execa('tar', ['-xz', '--no-same-owner', '-C', 'data'], { ...this.#client(), input });
    await writeFile(this.#file('origin.json'), JSON.stringify(origin));
    await writeFile(this.#file('data/recovery.signal'), '');
  }
}

const recoverySettings = ({ targetTime, targetImmediate }: Recovery) => ({
  ...{ restore_command: walCommand('get', 'origin.json'), recovery_target_action: 'promote' },
  ...(targetTime && { recovery_target_time: targetTime }),
  ...(targetImmediate && { recovery_target: 'immediate' }),
});
