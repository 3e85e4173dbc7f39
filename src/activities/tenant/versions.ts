/** What must hold before Helm gives a control plane other versions. */
import { ANNOTATION, pathOf } from '../../api/names.js';
import { DAY_MS } from '../../domain/duration.js';
import { InvalidSpec, Refusal } from '../../domain/refusal.js';
import { hasExemption } from '../../domain/tenant/isolation.js';
import type { Outcome } from '../../domain/tenant/observation.js';
import { kubernetesIn, nextKubernetesMinor, versionFault } from '../../domain/tenant/versions.js';
import type { Chart } from '../../helm/chart.js';
import { shortDigestOf } from '../../kube/ids.js';
import { requestAutomatic, retryTimeOf } from '../snapshot/automatic.js';
import { waiting, type StepContext } from './context.js';
import { runningVersions, type ObservedRelease } from './observe-release.js';

const SNAPSHOT_POLL_MS = 3000;

async function snapshotBefore(context: StepContext, minor: string): Promise<Outcome | undefined> {
  const { kube, tenant } = context;
  // An upgrade that is taken up again on another day gets another snapshot.
  const occasion = [tenant.metadata.uid, tenant.metadata.generation, Math.floor(kube.now() / DAY_MS)];
  const suffix = `before-${minor}-${shortDigestOf([...occasion, tenant.status?.revision])}`;
  const snapshot = await requestAutomatic(context, { trigger: 'Upgrade', suffix });
  const { phase, message = '' } = snapshot.status ?? {};
  const which = `snapshot ${pathOf(snapshot.metadata)}`;
  if (phase === 'Completed' || phase === 'Skipped') return undefined;
  if (retryTimeOf(snapshot) !== undefined) {
    throw new Refusal(`Kubernetes is not upgraded to ${minor} without ${which}, which failed: ${message}`);
  }
  return waiting(`upgrading Kubernetes to ${minor} once ${which} has completed`, SNAPSHOT_POLL_MS);
}

/** Refuses a forbidden step, and waits for a snapshot before a running control plane gets another minor version. */
export async function judgeVersions(
  context: StepContext,
  observed: ObservedRelease,
  chart: Chart,
): Promise<Outcome | undefined> {
  const { tenant, plan, platform } = context;
  if (hasExemption(tenant, ANNOTATION.versionsExempt)) return undefined;
  const running = runningVersions(observed);
  const wanted = {
    chartVersion: chart.version,
    kubernetesVersion: kubernetesIn(plan.values) ?? chart.kubernetesVersion,
  };
  const fault = versionFault(running ?? tenant.status ?? {}, wanted);
  if (fault) throw new InvalidSpec(`${fault}. Set that in spec.vcluster; nothing has been changed`);
  // A sleeping tenant gets the record of a skipped snapshot. One that is down may need the upgrade to start at all.
  const from = context.asleep ? tenant.status : running;
  const minor = platform.snapshots.store && from && nextKubernetesMinor(from, wanted);
  return minor ? snapshotBefore(context, minor) : undefined;
}
