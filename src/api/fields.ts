import { z } from 'zod';
import { QUANTITY_PATTERN } from './names.js';

/** A CRD's definition, except for its kind. */
export interface ResourceShape {
  scope: 'Cluster' | 'Namespaced';
  shortNames?: string[];
  /** The printer columns before Age, which every resource has. */
  columns: ReturnType<typeof column>[];
  /** JSON paths that a field selector may use. */
  selectableFields?: string[];
  /** The object without `apiVersion`, `kind` and `metadata`. */
  schema: z.ZodObject;
}

export function column(name: string, jsonPath: string, type: 'string' | 'integer' | 'boolean' = 'string') {
  return { name, type, jsonPath };
}

export const time = (description: string) => z.string().meta({ description, format: 'date-time' });

export interface Validation {
  rule: string;
  message: string;
  messageExpression?: string;
}

/** A string that the API server validates with CEL. It checks only a new or changed value. */
export const validated = (maxLength: number, description: string | undefined, ...validations: Validation[]) =>
  z.string().max(maxLength).meta({ description, 'x-kubernetes-validations': validations });

/** The same, with one rule. */
export const checked = (maxLength: number, description: string | undefined, rule: string, message: string) =>
  validated(maxLength, description, { rule, message });

/** Rules for an object whose optional fields can be neither changed, added nor removed. */
export const unchanging = (...fields: string[]) =>
  fields.map((field) => ({
    rule: `has(self.${field}) ? has(oldSelf.${field}) && self.${field} == oldSelf.${field} : !has(oldSelf.${field})`,
    fieldPath: `.${field}`,
    message: 'cannot change',
  }));

const NUMBER = "string(self).find('[0-9]+([.][0-9]+)?')";

/** CEL for what the writer of `16GB` or `2 cores` most likely meant. */
const SPELLING = {
  bytes:
    `string(self).matches('^ *[0-9]+([.][0-9]+)? *[kKmMgGtT][a-zA-Z]* *$') ? ` +
    `'is not a quantity; write ' + ${NUMBER} + string(self).find('[kKmMgGtT]').upperAscii() + 'i' : ''`,
  cores:
    `string(self).matches('^ *[0-9]+([.][0-9]+)? *[a-zA-Z]* *$') ? ` +
    `'is not a quantity; write ' + ${NUMBER} + (string(self).matches('[0-9] *m') ? 'm' : '') : ''`,
};

/** Valid quantities that nobody means: millions of cores, and thousandths of a byte. */
const MISTAKES: Record<'bytes' | 'cores', Validation> = {
  bytes: {
    rule: "!string(self).matches('^[0-9.]{1,6}m$')",
    messageExpression: `'is in thousandths of a byte; write ' + ${NUMBER} + 'Mi'`,
    message: 'is in thousandths of a byte; write Mi',
  },
  cores: {
    rule: "!string(self).matches('[kKMGTPE]i?$')",
    messageExpression: `'is thousands of cores or more; write ' + ${NUMBER} + 'm for thousandths of a core'`,
    message: 'is thousands of cores or more; write m for thousandths of a core',
  },
};

const EXAMPLES = { bytes: '16Gi or 512Mi', cores: '4, 500m or "2.5"' };

const intOrString = () => z.union([z.int(), z.string()]).optional();
const INT_OR_STRING = { maxLength: 32, 'x-kubernetes-int-or-string': true };

/** For list items, where `quantity`'s rule would exceed the CEL cost budget of older API servers. */
export const listedQuantity = (description: string) =>
  intOrString().meta({ description, ...INT_OR_STRING, pattern: QUANTITY_PATTERN, minimum: 0 });

export function quantity(description: string, unit: 'bytes' | 'cores') {
  return intOrString().meta({
    description,
    ...INT_OR_STRING,
    'x-kubernetes-validations': [
      {
        rule: `type(self) == int ? self >= 0 : (self == '' || self.matches('${QUANTITY_PATTERN}'))`,
        // The API server falls back on `message` when the expression gives an empty string.
        messageExpression: SPELLING[unit],
        message: `must be a quantity of zero or more, such as ${EXAMPLES[unit]}`,
      },
      MISTAKES[unit],
    ],
  });
}

const condition = z.object({
  type: z.string().max(316).describe('What the condition is about.'),
  status: z.enum(['True', 'False', 'Unknown']).describe('Whether it holds.'),
  reason: z.string().min(1).max(1024).describe('Why, as one word for programs.'),
  message: z.string().max(32768).describe('Why, in words for people.'),
  observedGeneration: z.int().min(0).optional().describe('The metadata.generation that was judged.'),
  lastTransitionTime: time('When the status last changed.'),
});

export const conditions = (description: string) =>
  z
    .array(condition)
    .meta({ description, 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] });

/** To kstatus, and so to Flux, an object with no status is healthy. With this default it is in progress. */
export const statusUntilObserved = <T extends z.ZodObject>(
  status: T,
  initial: object = { observedGeneration: -1 },
) => status.optional().meta({ default: initial });
