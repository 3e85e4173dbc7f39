import type { NamespacedRef } from '../../api/objects.js';
import type { Capacity } from '../../api/services/disposition.js';
import type { Plane } from '../../api/services/plane.js';
import { quotaFault, type Admitted } from './admission.js';
import { amountsOf, larger, shortfall, type Reservation } from './capacity.js';
import { usageOf, type Ledger } from './ledger.js';
import { nameFault, notEligible } from './placement.js';
import type { Refusals } from './status.js';

/** A service that its plan admits, and the plane that is to take it. */
export interface Commitment {
  ref: NamespacedRef & { uid: string };
  plane: Plane;
  admitted: Admitted;
  /** The size of its latest revision, if it has one. */
  committed?: Capacity & { instances: number };
}

/** Only a revision proves that a recovered reservation had room. */
function provenPart(
  held: Reservation | undefined,
  committed: Commitment['committed'],
): Reservation | undefined {
  return held?.recovered ? committed && { ...held, ...amountsOf(committed, committed.instances) } : held;
}

function nodeFault({ nodes: needed = 0 }: Admitted, ready: number): Refusals | undefined {
  const detail = `each of its ${needed} instances needs a worker of its own, and the cluster has ${ready} Ready`;
  return needed > ready ? { placed: notEligible('Capacity', detail) } : undefined;
}

/** The reservation that the ledger should hold under `key`, or why there is no room for it. */
export function reserve(
  ledger: Ledger,
  key: string,
  { ref, plane, admitted, committed }: Commitment,
): Reservation | Refusals {
  const { instance, plan } = admitted;
  const entry = ledger.planes[plane.metadata.name];
  if (!entry?.open || entry.generation !== plane.status?.registration?.generation || !entry.inventory) {
    return { placed: notEligible('CapacityInventoryReady', 'the ledger takes no reservation on this plane') };
  }
  const held = ledger.reservations[key];
  const reserved = provenPart(held, committed);
  const usage = usageOf(ledger.reservations, { own: key, name: ref.name, plan: plan.name });
  const refusals = { accepted: quotaFault(usage, plan), placed: nameFault(usage) };
  if (!reserved && (refusals.accepted ?? refusals.placed)) return refusals;

  const crowded = nodeFault(admitted, entry.inventory.nodes);
  if (crowded) return crowded;
  const storageClass = instance.storageClass ?? entry.inventory.defaultStorageClass;
  if (!storageClass) {
    return {
      placed: notEligible('Capacity', 'the plan names no storage class, and the cluster has no default'),
    };
  }
  const wanted = {
    service: { name: ref.name, uid: ref.uid },
    plan: plan.name,
    plane: plane.metadata.name,
    storageClass,
    ...amountsOf(instance, instance.instances),
  };
  const others = Object.entries(ledger.reservations).flatMap(([other, it]) =>
    other !== key && it.plane === wanted.plane ? it : [],
  );
  const room = { inventory: entry.inventory, budgets: plane.spec.storageBudgets ?? [], others };
  const before = reserved?.plane === wanted.plane ? reserved : undefined;
  const short = shortfall(wanted, before, room);
  return short
    ? { placed: notEligible('Capacity', short) }
    : { ...wanted, ...larger(wanted, before && held) };
}
