import { readKubeconfig } from '../kubeconfig.js';

const ACTIVE_KEYS = [
  'exec',
  'auth-provider',
  'tokenFile',
  'client-certificate',
  'client-key',
  'certificate-authority',
];
const CONTROL = /[^\P{Cc}\t\r\n]|\p{Cf}/u;

function* textsIn(value: unknown): Generator<string> {
  if (typeof value === 'string') yield value;
  else if (typeof value === 'object' && value !== null) {
    for (const entry of Object.entries(value)) for (const part of entry) yield* textsIn(part);
  }
}

/** Why a kubeconfig that a tenant may have written must not reach an operator's kubectl or terminal. */
export function exportFault(text: string): string | undefined {
  const config = readKubeconfig(text);
  if (typeof config === 'string') return config;
  if ([text, ...textsIn(config)].some((it) => CONTROL.test(it))) return 'has control characters';
  const entries = [...config.users.map(({ user }) => user), ...config.clusters.map(({ cluster }) => cluster)];
  // kubectl follows YAML's merge keys, which this parser leaves as they are.
  const found = [...ACTIVE_KEYS, '<<'].find((key) => entries.some((entry) => key in entry));
  return found && `has "${found}", by which it could run a program or read a file on your machine`;
}
