/** From what was typed to the object that is meant. */
import { pathOf } from '../api/names.js';
import type { NamespacedRef } from '../api/objects.js';
import { KdcClusters, Planes } from '../api/services/kinds.js';
import { SERVICES_LABEL, SERVICES_NAME } from '../api/services/names.js';
import type { SourceRef } from '../api/services/plane.js';
import { planeUid, type Subject } from '../domain/explain/subject.js';
import { Refusal } from '../domain/refusal.js';
import { some } from '../domain/text.js';
import { unlessForbidden } from '../kube/errors.js';
import type { Session } from './session.js';

export function refOf({ namespace, options }: Session, { project, name }: Subject): NamespacedRef {
  if (project && options.namespace && project !== options.namespace) {
    throw new Refusal(`the name is in Project ${project}, but -n says ${options.namespace}`);
  }
  return { namespace: project ?? namespace, name };
}

export const missing = (kind: string, { namespace, name }: { namespace?: string; name: string }): Refusal =>
  new Refusal(
    namespace
      ? `there is no ${kind} ${name} in Project ${namespace}; name it as <project>/<name>, or with -n`
      : `there is no ${kind} ${name}`,
  );

/** The clusters of a Project that have planes, as far as the user may know. */
export async function sourcesIn({ kube }: Session, project: string): Promise<SourceRef[]> {
  const labelSelector = `${SERVICES_LABEL.sourceNamespace}=${project}`;
  const planes = (await kube.list(Planes, { labelSelector }).catch(unlessForbidden)) ?? [];
  return planes.flatMap(({ spec: { source } }) => (source?.namespace === project ? source : []));
}

/** `<project>/<cluster>` is the cluster that has that name now, or else the one plane that an earlier one has left. */
export async function findSource(session: Session, subject: Subject): Promise<SourceRef> {
  const { kube } = session;
  const uid = planeUid(subject);
  if (uid) {
    const name = SERVICES_NAME.plane.of(uid);
    const source = (await kube.get(Planes, { name }))?.spec.source;
    if (!source) throw missing('plane', { name });
    return { ...source, uid };
  }

  const ref = refOf(session, subject);
  const cluster = await kube.get(KdcClusters, ref);
  if (cluster) return { kind: KdcClusters.kind, ...ref, uid: cluster.metadata.uid };
  const left = (await sourcesIn(session, ref.namespace)).filter(({ name }) => name === ref.name);
  if (left.length > 1) {
    const names = left.map((it) => SERVICES_NAME.plane.of(it.uid));
    throw new Refusal(`several clusters named ${pathOf(ref)} have left planes; name one of ${some(names)}`);
  }
  if (!left[0]) throw missing('cluster or plane', ref);
  return left[0];
}
