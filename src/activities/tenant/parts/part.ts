import type { ObservedItem } from '../../../domain/tenant/inventory.js';
import type { LiveTenant, Outcome, Part } from '../../../domain/tenant/observation.js';
import type { PartWatch } from '../../../domain/tenant/part-watch.js';
import type { Platform } from '../../../domain/tenant/platform.js';
import { plain, some } from '../../../domain/text.js';
import type { StepContext, TenantContext } from '../context.js';
import type { ControlPlane } from '../observe-control-plane.js';

/** What one observation reads once, for several parts. */
export interface Shared {
  controlPlane: Promise<ControlPlane>;
  inventory: Promise<ObservedItem[]>;
  deletionAwaits: LiveTenant['deletionAwaits'];
}

/** One component of a tenant. Its row in `domain/tenant/parts.ts` gives its order and its messages. */
export interface TenantPart {
  /** It writes nothing. If the API server refuses a read, the part is `Blocked`. */
  observe: (context: TenantContext, shared: Shared) => Promise<Part>;
  /** Brings it in sync. It may run twice, or late, so it reads the current state itself. */
  reconcile: (context: StepContext) => Promise<Outcome>;
  watches?: (platform: Platform) => PartWatch[];
}

export const IN_SYNC: Part = { state: 'InSync' };

export const blocked = (message: string): Part => ({ state: 'Blocked', message: plain(message) });

export const invalid = ([...faults]: Iterable<string>): Part | undefined =>
  faults.length > 0 ? { state: 'Invalid', message: plain(some(faults)) } : undefined;
