/** The order in which a Project's operations run. */
import type { ServiceOperation } from '../../api/services/operation.js';
import { isCancelled, keyOf, reportIn } from './operation-request.js';
import { isFinal, MAX_OPEN_OPERATIONS, typeOf } from './operation.js';

/**
 * Operations of one type take turns on a service. Types do not wait for each other: a backup may hang on a full volume
 * until an expansion has run. A restore works on a service of its own, and waits for nothing.
 */
function queueOf({ metadata, spec }: ServiceOperation): string {
  const type = typeOf(spec.type);
  return type && type !== 'RestoreToNew'
    ? `${metadata.namespace ?? ''}/${spec.serviceRef.name}/${type}`
    : metadata.uid;
}

export function queuedOperation(operation: ServiceOperation) {
  const { metadata, spec, status } = operation;
  const { namespace = '', name, creationTimestamp } = metadata;
  const key = keyOf(operation);
  return {
    ...{ namespace, name, phase: status?.phase, queue: queueOf(operation) },
    order: `${creationTimestamp} ${name}`,
    open: !isFinal(reportIn(operation)),
    cancelled: isCancelled(operation),
    /** Shared by the operations that may be its twins. */
    key: key === undefined ? undefined : `${namespace}/${spec.serviceRef.name}/${key}`,
    /** A restore concerns its target too. */
    services: [spec.serviceRef.name, spec.restore?.target.name],
  };
}

export type QueuedOperation = ReturnType<typeof queuedOperation>;

/** A worker's view of all operations, from its watch. It throws while that is out of date. */
export interface OperationIndex {
  /** Those of a queue that run, or else all its open ones. */
  contenders(queue: string): QueuedOperation[];
  withKey(key: string): QueuedOperation[];
  countAccepted(project: string): number;
}

/** Of the open operations of one queue, those whose turn it is. */
export function leadersOf(queue: QueuedOperation[]): QueuedOperation[] {
  const running = queue.filter(({ phase }) => phase === 'Running');
  if (running.length > 0 || queue.length === 0) return running;
  return [queue.reduce((first, next) => (next.order < first.order ? next : first))];
}

/** `own` is as the API server has it, which may be ahead of the index. */
export function positionOf(own: QueuedOperation, index: OperationIndex): 'OverLimit' | 'Behind' | undefined {
  if (!own.phase && index.countAccepted(own.namespace) >= MAX_OPEN_OPERATIONS) return 'OverLimit';
  const others = index.contenders(own.queue).filter(({ name }) => name !== own.name);
  return leadersOf([own, ...others]).includes(own) ? undefined : 'Behind';
}
