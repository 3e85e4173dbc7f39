/** The kubeconfig Secret beside a claim. Its content never leaves these functions. */
import { Secrets, TenantClaims } from '../../api/kinds.js';
import { KUBECONFIG_KEY, LABEL, MANAGER, NAME } from '../../api/names.js';
import type { Draft, Secret } from '../../api/objects.js';
import type { Tenant } from '../../api/tenant.js';
import { isOwn, type ClaimFacts } from '../../domain/claim/binding.js';
import type { Kubeconfig } from '../../domain/claim/status.js';
import { exportable, kubeconfigYaml, withServer } from '../../domain/explain/export.js';
import { isAtHost } from '../../domain/plane/access.js';
import { textIn } from '../../domain/secret.js';
import { identityOf, internalServer } from '../../domain/tenant/identity.js';
import { withoutAnswer } from '../../kube/errors.js';
import type { SelfService } from './context.js';

/** Flux and CI run what a kubeconfig tells them to, so only an inert one is copied. */
async function contentFor({ kube, allowedHosts }: SelfService, tenant: Tenant) {
  const identity = identityOf(tenant);
  // Either shows that the namespace is its own. The second comes before Ready, so the copy need not wait for that.
  if (!(tenant.status?.kubeconfigSecretRef ?? tenant.status?.isolation)) return undefined;
  const source = await kube.get(Secrets, {
    namespace: identity.namespace,
    name: NAME.kubeconfig.of(identity.name),
  });
  const text = textIn(source, KUBECONFIG_KEY);
  if (!text) return undefined;
  const checked = exportable(text);
  if ('fault' in checked) return checked;
  const config = withServer(checked.config, (server) =>
    URL.canParse(server) && isAtHost(new URL(server), allowedHosts) ? server : internalServer(identity),
  );
  return { encoded: Buffer.from(kubeconfigYaml(config)).toString('base64') };
}

function draftOf(
  { claim, tenantName }: ClaimFacts,
  encoded: string,
  existing: Secret | undefined,
): Draft<Secret> {
  const { namespace, name, uid } = claim.metadata;
  const owner = {
    apiVersion: `${TenantClaims.group}/v1alpha1`,
    kind: TenantClaims.kind,
    name,
    uid,
    controller: true,
  };
  const labels = {
    ...existing?.metadata.labels,
    [LABEL.kubeconfigOf]: tenantName,
    [LABEL.managedBy]: MANAGER,
  };
  return {
    metadata: {
      ...existing?.metadata,
      namespace,
      name: NAME.claimKubeconfig.of(name),
      labels,
      ownerReferences: [owner],
    },
    data: { [KUBECONFIG_KEY]: encoded },
  };
}

/** While the tenant has no kubeconfig, the copy is kept as it is. */
export async function observeKubeconfig(
  context: SelfService,
  facts: ClaimFacts,
): Promise<Kubeconfig & { write?: () => Promise<Secret> }> {
  const { kube } = context;
  const { claim, tenant, tenantName } = facts;
  if (!tenant || !isOwn(facts)) return { state: 'Unavailable' };
  const { namespace, name: claimName, uid } = claim.metadata;
  const name = NAME.claimKubeconfig.of(claimName);
  const [existing, content] = await Promise.all([
    kube.get(Secrets, { namespace, name }),
    contentFor(context, tenant),
  ]);
  if (existing && existing.metadata.labels?.[LABEL.kubeconfigOf] !== tenantName) {
    return {
      state: 'Refused',
      message: `Secret ${name} exists and is not Tenure's, so it is left alone; delete or rename it`,
    };
  }
  if (content && 'fault' in content) {
    return { state: 'Refused', message: `the cluster's kubeconfig ${content.fault}` };
  }

  const copied = existing?.data?.[KUBECONFIG_KEY];
  const encoded = content?.encoded ?? copied;
  if (encoded === undefined) return { state: 'Unavailable' };
  if (encoded === copied && existing?.metadata.ownerReferences?.[0]?.uid === uid) return { state: 'InSync' };
  const draft = draftOf(facts, encoded, existing);
  const write = () => (existing ? kube.update(Secrets, draft as Secret) : kube.create(Secrets, draft));
  return { state: 'Outdated', write: () => withoutAnswer(`write Secret ${name}`, write()) };
}
