/** Which plane a service goes to, and whether that plane may take it. */
import type { Plane } from '../../api/services/plane.js';
import { findCondition, untimed } from '../conditions.js';
import { isTerminal } from '../plane/observation.js';
import type { Unmet } from '../plane/rules.js';
import { some } from '../text.js';
import { isPlane, type PlaneView, type ServiceObservation, type Usage } from './observation.js';

export function planeView({ metadata, spec, status }: Plane): PlaneView | undefined {
  const { registration, readyFamilies = [], capabilities = [], conditions = [] } = status ?? {};
  if (!spec.source || !registration) return undefined;
  const { phase, reason = '', generation, revocation } = registration;
  return {
    ...{ name: metadata.name, source: spec.source, phase, generation, deadline: revocation?.deadline },
    ...(['SourceDeleting', 'SourceDestroyed'].includes(reason) && { clusterEnds: true }),
    ...(spec.allowedProjects?.includes(spec.source.namespace) === false && { closed: true }),
    families: spec.families ?? [],
    readyFamilies,
    capabilities,
    storageBudgets: spec.storageBudgets ?? [],
    failing: untimed(conditions.filter((it) => it.status !== 'True')) ?? [],
  };
}

export const hasEnded = ({ phase }: PlaneView): boolean => phase === 'RetiringHeld' || isTerminal(phase);

const isRegistered = (plane: PlaneView): boolean => plane.phase !== 'Bootstrapping' && !hasEnded(plane);

const HOW = 'a Project admin must opt it in and give a grant';

/** `planes` are the Project's. `cluster` is the one that the service names, with its UID if it exists. */
export function choosePlane(
  planes: PlaneView[],
  cluster?: { kind: string; name: string; uid?: string },
): PlaneView | Unmet {
  if (!cluster) {
    const [only, ...others] = planes.filter(isRegistered);
    if (!only) {
      return { reason: 'ClusterNotRegistered', message: `the Project has no registered cluster; ${HOW}` };
    }
    const names = some([only, ...others].map(({ source }) => source.name));
    return others.length === 0
      ? only
      : {
          reason: 'ClusterAmbiguous',
          message: `the Project has several registered clusters (${names}); create the service with spec.placement.clusterRef`,
        };
  }
  const { kind, name, uid } = cluster;
  if (!uid) {
    const other = planes.find((it) => isRegistered(it) && it.source.name === name && it.source.kind !== kind);
    const hint = other
      ? `; for the ${other.source.kind} of that name, set spec.placement.clusterRef.kind`
      : '';
    return { reason: 'ClusterNotFound', message: `the Project has no ${kind} ${name}${hint}` };
  }
  const plane = planes.find(({ source }) => source.uid === uid);
  if (plane && isRegistered(plane)) return plane;
  if (!plane && planes.some(({ source }) => source.kind === kind && source.name === name)) {
    return {
      reason: 'ClusterIncarnationChanged',
      message: `what was registered is an earlier cluster named ${name}; for this one, ${HOW}`,
    };
  }
  return {
    reason: 'ClusterNotRegistered',
    message: `cluster ${name} is not registered: ${plane ? `its plane is ${plane.phase}` : HOW}`,
  };
}

export const notEligible = (check: string, detail: string): Unmet => ({
  reason: 'ClusterNotEligible',
  message: `${check}: ${detail}`,
});

/** Why the plane takes no work, new or changed. */
export function withheld({ phase, failing }: PlaneView): Unmet | undefined {
  if (phase !== 'Active') return notEligible('RegistrationNotActive', `the plane is ${phase}`);
  const refusing = findCondition(failing, 'AcceptingPlacements');
  return refusing && { reason: 'ClusterNotEligible', message: refusing.message };
}

export const nameFault = ({ predecessor }: Usage): Unmet | undefined =>
  predecessor === undefined
    ? undefined
    : {
        reason: 'PredecessorUnresolved',
        message: `an earlier service of this name may still have its instance; delete that instance's namespace on its cluster, or have an operator resolve ${predecessor}`,
      };

/** Why a new service cannot be placed, as far as that is known before the ledger is asked. */
export function placementFault({ plane, plan, usage }: ServiceObservation): Unmet | undefined {
  const taken = nameFault(usage);
  if (taken || !isPlane(plane)) return taken ?? (plane as Unmet);
  if (plane.closed) {
    return notEligible('AllowedProjects', "an operator has emptied the plane's allowedProjects");
  }
  const family = plan?.family;
  if (family && plane.phase === 'Active' && !plane.families.includes(family)) {
    return notEligible('Families', `${family} is not among the plane's families; annotate and grant it`);
  }
  const closed = withheld(plane);
  if (closed) return closed;
  if (family && !plane.readyFamilies.includes(family)) {
    return notEligible('FamilyAdmissionReady', `the cluster does not admit ${family}`);
  }
  const missing = plan?.spec.requiredCapabilities?.filter((it) => !plane.capabilities.includes(it)) ?? [];
  const store = findCondition(plane.failing, 'ObjectStoreReachable');
  const why = store && missing.includes('projectObjectStore') ? ` (${store.reason})` : '';
  return missing.length > 0
    ? notEligible('Capabilities', `the plane lacks ${missing.join(', ')}${why}`)
    : undefined;
}
