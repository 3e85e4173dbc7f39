/** @module-tag slow */
import { beforeAll, describe } from 'vitest';
import { freePort } from '../../src/sandbox/ports.js';
import { ownHub } from '../support/hub.js';
import { createPlan } from '../support/service.js';
import { archive } from './suites/archive.js';
import { changes } from './suites/changes.js';
import { operations } from './suites/operations.js';
import { plugin } from './suites/plugin.js';
import { retirement } from './suites/retirement.js';

const metrics = `127.0.0.1:${await freePort()}`;
const hub = ownHub({
  bypass: true,
  env: { TENURE_METRICS_ADDRESS: metrics },
  values: { registrar: { suspendAfter: '3s', heartbeatTimeout: '20s' } },
});
beforeAll(async () => {
  await createPlan(hub.world, 'small');
});

describe('operations', () => operations(hub));
describe('changes', () => changes(hub));
describe('the archive', () => archive(hub, metrics));
describe('after retirement', () => retirement(hub));
describe('the plugin', () => plugin(hub));
