/** Explains bindings and operations from their statuses, which a Project's members may read. */
import { pathOf } from '../../api/names.js';
import type { ServiceBinding } from '../../api/services/binding.js';
import { SERVICES_ANNOTATION } from '../../api/services/names.js';
import type { ServiceOperation } from '../../api/services/operation.js';
import { findCondition } from '../conditions.js';
import { isFinal, QUEUED } from '../service/operation.js';
import { advise, checkTheWorker, kubectl, rule, type Advice, type Explanation } from './explanation.js';

const askService = (namespace: string | undefined, name: string): Advice[] =>
  advise('See what the service is waiting for', ['tenure', 'why', `service/${pathOf({ namespace, name })}`]);

const UNSEEN = "its workflow's first reconcile";

function bindingAdvice({ metadata, spec }: ServiceBinding, reason: string): Advice[] {
  if (metadata.deletionTimestamp || reason === 'CredentialPending') {
    return askService(metadata.namespace, spec.serviceRef.name);
  }
  const remove = kubectl('delete', 'servicebinding', metadata);
  return reason === 'ServiceIdentityChanged'
    ? advise('Delete it, and create it again for the service that has the name now', remove)
    : [
        ...advise(
          `Create namespace ${spec.consumer.namespace} on the service's cluster, unless that name is reserved`,
        ),
        ...advise('Or delete it, and create it again with another namespace', remove),
      ];
}

export function explainBinding(binding: ServiceBinding): Explanation {
  const { metadata, status } = binding;
  const { reason, message, status: ready } = findCondition(status?.conditions, 'Ready') ?? {};
  const pending = ready === 'True' ? undefined : (message ?? UNSEEN);
  const waitingFor = metadata.deletionTimestamp ? 'the runner to delete its Secret' : pending;
  const advice = reason ? bindingAdvice(binding, reason) : [checkTheWorker('secret')];
  const statement = `its Secret is ${metadata.deletionTimestamp ? 'deleted' : 'delivered'}`;
  return {
    ...{ subject: `binding/${pathOf(metadata)}`, reason, message, waitingFor, deadlines: [] },
    phase: metadata.deletionTimestamp ? 'Deleting' : pending ? 'Pending' : 'Ready',
    goals: [{ title: 'To be settled', rules: [rule('secret', statement, waitingFor)] }],
    remedies: waitingFor ? advice.map((it) => ({ ...it, rule: 'secret' })) : [],
  };
}

function operationAdvice({ metadata, spec, status = {} }: ServiceOperation, reason: string): Advice[] {
  const { namespace = '' } = metadata;
  if (isFinal(status)) return advise('Correct what the message names, and create another operation');
  if (status.phase === 'Running') {
    return askService(namespace, status.targetRef?.name ?? spec.serviceRef.name);
  }
  const next: Partial<Record<string, Advice[]>> = {
    [QUEUED]: advise('See the operations before it', [
      'kubectl',
      'get',
      'serviceoperations',
      '-n',
      namespace,
    ]),
    AwaitingArchive: advise(`Create a Backup operation for ${spec.serviceRef.name}, or wait`),
  };
  const cancel = kubectl('annotate', 'serviceoperation', metadata, `${SERVICES_ANNOTATION.cancel}=true`);
  return [
    ...(next[reason] ?? askService(namespace, spec.serviceRef.name)),
    { purpose: 'Cancel it', command: cancel, optional: true },
  ];
}

export function explainOperation(operation: ServiceOperation): Explanation {
  const { phase = 'Pending', conditions } = operation.status ?? {};
  const { reason, message } = findCondition(conditions, 'Succeeded') ?? {};
  const waitingFor = phase === 'Succeeded' || phase === 'Cancelled' ? undefined : (message ?? UNSEEN);
  const hasStarted = phase !== 'Pending' && phase !== 'Rejected';
  const start = rule(
    'start',
    'its request, its plan, its service and its turn let it start',
    !hasStarted && waitingFor,
  );
  const end = rule('end', 'it has done what was asked', hasStarted && waitingFor);
  const advice = reason ? operationAdvice(operation, reason) : [checkTheWorker('start')];
  return {
    ...{
      subject: `operation/${pathOf(operation.metadata)}`,
      phase,
      reason,
      message,
      waitingFor,
      hasEnded: isFinal({ phase }),
      deadlines: [],
    },
    goals:
      phase === 'Cancelled'
        ? []
        : [{ title: 'To succeed', rules: [start, hasStarted ? end : { ...end, state: 'unknown' }] }],
    remedies: waitingFor ? advice.map((it) => ({ ...it, rule: hasStarted ? 'end' : 'start' })) : [],
  };
}
