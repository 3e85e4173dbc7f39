import { test } from 'vitest';

/** `npm run test:all`. The gate has twenty minutes, and leaves out slow variants of what it does test. */
export const ALL = Boolean(process.env.TENURE_TEST_ALL);

export const slowTest = test.runIf(ALL);

/** The last of the variants, unless all tests run. */
export const variants = <const T>(all: readonly T[]): T[] => all.slice(ALL ? 0 : -1);
