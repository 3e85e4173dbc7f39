import { proxyLocalActivities } from '@temporalio/workflow';
import type { ClaimActivities } from '../../activities/claim/index.js';
import {
  withVerdict,
  type ClaimObservation,
  type ClaimReport,
  type ClaimStep,
} from '../../domain/claim/observation.js';
import { RETRY } from '../../domain/tenant/phases.js';
import { LOCAL } from '../core/activity-options.js';
import { activityFault } from '../core/failures.js';
import { REQUEUE_NOW, type Result } from '../core/requeue.js';
import { ResourceRun, type Resource, type ResourceInput } from '../core/resource-run.js';

type ClaimRun = ResourceRun<ClaimObservation, ClaimReport>;

/** Each is a few requests to the API server, and a tenant's start waits for them, so they are local. */
const activities = (summary: string) => proxyLocalActivities<ClaimActivities>({ summary, ...LOCAL });

const CLAIM: Resource<ClaimObservation, ClaimReport> = {
  condition: 'Ready',
  observe: (ref) => activities('Observe the claim and its Tenant').observeClaim(ref),
  objectIn: ({ claim }) => claim,
  write: (summary, ...write) => activities(summary).recordClaimStatus(...write),
  details: ({ claim }) => ({ tenant: claim?.report.tenantName }),
};

const STEPS: Record<ClaimStep, (ref: ClaimRun['ref'], uid: string) => Promise<void>> = {
  Bind: (ref) => activities('Create or update its Tenant').bindClaim(ref),
  CopyKubeconfig: (ref) => activities('Copy the kubeconfig').copyKubeconfig(ref),
  Release: (ref) => activities('Release its Tenant, which then expires').releaseTenant(ref),
  DeleteTenant: (ref) => activities('Delete its Tenant').deleteClaimedTenant(ref),
  RemoveFinalizer: (ref, uid) => activities('Remove the finalizer').holdClaim({ ...ref, uid }, false),
};

/**
 * Keeps a Tenant as a claim says, with its kubeconfig and its status beside the claim. When the claim is deleted, the Tenant
 * is deleted or released. It has no deadline of its own: the grace of a released Tenant is that Tenant's expiry.
 */
export async function claimLifecycle(input: ResourceInput): Promise<void> {
  const run = new ResourceRun(input, CLAIM);
  for (;;) {
    const observed = await run.observe();
    if (!observed.claim && !observed.step && !run.loop.inbox.pending) return;
    await run.loop.reconcileThenWait(() => reconcile(run, observed));
  }
}

/** Takes the next step and observes again. With none left, it writes the status and waits for a wake-up. */
async function reconcile(run: ClaimRun, { claim, step }: ClaimObservation): Promise<Result> {
  const uid = claim?.uid ?? '';
  if (claim?.needsFinalizer) await activities('Finalizer').holdClaim({ ...run.ref, uid }, true);
  if (!step) return claim ? run.record(claim.report) : REQUEUE_NOW;
  try {
    await STEPS[step](run.ref, uid);
    return REQUEUE_NOW;
  } catch (error) {
    const { type, message } = activityFault(error);
    const reason = type === 'InvalidSpec' ? type : `${step}Failed`;
    if (claim) await run.record(withVerdict(claim.report, { phase: 'Failed', reason, message }));
    return run.loop.backOff(reason, RETRY, `Retry after ${reason}`);
  }
}
