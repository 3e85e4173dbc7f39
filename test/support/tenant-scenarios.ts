import { ConfigMaps, ListenerSets, ResourceQuotas, Tenants } from '../../src/api/kinds.js';
import type { Proxy } from './proxy.js';
import { forceContinueAsNew } from './continue-as-new.js';
import { createPod, nightAround } from './sleep.js';
import { inside, until, withEnv, withPod, withPodMode, type World } from './world.js';

const resources = { cpu: 4, memory: '8Gi' };

/** Each brings the tenant of its name into one long wait. */
export const tenantScenarios = (
  world: World,
  proxy: Proxy,
): Record<string, (name: string) => Promise<unknown>> => ({
  async ready(name) {
    await world.provision(name, { resources });
    await world.remove(ResourceQuotas, inside(name, `${name}-quota`));
    await world.settle(name);
  },
  async provisioning(name) {
    await world.create(name, withPodMode('manual'));
    await world.reaches(name, 'Provisioning', /roll out/);
  },
  async failed(name) {
    await world.create(name, { resources: { memory: '2Gi' } });
    await world.reaches(name, 'Failed');
    await world.change(name, { resources });
    await world.reaches(name, 'Ready');
    await world.change(name, withPod({ persistence: { volumeClaim: { size: '6Gi' } } }));
    await until(
      'a retry',
      () => world.revisions(name),
      (revisions) => revisions[3] === 'failed',
    );
    await forceContinueAsNew(world.workflow(name));
    await world.settle(name);
  },
  async sleeping(name) {
    await world.provision(name);
    await createPod(world, name, 'synced', name);
    await world.change(name, { sleep: true });
    await world.reaches(name, 'Sleeping');
    await world.change(name, { sleep: false });
    await world.reaches(name, 'Ready');
    await world.change(name, { ...withEnv('asleep'), sleepSchedule: nightAround(Date.now()).sleepSchedule });
    await world.reaches(name, 'Sleeping');
    await world.settle(name);
  },
  async expiring(name) {
    await world.provision(name, { expiresAfter: '90d' });
    await world.change(name, { expiresAfter: '1s', deletionProtection: true });
    await world.reaches(name, 'Ready', /held/);
    await world.change(name, { deletionProtection: false });
    await world.reaches(name, 'Sleeping');
  },
  async expired(name) {
    await world.create(name, { expiresAfter: '5s' });
    await world.gone(name);
    await world.workflow(name).result();
  },
  async protected(name) {
    await world.provision(name, { deletionProtection: true });
    await world.run('kubectl', ['delete', 'validatingadmissionpolicybinding', 'tenant-deletion-protection']);
    await until('the deletion to be admitted', () =>
      world.delete(name).then(
        () => true,
        () => false,
      ),
    );
    await world.reaches(name, 'Deleting', /holds its teardown/);
    await world.settle(name);
  },
  async deleting(name) {
    await world.provision(name);
    await world.make(ConfigMaps, {
      metadata: { ...inside(name), finalizers: ['tenure.test/hold'] },
    });
    await world.delete(name);
    await world.reaches(name, 'Deleting', /held by/);
  },
  async gone(name) {
    const stalled = proxy.hold(
      ({ byHelm, url }) => byHelm && url.includes(`${inside(name).namespace}/statefulsets`),
    );
    await world.create(name);
    await stalled.reached;
    await world.delete(name);
    await stalled.abandoned;
    stalled.release();
    await world.workflow(name).result();
  },
});

/** For a worker that enforces the policy for overrides and uses ListenerSets, after the others. */
export const stricterScenarios = (world: World): Record<string, (name: string) => Promise<unknown>> => ({
  async exempted(name) {
    await world.create(name, withEnv('outside'));
    await world.reaches(name, 'Failed', /policy/);
    await world.edit(
      Tenants,
      { name },
      (it) => (it.metadata.annotations = { 'tenure/overrides-exempt': 'true' }),
    );
    await world.reaches(name, 'Ready');
  },
  async switched(name) {
    const ref = { namespace: 'gateway-system', name: `t-${name}` };
    await until('its ListenerSet', () => world.get(ListenerSets, ref));
    // As the Gateway's controller would.
    await world.edit(
      ListenerSets,
      ref,
      (it) => {
        const since = {
          observedGeneration: it.metadata.generation,
          lastTransitionTime: it.metadata.creationTimestamp,
        };
        it.status = {
          conditions: [{ type: 'Accepted', status: 'True', reason: 'Accepted', message: '', ...since }],
        };
      },
      'status',
    );
    await until(
      'its listener to be replaced',
      () => world.tenant(name),
      ({ status }) => status.phase === 'Ready' && !status.inventory.some(({ kind }) => kind === 'Listener'),
    );
  },
});
