import type { Running } from '../../watches/group.js';

/** A watch of its own, and the gauges that follow from what it knows. */
export interface Survey {
  watch: Running;
  report(now: number): void;
}
