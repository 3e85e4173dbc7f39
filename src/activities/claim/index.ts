/** The activities of a claim. Each step reads afresh and decides again, so it does nothing when it runs late. */
import { TenantClaims, Tenants } from '../../api/kinds.js';
import { CLAIM_FINALIZER } from '../../api/names.js';
import type { NamespacedRef } from '../../api/objects.js';
import type { Tenant } from '../../api/tenant.js';
import { bindingOf, isBound, withEssentials, type ClaimFacts } from '../../domain/claim/binding.js';
import type { ClaimObservation, ClaimReport, ClaimStep } from '../../domain/claim/observation.js';
import { decide, isHeld, type Decision } from '../../domain/claim/status.js';
import { findCondition, timestamp, untimed } from '../../domain/conditions.js';
import { InvalidSpec } from '../../domain/refusal.js';
import { redact } from '../../domain/values.js';
import { retryingConflicts } from '../../kube/client.js';
import { hasStatus } from '../../kube/errors.js';
import { activities } from '../bind.js';
import { announce, setFinalizer, swapStatus } from '../writes.js';
import { readClaim, type SelfService } from './context.js';
import { observeKubeconfig } from './kubeconfig.js';

type ClaimRef = NamespacedRef & { uid: string };

interface Found extends Partial<Decision> {
  tenant?: Tenant;
  facts?: ClaimFacts;
  kubeconfig?: Awaited<ReturnType<typeof observeKubeconfig>>;
}

async function look(context: SelfService, ref: NamespacedRef): Promise<Found> {
  const { facts, tenant } = await readClaim(context, ref);
  // Someone has removed the claim's finalizer. Its policy is not known any more, so its data is retained.
  if (!facts) return { tenant, step: isHeld(tenant) ? 'Release' : undefined };
  const kubeconfig = await observeKubeconfig(context, facts);
  return { tenant, facts, kubeconfig, ...decide(facts, kubeconfig) };
}

async function observeClaim(context: SelfService, ref: NamespacedRef): Promise<ClaimObservation> {
  const found = await look(context, ref);
  if (!found.facts || !found.report) return { step: found.step };
  const { metadata, status = {} } = found.facts.claim;
  return {
    step: found.step,
    claim: {
      uid: metadata.uid,
      needsFinalizer: !metadata.deletionTimestamp && !metadata.finalizers?.includes(CLAIM_FINALIZER),
      status: { ...status, conditions: untimed(status.conditions) },
      report: found.report,
    },
  };
}

/** An activity that works only while `step` is still the next one. */
const when =
  (step: ClaimStep, work: (context: SelfService, found: Found) => Promise<unknown>) =>
  (context: SelfService, ref: NamespacedRef): Promise<void> =>
    retryingConflicts(async () => {
      const found = await look(context, ref);
      if (found.step === step) await work(context, found);
    });

const bindClaim = when('Bind', async ({ kube }, { facts }) => {
  const wanted = facts && bindingOf(facts).tenant;
  if (!wanted) return;
  const { tenant } = facts;
  try {
    await (tenant ? kube.update(Tenants, wanted as Tenant) : kube.create(Tenants, wanted));
  } catch (error) {
    if (!hasStatus(error, 400, 403, 422)) throw error;
    const least = tenant && withEssentials(tenant, wanted);
    if (least && !isBound(facts, least)) await kube.update(Tenants, least);
    throw new InvalidSpec(
      `its Tenant is refused: ${redact(error.message, wanted.spec.vcluster?.valuesOverrides)}`,
    );
  }
});

const copyKubeconfig = when('CopyKubeconfig', async (_, { kubeconfig }) => kubeconfig?.write?.());

const releaseTenant = when('Release', async ({ kube }, { tenant, facts }) => {
  // Protection that was lifted just before the deletion would otherwise hold the expiry for good.
  const deletionProtection = facts && !facts.claim.spec.deletionProtection ? null : undefined;
  const spec = { claimRef: { releasedAt: timestamp(kube.now()) }, members: null, deletionProtection };
  return tenant && kube.patch(Tenants, tenant, { spec });
});

const deleteClaimedTenant = when(
  'DeleteTenant',
  async ({ kube }, { tenant }) => tenant && kube.delete(Tenants, tenant),
);

const holdClaim = (context: SelfService, ref: ClaimRef, present: boolean): Promise<void> =>
  setFinalizer(context, TenantClaims, ref, { name: CLAIM_FINALIZER, present });

async function recordClaimStatus(
  context: SelfService,
  ref: ClaimRef,
  report: ClaimReport,
  before: ClaimReport,
) {
  const stalled = report.phase === 'Failed';
  const written = await swapStatus(context, TenantClaims, ref, { report, before, stalled });
  const { reason, message = '' } = findCondition(report.conditions, 'Ready') ?? {};
  // A team cannot read its Tenant's Events, so it gets the warnings of an expiry here.
  const isWarned = ![undefined, 'Ahead', before.expiry?.stage].includes(report.expiry?.stage);
  const isNew = isWarned || reason !== findCondition(before.conditions, 'Ready')?.reason;
  if (written.state === 'Done' && reason && isNew) {
    const type = stalled || isWarned ? 'Warning' : 'Normal';
    await announce(context, { kind: TenantClaims, ref }, written.resourceVersion, { type, reason, message });
  }
  // A local activity's input is not in the history, so its result says what was written.
  return { ...written, recorded: { phase: report.phase, reason, message } };
}

export const claimActivities = activities({
  ...{ observeClaim, holdClaim, recordClaimStatus },
  ...{ bindClaim, copyKubeconfig, releaseTenant, deleteClaimedTenant },
});

export type ClaimActivities = ReturnType<typeof claimActivities>;
