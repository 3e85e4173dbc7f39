/** The writes to the Tenant itself. Each applies only if the Tenant is unchanged since the workflow observed it. */
import { Tenants } from '../../api/kinds.js';
import { TENANT_FINALIZER } from '../../api/names.js';
import type { Tenant } from '../../api/tenant.js';
import { identityOf } from '../../domain/tenant/identity.js';
import type { Report, TenantRef, TenantWritten } from '../../domain/tenant/observation.js';
import { isNoteworthy, reportIn, statusFor } from '../../domain/tenant/status.js';
import { noticesOf } from '../../domain/tenant/timetable-words.js';
import { some } from '../../domain/text.js';
import { isAtVersion, writeIfUnchanged } from '../../kube/conditional.js';
import { announce, contextOf, keepRevision, type Clients } from './context.js';
import { foreignObjects } from './ownership.js';

export interface ObservedTenant {
  ref: TenantRef;
  resourceVersion: string;
}

async function write(
  clients: Clients,
  observed: ObservedTenant,
  change: (tenant: Tenant) => Promise<Tenant>,
): Promise<TenantWritten> {
  const isAsObserved = isAtVersion(observed.resourceVersion);
  const cached = clients.kube.cache.get(Tenants, observed.ref);
  let after: Tenant | undefined;
  const written = await writeIfUnchanged(
    cached && isAsObserved(cached) ? cached : await clients.kube.get(Tenants, observed.ref),
    isAsObserved,
    async (tenant) => (after = await change(tenant)),
  );
  return written.state === 'Done' ? { ...written, recorded: reportIn(after?.status) } : written;
}

function farewell(tenant: Tenant, foreign: string[]): string {
  if (foreign.length > 0) return `the Tenant is gone; these were not its own, and stay: ${some(foreign)}`;
  const { name, namespace } = identityOf(tenant);
  return tenant.spec.deletionPolicy === 'Retain'
    ? `namespace ${namespace} is retained; to use it, create the Tenant again and run: tenure tenant adopt ${name}`
    : 'nothing of the tenant is left';
}

export function setFinalizer(
  clients: Clients,
  observed: ObservedTenant,
  present: boolean,
): Promise<TenantWritten> {
  return write(clients, observed, async (tenant) => {
    const others = tenant.metadata.finalizers?.filter((it) => it !== TENANT_FINALIZER) ?? [];
    const finalizers = present ? [...others, TENANT_FINALIZER] : others;
    const kept = present ? [] : await foreignObjects(await contextOf(clients, tenant));
    const written = await clients.kube.patch(Tenants, tenant, { metadata: { finalizers } });
    if (!present) {
      await announce({ ...clients, tenant }, 'deleted', {
        type: 'Normal',
        reason: 'Deleted',
        message: farewell(tenant, kept),
      });
    }
    return written;
  });
}

export function recordStatus(
  clients: Clients,
  observed: ObservedTenant,
  report: Report,
): Promise<TenantWritten> {
  return write(clients, observed, async (tenant) => {
    // Warnings come first, since what they announce happens as soon as the status is written.
    for (const notice of report.reason === 'Deleting' ? [] : noticesOf(tenant.status ?? {}, report)) {
      await announce(
        { ...clients, tenant },
        `${notice.reason.toLowerCase()}.${observed.resourceVersion}`,
        notice,
      );
    }
    await keepRevision(clients, tenant, report.revision);
    const status = statusFor(report, tenant.status, clients.kube.now());
    const written = await clients.kube.update(Tenants, { ...tenant, status }, 'status');
    if (isNoteworthy(reportIn(tenant.status), report)) {
      await announce({ ...clients, tenant }, observed.resourceVersion, {
        type: report.phase === 'Failed' || report.reason === 'DeletionHeld' ? 'Warning' : 'Normal',
        reason: report.phase === 'Pending' ? 'Accepted' : report.reason,
        message: report.message,
      });
    }
    const warning = written.status?.overridesWarning;
    if (warning && warning !== tenant.status?.overridesWarning) {
      await announce({ ...clients, tenant }, `overrides.${observed.resourceVersion}`, {
        type: 'Warning',
        reason: 'OverridesNotAllowed',
        message: warning,
      });
    }
    return written;
  });
}
