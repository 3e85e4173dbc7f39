/** Once the faults have stopped: everything settles, nothing was made twice, and nothing is lost or left. */
import { expect } from 'vitest';
import { ConfigMaps, Namespaces } from '../../src/api/kinds.js';
import {
  Dispositions,
  ServiceBackups,
  ServiceDeployments,
  ServiceOperations,
} from '../../src/api/services/kinds.js';
import { census } from '../support/census.js';
import type { Hub } from '../support/hub.js';
import { HUB, type Site } from '../support/site.js';
import { until, untilEqual } from '../support/world.js';
import { PREFIX, type Churn } from './churn.js';

const twice = (keys: unknown[]) => keys.filter((key, index) => keys.indexOf(key) !== index);

export async function settle({ world }: Hub, site: Site, churn: Churn) {
  // A grant that comes too late for the grace registers the cluster again.
  await churn.revoke();
  await churn.grant();
  await site.reaches('Active');
  for (const { metadata } of await churn.tenants()) {
    await world.reaches(metadata.name, 'Ready');
    const deployed = Object.values(await world.revisions(metadata.name)).filter((it) => it !== 'failed');
    expect(deployed.filter((it) => it !== 'superseded')).toEqual(['deployed']);
  }
  const operations = () => world.kube.list(ServiceOperations, { namespace: site.project });
  const open = async () =>
    (await operations())
      .filter(({ status }) => !status?.completedAt)
      .map(({ metadata, status }) => [metadata.name, status]);
  await untilEqual('the open operations', open, []);
  const failedRestores = (await operations()).flatMap(({ status }) =>
    status?.phase === 'Failed' ? status.targetRef?.uid : [],
  );
  const busy = async () =>
    (await churn.services())
      .filter(
        ({ metadata, status }) =>
          !['Ready', 'Retained'].includes(status?.phase) && !failedRestores.includes(metadata.uid),
      )
      .filter(({ status }) => !status?.conditions.some(({ reason }) => reason === 'DataPlaneRetired'))
      .map(({ metadata, status }) => [metadata.name, status]);
  await untilEqual('the unsettled services', busy, []);
}

export async function auditDoubles({ world }: Hub, { project: namespace }: Site) {
  const operations: any[] = await world.kube.list(ServiceOperations, { namespace });
  const backups = await world.kube.list(ServiceBackups, { namespace });
  const asked = operations.filter(({ spec, status }) => spec.type === 'Backup' && status.backupRef);
  const manual = backups.filter(({ spec }) => spec.origin === 'Manual').map(({ metadata }) => metadata.uid);
  expect(manual.sort()).toEqual(asked.map(({ status }) => status.backupRef.uid).sort());
  const finals = backups.filter(
    ({ spec, status }) => spec.origin === 'Final' && status?.backup?.phase === 'Completed',
  );
  const placements = await world.kube.list(Dispositions, { namespace: HUB });
  const own = placements.filter(({ spec }) => spec.project === namespace);
  expect([
    twice(finals.map(({ spec }) => spec.serviceUID)),
    twice(own.map(({ spec }) => spec.service.name)),
  ]).toEqual([[], []]);
  return { operations: operations.length, backups: backups.length, placements: own.length };
}

export async function auditLeaks({ world, tenant }: Hub, { project }: Site, churn: Churn) {
  for (const { metadata } of await churn.tenants()) await world.delete(metadata.name);
  for (const service of await churn.services()) await churn.delete(service);
  await untilEqual('the services', churn.services.bind(churn), []);
  const ofProject = async (kind) =>
    (await world.kube.list<any>(kind, { namespace: HUB })).filter(({ spec }) => spec.project === project);
  await untilEqual('the deployments', () => ofProject(ServiceDeployments), []);
  for (const name of churn.specs.keys()) await world.gone(name);
  const ofTenants = async () =>
    (await census(world)).filter((it) => it.includes(PREFIX) && !it.includes(` ${project} `));
  expect(await ofTenants()).toEqual([]);

  const placements = await ofProject(Dispositions);
  const retained = placements.filter(({ status }) => status.outcome === 'Retained');
  const namespaces = (await tenant.world.kube.list(Namespaces)).map(({ metadata }) => metadata.name);
  expect(namespaces.filter((it) => it.startsWith(`msvc-${PREFIX}`)).sort()).toEqual(
    retained.map(({ spec }) => spec.instanceNamespace).sort(),
  );
  const destroyed = placements.filter(({ status }) => status.outcome === 'Destroyed');
  expect(destroyed.filter(({ spec }) => !churn.doomed.has(spec.service.uid))).toEqual([]);
  const charged = async () => {
    const { data } = await world.get(ConfigMaps, { namespace: HUB, name: `ledger-${project}` });
    return Object.keys(JSON.parse(data['ledger.json']).reservations).sort();
  };
  await untilEqual('the ledger', charged, retained.map(({ metadata }) => metadata.name).sort());
  await until(
    'every guard to be judged',
    () => ofProject(Dispositions),
    (all) =>
      all.every(({ status }) => status.outcome !== 'Retained' || status.namespaceRelease.state !== 'Pending'),
  );
  const unfinished = async () =>
    (await world.kube.list(ServiceBackups, { namespace: project })).filter(
      ({ status }) => !status?.backup?.completedAt,
    );
  await untilEqual('the unfinished backups', unfinished, []);
  return { retained: retained.length, destroyed: destroyed.length };
}
