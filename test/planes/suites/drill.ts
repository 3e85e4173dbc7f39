import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import type { Hub } from '../../support/hub.js';

export function drill(hub: Hub) {
  test('the commands of docs/drill.md work as they are written', async () => {
    await hub.active('acme');
    const page = await readFile('docs/drill.md', 'utf8');
    const script = [...page.matchAll(/```sh\n(.*?)```/gs)].map(([, commands]) => commands).join('\n');
    const { stdout, stderr } = await hub.world.run('/bin/bash', ['-euo', 'pipefail', '-c', script]);

    expect(stdout).toMatch(/^orders-db +Opaque +6 /m);
    expect(stdout).toContain('restored: 42 orders');
    expect(stdout).toMatch(/ orders +Manual +Completed /);
    expect(stdout).toMatch(/ orders-copy +Final +Completed /);
    expect(stderr).toMatch(/instance-backup-guard.*is guarded until the hub has recorded its backups/);
    expect(stdout.match(/^disp-\w+ +acme +orders.* Destroyed /gm)).toHaveLength(3);
  });
}
