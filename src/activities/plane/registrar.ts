import { fileURLToPath } from 'node:url';
import type { SourceRef } from '../../api/services/plane.js';
import { sourceType, type SourceType } from '../../domain/plane/sources.js';
import { Turns } from '../../domain/turns.js';
import { contentDigest, readChart } from '../../helm/chart.js';
import { Connector } from './connector.js';
import type { Registrar } from './context.js';
import { SigningKeys } from './signing-keys.js';
import { KdcClusterSource } from './sources/kdc-cluster.js';
import type { SourceKind } from './sources/source.js';
import { TenantSource } from './sources/tenant.js';

const RUNNER_CHART = fileURLToPath(new URL('../../../deploy/runner', import.meta.url));

export async function createRegistrar(
  clients: Omit<Registrar, 'sourceKind' | 'connector' | 'keys' | 'ledgerTurns' | 'runnerChart'>,
): Promise<Registrar> {
  const { kube, settings } = clients;
  const { allowedServerHosts, tenantProfile } = settings;
  const kinds: Record<SourceType['grantField'], SourceKind> = {
    kdcCluster: new KdcClusterSource(kube, allowedServerHosts),
    tenant: new TenantSource(kube, allowedServerHosts, tenantProfile),
  };
  const sourceKind = (ref: SourceRef) => kinds[sourceType(ref).grantField];
  return {
    ...clients,
    sourceKind,
    connector: new Connector(kube, sourceKind, allowedServerHosts),
    keys: new SigningKeys(kube, settings.hubNamespace),
    ledgerTurns: new Turns(),
    runnerChart: { ...(await readChart(RUNNER_CHART)), digest: await contentDigest(RUNNER_CHART) },
  };
}
