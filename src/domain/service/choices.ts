/** The sizes and versions that a plan lets a service or an operation choose. Each returns why it does not. */
import type { Plan } from '../../api/services/plan.js';
import { bytes, parseQuantity } from '../quantity.js';
import { some } from '../text.js';

type Terms = Plan['spec'];
type Amount = string | number | undefined;

export const majorOf = (version: string | number): string => String(version).split('.')[0] ?? '';

/** The version with which its tag begins. */
const versionOf = (image: string): string | undefined =>
  /^[^@]*:(\d+(?:\.\d+)*)[^/:@]*(?:@|$)/.exec(image)?.[1];

const imagesOf = ({ engineImage, allowedImages = [] }: Terms): string[] => [
  ...new Set([...(engineImage ? [engineImage] : []), ...allowedImages]),
];

/** The plan's image for the version that a service names. */
export function imageFor(plan: Terms, wanted: Amount): { image?: string } | { fault: string } {
  const version = String(wanted ?? '').trim();
  const major = majorOf(plan.engineVersion);
  if (['', major, String(plan.engineVersion)].includes(version)) return { image: plan.engineImage };
  const offered = imagesOf(plan).filter((it) => majorOf(versionOf(it) ?? '') === major);
  const image = offered.find((it) => versionOf(it) === version);
  const versions = new Set([major, ...offered.flatMap((it) => versionOf(it) ?? [])]);
  return image ? { image } : { fault: `offers engineVersion ${[...versions].join(', ')}, not ${version}` };
}

export function imageFault(plan: Terms, image: string, runningVersion: string) {
  if (!imagesOf(plan).includes(image)) {
    return { reason: 'ImageNotAllowed', message: `the plan's images are ${some(imagesOf(plan))}` };
  }
  const major = majorOf(runningVersion);
  return majorOf(versionOf(image) ?? '') === major
    ? undefined
    : {
        reason: 'MajorVersionChange',
        message: `the image's tag must begin with ${major}, since major upgrades are not supported`,
      };
}

export function computeFault(
  { capacity }: Terms,
  wanted: { cpu?: Amount; memory?: Amount } = {},
): string | undefined {
  const { minCPU, maxCPU, minMemory, maxMemory } = capacity.computeBounds ?? {};
  const ranges = [
    ['cpu', minCPU, maxCPU],
    ['memory', minMemory, maxMemory],
  ] as const;
  const amountOf = (it: Amount) => parseQuantity(it ?? 0) ?? 0n;
  for (const [name, least, most] of ranges) {
    const [given = '', amount] = [wanted[name], amountOf(wanted[name])];
    if (given === '' || amount === amountOf(capacity[name])) continue;
    if (least === undefined) {
      return `has no computeBounds, so ${name} must be ${capacity[name]}, not ${given}`;
    }
    if (amount === 0n || amount < amountOf(least) || amount > amountOf(most)) {
      return `allows ${name} from ${least} to ${most ?? ''}, not ${given}`;
    }
  }
  return undefined;
}

export function storageFault(
  { capacity }: Terms,
  wanted: { size?: Amount; class?: string } = {},
): string | undefined {
  const { storage, maxStorage = storage, storageClass } = capacity;
  const { size = '', class: className = storageClass } = wanted;
  if (className !== storageClass) {
    return `offers only the storage class ${storageClass ?? "that is the cluster's default"}`;
  }
  return size !== '' && (bytes(size) === 0 || bytes(size) > bytes(maxStorage))
    ? `allows storage above 0 and up to ${maxStorage}, not ${size}`
    : undefined;
}

export function instancesFault({ topology }: Terms, instances: number): string | undefined {
  const { minInstances = 1, maxInstances = 1 } = topology ?? {};
  return instances < minInstances || instances > maxInstances
    ? `from ${minInstances} to ${maxInstances}, not ${instances}`
    : undefined;
}
