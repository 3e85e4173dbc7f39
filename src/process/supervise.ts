import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';

// The guards are separate processes in the program's own group, so they work when this process is dead or frozen.
// Descriptor 3 is a pipe from this process, which closes however it ends.
// A `sleep` that is not found would end the program at once, and the program's PATH need not have it.
const GUARDED = `
limit=$1; memory=$2; shift 2
{ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 &
if [ "$limit" != 0 ]; then { PATH=$PATH:/usr/bin:/bin; sleep "$limit"; kill -KILL 0; } >/dev/null 2>&1 3<&- & fi
if [ "$memory" != 0 ]; then ulimit -d "$memory"; fi
exec "$@" 3<&-
`;

type Stream = 'pipe' | 'ignore' | number;

export interface SuperviseOptions {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  stdio: [Stream, Stream, Stream];
  /** The program is killed after this long, whatever has become of this process. */
  limitSeconds?: number;
  /** Allocations beyond this fail. */
  limitMemoryMiB?: number;
}

export interface Supervised {
  child: ChildProcess;
  /** The exit code, or the signal that ended it. */
  ended: Promise<number | NodeJS.Signals>;
  /** Kills the program and all that it started. */
  kill: () => void;
}

/** Starts a program that cannot outlive this process. Its arguments reach it as they are: no shell reads them. */
export function supervise(program: string, args: readonly string[], options: SuperviseOptions): Supervised {
  const { env, cwd, stdio, limitSeconds = 0, limitMemoryMiB = 0 } = options;
  const limits = [limitSeconds, limitMemoryMiB * 1024].map(String);
  const child = spawn('/bin/sh', ['-c', GUARDED, 'supervise', ...limits, program, ...args], {
    env,
    cwd,
    stdio: [...stdio, 'pipe'],
    detached: true,
  });
  let groupEnded = false;
  const kill = () => {
    if (groupEnded || child.pid === undefined) return;
    groupEnded = true;
    try {
      process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The group is empty already.
    }
  };
  child.once('exit', kill);
  const ended = once(child, 'close').then(([code, signal]) => (code ?? signal) as number | NodeJS.Signals);
  return { child, ended, kill };
}
