import { fileURLToPath } from 'node:url';
import type { SourceRef } from '../../api/services/plane.js';
import { sourceType, type SourceType } from '../../domain/plane/sources.js';
import { KeyedMutex } from '../../domain/keyed-mutex.js';
import { contentDigest, readChart } from '../../helm/chart.js';
import { Connector } from './connector.js';
import type { Hub, Registrar } from './context.js';
import { SigningKeys } from './signing-keys.js';
import { KdcClusterSource } from './sources/kdc-cluster.js';
import type { SourceKind } from './sources/source.js';
import { TenantSource } from './sources/tenant.js';

const RUNNER_CHART = fileURLToPath(new URL('../../../deploy/runner', import.meta.url));

/** A hub with no signing keys: loading them would create the first one, and no rule needs them. */
export async function openHub(given: Pick<Hub, 'kube' | 'settings' | 'namespace'>): Promise<Hub> {
  const { kube, settings } = given;
  const { allowedServerHosts, tenantProfile } = settings;
  const kinds: Record<SourceType['grantField'], SourceKind> = {
    kdcCluster: new KdcClusterSource(kube, allowedServerHosts, settings.controlPlaneService === 'external'),
    tenant: new TenantSource(kube, allowedServerHosts, tenantProfile),
  };
  return {
    ...given,
    sourceKind: (ref: SourceRef) => kinds[sourceType(ref).grantField],
    keys: { load: () => Promise.resolve([]) },
    runnerChart: { ...(await readChart(RUNNER_CHART)), digest: await contentDigest(RUNNER_CHART) },
  };
}

export async function createRegistrar(
  clients: Omit<Registrar, 'sourceKind' | 'connector' | 'keys' | 'ledgerMutex' | 'runnerChart'>,
): Promise<Registrar> {
  const { kube, settings } = clients;
  const hub = await openHub(clients);
  return {
    ...clients,
    ...hub,
    connector: new Connector(kube, hub.sourceKind, settings.allowedServerHosts),
    keys: new SigningKeys(kube, settings.hubNamespace),
    ledgerMutex: new KeyedMutex(),
  };
}
