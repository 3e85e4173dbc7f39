/** Observes a desired object, and corrects its drift. */
import { pathOf } from '../../api/names.js';
import type { KubeObject, Specified } from '../../api/objects.js';
import type { Planned } from '../../domain/tenant/desired-state.js';
import { draftOf, driftOf, repaired, type Drift } from '../../domain/tenant/drift.js';
import type { Outcome } from '../../domain/tenant/observation.js';
import { announce, DONE, type StepContext, type TenantContext } from './context.js';

export async function observePlanned({ reader }: TenantContext, planned: Planned): Promise<{ state: Drift }> {
  return { state: driftOf(planned, await reader.getIfDefined(planned.kind, planned)) };
}

/** Records drift as an Event. A change to a Ready tenant whose spec is unchanged can only be drift. */
export async function recordRepair(
  context: StepContext,
  what: string,
  { metadata }: KubeObject,
): Promise<void> {
  const { status, metadata: tenant } = context.tenant;
  if (status?.phase !== 'Ready' || status.observedGeneration !== tenant.generation) return;
  const message = `${what} differed from what the Tenant calls for, and was corrected`;
  await announce(context, `${metadata.uid.slice(0, 8)}.${metadata.resourceVersion}`, {
    type: 'Normal',
    reason: 'DriftRepaired',
    message,
  });
}

export async function converge(
  context: StepContext,
  planned: Planned,
  actual: Specified | undefined,
): Promise<void> {
  const { kube } = context;
  if (driftOf(planned, actual) === 'InSync') return;
  if (actual && !planned.spec) return kube.delete(planned.kind, actual);
  const written = await (actual
    ? kube.update(planned.kind, repaired(planned, actual))
    : kube.create(planned.kind, draftOf(planned)));
  // An admission webhook that puts its own changes back makes the write a no-op.
  if (written.metadata.resourceVersion === actual?.metadata.resourceVersion) return;
  await recordRepair(context, `${planned.kind.kind} ${pathOf(planned)}`, written);
}

export const existing = async ({ reader, presumedNew }: StepContext, planned: Planned) =>
  presumedNew && planned.spec ? undefined : reader.getIfDefined(planned.kind, planned);

/** For an object in the tenant's namespace, where any object with that name belongs to the tenant. */
export async function ensure(context: StepContext, planned: Planned): Promise<Outcome> {
  await converge(context, planned, await existing(context, planned));
  return DONE;
}
