/** A Tenant as rollouts know it. It is small, since the watch keeps one for each. */
import { ANNOTATION, LABEL } from '../../api/names.js';
import { SERVICES_ANNOTATION } from '../../api/services/names.js';
import type { Tenant } from '../../api/tenant.js';
import { findCondition } from '../conditions.js';
import { given } from '../tenant/identity.js';
import { hasExemption } from '../tenant/isolation.js';

import { isUpgrading } from '../tenant/phases.js';
import { isEnding, isProtected } from '../tenant/protection.js';
import { chartVersion, kubernetesTag } from '../tenant/spec.js';
import { kubernetesIn, withKubernetes, type Versions } from '../tenant/versions.js';
import { plain } from '../text.js';

const MAX_MESSAGE_LENGTH = 300;
/** A label's value cannot be negative, so this leaves room before the tenants that have none. */
const DEFAULT_ORDER = 100;

export interface FleetTenant {
  name: string;
  className?: string;
  generation?: number;
  /** Absent until its workflow has observed it. */
  revision?: string;
  /** `Changing` until its status is about its spec and its revision, and Helm has run. Also during a restore. */
  state: 'Changing' | 'Ready' | 'Asleep' | 'Invalid' | 'Down';
  message: string;
  /** The versions that it names itself. */
  own: Versions;
  served: Versions;
  /** An operator has lifted the version rules. */
  exempt: boolean;
  /** Protected tenants and planes. */
  goesLast: boolean;
  order: number;
}

function stateOf({ metadata, status = {} }: Tenant): FleetTenant['state'] {
  const isCurrent =
    status.observedGeneration === metadata.generation && status.observedRevision === status.revision;
  const reason = findCondition(status.conditions, 'Ready')?.reason;
  if (!isCurrent || isUpgrading(status) || status.restore || reason === 'Restoring') return 'Changing';
  if (reason === 'InvalidSpec') return 'Invalid';
  if (status.sleep?.cause && status.phase !== 'Failed') return 'Asleep';
  // The phase of a tenant whose deletion is held does not say whether it serves.
  const isReady = status.phase === 'Ready' || (status.phase === 'Deleting' && status.kubeconfigSecretRef);
  return isReady ? 'Ready' : 'Down';
}

/** `undefined` for one that is being torn down. */
export function fleetTenantOf(tenant: Tenant): FleetTenant | undefined {
  if (isEnding(tenant)) return undefined;
  const { metadata, spec, status = {} } = tenant;
  const { version, kubernetesVersion, valuesOverrides } = spec.vcluster ?? {};
  const state = stateOf(tenant);
  return {
    name: metadata.name,
    className: given(spec.className),
    generation: metadata.generation,
    revision: status.revision,
    state,
    message: state === 'Ready' ? '' : plain(status.message ?? '', MAX_MESSAGE_LENGTH),
    own: {
      chartVersion: chartVersion(version),
      kubernetesVersion: kubernetesIn(withKubernetes(kubernetesTag(kubernetesVersion)), valuesOverrides),
    },
    served: { chartVersion: status.chartVersion, kubernetesVersion: status.kubernetesVersion },
    exempt: hasExemption(tenant, ANNOTATION.versionsExempt),
    goesLast: isProtected(tenant) || metadata.annotations?.[SERVICES_ANNOTATION.project] !== undefined,
    order: Number(/^\d+$/.exec(metadata.labels?.[LABEL.rolloutOrder] ?? '')?.[0] ?? DEFAULT_ORDER),
  };
}

/** The order in which a rollout reaches tenants. */
export const byTurn = (a: FleetTenant, b: FleetTenant): number =>
  Number(a.goesLast) - Number(b.goesLast) || a.order - b.order || (a.name < b.name ? -1 : 1);
