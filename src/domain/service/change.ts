/** The operations that change an instance by a revision. */
import type { Change, Instance } from '../../api/services/deployment.js';
import { bytes } from '../quantity.js';
import { computeFault, imageFault, instancesFault } from './choices.js';
import {
  rejected,
  startFault,
  type OperationObservation,
  type OperationState,
  type OperationType,
} from './operation.js';

/** Storage never shrinks. */
export function changed<I extends Pick<Instance, 'cpu' | 'memory' | 'instances' | 'image' | 'storage'>>(
  instance: I,
  change: Change,
): I {
  const {
    cpu = instance.cpu,
    memory = instance.memory,
    instances = instance.instances,
    image = instance.image,
    size,
  } = change;
  const storage = size !== undefined && bytes(size) > bytes(instance.storage) ? size : instance.storage;
  return { ...instance, cpu, memory, instances, image, storage };
}

export function hasChange(instance: Parameters<typeof changed>[0], change: Change): boolean {
  const wanted = changed(instance, change);
  return (['cpu', 'memory', 'instances', 'image', 'storage'] as const).every(
    (it) => wanted[it] === instance[it],
  );
}

export const describeChange = (change: Change): string =>
  Object.entries(change)
    .map(([field, value]) => `${field} ${value}`)
    .join(' and ');

export function changeFault(observed: OperationObservation, type: OperationType): OperationState | undefined {
  const { change, subject } = observed;
  if (!change) return rejected('InvalidRequest', `${type} needs spec.parameters`);
  const fault = startFault(observed, type);
  const [plan, instance] = [subject?.plan?.spec, subject?.placement?.deployment?.instance];
  if (fault || !plan || !instance) return fault;
  const image = change.image && imageFault(plan, change.image, instance.engineVersion);
  if (image) return rejected(image.reason, image.message);
  const instances = change.instances !== undefined && instancesFault(plan, change.instances);
  const limit = instances ? `allows instances ${instances}` : computeFault(plan, change);
  return limit ? rejected('PlanLimitExceeded', `the plan ${limit}`) : undefined;
}
