/** The writes to the plane itself. Each applies only if the plane is unchanged since the workflow observed it. */
import { Planes } from '../../api/services/kinds.js';
import { PLANE_FINALIZER, SERVICES_NAME } from '../../api/services/names.js';
import type { Plane, PlaneSpec, SourceRef } from '../../api/services/plane.js';
import { isProgress, stamp, timestamp } from '../../domain/conditions.js';
import { sameJson } from '../../domain/json.js';
import type { Action } from '../../domain/plane/actions.js';
import { endsByDeadline } from '../../domain/plane/deadlines.js';
import { registrationEvent, releaseEvent } from '../../domain/plane/events.js';
import type { PlaneReport } from '../../domain/plane/observation.js';
import { planeLabels } from '../../domain/plane/spec.js';
import { planeProgress } from '../../domain/plane/status.js';
import type { Written } from '../../domain/written.js';
import { isAtVersion, writeIfUnchanged } from '../../kube/conditional.js';
import { hasStatus } from '../../kube/errors.js';
import { planeName, planeOf, type Registrar } from './context.js';
import { announce, announceOnSource } from './events.js';
import { setLedgerEntry } from './ledger.js';

export interface PlaneVersion {
  source: SourceRef;
  resourceVersion: string;
}

const write = async (
  registrar: Registrar,
  observed: PlaneVersion,
  change: (plane: Plane) => Promise<Plane>,
): Promise<Written> =>
  writeIfUnchanged(await planeOf(registrar, observed.source), isAtVersion(observed.resourceVersion), change);

export async function createPlane({ kube }: Registrar, source: SourceRef, spec: PlaneSpec): Promise<void> {
  const metadata = { name: planeName(source), labels: planeLabels(source), finalizers: [PLANE_FINALIZER] };
  await kube.create(Planes, { metadata, spec }).catch((error: unknown) => {
    if (!hasStatus(error, 409)) throw error;
  });
}

const otherFinalizers = ({ metadata }: Plane): string[] =>
  metadata.finalizers?.filter((it) => it !== PLANE_FINALIZER) ?? [];

/** Writes the spec, with the plane's labels and finalizer. */
export function recordSpec(registrar: Registrar, observed: PlaneVersion, spec: PlaneSpec): Promise<Written> {
  return write(registrar, observed, (plane) => {
    const { labels, finalizers, deletionTimestamp } = plane.metadata;
    const metadata = {
      ...plane.metadata,
      labels: { ...labels, ...planeLabels(observed.source) },
      finalizers: deletionTimestamp ? finalizers : [...otherFinalizers(plane), PLANE_FINALIZER],
    };
    return registrar.kube.update(Planes, { ...plane, metadata, spec });
  });
}

/** Writes the status, and records Events for its changes. */
export async function writeStatus(
  registrar: Registrar,
  source: SourceRef,
  plane: Plane,
  report: PlaneReport,
): Promise<Plane> {
  const conditions = stamp(
    [...(report.conditions ?? []).filter(({ type }) => !isProgress(type)), ...planeProgress(report)],
    plane.status?.conditions,
    registrar.kube.now(),
  );
  const written = await registrar.kube.update(
    Planes,
    { ...plane, status: { ...report, conditions } },
    'status',
  );
  const [before, after] = [plane.status?.registration, report.registration];
  const key = plane.metadata.resourceVersion;
  for (const notice of [registrationEvent(before, after), releaseEvent(before, after)]) {
    if (notice) {
      await Promise.all([
        announce(registrar, plane, key, notice),
        announceOnSource(registrar, source, key, notice),
      ]);
    }
  }
  return written;
}

/** With `before`, it does nothing from that time on: an activity that runs late must not reinstate. */
export function recordPlaneStatus(
  registrar: Registrar,
  observed: PlaneVersion,
  report: PlaneReport,
  before?: number,
): Promise<Written> {
  if (before && registrar.kube.now() >= before) return Promise.resolve({ state: 'Superseded' });
  return write(registrar, observed, (plane) => {
    if (endsByDeadline(plane.status?.registration, report.registration)) registrar.clocks.requireAgreement();
    return writeStatus(registrar, observed.source, plane, report);
  });
}

/** Records an action that an operator requested through Temporal, as kubectl would have, and who requested it. */
export function recordAction(
  registrar: Registrar,
  observed: PlaneVersion,
  { type, reason, actor }: Action,
): Promise<Written> {
  return write(registrar, observed, async (plane) => {
    const spec = type === 'reinstate' ? plane.spec : { ...plane.spec, [type]: reason };
    if (type !== 'reinstate' && sameJson(spec, plane.spec)) return plane;
    const record = JSON.stringify({ actor, reason, at: timestamp(registrar.kube.now()) });
    const metadata = { annotations: { [SERVICES_NAME.actionAnnotation.of(type)]: record } };
    const written = await registrar.kube.patch(Planes, plane, { metadata, spec });
    const message = `${type} by ${actor}${reason && `: ${reason}`}`;
    await announce(registrar, plane, observed.resourceVersion, {
      type: 'Normal',
      reason: 'ActionAccepted',
      message,
    });
    return written;
  });
}

/** `key` identifies the refusal. Without a plane, the Event is on the source. */
export async function refuseAction(
  registrar: Registrar,
  source: SourceRef,
  key: string,
  message: string,
): Promise<void> {
  const plane = await planeOf(registrar, source);
  const notice = { type: 'Warning', reason: 'ActionRefused', message } as const;
  await (plane ? announce(registrar, plane, key, notice) : announceOnSource(registrar, source, key, notice));
}

export function deletePlane(registrar: Registrar, observed: PlaneVersion): Promise<Written> {
  registrar.clocks.requireAgreement();
  return write(registrar, observed, (plane) => registrar.kube.delete(Planes, plane).then(() => plane));
}

/** Removes the finalizer from a deleted plane, after saving its generation on the source. */
export function releasePlane(registrar: Registrar, observed: PlaneVersion): Promise<Written> {
  const { source } = observed;
  return write(registrar, observed, async (plane) => {
    await registrar
      .sourceKind(source)
      .rememberCollection(source, plane.status?.registration?.generation ?? 1);
    await setLedgerEntry(registrar, source, undefined);
    const written = await registrar.kube.patch(Planes, plane, {
      metadata: { finalizers: otherFinalizers(plane) },
    });
    await announce(registrar, plane, 'collected', {
      type: 'Normal',
      reason: 'Collected',
      message: 'the plane has been collected',
    });
    return written;
  });
}
