/** Prints a figure beside its target, and says whether it holds. */
export function figure(what: string, value: number, unit: string, atMost?: number): void {
  const shown = Number.isInteger(value) ? String(value) : value.toFixed(2);
  const verdict = atMost === undefined ? '' : `at most ${atMost}: ${value <= atMost ? 'met' : 'MISSED'}`;
  console.log(`${what.padEnd(58)}${shown.padStart(8)} ${unit.padEnd(6)} ${verdict}`.trimEnd());
}

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

export function spread(samples: number[]): { median: number; worst: number } {
  const sorted = samples.toSorted((a, b) => a - b);
  return { median: sorted[Math.floor(sorted.length / 2)] ?? NaN, worst: sorted.at(-1) ?? NaN };
}

export const named = (prefix: string, count: number): string[] =>
  Array.from({ length: count }, (_, index) => `${prefix}-${index + 1}`);
