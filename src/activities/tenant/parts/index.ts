import type { PartName } from '../../../domain/tenant/parts.js';
import type { Platform } from '../../../domain/tenant/platform.js';
import { pods, release, restart, sleep, stuckPods } from './control-plane.js';
import { api, apps, formerExposure } from './exposure.js';
import { namespace } from './namespace.js';
import { network } from './network.js';
import type { TenantPart } from './part.js';
import { limitRange, quota } from './quota.js';
import { snapshot } from './snapshot.js';
import { synced } from './synced.js';

export const TENANT_PARTS: Record<Exclude<PartName, 'release'>, TenantPart> & { release: typeof release } = {
  namespace,
  sleep,
  network,
  synced,
  snapshot,
  quota,
  limitRange,
  api,
  apps,
  release,
  pods,
  stuckPods,
  restart,
  formerExposure,
};

export const partWatches = (platform: Platform) =>
  Object.values(TENANT_PARTS).flatMap((part) => part.watches?.(platform) ?? []);
