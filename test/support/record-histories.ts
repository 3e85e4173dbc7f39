/**
 * Records a history of each long wait of each workflow, for the replay test: `npm run record-histories -- [suffix]`.
 * It overwrites none, since the histories of earlier releases are what that test is for.
 */
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { WorkflowHandle } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { TenantClasses, TenantSnapshots } from '../../src/api/kinds.js';
import { runPlanes, runTenantPlane } from './plane-scenarios.js';
import { startProxy } from './proxy.js';
import { rolloutReaches } from './rollouts.js';
import { Snapshots } from './snapshots.js';
import { startStack } from './stack.js';
import { Claim, makeClass, makeTeam, person } from './team.js';
import { publishCatalog, startTenantCluster } from './tenant-cluster.js';
import { stricterScenarios, tenantScenarios } from './tenant-scenarios.js';
import { until, World } from './world.js';

const suffix = process.argv[2] ? `-${process.argv[2]}` : '';
const stack = await startStack({
  expose: true,
  planes: true,
  s3: true,
  withoutWorker: true,
  values: { registrar: { suspendAfter: '1s' }, tenants: { expiryGrace: '15s' } },
});
const proxy = await startProxy(join(stack.folder, 'host'), stack.access);
const world = new World(stack.coordinates);
const tenant = await startTenantCluster(stack, console.error);

/** With the runs before it, if it has continued as new. */
async function save(name: string, workflow: WorkflowHandle, runsBack = 0) {
  const file = `test/histories/${name}${runsBack ? `-back${runsBack}` : ''}${suffix}.json.gz`;
  if (existsSync(file)) return;
  const history = await workflow.fetchHistory();
  const earlier = history.events?.[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId;
  if (earlier) {
    await save(name, world.temporal.workflow.getHandle(workflow.workflowId, earlier), runsBack + 1);
  }
  const recorded = historyToJSON(history);
  // Nothing of the machine that made the recording belongs in it.
  const anonymous = JSON.stringify(JSON.parse(recorded), (key, value) =>
    key === 'stackTrace' ? undefined : value,
  );
  await writeFile(file, gzipSync(anonymous.replaceAll(`@${hostname()}`, '@worker')));
  console.log(`recorded ${file}`);
}

async function runTenants(scenarios: Record<string, (name: string) => Promise<unknown>>) {
  for (const [name, simulate] of Object.entries(scenarios)) {
    await simulate(name);
    await save(`tenant-${name}`, world.workflow(name));
  }
}

async function runClaims() {
  const claim = new Claim(world, 'team', 'dev');
  const workflow = (id: string) => world.temporal.workflow.getHandle(id);
  const ofClaim = workflow('claim/team/dev');
  await makeClass(world, 'plain', { expiryGrace: '1h' });
  await makeTeam(world, 'team');
  const ann = await person(world, 'team', 'ann');
  await claim.provision({ className: 'plain', members: [{ kind: 'User', name: ann.user, role: 'admin' }] });
  await save('claim-ready', ofClaim);
  await save('tenant-claimed', world.workflow(claim.tenantName));

  // A hollow cluster answers nothing, so the login is refused and the revocation retries.
  await ann.shell.tenure('tenant', 'login', 'dev');
  const login = await until('the login', async () => {
    for await (const it of world.temporal.workflow.list({ query: 'WorkflowType = "memberLogin"' })) return it;
    return undefined;
  });
  await save('login-answered', workflow(login.workflowId));
  await claim.change({ members: [] });
  const revocation = workflow(`members/${claim.tenantName}`);
  await until(
    'a retry',
    () => revocation.query<any>('status').catch(() => undefined),
    (it) => it?.nextAttemptAt,
  );
  await save('revocation-retrying', revocation);

  await claim.destroy();
  await ofClaim.result();
  await save('claim-released', ofClaim);
  await world.reaches(claim.tenantName, 'Sleeping');
  await save('tenant-released', world.workflow(claim.tenantName));
  await claim.provision({ className: 'plain', reclaimPolicy: 'Delete' });
  await claim.destroy();
  await ofClaim.result();
  await save('claim-deleted', ofClaim);
}

async function runRollouts() {
  const workflow = (id: string) => world.temporal.workflow.getHandle(id);
  const ofRollout = (number: number) => workflow(`rollout/class-rolled-${number}`);
  const edit = (change: object) =>
    world.edit(TenantClasses, { name: 'rolled' }, ({ spec }) => Object.assign(spec, change));
  const versioned = (kubernetesVersion: string) => ({ defaults: { vcluster: { kubernetesVersion } } });
  await makeClass(world, 'rolled', { rollout: { readyTimeout: '5s' } });
  for (const name of ['canary', 'follower']) await world.provision(name, { className: 'rolled' });
  await edit(versioned('1.34.99'));
  await rolloutReaches(world, 'class-rolled-1', 'Halted', ({ tenants }) => tenants.length === 0);
  await save('rollout-halted', ofRollout(1));
  await edit({ ...versioned('1.34.4'), rollout: { soak: '1h' } });
  await rolloutReaches(world, 'class-rolled-2', 'Waiting', ({ reason }) => reason === 'Soaking');
  await save('rollout-superseded', ofRollout(1));
  await save('rollout-soaking', ofRollout(2));
  await ofRollout(2).signal('pause');
  await rolloutReaches(world, 'class-rolled-2', 'Paused');
  await edit({ rollout: {} });
  await ofRollout(2).signal('resume');
  await ofRollout(2).result();
  await save('rollout-completed', ofRollout(2));
  await save('rollout-planning', workflow('rollouts'));
  await save('tenant-sent-back', world.workflow('canary'));
}

async function runSnapshots() {
  const workflow = (id: string) => world.temporal.workflow.getHandle(id);
  const own = new Snapshots(world, 'tenure-system');
  await world.provision('saved', {
    deletionPolicy: 'SnapshotAndDelete',
    snapshots: { schedule: '0 2 1 1 *' },
  });
  await own.take('saved', { tenantName: 'saved' });
  await save('snapshot-completed', workflow('snapshot/tenure-system/saved'));
  await save('snapshot-schedule', workflow('snapshots/saved'));
  await own.restore('in-place', { snapshotName: 'saved' }, 'AwaitingConfirmation');
  await save('restore-unconfirmed', workflow('restore/tenure-system/in-place'));
  await own.confirm('in-place');
  await own.restoreReaches('in-place', 'Completed');
  await save('restore-completed', workflow('restore/tenure-system/in-place'));
  await own.restore('clone', { snapshotName: 'saved', into: 'clone' }, 'Completed');
  await save('restore-cloned', workflow('restore/tenure-system/clone'));
  await world.destroy('saved');
  await save('tenant-restored-and-deleted', world.workflow('saved'));
  await world.remove(TenantSnapshots, own.ref('saved'));
  await own.gone('saved');
  await save('snapshot-collected', workflow('snapshot/tenure-system/saved'));
}

try {
  await stack.worker.start({ KUBECONFIG: proxy.kubeconfig });
  await stack.s3?.start(console.log);
  await runSnapshots();
  await runRollouts();
  await runClaims();
  await publishCatalog(stack, world);
  await runPlanes(world, tenant, save);
  await runTenantPlane(world, save);
  await runTenants(tenantScenarios(world, proxy));
  await world.provision('switched');
  await stack.worker.stop();
  await stack.worker.start({ TENURE_OVERRIDES_POLICY: 'enforce', TENURE_APPS_LISTENER_SETS: 'true' });
  await runTenants(stricterScenarios(world));
} finally {
  proxy.close();
  await tenant.managed.stop();
  await stack.stop();
}
process.exit();
