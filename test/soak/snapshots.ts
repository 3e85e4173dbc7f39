/** A tenant whose objects are snapshotted and restored while the faults go on. */
import { expect } from 'vitest';
import { Pods, Secrets, TenantRestores, TenantSnapshots } from '../../src/api/kinds.js';
import { hasEnded } from '../../src/domain/snapshot/progress.js';
import type { Rig } from '../support/isolated.js';
import { keysOf, operators, storeOf } from '../support/snapshot-stack.js';
import { namespaceOf, until, untilEqual } from '../support/world.js';
import type { Dice } from './dice.js';

const TENANT = 'rewound';
const KEYS = ['a', 'b', 'c'].map((it) => `/registry/configmaps/default/${it}`);

export async function snapshotted(rig: Rig, dice: Dice) {
  const { world } = rig;
  const own = operators(rig);
  const restores = (): Promise<any[]> => world.kube.list(TenantRestores, { namespace: own.namespace });
  const snapshots = async () => (await own.list()).filter(({ spec }) => spec.tenantName === TENANT);
  const write = async (text: string) =>
    (await keysOf(rig, TENANT)).replace(Object.fromEntries(KEYS.map((it) => [it, btoa(text)])));
  const open = async () =>
    [...(await snapshots()), ...(await restores())].filter(({ status }) => !hasEnded(status));
  async function confirm() {
    for (const { metadata, status } of await restores()) {
      if (status.phase === 'AwaitingConfirmation') await own.confirm(metadata.name);
    }
  }
  await world.provision(TENANT);
  await write('first');
  let count = 0;

  return {
    async stir() {
      await confirm();
      if ((await open()).length > 0) return;
      const metadata = own.ref(`${TENANT}-${++count}`);
      const from = dice.pick((await snapshots()).filter(({ status }) => status.phase === 'Completed'));
      if (from && dice.below(2) === 0) {
        await world.make(TenantRestores, { metadata, spec: { snapshotName: from.metadata.name } });
        return;
      }
      await write(metadata.name);
      await world.make(TenantSnapshots, { metadata, spec: { tenantName: TENANT } });
    },

    /** All have ended, the tenant runs and is whole, and nothing is left on the host or in the store. */
    async audit() {
      await untilEqual('the open snapshots and restores', () => confirm().then(open), []);
      await until(
        'the tenant to be let go',
        () => world.reaches(TENANT, 'Ready'),
        ({ status }) => !status.restore,
      );
      const keys = await (await keysOf(rig, TENANT)).read();
      expect(KEYS.map((it) => keys[it])).toEqual(KEYS.map(() => keys[KEYS[0] ?? ''] ?? 'missing'));
      const namespace = namespaceOf(TENANT);
      for (const [kind, labelSelector] of [
        [Pods, 'tenure.dev/restore'],
        [Secrets, 'tenure.dev/restore'],
        [Secrets, 'vcluster.loft.sh/snapshot-request'],
      ] as any) {
        await untilEqual(labelSelector, () => world.kube.list(kind, { namespace, labelSelector }), []);
      }
      const taken = await snapshots();
      await world.destroy(TENANT);
      for (const it of taken) {
        await world.remove(TenantSnapshots, it.metadata);
        await own.gone(it.metadata.name);
        if (it.status.archive) {
          expect(await (await storeOf(rig, it)).present()).toEqual([false, false, false]);
        }
      }
      const phases = (all: any[]) => all.map(({ status }) => status.phase[0]).join('');
      return { snapshots: phases(taken), restores: phases(await restores()) };
    },
  };
}
