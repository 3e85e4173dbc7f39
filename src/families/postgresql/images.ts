/** CloudNativePG's own images. The `system` ones have Barman, which the built-in backups need. */
const REPOSITORY = 'ghcr.io/cloudnative-pg/postgresql';

/** By major version: the first minor release with a tag for Debian 13, and the one of CloudNativePG 1.29.2. */
const MINORS: Partial<Record<string, { first: number; pinned: number }>> = {
  14: { first: 19, pinned: 23 },
  15: { first: 14, pinned: 18 },
  16: { first: 10, pinned: 14 },
  17: { first: 6, pinned: 10 },
  18: { first: 0, pinned: 4 },
};

export function imageOf(engineVersion: string): string {
  const [, major = '', given] = /^(\d+)(?:\.(\d+))?$/.exec(engineVersion) ?? [];
  const { first = 0, pinned } = MINORS[major] ?? {};
  const minor = given === undefined ? pinned : Number(given);
  if (Number(major) < 14 || (minor ?? 0) < first) return `${REPOSITORY}:${engineVersion}`;
  return `${REPOSITORY}:${minor === undefined ? major : `${major}.${minor}`}-system-trixie`;
}
