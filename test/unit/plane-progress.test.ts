import { expect, test } from 'vitest';
import { planeProgress } from '../../src/domain/plane/status.js';

test.for([
  ['Bootstrapping', ['Reconciling']],
  ['Active', []],
  ['Suspended', ['Stalled']],
] as const)('to kstatus, a plane that is %s has the conditions %j', ([phase, types]) => {
  expect(planeProgress({ registration: { phase, generation: 1 } }).map(({ type }) => type)).toEqual(types);
});
