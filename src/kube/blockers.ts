import { metadataOf, type Kind } from '../api/kinds.js';
import type { KubeObject, Namespace } from '../api/objects.js';
import { findCondition } from '../domain/conditions.js';
import type { Kube } from './client.js';
import { KubeError } from './errors.js';

const REMAINING = /([a-z0-9-]+)\.(\S*) has (\d+) resource instances/g;
const MAX_KINDS = 5;

const FAILURES = [
  'NamespaceDeletionDiscoveryFailure',
  'NamespaceDeletionGroupVersionParsingFailure',
  'NamespaceDeletionContentFailure',
];

export function describeHeld(
  kind: Kind,
  { metadata: { name, finalizers = [] } }: KubeObject,
  shownName = name,
): string {
  return `${kind.kind} ${shownName}${finalizers.length > 0 ? ` (held by finalizer ${finalizers.join(', ')})` : ''}`;
}

const remainingIn = ({ status }: Namespace): RegExpExecArray[] => {
  const said = findCondition(status?.conditions, 'NamespaceContentRemaining', 'True')?.message ?? '';
  return [...said.matchAll(REMAINING)].slice(0, MAX_KINDS);
};

async function objectsOf(kube: Kube, { metadata }: Namespace, plural: string, group: string) {
  const kind = await kube.discovery.kindOf(plural, group);
  if (!kind) return [];
  const objects = await kube.list(metadataOf(kind), { namespace: metadata.name });
  return objects.map((object) => ({ kind, object }));
}

/** The objects that a terminating namespace waits for. */
export async function heldIn(
  kube: Kube,
  namespace: Namespace,
): Promise<{ kind: Kind; object: KubeObject }[]> {
  const found = remainingIn(namespace).map(([, plural = '', group = '']) =>
    objectsOf(kube, namespace, plural, group),
  );
  return (await Promise.all(found)).flat();
}

/** What keeps a terminating namespace from going. Its own status gives only counts, so the objects are looked up. */
export async function blockersIn(kube: Kube, namespace: Namespace): Promise<string[]> {
  const { metadata, status } = namespace;
  const said = (type: string) => findCondition(status?.conditions, type, 'True')?.message;

  async function named([, plural = '', group = '', count = '']: RegExpExecArray): Promise<string[]> {
    try {
      const objects = await objectsOf(kube, namespace, plural, group);
      return objects.map(({ kind, object }) => describeHeld(kind, object));
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      const resource = group ? `${plural}.${group}` : plural;
      const finalizers = said('NamespaceFinalizersRemaining');
      return [
        `${count} of ${resource}${finalizers ? ` (${finalizers})` : ''}, see kubectl get ${resource} -n ${metadata.name}`,
      ];
    }
  }

  return [
    ...(await Promise.all(remainingIn(namespace).map(named))).flat(),
    ...FAILURES.flatMap((type) => said(type) ?? []),
    ...(metadata.finalizers ?? []).map((finalizer) => `its own finalizer ${finalizer}`),
  ];
}
