/** Whether a plane has room. */
import { z } from 'zod';
import type { Capacity } from '../../api/services/disposition.js';
import type { PlaneSpec } from '../../api/services/plane.js';
import { MAX_INSTANCES_PER_PLANE } from '../../api/services/shared.js';
import type { Inventory } from '../plane/observation.js';
import { bytes, formatQuantity, parseQuantity } from '../quantity.js';

/** CPU in thousandths; memory and storage in bytes. */
export const reservation = z.object({
  service: z.object({ name: z.string(), uid: z.string() }),
  plan: z.string(),
  plane: z.string(),
  cpu: z.number(),
  memory: z.number(),
  storage: z.number(),
  storageClass: z.string(),
  /** Taken from a disposition after the ledger had lost it, so others may have reserved without seeing it. */
  recovered: z.literal(true).optional(),
});

export type Reservation = z.infer<typeof reservation>;

type Amounts = Pick<Reservation, 'cpu' | 'memory' | 'storage'>;

const millis = (quantity: string | number | undefined): number => Number(parseQuantity(quantity ?? 0) ?? 0n);

export const amountsOf = ({ cpu, memory, storage }: Capacity, instances = 1): Amounts => ({
  cpu: millis(cpu) * instances,
  memory: bytes(memory) * instances,
  storage: bytes(storage) * instances,
});

/** An instance keeps its size until a smaller revision has been applied, which may never happen. */
export const larger = (a: Amounts, b: Amounts = a): Amounts => ({
  cpu: Math.max(a.cpu, b.cpu),
  memory: Math.max(a.memory, b.memory),
  storage: Math.max(a.storage, b.storage),
});

const cores = (amount: number): string => (amount % 1000 === 0 ? String(amount / 1000) : `${amount}m`);
const size = (amount: number): string => formatQuantity(BigInt(amount) * 1000n);

export const capacityOf = ({ cpu, memory, storage, storageClass }: Reservation): Capacity => ({
  cpu: cores(cpu),
  memory: size(memory),
  storage: size(storage),
  storageClass,
});

export interface Room {
  inventory: Inventory;
  budgets: NonNullable<PlaneSpec['storageBudgets']>;
  /** Those of other services on this plane. */
  others: Reservation[];
}

/** Why the reservation does not fit. Only increases are checked, so a plane that has shrunk blocks no other edit. */
export function shortfall(
  wanted: Reservation,
  reserved: Reservation | undefined,
  { inventory, budgets, others }: Room,
): string | undefined {
  if (!reserved && others.length >= MAX_INSTANCES_PER_PLANE) {
    return `a plane holds at most ${MAX_INSTANCES_PER_PLANE} services`;
  }
  const grows = (resource: keyof Amounts) => wanted[resource] > (reserved?.[resource] ?? 0);
  if (grows('storage') && budgets.length === 0) {
    return "the plane's storage is unknown, since its ProviderProfile has no planeStorageBudget";
  }
  const { storageClass } = wanted;
  const budget = bytes(budgets.find((it) => it.storageClass === storageClass)?.budget);
  const limits = [
    ['cpu', 'CPU on Ready workers', inventory.cpu, others, cores],
    ['memory', 'memory on Ready workers', inventory.memory, others, size],
    [
      'storage',
      `the budget of storage class ${storageClass}`,
      budget,
      others.filter((it) => it.storageClass === storageClass),
      size,
    ],
  ] as const;
  for (const [resource, what, total, sharing, show] of limits) {
    const free = Math.max(0, total - sharing.reduce((sum, it) => sum + it[resource], 0));
    if (grows(resource) && wanted[resource] > free) {
      return `it needs ${show(wanted[resource])} of ${what}, where ${show(free)} of ${show(total)} is free`;
    }
  }
  return undefined;
}
