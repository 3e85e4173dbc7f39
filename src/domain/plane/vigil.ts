/** What the probes of a plane remember from one look to the next. All its times are the hub's. */
import { findCondition } from '../conditions.js';
import type { Findings } from './health.js';

export interface Vigil {
  /** When something was last changed on purpose. Looks are frequent after that, and then thin out. */
  stirredAt: number;
  /** The last beat that was seen; empty for no report. */
  beat?: string;
  /** When it was seen to change. */
  beatAt?: number;
  failingSince?: number;
}

const SHORTEST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 15_000;
const FAILING_PAUSE_MS = 5000;
const WHOLE_LOOK_MS = 55_000;

/** A report may be of any age, so the first sight of one proves nothing; what was recorded stands for a while. */
export function hear(vigil: Vigil, beat: string, known: Findings, now: number): Vigil {
  const wasFresh = findCondition(known.conditions, 'RunnerHeartbeatFresh', 'True') !== undefined;
  const alive = vigil.beat === undefined ? wasFresh : beat !== '' && beat !== vigil.beat;
  return { stirredAt: vigil.stirredAt, beat, beatAt: alive ? now : vigil.beatAt };
}

export const isFresh = ({ beatAt = -Infinity }: Vigil, timeoutMs: number, now: number): boolean =>
  now < beatAt + timeoutMs;

/** A connection that has worked gets the benefit of the doubt for `suspendAfterMs`. */
export const isDown = (
  { failingSince = Infinity }: Vigil,
  known: Findings,
  suspendAfterMs: number,
  now: number,
): boolean =>
  !findCondition(known.conditions, 'ConnectorHealthy', 'True') || now >= failingSince + suspendAfterMs;

/** On a plane that has been quiet for a while, the runner's report alone will do for three looks in four. */
export const mayGlance = ({ stirredAt }: Vigil, lookedAt: number, now: number): boolean =>
  now - stirredAt > WHOLE_LOOK_MS && now - lookedAt < WHOLE_LOOK_MS;

export function pauseMs(
  vigil: Vigil,
  limits: { heartbeatMs: number; timeoutMs: number; suspendAfterMs: number },
  now: number,
): number {
  const { stirredAt, beatAt = Infinity, failingSince } = vigil;
  const turningPoint =
    failingSince === undefined ? beatAt + limits.timeoutMs : failingSince + limits.suspendAfterMs;
  const pause = Math.min(
    (now - stirredAt) / 4,
    limits.heartbeatMs,
    failingSince === undefined ? LONGEST_PAUSE_MS : FAILING_PAUSE_MS,
    turningPoint > now ? turningPoint - now : Infinity,
  );
  return Math.max(pause, SHORTEST_PAUSE_MS);
}
