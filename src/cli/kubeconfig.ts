import { writeFile } from 'node:fs/promises';
import { Secrets } from '../api/kinds.js';
import { KUBECONFIG_KEY, pathOf } from '../api/names.js';
import type { Ref } from '../api/objects.js';
import type { ClaimStatus, TenantClaim } from '../api/tenant-claim.js';
import type { Tenant } from '../api/tenant.js';
import { exportable, kubeconfigYaml, withServer } from '../domain/explain/export.js';
import { Refusal } from '../domain/refusal.js';
import { textIn } from '../domain/secret.js';
import { identityOf } from '../domain/tenant/identity.js';
import { messageOf } from '../domain/text.js';
import { accepted, awaitResult, pending, refused } from './action.js';
import { findTarget, readTarget, subjectOf } from './find.js';
import { EXIT, type Exit } from './options.js';
import type { Session } from './session.js';
import { styled } from './terminal.js';

/** Prints the kubeconfig, or writes it to a new file that only the user can read. */
export async function handOut({ out }: Session, config: object, file: string | undefined): Promise<void> {
  const text = out.format === 'json' ? `${JSON.stringify(config, undefined, 2)}\n` : kubeconfigYaml(config);
  if (!file) return void process.stdout.write(text);
  try {
    await writeFile(file, text, { mode: 0o600, flag: 'wx' });
  } catch (error) {
    const exists = (error as NodeJS.ErrnoException).code === 'EEXIST';
    throw new Refusal(
      exists
        ? `${file} exists, and is left as it is; name a new file`
        : `cannot write ${file}: ${messageOf(error)}`,
    );
  }
}

/** Where its kubeconfig is, while that is of use. A claim's copy also stays while the cluster sleeps. */
function secretOf(cluster: Tenant | TenantClaim): Ref | undefined {
  const { namespace, generation } = cluster.metadata;
  if (!namespace) {
    const name = (cluster as Tenant).status?.kubeconfigSecretRef?.name;
    return name ? { namespace: identityOf(cluster as Tenant).namespace, name } : undefined;
  }
  const { kubeconfigSecretName: name, phase, observedGeneration }: ClaimStatus = cluster.status ?? {};
  const serves = phase === 'Failed' || (phase === 'Ready' && observedGeneration === generation);
  return name && serves ? { namespace, name } : undefined;
}

export async function kubeconfig(
  session: Session,
  argument: string,
  { timeout, file, inCluster }: { timeout: number; file?: string; inCluster?: boolean },
): Promise<Exit> {
  const { kube, out } = session;
  const target = await findTarget(session, argument);
  const {
    word,
    ref: { name },
  } = target;
  if (inCluster && word === 'tenant') throw new Refusal('--in-cluster is for claims');
  let found: { text: string; secret: Ref; apiServerUrl?: string } = { text: '', secret: { name } };
  const { verdict, message } = await awaitResult(session, timeout, async () => {
    const cluster = await readTarget(session, target);
    const { phase = 'Pending', apiServerUrl, message: said = '', observedGeneration } = cluster.status ?? {};
    const secret = secretOf(cluster);
    const text = secret && textIn(await kube.get(Secrets, secret), KUBECONFIG_KEY);
    if (!text) {
      const isCurrent = word === 'tenant' || observedGeneration === cluster.metadata.generation;
      const isFinal = isCurrent && ['Failed', 'Sleeping', 'Deleting'].includes(phase);
      return (isFinal ? refused : pending)(`it is ${phase}: ${said}`);
    }
    found = { text, secret, apiServerUrl };
    return accepted('');
  });
  // Stdout is usually the file, so nothing else goes there.
  if (verdict !== 'Accepted') {
    out.tell(
      `tenure: ${word} ${name} has no kubeconfig: ${message}`,
      `See ${session.spell(['tenure', 'why', subjectOf(target)])}`,
    );
    return verdict === 'Refused' ? EXIT.no : EXIT.timeout;
  }
  const { text, secret, apiServerUrl } = found;
  const checked = exportable(text);
  if ('fault' in checked) {
    throw new Refusal(`the kubeconfig in Secret ${pathOf(secret)} ${checked.fault}, so it is not handed out`);
  }

  const publicServer = word === 'claim' && !inCluster ? apiServerUrl : undefined;
  await handOut(
    session,
    publicServer ? withServer(checked.config, () => publicServer) : checked.config,
    file,
  );
  if (!apiServerUrl && text.includes('https://localhost:8443')) {
    const forward = session.spell([
      'kubectl',
      'port-forward',
      '-n',
      secret.namespace ?? '',
      `service/${name}`,
      '8443:443',
    ]);
    out.tell(styled('dim', `Its API is not exposed, so first run: ${forward}`));
  }
  return EXIT.ok;
}
