/** Whether a virtual cluster's CoreDNS runs, or could. */
import { parse } from 'yaml';
import { metadataOf, Pods, ResourceQuotas, Secrets } from '../../api/kinds.js';
import { LABEL, NAME } from '../../api/names.js';
import { textIn } from '../../domain/secret.js';
import { dnsFault, dnsNeeds, wasDnsRefused } from '../../domain/tenant/dns.js';
import type { Needs } from '../../domain/tenant/quota.js';
import type { TenantContext } from './context.js';

export type Dns = { state: 'Running' | 'Fits' } | { state: 'OverQuota'; message: string };

export async function readDnsNeeds({ reader, plan }: TenantContext): Promise<Needs> {
  const secret = await reader.getIfDefined(Secrets, {
    namespace: plan.namespace,
    name: NAME.config.of(plan.name),
  });
  // The parser's errors would quote the values.
  return dnsNeeds(parse(textIn(secret, 'config.yaml'), { logLevel: 'silent' }));
}

/** Uses the quota from the spec, so that the observation that finds it raised also finds that CoreDNS fits. */
export async function observeDns(context: TenantContext): Promise<Dns> {
  const { reader, tenant, plan } = context;
  if (!plan.limitRange.spec && !wasDnsRefused(tenant)) return { state: 'Fits' };
  const { namespace } = plan;
  // Older versions of vCluster use the second label.
  const labelSelector = `k8s-app in (vcluster-kube-dns, kube-dns),${LABEL.syncedBy}=${plan.name}`;
  const isRunning = async () =>
    (await reader.list(metadataOf(Pods), { namespace, labelSelector })).length > 0;
  if (await isRunning()) return { state: 'Running' };

  const [needs, [quota]] = await Promise.all([
    readDnsNeeds(context),
    reader.list(ResourceQuotas, { namespace, fieldSelector: `metadata.name=${plan.quota.name}` }),
  ]);
  const message = quota && dnsFault(needs, { ...quota, spec: plan.quota.spec ?? {} });
  if (!message) return { state: 'Fits' };
  // A pod that was admitted meanwhile is itself what fills the quota.
  return (await isRunning()) ? { state: 'Running' } : { state: 'OverQuota', message };
}
