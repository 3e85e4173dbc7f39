import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { SelfService } from '../activities/claim/context.js';
import { Clocks } from '../activities/clocks.js';
import { createRegistrar } from '../activities/plane/registrar.js';
import type { SnapshotClients } from '../activities/snapshot/context.js';
import { activityWillRetry } from '../activities/tenant/context.js';
import { partWatches } from '../activities/tenant/parts/index.js';
import { Tenants } from '../api/kinds.js';
import { PREFLIGHT_METRIC } from '../api/services/names.js';
import { openCharts } from '../helm/charts.js';
import { Helm } from '../helm/command.js';
import { ChartLibrary } from '../helm/library.js';
import { ChartPuller } from '../helm/puller.js';
import { ReleaseRecords } from '../helm/records.js';
import { Kube } from '../kube/client.js';
import { FleetRecords } from '../kube/fleet-records.js';
import { Informers } from '../kube/informer.js';
import { ListenerWriter } from '../kube/listeners.js';
import { fromKubeconfig, fromServiceAccount } from '../kube/own-credentials.js';
import type { WatchContext } from '../kube/watch.js';
import { rootCause } from '../temporal/connection.js';
import { TemporalLink } from '../temporal/link.js';
import type { Starter } from '../temporal/starter.js';
import { createActivityWorkers, createWorkflowWorker, drainMs } from '../temporal/workers.js';
import { WorkflowWorker } from '../temporal/workflow-worker.js';
import { AdmissionQueue } from '../watches/admission-queue.js';
import { claimController } from '../watches/claim/triggers.js';
import { loginController, revocationController } from '../watches/members.js';
import { planeController } from '../watches/plane/triggers.js';
import { fleetWatch } from '../watches/rollouts.js';
import { operationWatch, type OperationWatch } from '../watches/service/operations.js';
import { serviceControllers } from '../watches/service/triggers.js';
import { scheduleController, snapshotWatches } from '../watches/snapshots.js';
import { tenantController } from '../watches/tenant/triggers.js';
import { connect, watcher, type Controller } from '../watches/triggers.js';
import { Dependency, every } from './dependency.js';
import { serveHealth } from './health.js';
import { startMetrics, type Metrics } from './metrics/catalog.js';
import { reportMetrics } from './metrics/index.js';
import { Safeguards } from './safeguards.js';
import { parseSettings, type Settings } from './settings.js';

const TEMPORAL_CHECK_MS = 5000;
/** For the last results to reach Temporal, once the activities have ended. */
const FLUSH_MS = 5000;

export interface ProcessContext {
  log: Logger;
  /** A temporary folder, private to this process, for charts and Helm's caches. */
  scratch: string;
  stop: AbortSignal;
}

async function createClients(
  settings: Settings,
  { log, scratch }: ProcessContext,
  metrics: Metrics,
  { queue, starter }: { queue: AdmissionQueue; starter: Starter },
) {
  const { kubeconfig, platform, helmTimeoutMs } = settings;
  const kube = new Kube(kubeconfig ? fromKubeconfig(kubeconfig) : fromServiceAccount());
  const helm = await Helm.find(process.env, scratch, ({ seconds, ...labels }) => {
    metrics.observe('tenure_helm_duration_seconds', seconds, labels);
  });
  const puller = new ChartPuller(helm, scratch, helmTimeoutMs, settings.registries);
  const charts = await openCharts(puller, settings.charts, scratch);
  const context = { kube, log, periodMs: settings.watchPeriodMs, informers: new Informers() };
  const operations = operationWatch(watcher(context));
  const fleet = fleetWatch(watcher(context), platform, charts.identity);
  const claims = claimController(watcher(context));
  const fleetRecords = new FleetRecords(kube, platform.namespace);
  const common = { kube, helm, helmTimeoutMs, log, scratch, clocks: new Clocks(kube) };
  const snapshots = snapshotWatches(watcher(context), () => kube.now());
  const clients: SnapshotClients & SelfService = {
    ...common,
    snapshotIndex: snapshots.index,
    allowedHosts: settings.registrar.allowedServerHosts,
    loginLifetimeMs: settings.loginLifetimeMs,
    countReleased: claims.countReleased,
    willRetry: activityWillRetry,
    yieldToUrgent: () => queue.yieldToUrgent(),
    platform,
    charts: new ChartLibrary(charts, fleetRecords, puller, { scratch }),
    fleet: { ...fleet.view, chart: charts.identity, chartSource: charts.stored, records: fleetRecords },
    listeners: new ListenerWriter(kube),
    records: new ReleaseRecords(kube),
  };
  const registrar = await createRegistrar({
    ...common,
    puller,
    namespace: platform.namespace,
    settings: settings.registrar,
    operations: operations.index,
    hasClusterAttribute: () => starter.hasClusterAttribute,
  });
  return {
    clients,
    registrar,
    context,
    operations,
    viewed: [fleet.controller, claims, ...snapshots.controllers],
  };
}

interface Watching {
  context: WatchContext;
  operations: OperationWatch;
  /** The controllers whose watches the activities read too. */
  viewed: Controller[];
}

function createControllers(
  { platform, registrar, temporal }: Settings,
  { context, operations, viewed }: Watching,
  metrics: Metrics,
): Controller[] {
  const { enabled, hubNamespace } = registrar;
  const watch = watcher(context);
  const tenants = tenantController(watch, {
    platform,
    partWatches: partWatches(platform),
    withPlanes: enabled,
    helmConcurrency: temporal.helmConcurrency,
  });
  const ofTenants = [tenants, ...viewed, loginController(watch), revocationController(watch)];
  if (platform.snapshots.store) ofTenants.push(scheduleController(watch));
  if (!enabled) return ofTenants;
  const report = (holds: boolean) => {
    metrics.set(PREFLIGHT_METRIC, Number(holds));
  };
  return [
    ...ofTenants,
    planeController(watch, hubNamespace, { log: context.log, report }),
    ...serviceControllers(watch, operations, hubNamespace),
  ];
}

/** Runs the operator until it is stopped and has drained. The drain has a time limit, in case Temporal is down. */
export async function runOperator(settings: Settings, processContext: ProcessContext): Promise<void> {
  const { log, stop } = processContext;
  const drainDeadline = async () => {
    await once(stop, 'abort');
    await sleep(drainMs(settings.helmTimeoutMs) + FLUSH_MS);
    log.warn('stopping with work unfinished; Temporal will give it to another worker');
  };
  await Promise.race([drainDeadline(), serve(settings, processContext)]);
}

async function serve(settings: Settings, processContext: ProcessContext): Promise<void> {
  const { log, stop } = processContext;
  const metrics = startMetrics(log, settings.metricsAddress);
  const link = new TemporalLink(() => parseSettings(process.env).temporal, log);
  const { starter } = link;
  const queue = new AdmissionQueue(starter, log, settings.temporal.helmConcurrency);
  const { clients, registrar, ...watching } = await createClients(settings, processContext, metrics, {
    queue,
    starter,
  });
  const { context } = watching;
  const controllers = connect(createControllers(settings, watching, metrics), queue);
  const safeguards = new Safeguards(settings, { ...clients, link, metrics });
  const kubernetes = new Dependency('the Kubernetes API server', log);
  const temporal = new Dependency('Temporal', log);
  const problems = () => {
    const waiting = [kubernetes, temporal].flatMap(({ problem }) => problem ?? []);
    if (stop.aborted) return ['shutting down'];
    if (waiting.length > 0) return waiting;
    return safeguards.problem ? [safeguards.problem] : controllers.problems();
  };

  const connectTemporal = () => temporal.await(() => link.connect(), stop);
  const workflows = new WorkflowWorker(async () =>
    link.serve(await createWorkflowWorker(await connectTemporal(), settings.temporal, clients, registrar)),
  );
  const stuck = () => (workflows.isStuck() ? ['workflow code has not yielded for a minute'] : []);
  await serveHealth(settings.healthAddress, { '/healthz': stuck, '/readyz': problems });
  const { watches } = controllers;
  const reporting =
    settings.metricsAddress &&
    reportMetrics(metrics, settings, { context, watches, isReady: () => problems().length === 0 }, stop);
  const [connection] = await Promise.all([
    connectTemporal(),
    kubernetes.await(() => clients.kube.discovery.apiVersionOf(Tenants), stop),
  ]);
  // Before the watches, whose first lists keep every core busy in a large fleet.
  await Promise.all([safeguards.join(stop), workflows.prepare()]);
  const workers = await createActivityWorkers(connection, settings.temporal, clients, registrar);
  if (settings.registrar.enabled) {
    // Every observation of a plane tries again.
    await registrar.keys.load().catch((error: unknown) => {
      log.warn({ cause: rootCause(error) }, 'cannot read or create the signing key');
    });
  }

  const sweep = () =>
    starter.sweep(controllers.wanted).catch((error: unknown) => {
      log.warn({ cause: rootCause(error) }, 'cannot list missing workflows; will try again');
    });
  // Temporal may come back from an outage with an older database.
  const checkTemporal = () =>
    link.check().catch(() => Promise.all([workflows.emptyCache(), connectTemporal()]).then(() => undefined));
  const running = controllers.run(stop);
  log.info(
    {
      server: clients.kube.transport.server,
      temporal: settings.temporal.address,
      helm: clients.helm.version,
    },
    'started',
  );
  await Promise.all([
    ...workers.map((worker) => link.serve(worker).runUntil(running)),
    workflows.runUntil(running, stop),
    every(settings.sweepIntervalMs, sweep, stop),
    every(TEMPORAL_CHECK_MS, checkTemporal, stop),
    safeguards.run(() => workflows.emptyCache().then(controllers.resyncAll), stop),
    reporting,
  ]);
  await safeguards.leave();
}
