/** Compares a tenant's Helm release with its spec. */
import { Deployments, metadataOf, Secrets, Services, StatefulSets, type Kind } from '../../api/kinds.js';
import { NAME } from '../../api/names.js';
import type { NamespacedRef, Workload } from '../../api/objects.js';
import { deploysEtcd } from '../../domain/tenant/chart-values.js';
import type { Versions } from '../../domain/tenant/versions.js';
import { isDamaged, releaseState, type ReleaseContent } from '../../domain/tenant/release.js';
import { sleepingValues } from '../../domain/tenant/sleep.js';
import { abandonmentFault, recordedStore, type Store } from '../../domain/tenant/store.js';
import { isPaused, isRolledOut, isScaledToZero, kubernetesVersionOf } from '../../domain/tenant/workload.js';
import { valuesDigest } from '../../helm/records.js';
import type { TenantContext } from './context.js';
import { ownNamespace } from './ownership.js';

export interface FoundWorkload {
  kind: Kind<Workload>;
  workload: Workload;
}

/** The release, its workload and its Service all have the tenant's name. */
export const releaseOf = ({ plan: { namespace, name } }: TenantContext): NamespacedRef => ({
  namespace,
  name,
});

async function findWorkload(
  { reader, plan }: TenantContext,
  name: string,
): Promise<FoundWorkload | undefined> {
  for (const kind of [StatefulSets, Deployments]) {
    const workload = await reader.getIfDefined(kind, { namespace: plan.namespace, name });
    if (workload) return { kind, workload };
  }
  return undefined;
}

const isStopped = ({ workload }: FoundWorkload): boolean => isPaused(workload) && isScaledToZero(workload);

/** A control plane that has never started has no data, so its store may still change. */
async function dataFault(context: TenantContext, installed: Store | undefined): Promise<string | undefined> {
  const { tenant, reader, plan } = context;
  const fault = installed && abandonmentFault(installed, plan.values);
  if (!fault || tenant.status?.storage) return fault;
  const kubeconfig = { namespace: plan.namespace, name: NAME.kubeconfig.of(plan.name) };
  return (await reader.getIfDefined(metadataOf(Secrets), kubeconfig)) && fault;
}

/** The store that the status records, if that was in this namespace. */
function servedStore({ tenant }: TenantContext, namespaceUid: string | undefined): Store | undefined {
  const { storage } = tenant.status ?? {};
  return storage?.namespaceUID === namespaceUid ? recordedStore(storage?.store) : undefined;
}

/** Helm would start it, perhaps in the middle of a restore. */
const pausedAwake = ({ asleep }: TenantContext, found: FoundWorkload | undefined) =>
  !asleep && found && isStopped(found) ? found : undefined;

export async function observeHelmRelease(context: TenantContext) {
  const { plan, records, reader, asleep } = context;
  const release = releaseOf(context);
  const { namespace } = await ownNamespace(context);
  const latest = namespace && (await records.latest(release));
  const awake = plan.values;
  const values = asleep ? sleepingValues(awake) : awake;
  const wanted: ReleaseContent = {
    chartVersion: plan.chartVersion,
    chartSource: plan.chart.id,
    valuesDigest: valuesDigest(release, values),
  };
  const installedAsleep =
    asleep && latest?.status === 'deployed' && latest.content?.valuesDigest === wanted.valuesDigest;
  // A release that was installed before the sleep is also in sync.
  const good =
    asleep && !installedAsleep ? { ...wanted, valuesDigest: valuesDigest(release, awake) } : wanted;
  const [controlPlane, etcd, service] = latest
    ? await Promise.all([
        findWorkload(context, plan.name),
        deploysEtcd(values) ? findWorkload(context, NAME.etcd.of(plan.name)) : undefined,
        reader.getIfDefined(metadataOf(Services), release),
      ])
    : [];
  const damaged = isDamaged(values, { workload: controlPlane?.workload, etcd: etcd?.workload, service });
  return {
    state: releaseState(good, latest, damaged),
    wanted,
    latest,
    values,
    installedAsleep,
    controlPlane,
    etcd,
    service,
    /** Why Helm must not run with these values. */
    dataFault: await dataFault(context, latest?.store ?? servedStore(context, namespace?.metadata.uid)),
    paused: pausedAwake(context, controlPlane),
  };
}

export type ObservedRelease = Awaited<ReturnType<typeof observeHelmRelease>>;

/** Set while the control plane has rolled out. */
export const runningVersions = (release: ObservedRelease): Versions | undefined =>
  release.controlPlane && isRolledOut(release.controlPlane.workload) ? installedVersions(release) : undefined;

export const installedVersions = ({ controlPlane, latest }: ObservedRelease): Versions | undefined =>
  controlPlane && latest?.status === 'deployed'
    ? {
        chartVersion: latest.content?.chartVersion,
        kubernetesVersion: kubernetesVersionOf(controlPlane.workload),
      }
    : undefined;
