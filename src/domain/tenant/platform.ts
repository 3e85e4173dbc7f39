import type { NamespacedRef } from '../../api/objects.js';

export interface ApiExposure {
  gateway: NamespacedRef;
  section?: string;
  domain: string;
  dnsTarget?: string;
}

export interface AppsExposure {
  gateway: NamespacedRef;
  domain: string;
  clusterIssuer: string;
}

/** The settings that decide what a tenant consists of. */
export interface Platform {
  /** Tenure's own namespace. */
  namespace: string;
  /** Where the dispositions are, which outrank an expiry. */
  hubNamespace: string;
  expiryGraceMs: number;
  api?: ApiExposure;
  apps?: AppsExposure;
}
