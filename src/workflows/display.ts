import { defineSearchAttributeKey } from '@temporalio/common';
import { setCurrentDetails, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';
import { SEARCH_ATTRIBUTE } from '../api/names.js';
import { literal } from '../domain/text.js';

const keyword = (name: string) => defineSearchAttributeKey(name, 'KEYWORD');

/**
 * Setting an attribute that the Temporal namespace lacks would stall the workflow. Its starter sets the phase
 * exactly where they are registered, and so tells the workflow whether it may.
 */
export function publishAttributes(values: Record<keyof typeof SEARCH_ATTRIBUTE, string>): void {
  const published = workflowInfo().typedSearchAttributes;
  if (published.get(keyword(SEARCH_ATTRIBUTE.phase)) === undefined) return;
  const changes = (['phase', 'reason', 'owner'] as const)
    .map((name) => ({ key: keyword(SEARCH_ATTRIBUTE[name]), value: values[name] }))
    .filter(({ key, value }) => published.get(key) !== value);
  if (changes.length > 0) upsertSearchAttributes(changes);
}

/** What lets a child publish attributes too, if this workflow may. */
export function childAttributes() {
  const key = keyword(SEARCH_ATTRIBUTE.phase);
  return workflowInfo().typedSearchAttributes.get(key) === undefined ? [] : [{ key, value: 'Pending' }];
}

/** The lines under User Metadata on the workflow's page in the Temporal UI, which renders them as Markdown. */
export function publishDetails(lines: Record<string, string | undefined>): void {
  const shown = Object.entries(lines).flatMap(([label, text]) =>
    text ? `**${label}:** ${literal(text)}` : [],
  );
  setCurrentDetails(shown.join('\n\n'));
}
