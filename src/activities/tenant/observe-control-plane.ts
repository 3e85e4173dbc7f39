import { createHash } from 'node:crypto';
import { Pods, Secrets } from '../../api/kinds.js';
import { KUBECONFIG_KEY, NAME } from '../../api/names.js';
import type { Pod } from '../../api/objects.js';
import { canonical, type JsonMap } from '../../domain/json.js';
import { kubeconfigFault } from '../../domain/kubeconfig.js';
import { textIn } from '../../domain/secret.js';
import { snapshotCaveats } from '../../domain/snapshot/schedule.js';
import { exportedServer, exposureCaveat } from '../../domain/tenant/chart-values.js';
import type { Access, Health, Part, Times } from '../../domain/tenant/observation.js';
import type { Versions } from '../../domain/tenant/versions.js';
import { dependsOnPods, restartOf, type Restart, type RestartInput } from '../../domain/tenant/restart.js';
import type { Store } from '../../domain/tenant/store.js';
import { describeSleep } from '../../domain/tenant/timetable-words.js';
import { isRolledOut, progressOf } from '../../domain/tenant/workload.js';
import { plain, some } from '../../domain/text.js';
import type { TenantContext } from './context.js';
import { diagnose, selectionOf, starting } from './diagnose.js';
import { observeDns } from './dns.js';
import {
  installedVersions,
  observeHelmRelease,
  runningVersions,
  type FoundWorkload,
  type ObservedRelease,
} from './observe-release.js';
import { observeSleep } from './sleep.js';

interface Serving extends Pick<Access, 'kubeconfigSecretRef'>, Pick<RestartInput, 'kubeconfig' | 'dns'> {
  health: Health;
  pods?: Part;
  stuck?: Pod[];
}

export interface ControlPlane extends Serving {
  release: Part;
  sleep: Part;
  releaseDigest: string;
  /** Set while it has rolled out. */
  versions?: Versions;
  /** By Helm's latest record. */
  store?: Store;
  restart?: Restart & FoundWorkload;
}

export const unobserved = (message: string): ControlPlane => ({
  release: { state: 'Blocked', message },
  sleep: { state: 'InSync' },
  releaseDigest: '',
  health: starting(message),
});

function releasePart({ state, paused, dataFault }: ObservedRelease): Part {
  if (dataFault) return { state: 'Invalid', message: dataFault };
  return paused && state !== 'InSync'
    ? { state: 'Paused', message: `Helm waits while ${progressOf(paused.kind.kind, paused.workload)}` }
    : { state };
}

/** A version of Tenure that recorded no versions may have put it to sleep. */
function sleepsUnrecorded({ tenant }: TenantContext): boolean {
  const { phase, revision, chartVersion } = tenant.status ?? {};
  return phase === 'Sleeping' && !revision && !chartVersion;
}

export async function observeControlPlane(context: TenantContext, times: Times): Promise<ControlPlane> {
  const helmRelease = await observeHelmRelease(context);
  const { wanted, latest, values, controlPlane, etcd, service } = helmRelease;
  const { sleep, running } = await observeSleep(context, helmRelease);
  const release = {
    release: releasePart(helmRelease),
    sleep,
    store: latest?.store,
    releaseDigest: createHash('sha256').update(canonical(wanted)).digest('hex'),
  };
  if (context.asleep) {
    const pods = some(running.map(({ metadata }) => `pod ${metadata.name}`)) || 'its control plane';
    const health: Health =
      running.length === 0 && sleep.state === 'InSync'
        ? { state: 'Asleep', message: describeSleep(times) }
        : { state: 'Stopping', message: plain(`going to sleep; waiting for the end of ${pods}`) };
    return {
      ...release,
      health,
      versions: sleepsUnrecorded(context) ? installedVersions(helmRelease) : undefined,
    };
  }
  if (context.tenant.status?.restore?.stopped) return { ...release, health: starting('it is stopped') };
  if (!controlPlane) {
    return { ...release, health: starting(`waiting for the StatefulSet or Deployment ${context.plan.name}`) };
  }
  const { workload } = controlPlane;
  // A control plane cannot start before its own etcd has.
  const serving: Serving = isRolledOut(workload)
    ? await observeServing(context, values)
    : await diagnose(context, etcd && !isRolledOut(etcd.workload) ? etcd : controlPlane);

  const input = {
    tenant: context.tenant,
    workload,
    service,
    kubeconfig: serving.kubeconfig,
    dns: serving.dns,
  };
  const pods = dependsOnPods(input) ? await context.reader.list(Pods, selectionOf(workload)) : [];
  const restart = restartOf({ ...input, pods }, context.kube.now());
  if (!restart) return { ...release, ...serving, versions: runningVersions(helmRelease) };
  const health = starting(`restarting the control plane, because ${restart.why}`);
  return { ...release, health, restart: { ...restart, ...controlPlane } };
}

async function observeServing(context: TenantContext, values: JsonMap): Promise<Serving> {
  const { reader, plan, tenant, platform } = context;
  const name = NAME.kubeconfig.of(plan.name);
  const secret = await reader.getIfDefined(Secrets, { namespace: plan.namespace, name });
  if (!secret) {
    return {
      kubeconfig: 'Missing',
      health: starting(`waiting for the virtual cluster to write Secret ${name}`),
    };
  }
  const text = textIn(secret, KUBECONFIG_KEY);
  const fault = text ? kubeconfigFault(text, exportedServer(values)) : 'is missing';
  if (fault) {
    const health = starting(`waiting for a kubeconfig: key ${KUBECONFIG_KEY} of Secret ${name} ${fault}`);
    return { kubeconfig: 'Unusable', health };
  }

  const dns = await observeDns(context);
  const exposure = plan.api && exposureCaveat(values, plan.api);
  const caveats = [
    ...(exposure ? [exposure] : []),
    ...plan.caveats,
    ...snapshotCaveats(tenant.spec, platform.snapshots),
  ];
  return {
    kubeconfig: 'Usable',
    kubeconfigSecretRef: { name, key: KUBECONFIG_KEY },
    dns: dns.state,
    health:
      dns.state === 'OverQuota'
        ? { state: 'Failing', reason: 'QuotaFailed', message: plain(dns.message) }
        : { state: 'Serving', caveats },
  };
}
