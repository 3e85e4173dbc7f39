/** Detaches or destroys an instance. Either leaves a fence, which is final, and a receipt. */
import { Namespaces } from '../api/kinds.js';
import { refused, verify, type Audience, type InstanceRef } from '../protocol/instructions.js';
import { follow } from './apply.js';
import { closePublication } from './backups.js';
import type { InstanceStore } from './instance-store.js';
import type { Challenges } from './challenges.js';

/** Returns whether nothing is left to do or to report. */
export async function keepFence(store: InstanceStore, policy: 'Retain' | 'Delete'): Promise<boolean> {
  const { records, state } = store;
  await store.write(records.fence, { policy });
  await store.refuse(refused('Detached', 'the instance has been fenced, and takes no further instruction'));
  if (policy === 'Retain') {
    await store.write(records.receipt, { outcome: 'Retained', publication: await closePublication(store) });
    return true;
  }
  const remains = state.claim && (await store.namespace(state.claim.namespace));
  await store.write(records.receipt, { outcome: remains ? 'Destroying' : 'Destroyed' });
  return !remains;
}

/** Deletes the namespace first, while the order is fresh: a fence written earlier would authorize it for ever. */
async function destroy(store: InstanceStore, subject: InstanceRef): Promise<boolean> {
  const namespace = await store.namespace(subject.namespace);
  if (namespace && !store.owns(namespace)) {
    await store.refuse(refused('ForeignNamespace', `namespace ${subject.namespace} is not this instance's`));
    return false;
  }
  if (namespace && !namespace.metadata.deletionTimestamp) await store.kube.delete(Namespaces, namespace);
  return keepFence(store, 'Delete');
}

/** Returns whether nothing is left to do or to report. */
export async function serveEnd(
  store: InstanceStore,
  token: string,
  trust: Audience,
  challenges: Challenges,
): Promise<boolean> {
  const order = await verify(token, trust, store.id);
  switch (order.type) {
    case 'Detach':
      return keepFence(store, 'Retain');
    case 'Deletion':
      if (order.challenge && challenges.redeem(store.id, order.challenge)) {
        return destroy(store, order.subject);
      }
      await (order.challenge
        ? store.refuse(refused('Expired', 'the grant answers no challenge that is still open'))
        : store.note({ challenge: challenges.issue(store.id, token), refusal: undefined }));
      break;
    case 'Archive':
    case 'Backup':
    case 'Binding':
    case 'Restore':
    case 'RestoreToTime':
    case 'Rotation':
    case 'Revision':
      await store.refuse(refused('NotUnderstood', 'it is not an order to end'));
      break;
    case 'Refused':
      await store.refuse(order);
  }
  await follow(store);
  return false;
}
