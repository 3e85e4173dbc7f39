/** Reads an operation's parameters, of which the API server checks only the form. */
import type { Change } from '../../api/services/deployment.js';
import type { ServiceOperation } from '../../api/services/operation.js';
import type { Archive } from '../../api/services/shared.js';
import { plain, some } from '../text.js';
import { typeOf, type OperationType } from './operation.js';
import { readTargetTime } from './recovery-window.js';

type Spec = ServiceOperation['spec'];

const PARAMETERS: Record<OperationType, string[]> = {
  Backup: [],
  RestoreToNew: [],
  ExpandStorage: ['size'],
  RotateCredentials: ['role'],
  Resize: ['cpu', 'memory'],
  Scale: ['instances'],
  MinorUpgrade: ['imageName'],
};

export function changeOf({
  parameters: { cpu, memory, instances, imageName } = {},
}: Spec): Change | undefined {
  const text = (given: string | number = '') => String(given).trim() || undefined;
  const fields = Object.entries({ cpu: text(cpu), memory: text(memory), instances, image: text(imageName) });
  const given = fields.filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

function parameterFault(type: OperationType, spec: Spec): string | undefined {
  const known = PARAMETERS[type];
  const { role = 'owner' } = spec.parameters ?? {};
  const unknown = Object.keys(spec.parameters ?? {}).filter((it) => !known.includes(it));
  if (unknown.includes('targetTime')) {
    return 'the time to restore goes in spec.restore.targetTime, of a RestoreToNew';
  }
  if (unknown.length > 0) {
    return `${type} takes ${known.join(' and ') || 'no parameter'}, and not ${some(unknown)}`;
  }
  if (role.trim().toLowerCase() !== 'owner') return `a service has only the role owner, and not ${role}`;
  const needsChange = ['Resize', 'Scale', 'MinorUpgrade'].includes(type);
  return needsChange && !changeOf(spec) ? `${type} needs spec.parameters.${known.join(' or ')}` : undefined;
}

function restoreFault(
  { targetTime, latest, target }: NonNullable<Spec['restore']>,
  archive?: Archive,
): string | undefined {
  if (targetTime !== undefined && latest) return 'spec.restore has targetTime or latest, and not both';
  if (targetTime !== undefined && !readTargetTime(targetTime)) {
    return `spec.restore.targetTime ${targetTime} is no time of the calendar`;
  }
  const renamed = (['database', 'owner'] as const).find(
    (it) => archive && (target.parameters?.[it] ?? archive[it]) !== archive[it],
  );
  return renamed && `the target keeps the backup's ${renamed}, ${archive?.[renamed] ?? ''}`;
}

/** `archive` is that of the backup to restore. */
export function requestFault(spec: Spec, archive?: Archive): string | undefined {
  const type = typeOf(spec.type);
  const { window = 'Immediate' } = spec.execution ?? {};
  if (!type) return undefined;
  if (window.trim().toLowerCase() !== 'immediate') {
    return 'maintenance windows are not supported; spec.execution.window must be Immediate';
  }
  if (spec.restore && type !== 'RestoreToNew') return `spec.restore is for RestoreToNew, and not ${type}`;
  const fault = parameterFault(type, spec) ?? (spec.restore && restoreFault(spec.restore, archive));
  return fault && plain(fault);
}
