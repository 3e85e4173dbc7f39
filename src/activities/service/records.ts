/** The hub's records of a placement. Their names, like the instance's namespace, derive from the service's UID. */
import type { Kind } from '../../api/kinds.js';
import type { KubeObject, NamespacedRef } from '../../api/objects.js';
import type { Disposition } from '../../api/services/disposition.js';
import { Dispositions, ManagedServices } from '../../api/services/kinds.js';
import { SERVICES_LABEL, SERVICES_NAME } from '../../api/services/names.js';
import { stamp, untimed } from '../../domain/conditions.js';
import { sameJson } from '../../domain/json.js';
import type { Check } from '../../domain/plane/observation.js';
import { isActive } from '../../domain/service/dispositions.js';
import { digestOf } from '../../helm/chart.js';
import { retryingConflicts } from '../../kube/client.js';
import { publish, type Notice } from '../../kube/events.js';
import { recordId } from '../../kube/ids.js';
import type { Registrar } from '../plane/context.js';
import { projectDeletedAt } from '../plane/observe.js';

export interface ServiceRef extends NamespacedRef {
  uid: string;
}

export function recordsOf({ settings }: Registrar, serviceUid: string) {
  const id = recordId(serviceUid);
  const namespace = settings.hubNamespace;
  return {
    id,
    disposition: { namespace, name: SERVICES_NAME.disposition.of(id) },
    deployment: { namespace, name: SERVICES_NAME.deployment.of(id) },
  };
}

export const inProject = ({ settings }: Registrar, project: string, service?: string) => ({
  namespace: settings.hubNamespace,
  labelSelector: `${SERVICES_LABEL.project}=${project}${service ? `,${SERVICES_LABEL.service}=${service}` : ''}`,
});

/** Changes an Active disposition's status by compare-and-swap, and gives it as it then is, unless it is not Active. */
export function whileActive(
  registrar: Registrar,
  serviceUid: string,
  change: (status: NonNullable<Disposition['status']>) => Disposition['status'],
): Promise<Disposition | undefined> {
  const { kube } = registrar;
  return retryingConflicts(async () => {
    const disposition = await kube.get(Dispositions, recordsOf(registrar, serviceUid).disposition);
    if (!disposition || !isActive(disposition)) return undefined;
    const status = change(disposition.status ?? {});
    return status ? kube.patch(Dispositions, disposition, { status }) : disposition;
  });
}

/** Adds Tenure's finalizer to the object of this UID, or takes it off. Others' stay. */
export function setFinalizer(
  { kube }: Registrar,
  kind: Kind,
  ref: ServiceRef,
  { name, present }: { name: string; present: boolean },
): Promise<void> {
  return retryingConflicts(async () => {
    const object: KubeObject | undefined = await kube.get(kind, ref);
    const finalizers = object?.metadata.finalizers ?? [];
    if (object?.metadata.uid !== ref.uid || finalizers.includes(name) === present) return;
    if (present && object.metadata.deletionTimestamp) return;
    await kube.patch(kind, object, {
      metadata: { finalizers: present ? [...finalizers, name] : finalizers.filter((it) => it !== name) },
    });
  });
}

/** `key` may be anything that tells this occurrence from others. */
export function announce(
  { kube, log }: Registrar,
  on: { kind?: Kind; ref: ServiceRef },
  key: unknown,
  notice: Notice,
): Promise<void> {
  const { kind = ManagedServices, ref } = on;
  const context = {
    kube,
    log: log.child({
      [kind.kind.replace(/^Managed|^Service/, '').toLowerCase()]: `${ref.namespace}/${ref.name}`,
    }),
  };
  return publish(
    context,
    { kind, object: { metadata: ref }, key: digestOf([key, notice]).slice(0, 12) },
    notice,
  );
}

/** In a terminating Project, when Tenure must let go. */
export async function windowEndOf(registrar: Registrar, project: string): Promise<number | undefined> {
  const deletedAt = await projectDeletedAt(registrar, project);
  return deletedAt === undefined ? undefined : deletedAt + registrar.settings.timers.receiptWindowMs;
}

interface Report {
  conditions?: Check[];
}

/**
 * Writes a status only over the one that was there `before`, so a write that comes late undoes nothing. It gives the
 * object as it was, if it wrote.
 */
export async function swapStatus<T extends KubeObject & { status?: Report }>(
  { kube }: Registrar,
  kind: Kind<T>,
  ref: ServiceRef,
  { report, before }: { report: Report; before: Report },
): Promise<T | undefined> {
  const object = await kube.get(kind, ref);
  const stored = object?.status?.conditions;
  if (
    object?.metadata.uid !== ref.uid ||
    !sameJson({ ...object.status, conditions: untimed(stored) }, before)
  ) {
    return undefined;
  }
  await kube.replaceStatus(kind, object, {
    ...report,
    conditions: stamp(report.conditions ?? [], stored, Date.now()),
  });
  return object;
}
