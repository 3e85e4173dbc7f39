/** Changes an instance's password, which never leaves the cluster. */
import { messageOf } from '../domain/text.js';
import { KubeError } from '../kube/errors.js';
import type { Audience } from '../protocol/instructions.js';
import { brief, type InstanceStore } from './instance-store.js';

/** Returns whether a rotation has just been completed. */
export async function serveRotation(store: InstanceStore, trust: Audience): Promise<boolean> {
  if (!store.engine) return false;
  const { adapter, home } = store.engine;
  const order = await store.instruction('rotation', trust);
  if (order.type !== 'Rotation' || order.name === store.state.rotation?.name) return false;
  const { name } = order;
  if (!(await adapter.observe(store.kube, home))) {
    await store.note({ rotation: { name, fault: 'the instance has no engine' } });
    return false;
  }
  try {
    if (!(await adapter.rotate(store.kube, home, name))) return false;
  } catch (error) {
    if (!(error instanceof KubeError) || error.transient) throw error;
    await store.note({ rotation: { name, fault: brief(messageOf(error)) } });
    return false;
  }
  await store.note({ rotation: { name } });
  return true;
}
