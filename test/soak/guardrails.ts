/** The soak's part for protection, sleep, expiry, exemptions and ListenerSets. */
import { HTTPRoutes, Tenants } from '../../src/api/kinds.js';
import { mergeValues } from '../../src/domain/values.js';
import { hasStatus } from '../../src/kube/errors.js';
import { nightAround, podNames } from '../support/sleep.js';
import { atGateways, inside, untilEqual, type World } from '../support/world.js';
import type { Dice } from './dice.js';

const EXEMPT = 'tenure/overrides-exempt';
const LAPSED = '1s';

/** The tenant may have expired and gone meanwhile. */
export const amend = (world: World, name: string, change: (tenant: any) => object) =>
  world
    .edit(Tenants, { name }, (tenant) => Object.assign(tenant, mergeValues(tenant, change(tenant))))
    .catch(async (error: unknown) => {
      if (await world.tenant(name)) throw error;
    });

export function stirGuardrails(world: World, name: string, dice: Dice) {
  const toggle = (field: string, value: unknown) => () =>
    amend(world, name, ({ spec }) => ({ spec: { [field]: spec[field] ? undefined : value } }));
  const route = { metadata: inside(name, 'web'), spec: { parentRefs: [atGateways('apps')] } };
  return dice.pick([
    toggle('sleep', true),
    toggle('sleep', true),
    toggle('sleepSchedule', nightAround(Date.now()).sleepSchedule),
    toggle('deletionProtection', true),
    toggle('expiresAfter', LAPSED),
    () =>
      amend(world, name, ({ metadata }) => ({
        metadata: { annotations: { [EXEMPT]: String(metadata.annotations?.[EXEMPT] !== 'true') } },
      })),
    // Its namespace may be going.
    async () => {
      if (!(await world.tenant(name))?.status?.appsDomain) return;
      await world.kube.put(HTTPRoutes, route).catch((error: unknown) => {
        if (!hasStatus(error, 403, 404)) throw error;
      });
    },
  ])?.();
}

export async function deleteTenant(world: World, name: string) {
  await amend(world, name, () => ({ spec: { deletionProtection: false } }));
  await world.delete(name);
}

/** Whether it is still there, once it is as its spec says. */
export async function settleTenant(world: World, { metadata: { name }, spec }) {
  if (spec.expiresAfter === LAPSED && !spec.deletionProtection) return world.gone(name).then(() => false);
  const asleep = Boolean(spec.sleep ?? spec.sleepSchedule);
  const { status } = await world.reaches(name, asleep ? 'Sleeping' : 'Ready');
  await untilEqual(`the pods of ${name}`, () => podNames(world, name), asleep ? [] : [`${name}-0`]);
  if (!status.appsDomain) return true;
  const routes = async () =>
    (await world.kube.list(HTTPRoutes, { namespace: inside(name).namespace })).length;
  const copies = status.inventory.some(({ kind }) => kind === 'ListenerSet') ? 2 : 1;
  await untilEqual(
    `the routes of ${name}`,
    routes,
    (await world.get(HTTPRoutes, inside(name, 'web'))) ? copies : 0,
  );
  return true;
}

export const guardrailsOf = ({ metadata, spec, status }) => ({
  name: metadata.name,
  deleted: metadata.deletionTimestamp,
  generation: status?.observedGeneration,
  protected: spec.deletionProtection,
  ...{ phase: status?.phase, ...status?.expiry },
});

/** A deadline that has moved, or a deletion that nobody asked for and no grace ended in. */
export function breaksGuardrails(before, after, asked: Set<string>) {
  const moved = before.deleteAt && after.deleteAt && before.deleteAt !== after.deleteAt;
  const putOff = before.stage === 'Grace' && after.stage === 'Final' && after.deleteAt > before.deleteAt;
  if (moved && !putOff && before.generation === after.generation) return true;
  if (before.deleted || !after.deleted || asked.has(after.name)) return false;
  // A watch that has to list again skips states, and a teardown's status no longer has the expiry.
  const [{ stage, deleteAt }, due] =
    after.phase === 'Deleting' ? [before, ['Grace', 'Final']] : [after, ['Final']];
  return [after.protected, !due.includes(stage), after.deleted < deleteAt].includes(true);
}
