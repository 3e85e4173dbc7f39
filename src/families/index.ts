import type { FamilyAdapter } from './adapter.js';
import { postgresql } from './postgresql/engine.js';

/** Each needs its rights in `deploy/runner`. */
export const ADAPTERS: readonly FamilyAdapter[] = [postgresql];

export const adapterFor = (family: string): FamilyAdapter | undefined =>
  ADAPTERS.find((it) => it.family === family);
