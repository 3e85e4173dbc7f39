import { SERVICES_LABEL } from '../../api/services/names.js';
import type { PlaneSpec, Registration, SourceRef } from '../../api/services/plane.js';
import { sameJson } from '../json.js';
import { boundGrant, commonFamilies, consentHolds } from './consent.js';
import { isConsented, type Observation } from './observation.js';

const MAX_LABEL_LENGTH = 63;

export const planeLabels = ({ namespace, name }: SourceRef) => ({
  [SERVICES_LABEL.sourceNamespace]: namespace,
  [SERVICES_LABEL.sourceName]: name.slice(0, MAX_LABEL_LENGTH).replace(/[.-]+$/, ''),
});

/** Frozen after a withdrawal. While the preflight fails the list can only shrink, since a new family needs a label. */
function familiesOf(observed: Observation, registration: Registration): string[] {
  const recorded = observed.plane?.spec.families ?? [];
  if (!consentHolds(observed, registration)) return recorded;
  const common = commonFamilies(observed, boundGrant(observed, registration));
  return observed.preflight.length > 0 ? common.filter((family) => recorded.includes(family)) : common;
}

/** The spec for a registration. Fields that operators have set are kept. */
export function specOf(observed: Observation, registration: Registration): PlaneSpec {
  const { ref, plane, cluster, profile } = observed;
  const recorded = plane?.spec ?? {};
  const follows = isConsented(registration.phase) || registration.phase === 'Revoking';
  const profileName =
    profile?.name ??
    observed.assignedProfile ??
    (cluster.chain.state === 'Verified' ? cluster.chain.provider : undefined);
  const registeredAgain =
    plane?.status.registration?.terminalAt !== undefined && registration.terminalAt === undefined;
  return {
    ...recorded,
    source: recorded.source ?? ref,
    isolation: 'TenantCluster',
    connectivity: 'tenant-native',
    allowedProjects: sameJson(recorded.allowedProjects, []) ? [] : [ref.namespace],
    families: familiesOf(observed, registration),
    ...(follows && profileName ? { providerProfileRef: { name: profileName } } : {}),
    ...(follows && profile ? { storageBudgets: profile.storageBudgets } : {}),
    ...(registeredAgain ? { abandonRemoteRelease: undefined } : {}),
  };
}
