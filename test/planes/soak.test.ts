/** @module-tag slow */
import { beforeAll } from 'vitest';
import { soak } from '../soak/soak.js';
import { ownHub } from '../support/hub.js';
import { createPlan } from '../support/service.js';

const hub = ownHub({
  bypass: true,
  s3: true,
  values: { registrar: { suspendAfter: '3s', heartbeatTimeout: '20s' } },
});
beforeAll(async () => {
  await createPlan(hub.world, 'small');
});

soak(hub, 'gate', 16);
