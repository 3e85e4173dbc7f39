/** The records of one instance. */
import { z } from 'zod';
import { RUNNER } from '../api/services/names.js';
import { RECORD_PREFIX, recordKind, word } from './records.js';
import { MAX_FAULT_LENGTH } from './report.js';

const text = z.string().max(MAX_FAULT_LENGTH);
export const order = z.object({ token: z.string().max(16_384) });

const engine = z.object({ state: z.enum(['Provisioning', 'Ready', 'Degraded', 'Failed']), message: text });

const state = z.object({
  /**
   * Written before anything is created. The hub writes its order to end before it reads this, and the runner reads
   * that order after it has written this, so at least one of them observes the other's write.
   */
  claim: z.object({ family: word, name: word, namespace: word, namespaceUID: word.optional() }).optional(),
  /** The last revision that was applied. */
  revision: z.int().optional(),
  engine: engine.optional(),
  /** Why the revision or the order to end that is there now is refused; `Missing` if there is neither. */
  refusal: z.object({ reason: word, message: text }).optional(),
  challenge: word.optional(),
  backups: z
    .object({
      /** The version of the archive order that is in force. */
      archive: word,
      /** Set while they go through the engine operator's plugin. */
      method: word,
      /** The last backup that was started on an order. */
      started: word,
      /** Changes with the backups that the hub has not acknowledged, and is absent if there is none. */
      news: word,
      /** Why the instance cannot write to its archive. */
      fault: text,
    })
    .partial()
    .optional(),
  /** The last rotation that the engine's operator has taken up, or that the cluster refuses. */
  rotation: z.object({ name: word, fault: text.optional() }).optional(),
  /** Counts the changes of all fields but the challenge, so that a change that is quickly reverted still shows. */
  changes: z.int().optional(),
});

const fence = z.object({ policy: z.enum(['Retain', 'Delete']) });
const receipt = z.object({
  outcome: z.enum(['Retained', 'Destroying', 'Destroyed']),
  publication: word.optional(),
});

/** The most unacknowledged backups of an instance that are read at a time. */
export const BACKUP_BATCH = 50;

/** A detach closes it, listing the backups that the hub has yet to acknowledge. Later ones are not recorded. */
const publication = z.object({
  closed: z.boolean(),
  backups: z.array(word).max(BACKUP_BATCH),
  /** There were too many to list, so every one that is unacknowledged counts. */
  overflows: z.boolean().optional(),
});

export type EngineStatus = z.infer<typeof engine>;
export type InstanceState = z.infer<typeof state>;
export type Receipt = z.infer<typeof receipt>;

export const HUB_ORDER_PREFIX = `${RECORD_PREFIX}order-`;

export const instanceRecords = (id: string) => ({
  /** Written by the hub. */
  revision: recordKind(`order-revision-${id}`, order),
  /** Written by the hub: a Detach or a Deletion. While it exists, even if invalid, nothing new is applied. */
  end: recordKind(`order-end-${id}`, order),
  /** Written by the hub: where backups go, the latest requested backup, and the one to restore from. */
  archive: recordKind(`order-archive-${id}`, order),
  backup: recordKind(`order-backup-${id}`, order),
  restore: recordKind(`order-restore-${id}`, order),
  /** Written by the hub: the latest requested rotation. */
  rotation: recordKind(`order-rotation-${id}`, order),
  publication: recordKind(`publication-${id}`, publication),
  state: recordKind(`instance-${id}`, state),
  fence: recordKind(`fence-${id}`, fence),
  receipt: recordKind(`receipt-${id}`, receipt),
});

/** The Secret with the bucket's key. The hub writes it, and it outlives the instance, so that its backups can be restored. */
export const recoveryCredential = (id: string) => ({
  namespace: RUNNER.namespace,
  name: `${HUB_ORDER_PREFIX}recovery-${id}`,
});

/** The instance or binding that a record of this name belongs to. */
export const instanceOf = (name: string): string | undefined =>
  new RegExp(`^${RECORD_PREFIX}.*-([0-9a-f]{20})$`).exec(name)?.[1];
