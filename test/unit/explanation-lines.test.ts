import { expect, test } from 'vitest';
import { explanationLines } from '../../src/cli/explanation.js';
import { explainOperation } from '../../src/domain/explain/requests.js';

test.for([
  ['Pending', 'Waiting for'],
  ['Failed', 'Cause'],
])('the message of a %s operation stands under "%s"', ([phase, title]) => {
  const explanation = explainOperation({
    metadata: { namespace: 'acme', name: 'nightly' },
    spec: { type: 'Backup', serviceRef: { name: 'orders' } },
    status: { phase, conditions: [{ type: 'Succeeded', reason: 'Other', message: 'the store is full' }] },
  });
  const lines = explanationLines({ spell: String }, explanation).map((line) =>
    [line]
      .flat()
      .map((span) => span.text ?? span)
      .join(''),
  );
  expect(lines.join('\n')).toContain(`\n${title}\n  the store is full`);
});
