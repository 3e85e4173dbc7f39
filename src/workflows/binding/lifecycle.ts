import type { Schedule } from '../../domain/backoff.js';
import {
  bindingFault,
  bindingStatus,
  pending,
  type BindingObservation,
  type BindingReport,
} from '../../domain/service/binding.js';
import { quick, remote } from '../activities.js';
import { AT_ONCE, type Pause } from '../loop.js';
import { ResourceRun, type Resource, type ResourceInput } from '../resource-run.js';

type BindingRun = ResourceRun<BindingObservation | null, BindingReport>;

const BINDING: Resource<BindingObservation | null, BindingReport> = {
  condition: 'Ready',
  observe: (ref) => quick('Observe the binding and its service').observeBinding(ref),
  subjectOf: (seen) => seen,
  write: (summary, ...write) => quick(summary).recordBindingStatus(...write),
  windowEnd: (seen) => seen?.windowEnd,
};

/** The plane's probes tell of every change within 15 s. These looks only bring the news sooner. */
const RECHECK: Schedule = { firstMs: 500, maxMs: 3_600_000 };

/** Has the runner deliver a service's credential to an application, and takes it back when the binding is deleted. */
export async function bindingLifecycle(input: ResourceInput): Promise<void> {
  const run = new ResourceRun(input, BINDING);
  for (;;) {
    const seen = await run.observe();
    if (!seen && !run.inbox.pending) return;
    await run.pass(async () => (seen ? (seen.deleting ? withdraw : deliver)(run, seen) : AT_ONCE));
  }
}

async function deliver(run: BindingRun, seen: BindingObservation): Promise<Pause | undefined> {
  const ref = { ...run.ref, uid: seen.uid };
  const { service, plane, status } = seen;
  if (!seen.held) await quick('Finalizer').holdBinding(ref, true);
  const fault = bindingFault(seen);
  if (fault || !service || !plane) {
    return run.record(bindingStatus(seen, fault ?? pending('it has no service')));
  }
  // What has been delivered stays delivered while the plane is in trouble.
  if (plane.phase !== 'Active') {
    return status.dataPlane
      ? undefined
      : run.record(bindingStatus(seen, pending(`the plane is ${plane.phase}`)));
  }

  // Where it goes is on record before it is sent, or a deletion could miss it.
  const sent = pending('waiting for the runner');
  if (!status.dataPlane) await run.record(bindingStatus(seen, sent, plane.name));
  const state = (await remote('Send the binding, and read its state').keepBinding(ref, service.uid)) ?? sent;
  await run.record(bindingStatus(seen, state, plane.name));
  return state.reason === 'CredentialDelivered'
    ? undefined
    : run.backOff('Pending', RECHECK, 'Look at the delivery again');
}

async function withdraw(run: BindingRun, seen: BindingObservation): Promise<Pause | undefined> {
  const ref = { ...run.ref, uid: seen.uid };
  if (!seen.held) return undefined;
  if (seen.status.dataPlane && Date.now() < (seen.windowEnd ?? Infinity)) {
    await run.record(
      bindingStatus(seen, pending('taking the Secret back, which needs the cluster to answer')),
    );
    await remote('Take the Secret back').withdrawBinding(ref);
  }
  await quick('Remove the finalizer').holdBinding(ref, false);
  return AT_ONCE;
}
