import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { Events, Secrets } from '../../../src/api/kinds.js';
import { RESOURCES } from '../../../src/api/resources.js';
import type { Hub } from '../../support/hub.js';
import { BUCKET_KEY } from '../../support/operation.js';
import { HUB } from '../../support/site.js';
import { textIn, withEnv } from '../../support/world.js';

const OVERRIDE = 'marker-of-the-values';

/** As it is, and in base64 at each of the three offsets that it may have in a longer text. */
const spellings = (secret: string) => [
  secret,
  ...[0, 1, 2].map((offset) => btoa(secret.slice(offset)).slice(0, -4)),
];

export function secrets(hub: Hub) {
  test('no bucket key, password, kubeconfig, signing key or override is in any history, log, Event or status', async () => {
    const { world, tenant } = hub;
    await world.provision('marked', withEnv(OVERRIDE));
    const passwords = (await tenant.world.kube.list(Secrets))
      .flatMap(({ data }) => data?.password ?? [])
      .map(atob);
    const [pem = ''] = Object.values<string>(
      (await world.get(Secrets, { namespace: HUB, name: 'tenure-signing-keys' })).data,
    );
    const signingKey = atob(pem).split('\n')[1] ?? '';
    const markers = [BUCKET_KEY, OVERRIDE, tenant.cluster.admin.token, signingKey, ...passwords];

    const said: unknown[] = [
      await world.workerLog(),
      await readFile(tenant.managed.runner?.spec.logFile ?? '', 'utf8'),
    ];
    const types = new Set<string>();
    for await (const { workflowId, runId, type } of world.temporal.workflow.list()) {
      types.add(type);
      said.push(await world.temporal.workflow.getHandle(workflowId, runId).fetchHistory());
    }
    for (const { kube } of [world, tenant.world]) said.push(await kube.list(Events));
    for (const { kind } of RESOURCES) {
      said.push((await world.kube.list<any>(kind)).map(({ status }) => status));
    }
    const text = textIn(said);

    expect([...types]).toEqual(
      expect.arrayContaining([
        'tenantLifecycle',
        'planeRegistration',
        'serviceOperation',
        'bindingLifecycle',
      ]),
    );
    expect([passwords.length > 0, text.includes('"reason":"SourceUnreachable"')]).toEqual([true, true]);
    expect(markers.filter((marker) => spellings(marker).some((spelling) => text.includes(spelling)))).toEqual(
      [],
    );
  });
}
