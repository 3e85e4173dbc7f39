import { beforeAll, describe } from 'vitest';
import { soak } from '../soak/soak.js';
import { ownHub } from '../support/hub.js';
import { makePlan } from '../support/service.js';
import { ALL } from '../support/tiers.js';
import { drill } from './suites/drill.js';
import { operations } from './suites/operations.js';
import { retirement } from './suites/retirement.js';
import { secrets } from './suites/secrets.js';

const hub = ownHub({ bypass: true, values: { registrar: { suspendAfter: '3s', heartbeatTimeout: '20s' } } });
beforeAll(async () => {
  await makePlan(hub.world, 'small');
});

describe('the drill', () => drill(hub));
describe('operations', () => operations(hub));
describe('after retirement', () => retirement(hub));
// It searches what the others have left.
describe('secrets', () => secrets(hub));
// After that search, since it wipes the histories.
describe('the soak', () => soak(hub, 'gate', 11, ALL));
