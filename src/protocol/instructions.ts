/** What the hub orders the runner to do: a JWS (EdDSA) for one generation of one plane, about one instance. */
import { createLocalJWKSet, errors, jwtVerify, SignJWT, type KeyObject } from 'jose';
import { z } from 'zod';
import { ENDPOINTS } from '../api/services/binding.js';
import { instance } from '../api/services/deployment.js';
import { archive } from '../api/services/shared.js';
import { word } from './records.js';
import type { Trust } from './trust.js';

const ALGORITHM = 'EdDSA';
const DELETION_LIFE = '2 minutes';

/** `id` and `namespace` derive from the service's UID, so no instruction ever fits a successor of the same name. */
const subject = z.object({ id: word, uid: word, namespace: word });

/** It waits for `revision`, which has room for the backup. */
const restore = { subject, revision: z.int(), archive, backupId: word };

/** A runner drops a field that it does not know, and refuses such a type. So what it must not miss gets a new type. */
const instruction = z.discriminatedUnion('type', [
  z.object({ type: z.literal('Revision'), subject, revision: z.int().min(1), instance }),
  /** Its subject is the binding, with the consumer's namespace. `instance` is an ID. */
  z.object({
    type: z.literal('Binding'),
    subject,
    instance: z.string().regex(/^[0-9a-f]{20}$/),
    secretName: word,
    endpoint: z.enum(ENDPOINTS),
  }),
  /** `version` changes with everything in it, and with the bucket's key. */
  z.object({
    type: z.literal('Archive'),
    subject,
    version: word,
    archive,
    schedule: word.optional(),
    method: instance.shape.backup.shape.method,
  }),
  z.object({ type: z.literal('Backup'), subject, name: word }),
  /** With `toEnd`, all that was archived after the backup is replayed too. */
  z.object({ type: z.literal('Restore'), ...restore, toEnd: z.boolean() }),
  z.object({ type: z.literal('RestoreToTime'), ...restore, targetTime: z.iso.datetime() }),
  /** The credential changes once for each name. */
  z.object({ type: z.literal('Rotation'), subject, name: word }),
  z.object({ type: z.literal('Detach'), subject }),
  /**
   * Without `challenge` it only asks for one. A runner that is down never gets an order with a challenge, and so has
   * none to act on when it returns.
   */
  z.object({ type: z.literal('Deletion'), subject, challenge: word.optional() }),
]);

export type InstanceRef = z.infer<typeof subject>;
export type Instruction = z.infer<typeof instruction>;
export type Order<Type extends Instruction['type']> = Extract<Instruction, { type: Type }>;

export type RestoreOrder = Order<'Restore' | 'RestoreToTime'>;

export const ORDER_TYPES = instruction.options.map(({ shape }) => shape.type.value);

export const isRestore = (order?: Instruction | Refused): order is RestoreOrder =>
  order?.type === 'Restore' || order?.type === 'RestoreToTime';

export type Audience = Pick<Trust, 'plane' | 'generation' | 'audience' | 'keys'>;

export interface Refused {
  type: 'Refused';
  reason: string;
  message: string;
}

export const refused = (reason: string, message: string): Refused => ({ type: 'Refused', reason, message });

export function sign(
  content: Instruction,
  audience: string,
  key: { privateKey: KeyObject; kid: string },
): Promise<string> {
  const token = new SignJWT(content)
    .setProtectedHeader({ alg: ALGORITHM, kid: key.kid })
    .setAudience(audience)
    .setIssuedAt()
    .setJti(crypto.randomUUID());
  if (content.type === 'Deletion' && content.challenge) token.setExpirationTime(DELETION_LIFE);
  return token.sign(key.privateKey);
}

function wrongAudience(audience: unknown, { plane, generation }: Audience): Refused {
  const [, signedFor, signedIn] = /^(.*)\/g(\d+)$/.exec(String(audience)) ?? [];
  return signedFor === plane && Number(signedIn) < generation
    ? refused(
        'EarlierGeneration',
        `it was signed for generation ${signedIn ?? ''}, and the plane is at ${generation}`,
      )
    : refused('WrongAudience', 'it was signed for another audience');
}

/** The instruction, if one of the trusted keys has signed it for this audience and for the instance `id`. */
export async function verify(token: string, trust: Audience, id: string): Promise<Instruction | Refused> {
  try {
    const { payload } = await jwtVerify(token, createLocalJWKSet({ keys: trust.keys }), {
      algorithms: [ALGORITHM],
    });
    if (payload.aud !== trust.audience) return wrongAudience(payload.aud, trust);
    const { data } = instruction.safeParse(payload);
    if (!data) return refused('NotUnderstood', 'this version of the runner does not understand it');
    return data.subject.id === id ? data : refused('WrongInstance', 'it is about another instance');
  } catch (error) {
    return error instanceof errors.JWTExpired
      ? refused('Expired', "it has expired; if it is new, check the cluster's clock")
      : refused('BadSignature', 'no trusted key has signed it');
  }
}
