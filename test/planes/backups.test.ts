/** @module-tag slow */
import { beforeAll, describe } from 'vitest';
import { ownHub } from '../support/hub.js';
import { createPlan } from '../support/service.js';

import { changes } from './suites/changes.js';
import { operations } from './suites/operations.js';
import { plugin } from './suites/plugin.js';
import { retirement } from './suites/retirement.js';

const hub = ownHub({ bypass: true, values: { registrar: { suspendAfter: '3s', heartbeatTimeout: '20s' } } });
beforeAll(async () => {
  await createPlan(hub.world, 'small');
});

describe('operations', () => operations(hub));
describe('changes', () => changes(hub));
describe('after retirement', () => retirement(hub));
describe('the plugin', () => plugin(hub));
