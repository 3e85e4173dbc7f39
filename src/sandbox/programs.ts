import { existsSync, realpathSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { lock } from 'proper-lockfile';
import which from 'which';
import { Refusal } from '../domain/refusal.js';
import { messageOf } from '../domain/text.js';
import { download } from './download.js';
import { SANDBOX_MARKER } from './folder.js';
import { cacheFolder } from './paths.js';
import { hasReleases, releaseOf, SOURCES, type Program } from './releases.js';

const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda'];
const OTHER_WAYS =
  'With micromamba (https://mamba.readthedocs.io), mamba or conda installed, programs come from conda-forge. ' +
  'Those on PATH are used as they are.';

export type Programs = Record<Program, string>;
export type Progress = (step: string) => void;

/** A sandbox's own `bin` may be on PATH; its links are made anew at each start, so they are followed here. */
function onPath(program: string): string | undefined {
  const found = which.sync(program, { nothrow: true });
  return found && existsSync(join(dirname(found), '..', SANDBOX_MARKER))
    ? realpathSync(found)
    : (found ?? undefined);
}

const prefixOf = (spec: string): string => join(cacheFolder(), spec.replace('=', '-'));
const markerOf = (spec: string): string => join(prefixOf(spec), '.complete');

const specOf = (program: Program): string => `${SOURCES[program].conda}=${SOURCES[program].version}`;
const downloadOf = (program: Program): string =>
  join(cacheFolder(), `${program}-${SOURCES[program].version}-release`, program);

export const hasConda = (): boolean => CONDA_CLIENTS.some(onPath);

function atHand(program: Program): string | undefined {
  const spec = specOf(program);
  const installed = existsSync(markerOf(spec)) ? join(prefixOf(spec), 'bin', program) : undefined;
  return onPath(program) ?? installed ?? (existsSync(downloadOf(program)) ? downloadOf(program) : undefined);
}

/** The path of each program: from PATH, else from the cache, into which it is first fetched if need be. */
export async function findPrograms<P extends Program = Program>(
  progress: Progress,
  wanted = Object.keys(SOURCES) as P[],
): Promise<Record<P, string>> {
  const missing = wanted.filter((program) => !atHand(program));
  if (missing.length > 0 && !hasConda() && !hasReleases()) {
    throw new Refusal(`the sandbox needs ${missing.join(', ')}. ${OTHER_WAYS}`);
  }
  const programs: Partial<Record<P, string>> = {};
  for (const program of wanted) {
    programs[program] =
      atHand(program) ??
      (hasConda()
        ? join(await condaPackage(specOf(program), progress), program)
        : await released(program, progress));
  }
  return programs as Record<P, string>;
}

/** A program without which the sandbox still starts. */
export interface OptionalProgram {
  program: string;
  conda: string;
}

export const canHave = ({ program, conda }: OptionalProgram): boolean =>
  hasConda() || onPath(program) !== undefined || existsSync(markerOf(conda));

export const optionalProgram = async (
  { program, conda }: OptionalProgram,
  progress: Progress,
): Promise<string> => onPath(program) ?? join(await condaPackage(conda, progress), program);

/** Runs `make` unless `proof` exists. Sandboxes that start at the same time take turns. */
async function once(proof: string, make: () => Promise<void>): Promise<void> {
  if (existsSync(proof)) return;
  await mkdir(cacheFolder(), { recursive: true });
  const unlock = await lock(dirname(proof), {
    realpath: false,
    retries: { forever: true, maxTimeout: 1000 },
  });
  try {
    if (!existsSync(proof)) await make();
  } finally {
    await unlock();
  }
}

async function released(program: Program, progress: Progress): Promise<string> {
  const path = downloadOf(program);
  await once(path, async () => {
    const release = releaseOf(program);
    progress(`Fetching ${release.url} into ${cacheFolder()} (once)`);
    await download(release, path).catch((error: unknown) => {
      throw new Refusal(`the sandbox needs ${program}: ${messageOf(error)}. ${OTHER_WAYS}`);
    });
  });
  return path;
}

/** The `bin` folder of a conda-forge package, installed on first use. */
export async function condaPackage(spec: string, progress: Progress): Promise<string> {
  await once(markerOf(spec), () => install(spec, progress));
  return join(prefixOf(spec), 'bin');
}

async function install(spec: string, progress: Progress): Promise<void> {
  const prefix = prefixOf(spec);
  const client = CONDA_CLIENTS.find(onPath) ?? 'micromamba';
  progress(`Fetching ${spec} from conda-forge into ${cacheFolder()} (once)`);
  await rm(prefix, { recursive: true, force: true });
  const args = [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
    spec,
  ];
  const { failed, all, shortMessage } = await execa(client, args, { all: true, reject: false });
  if (failed) {
    const said = all.trim().split('\n').slice(-5).join('\n') || (shortMessage ?? '');
    throw new Refusal(
      `${client} could not install ${spec}. Fix that, or install it yourself, on PATH. It said:\n${said}`,
    );
  }
  await writeFile(markerOf(spec), '');
}
