import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';

/** The commands of docs/drill.md, one item for each block. */
export async function drillBlocks() {
  const page = await readFile('docs/drill.md', 'utf8');
  return [...page.matchAll(/```sh\n(.*?)```/gs)].map(([, commands = '']) => commands);
}

/** What the drill prints before it deletes the cluster. */
export function expectDrilled({ stdout, stderr }) {
  expect(stdout).toMatch(/^restored: apples, pears, plums$/m);
  expect(stdout).toMatch(/^the new password works$/m);
  expect(stderr).toMatch(/password authentication failed for user "orders"/);
  expect(stdout).toMatch(/^revived: apples, pears, plums, last words$/m);
  expect(stderr).toMatch(/instance-backup-guard.*is guarded until the hub has recorded its backups/);
  expect(stdout.match(/^disp-\w+ +acme +orders.* Destroyed /gm)).toHaveLength(3);
}
