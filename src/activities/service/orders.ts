/** What the hub sends to an instance's cluster, and reads back. Each acts only while the disposition is Active. */
import { setTimeout as sleep } from 'node:timers/promises';
import { ConfigMaps } from '../../api/kinds.js';
import { LABEL, MANAGER } from '../../api/names.js';
import type { Disposition } from '../../api/services/disposition.js';
import { Grants, ManagedServices, Planes, ServiceDeployments } from '../../api/services/kinds.js';
import { SERVICES_ANNOTATION } from '../../api/services/names.js';
import type { Archive } from '../../api/services/shared.js';
import { timestamp } from '../../domain/conditions.js';
import { sameJson } from '../../domain/json.js';
import { Refusal } from '../../domain/refusal.js';
import { finalBackupOf, isContinued } from '../../domain/service/backups.js';
import { asksForDestruction, destructionFault } from '../../domain/service/ending.js';
import type { InstanceObservation } from '../../domain/service/observation.js';
import { planeView } from '../../domain/service/placement.js';
import { retryingConflicts } from '../../kube/client.js';
import { recoveryCredential } from '../../protocol/instance.js';
import { sign, verify, type Instruction, type Refused } from '../../protocol/instructions.js';
import type { RecordKind } from '../../protocol/records.js';
import { heartbeating } from '../heartbeat.js';
import type { Registrar } from '../plane/context.js';
import { projectDeletedAt } from '../plane/observe.js';
import { readSource } from '../plane/sources/source.js';
import { applyRetention, backupsOf } from './backup-records.js';
import { bucketOf, deliverKey } from './bucket.js';
import { observedService } from './observe.js';
import { recordsOf, whileActive } from './records.js';
import { isBound, onSite, observeOnSite, type Site } from './site.js';

const CHALLENGE_TIMEOUT_MS = 4000;

type OrderRecord = RecordKind<{ token: string }>;

export function atSite<T>(
  registrar: Registrar,
  serviceUid: string,
  work: (site: Site) => Promise<T>,
): Promise<T> {
  return heartbeating(async (cancelled) => {
    const disposition = await whileActive(registrar, serviceUid, () => undefined);
    if (!disposition) throw new Refusal('the placement has ended');
    return onSite(registrar, disposition, cancelled, work);
  });
}

/** Reads the consent itself, and reads it last, since the plane's status may lag. Returns the plane. */
export async function requireConsent({ registrar, source, disposition: { spec } }: Site) {
  const { kube } = registrar;
  const plane = await kube.get(Planes, { name: spec.dataPlane });
  const view = plane && planeView(plane);
  const grantRef = plane?.status?.registration?.grantRef;
  if (
    view?.phase !== 'Active' ||
    view.generation !== spec.generation ||
    !grantRef ||
    plane.spec.declareLost
  ) {
    throw new Refusal('the plane is not Active');
  }
  const [grant, cluster, deletedAt] = await Promise.all([
    kube.get(Grants, { namespace: source.namespace, name: grantRef.name }),
    readSource(kube, source),
    projectDeletedAt(registrar, source.namespace),
  ]);
  const granted = grant?.metadata.uid === grantRef.uid && !grant.metadata.deletionTimestamp;
  if (
    !granted ||
    cluster.state !== 'Present' ||
    !cluster.optIn.enabled ||
    cluster.deleting ||
    deletedAt !== undefined
  ) {
    throw new Refusal("the cluster's consent no longer holds");
  }
  return view;
}

/** Signs with the newest key that the cluster trusts, so that a key rotation never delays an order. */
async function signed({ registrar: { keys }, trust }: Site, instruction: Instruction): Promise<string> {
  const kid = trust.keys.at(-1)?.kid;
  const key = (await keys.load()).find(({ publicKey }) => publicKey.kid === kid);
  if (!key || !kid) throw new Refusal(`the cluster has no trust for ${trust.audience}`);
  return sign(instruction, trust.audience, { privateKey: key.privateKey, kid });
}

const metadataFor = (ref: { namespace: string; name: string }) => ({
  ...ref,
  labels: { [LABEL.managedBy]: MANAGER },
});

/** Signs an order, and writes it to its record on the cluster. */
export async function send(site: Site, record: OrderRecord, instruction: Instruction): Promise<void> {
  const token = await signed(site, instruction);
  await site.kube.put(ConfigMaps, { metadata: metadataFor(record.ref), data: record.write({ token }) });
}

export function inspectInstance(registrar: Registrar, serviceUid: string): Promise<InstanceObservation> {
  return atSite(registrar, serviceUid, async (site) => {
    const instance = await observeOnSite(site);
    if (instance.state?.claim && !site.disposition.status?.appliedAt) {
      await whileActive(registrar, serviceUid, () => ({ appliedAt: timestamp(registrar.kube.now()) }));
    }
    const { retentionDays = 0 } = instance;
    const { archive } = site.disposition.status ?? {};
    if (archive && retentionDays > archive.retentionDays) {
      const backups = await backupsOf(registrar, site.disposition.spec.project, serviceUid);
      await applyRetention(registrar, backups, retentionDays);
      await whileActive(registrar, serviceUid, () => ({ archive: { ...archive, retentionDays } }));
    }
    return instance;
  });
}

/**
 * What a dispatch changes in the disposition. The records never promise more than the engine keeps, so a shorter
 * retention counts before it is sent, and a longer one only when `inspectInstance` finds it in force.
 */
function dispatching(status: NonNullable<Disposition['status']>, wanted: Archive | undefined, now: string) {
  const { dispatchedAt, archive: before } = status;
  const archive =
    wanted && before
      ? { ...wanted, retentionDays: Math.min(wanted.retentionDays, before.retentionDays) }
      : (wanted ?? before);
  if (dispatchedAt && sameJson(archive, before)) return undefined;
  const moves = before && archive?.bucket !== before.bucket;
  return { dispatchedAt: dispatchedAt ?? now, archive, ...(moves && { bucketChangedAt: now }) };
}

/** Sends the instance's desired state: first the bucket's key and the archive order, if any, then the revision. */
export function dispatchRevision(registrar: Registrar, serviceUid: string): Promise<void> {
  const { kube } = registrar;
  return atSite(registrar, serviceUid, async (site) => {
    const { records, subject } = site;
    const deployment = await kube.get(ServiceDeployments, recordsOf(registrar, serviceUid).deployment);
    if (!deployment) throw new Refusal('the placement has ended');
    const bucket = await bucketOf(registrar, deployment.spec);
    await requireConsent(site);
    const dispatched = await whileActive(registrar, serviceUid, (status) =>
      dispatching(status, 'archive' in bucket ? bucket.archive : undefined, timestamp(kube.now())),
    );
    if (!dispatched) throw new Refusal('the placement has ended');

    if ('archive' in bucket) {
      const { key, ...terms } = bucket;
      const backups = await backupsOf(registrar, dispatched.spec.project, serviceUid);
      await applyRetention(registrar, backups, (dispatched.status?.archive ?? terms.archive).retentionDays);
      const annotations = { [SERVICES_ANNOTATION.digest]: terms.version };
      await deliverKey(site.kube, { ...metadataFor(recoveryCredential(subject.id)), annotations }, key);
      await send(site, records.archive, { type: 'Archive', subject, ...terms });
    }
    const { revision, instance } = deployment.spec;
    const token = await signed(site, { type: 'Revision', subject, revision, instance });
    await kube.patch(ServiceDeployments, deployment, { spec: { signedRevision: token } });
    await site.kube.put(ConfigMaps, {
      metadata: metadataFor(records.revision.ref),
      data: records.revision.write({ token }),
    });
  });
}

/** Like `send`, but by compare-and-swap, and not if the existing order `stays`. */
export async function sendUnless(
  site: Site,
  record: OrderRecord,
  instruction: Instruction,
  stays: (existing: Instruction | Refused) => boolean | Promise<boolean>,
): Promise<void> {
  const { kube, trust, subject } = site;
  const data = record.write({ token: await signed(site, instruction) });
  await retryingConflicts(async () => {
    const stored = await kube.get(ConfigMaps, record.ref);
    if (await stays(await verify(record.read(stored)?.token ?? '', trust, subject.id))) return;
    const metadata = metadataFor(record.ref);
    await (stored
      ? kube.update(ConfigMaps, { metadata: { ...stored.metadata, ...metadata }, data })
      : kube.create(ConfigMaps, { metadata, data }));
  });
}

/** A Detach is final: no later order replaces it. */
const orderEnd = (site: Site, instruction: Instruction): Promise<void> =>
  sendUnless(site, site.records.end, instruction, ({ type }) => type === 'Detach');

/** It destroys nothing, and so needs no consent. */
export function orderDetach(registrar: Registrar, serviceUid: string): Promise<void> {
  return atSite(registrar, serviceUid, (site) => orderEnd(site, { type: 'Detach', subject: site.subject }));
}

/** Checks every precondition of a destruction, immediately before it is ordered. */
async function requireAuthority(site: Site): Promise<void> {
  const { registrar } = site;
  const { project, service: wanted } = site.disposition.spec;
  const service = await registrar.kube.get(ManagedServices, { namespace: project, name: wanted.name });
  const observed = service && observedService(service);
  if (observed?.uid !== wanted.uid || !asksForDestruction(observed)) {
    throw new Refusal('the service no longer asks for its destruction');
  }
  if (observed.spec.deletionPolicy === 'SnapshotAndDelete') {
    const records = await backupsOf(registrar, project, wanted.uid);
    const { state } = finalBackupOf(
      records.filter((it) => isContinued(it, site.disposition.status)),
      registrar.kube.now(),
    );
    if (state !== 'Completed') throw new Refusal('there is no recent final backup');
  }
  if (!(await isBound(site))) {
    throw new Refusal('the cluster is not bound as it was when the service was placed');
  }
  const fault = destructionFault(await requireConsent(site));
  if (fault) throw new Refusal(fault.message);
}

/** Asks the runner for a challenge, and grants the deletion only if it answers now. */
export function orderDeletion(registrar: Registrar, serviceUid: string): Promise<void> {
  return atSite(registrar, serviceUid, async (site) => {
    const { subject, records } = site;
    await requireAuthority(site);
    const earlier = (await site.read(records.state))?.challenge;
    await orderEnd(site, { type: 'Deletion', subject });
    for (const giveUpAt = Date.now() + CHALLENGE_TIMEOUT_MS; Date.now() < giveUpAt;) {
      await sleep(100);
      const challenge = (await site.read(records.state))?.challenge;
      if (challenge === undefined || challenge === earlier) continue;
      await requireAuthority(site);
      await orderEnd(site, { type: 'Deletion', subject, challenge });
      return;
    }
  });
}
