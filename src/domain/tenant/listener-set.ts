/** The rules for a tenant whose listener is in a ListenerSet of its own. */
import { pathOf } from '../../api/names.js';
import type { Gateway, LabelSelector, Labels, ListenerSet } from '../../api/objects.js';
import { listenerOpinion, refusal, type Opinion } from './gateway.js';

function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Labels): boolean {
  const meets = matchExpressions.every(({ key, operator, values }) => {
    const value = labels[key];
    const found = value !== undefined && (!operator.endsWith('In') || (values?.includes(value) ?? false));
    return found === ['In', 'Exists'].includes(operator);
  });
  return meets && Object.entries(matchLabels).every(([key, value]) => labels[key] === value);
}

/** Why the Gateway takes no ListenerSet from its own namespace, which has these labels. */
export function attachmentFault({ metadata, spec }: Gateway, labels: Labels = {}): string | undefined {
  const { from = 'None', selector } = spec.allowedListeners?.namespaces ?? {};
  const allowed = from === 'Selector' ? selector && selects(selector, labels) : from !== 'None';
  return allowed
    ? undefined
    : `Gateway ${pathOf(metadata)} allows no ListenerSet from its own namespace; ` +
        'set its spec.allowedListeners.namespaces.from to Same';
}

export function listenerSetOpinion(set: ListenerSet): Opinion {
  const { name, generation = 0 } = set.metadata;
  const conditions = set.status?.conditions?.filter(
    ({ observedGeneration = Infinity }) => observedGeneration >= generation,
  );
  const ofSet = refusal(conditions, 'Accepted');
  const ofListener = listenerOpinion(set, name);
  // The listener's own conditions tell whether it only waits for its certificate.
  const explained = ofSet?.startsWith('ListenersNotValid') && (ofListener.rejected ?? ofListener.unresolved);
  return ofSet && !explained ? { rejected: ofSet } : ofListener;
}
