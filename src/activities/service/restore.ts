/** The activities of a restore. The recovery credential moves between clusters within a single activity. */
import { Secrets } from '../../api/kinds.js';
import { LABEL, MANAGER } from '../../api/names.js';
import type { ServiceBackup } from '../../api/services/backup.js';
import { ManagedServices, Plans, ServiceOperations } from '../../api/services/kinds.js';
import { DEFAULT_BUCKET_CLAIM, INSTANCE_SECRET, RUNNER_USER } from '../../api/services/names.js';
import type { Unmet } from '../../domain/plane/rules.js';
import { Refusal } from '../../domain/refusal.js';
import type { RestoreSource } from '../../domain/service/operation.js';
import { messageOf, plain } from '../../domain/text.js';
import { hasStatus, withoutAnswer } from '../../kube/errors.js';
import { recordId } from '../../kube/ids.js';
import { recoveryCredential } from '../../protocol/instance.js';
import { isRestore } from '../../protocol/instructions.js';
import { heartbeating } from '../heartbeat.js';
import type { Registrar } from '../plane/context.js';
import { deliverKey, keyIn, readClaim, type BucketKey } from './bucket.js';
import { restoredBackup, sourceOf, targetOf, targetTimeOf } from './observe-operation.js';
import { validName } from './observe.js';
import { atSite, requireConsent, send } from './orders.js';
import type { ServiceRef } from './records.js';
import { onCluster, currentOrder } from './site.js';

async function current(registrar: Registrar, ref: ServiceRef) {
  const operation = await registrar.kube.get(ServiceOperations, ref);
  const backup = operation?.metadata.uid === ref.uid ? await restoredBackup(registrar, operation) : undefined;
  if (!operation || !backup) throw new Refusal('the operation or its backup is gone');
  return { operation, backup };
}

/** For a cluster that is gone: the key of the Project's claim, if that is still for the backup's bucket. */
async function projectKey(
  registrar: Registrar,
  { metadata, status }: ServiceBackup,
): Promise<{ key: BucketKey } | Unmet> {
  const { plan: name = '', archive } = status?.recovery ?? {};
  const plan = validName(name) ? await registrar.kube.get(Plans, { name }) : undefined;
  // The first release recorded no claim, so the plan's is tried too.
  const named = [archive?.claim, plan?.spec.backup?.objectBucketClaimName, DEFAULT_BUCKET_CLAIM];
  const claims = [...new Set(named.filter((it) => it !== undefined))];
  for (const claim of claims) {
    const found = await readClaim(registrar, metadata.namespace ?? '', claim);
    if ('key' in found && found.bucket === archive?.bucket) return found;
  }
  const message = `the backup's cluster is gone, and the Project has no ConfigMap and Secret ${claims.join(' or ')} for bucket ${archive?.bucket ?? ''}`;
  return { reason: 'RecoveryCredentialMissing', message };
}

/** Impersonates the runner, so that the hub gets only what that cluster lets its runner read. */
async function clusterKey(
  registrar: Registrar,
  { metadata: { namespace: project = '' }, spec, status }: ServiceBackup,
): Promise<{ key: BucketKey } | Unmet> {
  const binding = status?.recovery?.binding;
  if (!binding) throw new Refusal('the backup has no recovery details');
  const ref = recoveryCredential(recordId(spec.serviceUID));
  try {
    const key = keyIn(
      await heartbeating((cancelled) =>
        onCluster(registrar, { project, dataPlane: spec.dataPlane, binding }, cancelled, (kube) =>
          withoutAnswer('read the recovery credential', kube.as(RUNNER_USER).get(Secrets, ref)),
        ),
      ),
    );
    const message = `the backup's cluster no longer holds Secret ${ref.namespace}/${ref.name}`;
    return key ? { key } : { reason: 'RecoveryCredentialMissing', message };
  } catch (error) {
    return hasStatus(error, 403)
      ? {
          reason: 'ImpersonationRefused',
          message: `the backup's cluster does not let the hub read the recovery credential as ${RUNNER_USER}`,
        }
      : {
          reason: 'SourceUnreachable',
          message: plain(`the backup's cluster must answer: ${messageOf(error)}`),
        };
  }
}

const recoveryKey = (registrar: Registrar, backup: ServiceBackup, { cluster }: RestoreSource) =>
  (cluster === 'Absent' ? projectKey : clusterKey)(registrar, backup);

/** Why the recovery credential cannot be read; `null` if it can. */
export async function checkRecovery(registrar: Registrar, ref: ServiceRef): Promise<Unmet | null> {
  const { backup } = await current(registrar, ref);
  const found = await recoveryKey(registrar, backup, await sourceOf(registrar, backup));
  return 'key' in found ? null : found;
}

/** An existing service of that name is left alone. The next observation shows whether this restore created it. */
export async function createTarget(registrar: Registrar, ref: ServiceRef): Promise<void> {
  const { operation, backup } = await current(registrar, ref);
  const target = await targetOf(registrar, operation, backup);
  if (target && operation.status?.phase === 'Running' && !operation.status.targetRef) {
    await registrar.kube.ensure(ManagedServices, target);
  }
}

/** Whether the target's runner has all that it needs to start from the backup. */
export function isHandedOver(registrar: Registrar, targetUid: string): Promise<boolean> {
  return atSite(registrar, targetUid, async (site) => {
    if ((await site.read(site.records.state))?.revision) return true;
    return isRestore(await currentOrder(site, await site.read(site.records.restore)));
  });
}

/** Gives the target the recovery credential and the signed order, or says why not. */
export async function handOverBackup(
  registrar: Registrar,
  ref: ServiceRef,
  targetUid: string,
  revision: number,
): Promise<Unmet | null> {
  const { operation, backup } = await current(registrar, ref);
  const source = await sourceOf(registrar, backup);
  const [archive, backupId] = [backup.status?.recovery?.archive, backup.status?.backup?.id];
  if (source.unresolved || !['Bound', 'Absent'].includes(source.cluster) || !archive || !backupId) {
    throw new Refusal('the backup cannot be restored now');
  }
  const found = await recoveryKey(registrar, backup, source);
  if (!('key' in found)) return found;
  return atSite(registrar, targetUid, async (site) => {
    const { kube, subject, records } = site;
    await requireConsent(site);
    const state = await site.read(records.state);
    if (!state?.claim?.namespaceUID || state.revision) return null;
    const labels = { [LABEL.managedBy]: MANAGER };
    await deliverKey(
      kube,
      { namespace: subject.namespace, name: INSTANCE_SECRET.restore, labels },
      found.key,
    );
    const order = { subject, revision, archive, backupId };
    const targetTime = targetTimeOf(operation);
    const toEnd = operation.spec.restore?.latest ?? backup.spec.origin === 'Final';
    await send(
      site,
      records.restore,
      targetTime ? { type: 'RestoreToTime', ...order, targetTime } : { type: 'Restore', ...order, toEnd },
    );
    return null;
  });
}
