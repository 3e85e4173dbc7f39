/** What the runner reports to the hub. It is untrusted, so every field is bounded. */
import { z } from 'zod';
import { MAX_INSTANCES_PER_PLANE } from '../api/services/shared.js';
import { generation, recordKind, url, word } from './records.js';

export const MAX_FAULT_LENGTH = 300;
export const MAX_LISTED = 64;
export const MAX_DIGESTS = 2 * MAX_INSTANCES_PER_PLANE;

const fault = z.string().max(MAX_FAULT_LENGTH);
const listOf = <T>(item: z.ZodType<T>) => z.array(item).max(MAX_LISTED);

const probe = z.object({ target: url, fault: fault.optional() });

/** CPU in thousandths, and memory in bytes. */
const amounts = z.object({ cpu: z.int().min(0), memory: z.int().min(0) });

const nodes = z.object({
  workers: z.int().min(0),
  allocatable: amounts,
  readyWorkers: z.int().min(0),
  readyAllocatable: amounts,
  notReady: listOf(word),
});

const storageClasses = listOf(z.object({ name: word, expands: z.boolean(), isDefault: z.boolean() }));

const found = <T>(value: z.ZodType<T>) => z.union([z.object({ value }), z.object({ fault })]);

const report = z.object({
  audience: word,
  /** Differs in every report. The hub times its changes by its own clock. */
  beat: word,
  version: word,
  adapters: listOf(word),
  /** The types of order that it understands. The first release does not say. */
  orders: listOf(word).optional(),
  /** Set when the runner refuses the trust, having enrolled under this later generation. */
  pinned: generation.optional(),
  /** A digest of the records of each instance that is still managed, and of each binding that is not delivered. */
  instances: z
    .record(z.string().regex(/^[0-9a-f]{20}$/), z.string().regex(/^[0-9a-f]{8}$/))
    .refine((digests) => Object.keys(digests).length <= MAX_DIGESTS),
  egress: listOf(probe),
  objectStore: probe.optional(),
  admission: listOf(probe),
  apiServers: found(listOf(probe)),
  nodes: found(nodes),
  storageClasses: found(storageClasses),
});

export type Probe = z.infer<typeof probe>;
export type NodeSummary = z.infer<typeof nodes>;
export type Found<T> = { value: T } | { fault: string };
export type Report = z.infer<typeof report>;
export const ReportRecord = recordKind('report', report);
