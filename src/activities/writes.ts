/** The writes that claims, services, bindings, operations and their records have in common: finalizer, status and Event. */
import type { Kind } from '../api/kinds.js';
import type { KubeObject } from '../api/objects.js';
import { ManagedServices } from '../api/services/kinds.js';
import { findCondition, progressCondition, stamp, untimed } from '../domain/conditions.js';
import { sameJson } from '../domain/json.js';
import type { Check } from '../domain/plane/observation.js';
import type { Written } from '../domain/written.js';
import { retryingConflicts } from '../kube/client.js';
import { writeIfUnchanged } from '../kube/conditional.js';
import { publish, type Notice } from '../kube/events.js';
import type { Registrar } from './plane/context.js';
import { eventKey } from './plane/events.js';
import type { ServiceRef } from './service/records.js';

type Writer = Pick<Registrar, 'kube' | 'log'>;

/** Adds or removes Tenure's finalizer on the object with this UID. Other finalizers are kept. */
export function setFinalizer(
  { kube }: Writer,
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

interface Report {
  conditions?: Check[];
}

/** Writes the status only if the current one equals `before`. `derived` fields are written too, and not compared. */
export async function swapStatus<T extends KubeObject & { status?: Report }>(
  { kube }: Writer,
  kind: Kind<T>,
  ref: ServiceRef,
  {
    report,
    before,
    stalled = false,
    derived = {},
  }: { report: Report; before: Report; stalled?: boolean; derived?: object },
): Promise<Written> {
  const ignored = Object.fromEntries(Object.keys(derived).map((field) => [field, undefined]));
  return writeIfUnchanged(
    await kube.get(kind, ref),
    ({ metadata, status }) =>
      metadata.uid === ref.uid &&
      sameJson({ ...status, ...ignored, conditions: untimed(status?.conditions) }, before),
    (object) => {
      const progress = progressCondition(stalled && 'Stalled', findCondition(report.conditions, 'Ready'));
      const conditions = stamp(
        [...(report.conditions ?? []), ...progress],
        object.status?.conditions,
        kube.now(),
      );
      return kube.replaceStatus(kind, object, { ...report, ...derived, conditions });
    },
  );
}

export function announce(
  { kube, log }: Writer,
  on: { kind?: Kind; ref: ServiceRef },
  key: unknown,
  notice: Notice,
): Promise<void> {
  const { kind = ManagedServices, ref } = on;
  const context = {
    kube,
    log: log.child({
      [kind.kind.replace(/^Managed|^Service|^Tenant/, '').toLowerCase()]: `${ref.namespace}/${ref.name}`,
    }),
  };
  return publish(context, { kind, object: { metadata: ref }, key: eventKey(key, notice) }, notice);
}
