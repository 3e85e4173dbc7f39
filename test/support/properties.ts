/** The seed and the number of runs of every property test. A failure prints its seed and its smallest case. */
import fc from 'fast-check';

function wholeNumber(name: string, fallback: number, least: number): number {
  const text = process.env[name]?.trim();
  if (!text) return fallback;
  if (!/^-?\d{1,10}$/.test(text) || Number(text) < least) {
    throw new Error(`${name} must be a whole number of at least ${least}, not "${text}"`);
  }
  return Number(text);
}

export const FIXED_SEED = 1;
export const SEED = wholeNumber('TENURE_TEST_SEED', FIXED_SEED, -(2 ** 31));
export const SCALE = wholeNumber('TENURE_TEST_SCALE', 1, 1);

export const runs = (count: number) => ({ seed: SEED, numRuns: count * SCALE });

export function forAll<T>(cases: fc.Arbitrary<T>, holds: (it: T) => void): void {
  fc.assert(fc.property(cases, holds), runs(200));
}
