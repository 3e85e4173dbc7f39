import { endingOf, mayGo } from '../../domain/service/ending.js';
import type { ServiceObservation } from '../../domain/service/observation.js';
import { quick } from '../activities.js';
import { AT_ONCE, type Pause } from '../loop.js';
import { ResourceRun, type ResourceInput } from '../resource-run.js';
import { end, outlive } from './end.js';
import { place } from './place.js';
import { SERVICE, type ServiceRun } from './run.js';
import { serve } from './serve.js';

/** A managed service's whole life: admit it, place it, keep its instance as it says, and see that placement to its end. */
export async function serviceLifecycle(input: ResourceInput): Promise<void> {
  const run = new ResourceRun(input, SERVICE);
  for (;;) {
    const seen = await run.observe();
    if (!seen.service && !seen.placement && seen.reservedFor.length === 0 && !run.inbox.pending) return;
    await run.pass(() => pass(run, seen));
  }
}

async function pass(run: ServiceRun, seen: ServiceObservation): Promise<Pause | undefined> {
  const { ref, service, placement, reservedFor } = seen;
  const stale = reservedFor.find((uid) => uid !== service?.uid || service.deleting);
  if (stale) {
    return quick('Free a reservation that was never used')
      .releaseReservation(ref.namespace, stale)
      .then(() => AT_ONCE);
  }

  if (service?.held && mayGo(seen, Date.now())) {
    return quick('Remove the finalizer')
      .releaseService({ ...ref, uid: service.uid })
      .then(() => AT_ONCE);
  }
  if (service && !service.held && !service.deleting) {
    await quick('Finalizer').holdService({ ...ref, uid: service.uid });
  }

  if (!placement) return service ? place(run, seen, service) : AT_ONCE;
  if (placement.outcome !== 'Active') return outlive(run, seen, placement);
  const ending = endingOf(seen, placement);
  return ending || !service
    ? end(run, seen, placement, ending ?? 'Retain')
    : serve(run, seen, service, placement);
}
