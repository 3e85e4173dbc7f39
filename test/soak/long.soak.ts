/** `npm run soak`, with `TENURE_SOAK_SEED` and `TENURE_SOAK_FAULTS`. */
import { beforeAll } from 'vitest';
import { ownHub } from '../support/hub.js';
import { createPlan } from '../support/service.js';
import { soak } from './soak.js';

const { TENURE_SOAK_SEED: seed = String(Date.now()), TENURE_SOAK_FAULTS: count = '200' } = process.env;
if (!/^[1-9]\d*$/.test(count)) throw new Error('TENURE_SOAK_FAULTS must be a whole number, from 1');

const hub = ownHub({
  bypass: true,
  expose: true,
  s3: true,
  values: { registrar: { suspendAfter: '3s', heartbeatTimeout: '20s' } },
});
beforeAll(async () => {
  await createPlan(hub.world, 'small');
});

soak(hub, seed, Number(count));
