import { ANNOTATION } from '../../api/names.js';
import type { DataStorage } from '../../api/tenant-guardrails.js';
import type { Tenant, TenantStatus } from '../../api/tenant.js';

/** One volume of several can be replaced without a loss. */
export const keepsControlPlane = (before: DataStorage, now: DataStorage): boolean =>
  now.namespaceUID === before.namespaceUID &&
  (before.volumeUIDs.length === 0 || before.volumeUIDs.some((uid) => now.volumeUIDs.includes(uid)));

/** What has happened to the data that was in `before`. */
export function lossSince(before: DataStorage, now: DataStorage | undefined): string | undefined {
  if (now?.namespaceUID !== before.namespaceUID) return 'its namespace was deleted, with all its data';
  if (!keepsControlPlane(before, now)) return "its control plane's volume was deleted or replaced";
  return now.serviceUID === (before.serviceUID ?? now.serviceUID)
    ? undefined
    : 'its Service was deleted, and with it any volume claims of its workloads';
}

/** An acknowledgement names the time of one loss, so that it never covers the next. */
export const unacknowledgedLoss = ({ metadata, status }: Tenant): TenantStatus['dataLoss'] =>
  metadata.annotations?.[ANNOTATION.lossAcknowledged]?.trim() === status?.dataLoss?.at
    ? undefined
    : status?.dataLoss;

export const describeLoss = ({ at, message }: NonNullable<TenantStatus['dataLoss']>): string =>
  `${message}; to acknowledge that, annotate the Tenant with ${ANNOTATION.lossAcknowledged}=${at}`;
