/** The writes to the Tenant itself. Each holds only if the Tenant is exactly as the workflow last saw it. */
import { Tenants } from '../../api/kinds.js';
import { TENANT_FINALIZER } from '../../api/names.js';
import type { Tenant } from '../../api/tenant.js';
import type { Report, TenantRef, Written } from '../../domain/tenant/observation.js';
import { isNoteworthy, reportIn, statusFor } from '../../domain/tenant/status.js';
import { noticesOf } from '../../domain/tenant/timetable-words.js';
import { hasStatus } from '../../kube/errors.js';
import { announce, current, SUPERSEDED, type Clients } from './context.js';

export interface Seen {
  ref: TenantRef;
  resourceVersion: string;
}

async function write(
  clients: Clients,
  seen: Seen,
  change: (tenant: Tenant) => Promise<Tenant>,
): Promise<Written> {
  const mirrored = clients.kube.mirror.get(Tenants, seen.ref);
  const tenant =
    mirrored?.metadata.resourceVersion === seen.resourceVersion ? mirrored : await current(clients, seen.ref);
  if (tenant?.metadata.resourceVersion !== seen.resourceVersion) return SUPERSEDED;
  try {
    const { metadata, status } = await change(tenant);
    return { state: 'Done', resourceVersion: metadata.resourceVersion, recorded: reportIn(status) };
  } catch (error) {
    if (hasStatus(error, 404, 409)) return SUPERSEDED;
    throw error;
  }
}

export function setFinalizer(clients: Clients, seen: Seen, present: boolean): Promise<Written> {
  return write(clients, seen, async (tenant) => {
    const others = tenant.metadata.finalizers?.filter((it) => it !== TENANT_FINALIZER) ?? [];
    const finalizers = present ? [...others, TENANT_FINALIZER] : others;
    const written = await clients.kube.patch(Tenants, tenant, { metadata: { finalizers } });
    if (!present) {
      await announce({ ...clients, tenant }, 'deleted', {
        type: 'Normal',
        reason: 'Deleted',
        message: 'nothing of the tenant is left',
      });
    }
    return written;
  });
}

export function recordStatus(clients: Clients, seen: Seen, report: Report): Promise<Written> {
  return write(clients, seen, async (tenant) => {
    // What they warn of follows once the status is written, so they come first.
    for (const notice of noticesOf(tenant.status ?? {}, report)) {
      await announce(
        { ...clients, tenant },
        `${notice.reason.toLowerCase()}.${seen.resourceVersion}`,
        notice,
      );
    }
    const status = statusFor(report, tenant.status, Date.now());
    const written = await clients.kube.update(Tenants, { ...tenant, status }, 'status');
    if (isNoteworthy(reportIn(tenant.status), report)) {
      await announce({ ...clients, tenant }, seen.resourceVersion, {
        type: report.phase === 'Failed' || report.reason === 'DeletionHeld' ? 'Warning' : 'Normal',
        reason: report.phase === 'Pending' ? 'Accepted' : report.reason,
        message: report.message,
      });
    }
    const warning = written.status?.overridesWarning;
    if (warning && warning !== tenant.status?.overridesWarning) {
      await announce({ ...clients, tenant }, `overrides.${seen.resourceVersion}`, {
        type: 'Warning',
        reason: 'OverridesNotAllowed',
        message: warning,
      });
    }
    return written;
  });
}
