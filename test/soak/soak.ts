import { expect, onTestFinished, test } from 'vitest';
import type { Hub } from '../support/hub.js';
import { createBucket } from '../support/operation.js';
import { TenantSite } from '../support/tenant-site.js';
import { auditDoubles, auditLeaks, auditTenantEnd, auditTenants, settle } from './audit.js';
import { Churn } from './churn.js';
import { Dice } from './dice.js';
import { faults } from './faults.js';
import { memberOf } from './members.js';
import { snapshotted } from './snapshots.js';
import { witness } from './witness.js';

/** The hub needs these, an S3 server, and the plan `small`. Short timers let planes retire, tenants expire, and Helm's leases run out. */
export const SOAK_SETTINGS = {
  SERVICES_REVOCATION_GRACE: '10s',
  TENURE_HELM_TIMEOUT: '15s',
  TENURE_EXPIRY_GRACE: '20s',
};

const REPORT_EVERY = 25;
/** In a shorter run, a kind of fault may meet nothing by chance. */
const EVERY_KIND_FROM = 200;

/** Each kind of fault comes once in every sixteen. One that met nothing does not count. A Tenant is a second plane. */
export function soak(hub: Hub, seed: string, count: number) {
  test(
    `${count} faults with seed ${seed} leave no leak, no double and no moved deadline`,
    async () => {
      const startWorker = hub.startWorker.bind(hub);
      let starts = 0;
      const settings = () => ({ ...SOAK_SETTINGS, TENURE_APPS_LISTENER_SETS: String(++starts % 6 >= 3) });
      const rig = { ...hub, startWorker: (env = {}) => startWorker({ ...settings(), ...env }) };
      await hub.restartWorker(SOAK_SETTINGS);
      const site = await hub.active('churn');
      const virtual = [await new TenantSite(hub.world, 'churn-virtual', 'virtual').open('real')];
      const churn = new Churn(hub, [site, ...virtual], new Dice(`${seed}/churn`));
      for (const it of virtual) await churn.grant(it).then(() => it.reaches('Active'));
      for (const { project } of churn.sites) await createBucket(hub.world, project);
      await churn.claims.open();
      const members = await Promise.all(
        virtual.map((it) => memberOf(hub.world, it, new Dice(`${seed}/members`))),
      );
      await hub.stack.s3?.start(() => undefined);
      const rewound = await snapshotted(hub, new Dice(`${seed}/snapshots`));
      const ending = new AbortController();
      onTestFinished(() => ending.abort());
      const { wrongs, phases } = witness(hub.world, churn, ending.signal);
      const dice = new Dice(seed);

      const kinds = Object.entries(faults(rig, site, dice, churn));
      const injected = Object.fromEntries(kinds.map(([name]) => [name, 0]));
      const deck = dice.deal(kinds);
      for (let done = 0; done < count;) {
        const [name, inject] = deck.next().value;
        if (!(await inject())) continue;
        injected[name] += 1;
        done += 1;
        if (done % REPORT_EVERY === 0) console.log(`${done} of ${count} faults`);
        for (const it of [...members, rewound]) await it.stir();
      }

      await settle(hub, churn);
      for (const member of members) await member.audit();
      const found = await rewound.audit();
      for (const it of [site, ...virtual]) {
        const tenant = it instanceof TenantSite ? await it.cluster() : hub.tenant;
        found[it.project] = {
          ...(await auditDoubles(hub, it)),
          ...(await auditLeaks({ ...hub, tenant }, it, churn)),
        };
      }
      await churn.claims.audit();
      await auditTenants(hub, churn);
      for (const it of virtual) await auditTenantEnd(hub, it);
      expect(wrongs).toEqual([]);
      console.log(
        JSON.stringify({ seed, injected, tenants: churn.specs.size, ...found, phases: [...phases] }),
      );
      const missed = Object.keys(injected).filter((name) => injected[name] === 0);
      if (count >= EVERY_KIND_FROM) expect(missed, 'the kinds of fault that never met anything').toEqual([]);
    },
    600_000 + count * 60_000,
  );
}
