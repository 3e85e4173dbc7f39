import type { Secret } from '../api/objects.js';

/** The text under one key of a Secret, or '' if the Secret or the key is missing. */
export const textIn = (secret: Secret | undefined, key: string): string =>
  Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();
