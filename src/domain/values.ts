import { isMap, type JsonMap } from './json.js';

/** Helm's rules: maps merge, anything else replaces, and a null deletes the base value. */
export function mergeValues(base: JsonMap, overrides: JsonMap): JsonMap {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(overrides)) {
    const beneath = merged.get(key);
    if (value === null && beneath !== undefined) merged.delete(key);
    else merged.set(key, isMap(value) && isMap(beneath) ? mergeValues(beneath, value) : value);
  }
  return Object.fromEntries(merged);
}

const MIN_SECRET_LENGTH = 4;
const HARMLESS = /^(true|false|auto|\d+(\.\d+)?(m|[KMGT]i))$/;

function* strings(node: unknown, path: string): Generator<[text: string, path: string]> {
  if (typeof node === 'string' || typeof node === 'number') yield [String(node), path];
  else if (typeof node === 'object' && node !== null) {
    for (const [key, child] of Object.entries(node)) yield* strings(child, `${path}.${key}`);
  }
}

/** The ways in which Helm and the API server repeat a value: whole, a line or a line's value, quoted, or in a Secret. */
function spellings(text: string): string[] {
  const lines = text.includes('\n') ? text.split('\n').map((line) => line.trim()) : [];
  const assigned = lines.map((line) => line.replace(/^[^:=]*[:=]\s*["']?|["']$/g, ''));
  const quoted = [text, ...assigned].map((it) => JSON.stringify(it).slice(1, -1));
  const quotedByGo = quoted.map((it) =>
    it.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`),
  );
  const asGoFloat = /^\d+$/.test(text)
    ? Number(text)
        .toExponential()
        .replace(/e\+(\d)$/, 'e+0$1')
    : '';
  return [
    text,
    ...lines,
    ...assigned,
    ...quoted,
    ...quotedByGo,
    asGoFloat,
    Buffer.from(text).toString('base64'),
  ];
}

/** Replaces the value of each override with its path, since an override may be a password. */
export function redact(message: string, overrides: JsonMap | undefined, root = 'valuesOverrides'): string {
  const paths = new Map<string, string>();
  for (const [text, path] of strings(overrides, root)) {
    if (text.length < MIN_SECRET_LENGTH || HARMLESS.test(text)) continue;
    for (const spelling of spellings(text)) {
      if (spelling.length >= MIN_SECRET_LENGTH && message.includes(spelling)) paths.set(spelling, path);
    }
  }
  // Longest first, and on separate pieces, so that an inserted path is never redacted itself.
  let pieces: (string | { path: string })[] = [message];
  for (const [secret, path] of [...paths].sort(([a], [b]) => b.length - a.length)) {
    pieces = pieces.flatMap((piece) =>
      typeof piece === 'string'
        ? piece.split(secret).flatMap((rest, i) => (i > 0 ? [{ path }, rest] : [rest]))
        : [piece],
    );
  }
  return pieces.map((piece) => (typeof piece === 'string' ? piece : `<${piece.path}>`)).join('');
}
