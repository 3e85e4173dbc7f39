/** Access to one instance on its cluster, under the cluster binding with which its placement was committed. */
import pLimit, { type LimitFunction } from 'p-limit';
import { ConfigMaps, metadataOf, Namespaces, Secrets } from '../../api/kinds.js';
import type { Disposition } from '../../api/services/disposition.js';
import { audienceOf, SERVICES_ANNOTATION } from '../../api/services/names.js';
import type { SourceRef } from '../../api/services/plane.js';
import type { Binding } from '../../api/services/shared.js';
import { sameIncarnation } from '../../domain/plane/rules.js';
import { Refusal } from '../../domain/refusal.js';
import type { InstanceObservation } from '../../domain/service/observation.js';
import type { Kube } from '../../kube/client.js';
import { recordId } from '../../kube/ids.js';
import { instanceRecords, recoveryCredential } from '../../protocol/instance.js';
import {
  verify,
  type Audience,
  type Instruction,
  type Order,
  type Refused,
  type InstanceRef,
} from '../../protocol/instructions.js';
import type { RecordKind } from '../../protocol/records.js';
import { TrustRecord } from '../../protocol/trust.js';
import { planeIn, type Registrar } from '../plane/context.js';

/** A cluster that is slower than this is tried again later. */
const WORK_LIMIT_MS = 20_000;
const MAX_ANSWER_BYTES = 2 ** 20;
/** A change to a plane wakes all its services, and a slow cluster must not take every activity slot. */
const PER_PLANE = { working: 4, waiting: 100 };

const limiters = new Map<string, LimitFunction>();

async function withPlaneLimit<T>(plane: string, work: () => Promise<T>): Promise<T> {
  const limiter = limiters.get(plane) ?? pLimit(PER_PLANE.working);
  if (limiter.pendingCount >= PER_PLANE.waiting) {
    throw new Refusal('too many services are waiting for this cluster');
  }
  limiters.set(plane, limiter);
  try {
    return await limiter(work);
  } finally {
    if (limiter.activeCount + limiter.pendingCount === 0) limiters.delete(plane);
  }
}

export interface Site {
  registrar: Registrar;
  kube: Kube;
  source: SourceRef;
  disposition: Disposition;
  subject: InstanceRef;
  records: ReturnType<typeof instanceRecords>;
  read<T>(record: RecordKind<T>): Promise<T | undefined>;
  /** The placement's audience, with those of the hub's keys that the cluster trusts for it. */
  trust: Audience;
  trusted: boolean;
}

export function onSite<T>(
  registrar: Registrar,
  disposition: Disposition,
  cancelled: AbortSignal,
  work: (site: Site) => Promise<T>,
): Promise<T> {
  return onCluster(registrar, disposition.spec, cancelled, async (kube, source) =>
    work(await openSite({ registrar, disposition, kube, source })),
  );
}

export function onCluster<T>(
  registrar: Registrar,
  { project, dataPlane, binding }: { project: string; dataPlane: string; binding: Binding },
  cancelled: AbortSignal,
  work: (kube: Kube, source: SourceRef) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.any([cancelled, AbortSignal.timeout(WORK_LIMIT_MS)]);
  return withPlaneLimit(dataPlane, async () => {
    const source = (await planeIn(registrar, project, dataPlane))?.source;
    if (!source) throw new Refusal(`its plane, ${dataPlane}, is gone`);
    const { kube } = await registrar.connector.connect(source, binding, signal, MAX_ANSWER_BYTES);
    return work(kube, source);
  });
}

async function openSite(place: Pick<Site, 'registrar' | 'disposition' | 'kube' | 'source'>): Promise<Site> {
  const { registrar, disposition, kube } = place;
  const { dataPlane: plane, generation, service, instanceNamespace } = disposition.spec;
  const read = async <T>(record: RecordKind<T>) => record.read(await kube.get(ConfigMaps, record.ref));

  const audience = audienceOf(plane, generation);
  const installed = await read(TrustRecord);
  const trusted = installed?.audience === audience;
  const own = trusted ? await registrar.keys.load() : [];
  const keys = own
    .map(({ publicKey }) => publicKey)
    .filter(({ kid }) => installed?.keys.some((it) => it.kid === kid));
  const subject = { id: recordId(service.uid), uid: service.uid, namespace: instanceNamespace };
  return {
    ...place,
    subject,
    records: instanceRecords(subject.id),
    read,
    trust: { plane, generation, audience, keys },
    trusted,
  };
}

export async function isBound({ registrar, source, disposition }: Site): Promise<boolean> {
  const { chain } = await registrar.sourceKind(source).cluster(source);
  return chain.state === 'Verified' && sameIncarnation(chain.binding, disposition.spec.binding);
}

/** An order is current only if the newest key signed it, so that it is signed again after a key rotation. */
export const currentOrder = (
  { trust, subject }: Site,
  stored: { token: string } | undefined,
  id = subject.id,
): Promise<Instruction | Refused> =>
  verify(stored?.token ?? '', { ...trust, keys: trust.keys.slice(-1) }, id);

async function archivedOn(site: Site): Promise<Order<'Archive'> | undefined> {
  const order = await currentOrder(site, await site.read(site.records.archive));
  if (order.type !== 'Archive') return undefined;
  const key = await site.kube.get(metadataOf(Secrets), recoveryCredential(site.subject.id));
  return key?.metadata.annotations?.[SERVICES_ANNOTATION.digest] === order.version ? order : undefined;
}

/** The order to end is read before the runner's claim, and that before the namespace: see `InstanceState`. */
export async function observeOnSite(site: Site): Promise<InstanceObservation> {
  const { kube, records, subject, trust, trusted } = site;
  const endOrder = await kube.get(ConfigMaps, records.end.ref);
  const [revision, state, receipt, archived] = await Promise.all([
    site.read(records.revision),
    site.read(records.state),
    site.read(records.receipt),
    archivedOn(site),
  ]);
  const found = await kube.get(metadataOf(Namespaces), { name: subject.namespace });

  const ordered = await currentOrder(site, revision);
  const { type } = await verify(records.end.read(endOrder)?.token ?? '', trust, subject.id);
  const present = found?.metadata.deletionTimestamp ? 'Terminating' : 'Present';
  return {
    bound: !found && (await isBound(site)),
    trusted,
    ordered: ordered.type === 'Revision' ? ordered.revision : undefined,
    archived: archived?.version,
    retentionDays:
      archived?.version === state?.backups?.archive ? archived?.archive.retentionDays : undefined,
    end: endOrder && (type === 'Detach' || type === 'Deletion' ? type : 'Invalid'),
    state,
    receipt: receipt?.outcome,
    namespace: found ? present : 'Absent',
  };
}
