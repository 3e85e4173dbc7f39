import { QUANTITY_PATTERN } from '../api/names.js';

const QUANTITY = new RegExp(QUANTITY_PATTERN);
const DECIMAL: Record<string, number> = { n: -9, u: -6, m: -3, '': 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const LARGEST = (2n ** 63n - 1n) * 1000n;

/** A quantity in thousandths, rounded up as the API server rounds a quota; `undefined` if it is none. */
export function parseQuantity(text: string | number): bigint | undefined {
  const [, number, suffix = ''] = QUANTITY.exec(String(text)) ?? [];
  if (number === undefined) return undefined;
  const [whole = '', fraction = ''] = number.split('.');
  const binaryPower = BINARY.indexOf(suffix) + 1;
  const exponent = 3 - fraction.length + (binaryPower > 0 ? 0 : (DECIMAL[suffix] ?? Number(suffix.slice(1))));
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binaryPower);
  const scale = 10n ** BigInt(Math.abs(exponent));
  const millis = exponent >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return binaryPower > 0 && millis > LARGEST ? LARGEST : millis;
}

/** 0 for what is not a quantity. */
export const bytes = (quantity: string | number | undefined): number =>
  Number((parseQuantity(quantity ?? 0) ?? 0n) / 1000n);

/** Formats thousandths in the largest binary unit that gives a whole number. */
export function formatQuantity(millis: bigint): string {
  if (millis % 1000n !== 0n) return `${millis.toString()}m`;
  const units = ['', ...BINARY];
  const power = units.findLastIndex((_, index) => (millis / 1000n) % 1024n ** BigInt(index) === 0n);
  return millis === 0n ? '0' : `${(millis / 1000n / 1024n ** BigInt(power)).toString()}${units[power] ?? ''}`;
}
