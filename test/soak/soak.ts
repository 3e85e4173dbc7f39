import { expect, onTestFinished, test } from 'vitest';
import type { Hub } from '../support/hub.js';
import { makeBucket } from '../support/operation.js';
import { auditDoubles, auditLeaks, settle } from './audit.js';
import { Churn } from './churn.js';
import { Dice } from './dice.js';
import { faults } from './faults.js';
import { witness } from './witness.js';

/** The hub needs these, and the plan `small`. Short timers let planes retire, and Helm's claims run out. */
export const SOAK_SETTINGS = { SERVICES_REVOCATION_GRACE: '10s', TENURE_HELM_TIMEOUT: '15s' };

/** Each kind of fault comes once in every eleven. One that met nothing does not count. */
export function soak(hub: Hub, seed: string, count: number) {
  test(
    `${count} faults with seed ${seed} leave no leak, no double and no moved deadline`,
    async () => {
      const startWorker = hub.startWorker.bind(hub);
      const rig = { ...hub, startWorker: () => startWorker(SOAK_SETTINGS) };
      await hub.restartWorker(SOAK_SETTINGS);
      const site = await hub.active('churn');
      await makeBucket(hub.world, site.project);
      const ending = new AbortController();
      onTestFinished(() => ending.abort());
      const { wrongs, phases } = witness(hub.world, site.project, ending.signal);
      const churn = new Churn(hub, site, new Dice(`${seed}/churn`));
      const dice = new Dice(seed);

      const injected: Record<string, number> = {};
      const deck = dice.deal(Object.entries(faults(rig, site, dice, churn.stir.bind(churn))));
      for (let done = 0; done < count;) {
        const [name, inject] = deck.next().value;
        if (!(await inject())) continue;
        injected[name] = (injected[name] ?? 0) + 1;
        done += 1;
      }

      await settle(hub, site, churn);
      const found = { ...(await auditDoubles(hub, site)), ...(await auditLeaks(hub, site, churn)) };
      expect(wrongs).toEqual([]);
      console.log(
        JSON.stringify({ seed, injected, tenants: churn.specs.size, ...found, phases: [...phases] }),
      );
    },
    600_000 + count * 60_000,
  );
}
