/** The two steps that run Helm. */
import { cancellationSignal } from '@temporalio/activity';
import { ResourceQuotas } from '../../api/kinds.js';

import type { NamespacedRef } from '../../api/objects.js';
import { InvalidSpec, Refusal } from '../../domain/refusal.js';
import { labelsOf } from '../../domain/tenant/identity.js';

import type { Outcome, TenantRef } from '../../domain/tenant/observation.js';
import { breachOf } from '../../domain/tenant/overrides-policy.js';
import { isUncounted } from '../../domain/tenant/quota.js';
import { isLocked, type ReleaseContent } from '../../domain/tenant/release.js';

import { messageOf, some } from '../../domain/text.js';
import { redact } from '../../domain/values.js';
import type { Chart } from '../../helm/chart.js';
import { HelmError, type RunOptions } from '../../helm/command.js';
import type { StoredRevision } from '../../helm/records.js';
import { inHostNamespace } from '../../helm/relayed.js';
import { install, uninstall } from '../../helm/releases.js';
import { acquireLease, LEASE_MARGIN_MS } from '../../kube/lease.js';
import { heartbeating } from '../heartbeat.js';
import {
  announce,
  current,
  DONE,
  SUPERSEDED,
  waiting,
  type Clients,
  type StepContext,
  type TenantContext,
} from './context.js';
import { releaseOf, observeHelmRelease } from './observe-release.js';
import { ownNamespace } from './ownership.js';
import { withMemoizedReads } from './reader.js';
import { judgeVersions } from './versions.js';

const LEASE_POLL_MS = 5000;
const PULL_POLL_MS = 3000;
/** A release that has been pending for less than this may be in use by someone's own Helm command. */
const LOCK_GRACE_MS = 10_000;
const MAX_QUOTA_WAIT_MS = 30_000;
const HEARTBEAT_MS = 500;

export const leaseOf = ({ platform, plan }: TenantContext): NamespacedRef => ({
  namespace: platform.namespace,
  name: `release-${plan.uid}`,
});

/** Runs `work` for the current Tenant, with heartbeats. */
function helmStep(
  clients: Clients,
  ref: TenantRef,
  work: (context: StepContext) => Promise<Outcome>,
): Promise<Outcome> {
  return heartbeating(async () => {
    await clients.yieldToUrgent();
    const context = await current(clients, ref);
    return context ? work(context) : SUPERSEDED;
  }, HEARTBEAT_MS);
}

/** While `work` runs, no other Helm process of Tenure's changes the release, not even a dead worker's. */
async function underLease(
  context: StepContext,
  work: (options: RunOptions) => Promise<Outcome>,
): Promise<Outcome> {
  const { kube, plan, helmTimeoutMs, log } = context;
  const lease = await acquireLease(
    kube,
    { ...leaseOf(context), labels: labelsOf(plan) },
    helmTimeoutMs + LEASE_MARGIN_MS,
  );
  if (lease.state === 'Busy') {
    const message = `waiting until ${new Date(lease.expiresAt).toISOString()} at the latest for an earlier Helm run, by worker ${lease.holder}`;
    return waiting(message, Math.min(lease.expiresAt - kube.now(), LEASE_POLL_MS));
  }
  try {
    return await work({ deadline: lease.takenAt + helmTimeoutMs, signal: cancellationSignal() });
  } catch (error) {
    if (!(error instanceof HelmError)) throw error;
    // If an unserved kind was the cause, the retry succeeds. If this fails too, Helm's error is the one to report.
    await context.records.forgetUnserved(releaseOf(context)).catch(() => undefined);
    throw new Refusal(`Helm failed: ${redact(error.message, plan.overrides)}`);
  } finally {
    await lease.release().catch((error: unknown) => {
      log.warn(
        { tenant: plan.name, cause: messageOf(error) },
        'cannot delete the lease on a release; it will expire',
      );
    });
  }
}

const runHelm = (
  { scratch, kube, plan }: StepContext,
  options: RunOptions,
  command: (options: RunOptions) => Promise<void>,
): Promise<void> =>
  inHostNamespace(scratch, kube, plan.namespace, (relay) => command({ ...options, ...relay }));

export function installVCluster(clients: Clients, ref: TenantRef): Promise<Outcome> {
  return helmStep(clients, ref, async (context) => {
    const { charts, plan } = context;
    const chart = await charts.load(plan.chart, plan.chartVersion);
    if (!chart) {
      return waiting(`waiting for chart version ${plan.chartVersion} to be pulled`, PULL_POLL_MS);
    }
    const faults = chart.check?.(context.plan.values) ?? [];
    if (faults.length > 0) {
      throw new InvalidSpec(
        `chart version ${chart.version} refuses these values: ${some(faults)}; correct spec.vcluster.valuesOverrides`,
      );
    }
    // Teardown takes the lease too, so it cannot remove anything while Helm runs.
    return underLease(context, async (options) => {
      const latest = await current(clients, ref);
      // The policy may have become stricter while this waited.
      const wanted = latest && breachOf(latest.tenant, latest.platform.overridesPolicy)?.state !== 'Refused';
      return wanted ? upgrade(withMemoizedReads(context), chart, options) : SUPERSEDED;
    });
  });
}

async function upgrade(context: StepContext, chart: Chart, options: RunOptions): Promise<Outcome> {
  const { namespace } = await ownNamespace(context);
  if (!namespace || namespace.metadata.deletionTimestamp) return SUPERSEDED;
  const observed = await observeHelmRelease(context);
  const { state, wanted, latest: found, values, paused, dataFault } = observed;
  if (state === 'InSync') return DONE;
  if (paused ?? dataFault) return SUPERSEDED;
  const wait =
    (await judgeVersions(context, observed, chart)) ??
    (found && lockWait(context, found)) ??
    (await quotaWait(context));
  if (wait) return wait;
  const latest = found && (await recover(context, found, wanted));

  const installation = {
    release: releaseOf(context),
    chart,
    chartSource: context.plan.chart.id,
    values,
    latest,
  };
  await runHelm(context, options, (relayed) => install(context.helm, installation, relayed));
  const reason = {
    Absent: 'Installed',
    Outdated: 'Upgraded',
    Locked: 'ReleaseRepaired',
    Broken: 'ReleaseRepaired',
  }[state];
  const message = `Helm release ${context.plan.name} is at revision ${(latest?.number ?? 0) + 1}, with chart version ${chart.version}`;
  await announce(context, `helm.${options.deadline}`, { type: 'Normal', reason, message });
  return DONE;
}

function lockWait({ kube, plan }: StepContext, latest: StoredRevision): Outcome | undefined {
  const remainingMs = latest.changedAt + LOCK_GRACE_MS - kube.now();
  if (!latest.content || !isLocked(latest.status) || remainingMs <= 0) return undefined;
  return waiting(
    `waiting for another Helm process, which has release ${plan.name} in ${latest.status}`,
    Math.min(remainingMs, LOCK_GRACE_MS),
  );
}

/** The quota of an isolated tenant covers Services, so until it is counted it would refuse those of the chart. */
async function quotaWait({ kube, reader, plan }: StepContext): Promise<Outcome | undefined> {
  if (plan.isolation.network !== 'Isolated') return undefined;
  const quota = await reader.getIfDefined(ResourceQuotas, plan.quota);
  if (!quota || !isUncounted(quota)) return undefined;
  // Doubles the time waited so far.
  const waitMs = Math.min(
    Math.max(kube.now() - Date.parse(quota.metadata.creationTimestamp), 500),
    MAX_QUOTA_WAIT_MS,
  );
  return waiting(`waiting for Kubernetes to count the use of ResourceQuota ${plan.quota.name}`, waitMs);
}

/** Unlocks the release if needed, and returns the revision from which Helm continues. */
async function recover(
  context: StepContext,
  latest: StoredRevision,
  wanted: ReleaseContent,
): Promise<StoredRevision | undefined> {
  if (latest.content && !isLocked(latest.status)) return latest;
  const recovered = await context.records.recover(releaseOf(context), latest, wanted);
  const message = `revision ${latest.number} of its Helm release ${latest.content ? `was left in ${latest.status}` : 'cannot be read'}; going on from there`;
  await announce(context, `unlock.${latest.secret.metadata.resourceVersion}`, {
    type: 'Warning',
    reason: 'ReleaseUnlocked',
    message,
  });
  return recovered;
}

export function uninstallVCluster(clients: Clients, ref: TenantRef): Promise<Outcome> {
  return helmStep(clients, ref, (context) =>
    underLease(context, async (options) => {
      const { namespace } = await ownNamespace(context);
      if (namespace && !namespace.metadata.deletionTimestamp) {
        await runHelm(context, options, (relayed) => uninstall(context.helm, releaseOf(context), relayed));
      }
      return DONE;
    }),
  );
}
