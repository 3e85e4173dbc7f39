/** Where the vCluster chart comes from. */
import { access, chmod, cp, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { create, extract } from 'tar';
import { Refusal } from '../domain/refusal.js';
import { resolveVersion, type ChartIdentity } from '../domain/rollout/revision.js';
import { messageOf } from '../domain/text.js';
import type { StoredSource } from '../kube/fleet-records.js';
import { contentDigest, digestOf, isWhole, readOwnCopy, type Chart } from './chart.js';
import { HelmError } from './command.js';
import { withoutLogin, type ChartPuller } from './puller.js';
import { newFolder } from './scratch.js';

export type ChartSource = { type: 'oci' | 'repository'; url: string } | { type: 'local'; path: string };

export interface Charts {
  readonly identity: ChartIdentity;
  /** What opens this source again, after the settings have moved on. */
  readonly stored: StoredSource;
  /** A version that is `undefined` means the default. */
  load(version: string | undefined): Promise<Chart>;
}

export interface ChartSettings {
  source: ChartSource;
  defaultVersion: string;
}

const CHART_NAME = 'vcluster';

/** It needs neither Helm nor the network. */
export const identify = async (
  { source, defaultVersion }: ChartSettings,
  scratch: string,
): Promise<ChartIdentity> =>
  source.type === 'local'
    ? (await openLocal(source.path, defaultVersion, scratch)).identity
    : remoteIdentity(source.url, defaultVersion);

export function openCharts(puller: ChartPuller, settings: ChartSettings, scratch: string): Promise<Charts> {
  const { source } = settings;
  return source.type === 'local'
    ? openLocal(source.path, settings.defaultVersion, scratch)
    : Promise.resolve(remoteCharts(puller, { ...settings, source }));
}

/** Opens a source again from its record. */
export const reopenCharts = (
  puller: ChartPuller,
  stored: StoredSource,
  defaultVersion: string,
  scratch: string,
): Promise<Charts> =>
  stored.type === 'local'
    ? localCharts(stored.archive, defaultVersion, scratch)
    : openCharts(puller, { source: stored, defaultVersion }, scratch);

async function openLocal(path: string, defaultVersion: string, scratch: string): Promise<Charts> {
  try {
    return await localCharts(await pack(path, scratch), defaultVersion, scratch);
  } catch (error) {
    throw new Refusal(
      `VCLUSTER_CHART_REF is not an oci:// or https:// address, and ${path} is not a chart: ${messageOf(error)}`,
    );
  }
}

async function copyChart(location: string, folder: string): Promise<void> {
  if ((await stat(location)).isFile()) return extract({ file: location, cwd: folder, strip: 1 });
  // A folder that was named by mistake may be huge.
  await access(join(location, 'Chart.yaml'));
  // A mounted ConfigMap is made of links.
  await cp(location, folder, { recursive: true, dereference: true });
  // The copy of a read-only folder could not be emptied.
  for (const entry of await readdir(folder, { recursive: true })) await chmod(join(folder, entry), 0o700);
}

async function unpack(archive: string, scratch: string): Promise<string> {
  const path = await newFolder(scratch, 'chart-');
  extract({ cwd: path, strip: 1, sync: true }).end(Buffer.from(archive, 'base64'));
  return path;
}

/** In base64. */
async function pack(location: string, scratch: string): Promise<string> {
  const path = await newFolder(scratch, 'source-');
  await copyChart(location, path);
  const archive = await create(
    { cwd: path, gzip: true, portable: true, noMtime: true, prefix: CHART_NAME },
    await readdir(path),
  ).concat();
  await rm(path, { recursive: true });
  return archive.toString('base64');
}

/** A local chart also serves as the default version, whatever its own version is. */
async function localCharts(archive: string, defaultVersion: string, scratch: string): Promise<Charts> {
  const path = await unpack(archive, scratch);
  const id = await contentDigest(path);
  let chart = await readOwnCopy(path);
  async function wholeCopy(): Promise<Chart> {
    if (!(await isWhole(chart))) chart = await readOwnCopy(await unpack(archive, scratch));
    return chart;
  }
  const identity = { id, defaultVersion, localVersion: chart.version };
  return {
    identity,
    stored: { type: 'local', archive },
    load: (version) =>
      resolveVersion(identity, version) === chart.version
        ? wholeCopy()
        : Promise.reject(
            new Refusal(
              `chart version ${version ?? ''} is not available: the operator has only a local chart, of version ${chart.version}; correct or remove spec.vcluster.version`,
            ),
          ),
  };
}

const remoteIdentity = (url: string, defaultVersion: string): ChartIdentity => ({
  id: digestOf(withoutLogin(url)),
  defaultVersion,
});

function remoteCharts(
  puller: ChartPuller,
  { source, defaultVersion }: ChartSettings & { source: Exclude<ChartSource, { type: 'local' }> },
): Charts {
  const where = source.type === 'oci' ? { chart: source.url } : { chart: CHART_NAME, repository: source.url };
  const url = withoutLogin(source.url);
  return {
    identity: remoteIdentity(source.url, defaultVersion),
    stored: source,
    load: (version = defaultVersion) =>
      puller.pull({ ...where, version }).catch((error: unknown) => {
        if (!(error instanceof HelmError)) throw error;
        const fix = version === defaultVersion ? 'VCLUSTER_CHART_VERSION' : 'spec.vcluster.version';
        throw new Refusal(
          `cannot get chart version ${version} from ${url}; check ${fix} and VCLUSTER_CHART_REF. Helm said: ${error.message}`,
        );
      }),
  };
}
