import { metadataOf, Namespaces } from '../../api/kinds.js';
import { PLANE_FINALIZER } from '../../api/services/names.js';
import type { Plane, SourceRef } from '../../api/services/plane.js';
import { untimed } from '../../domain/conditions.js';
import { isTerminal, type Observation, type PlaneFacts } from '../../domain/plane/observation.js';
import { planeLabels } from '../../domain/plane/spec.js';
import { Refusal } from '../../domain/refusal.js';
import { messageOf, plain } from '../../domain/text.js';
import { readCatalog } from './catalog.js';
import { planeName, planeOf, type Registrar } from './context.js';
import { grantsOf } from './grants.js';
import { countHoldings } from './holdings.js';
import { ledgerOf } from './ledger.js';
import { readSource } from './sources/source.js';

function planeFacts({ metadata, spec, status = {} }: Plane, ref: SourceRef): PlaneFacts {
  const labelled = Object.entries(planeLabels(ref)).every(([key, value]) => metadata.labels?.[key] === value);
  const deleting = metadata.deletionTimestamp !== undefined;
  const held = metadata.finalizers?.includes(PLANE_FINALIZER) ?? false;
  return {
    uid: metadata.uid,
    resourceVersion: metadata.resourceVersion,
    deleting,
    held,
    marked: labelled && (held || deleting),
    spec,
    status: {
      ...status,
      conditions: untimed(status.conditions),
    },
  };
}

/** A Project that is gone began to terminate long ago. */
export async function projectDeletedAt({ kube }: Registrar, name: string): Promise<number | undefined> {
  const project = await kube.get(metadataOf(Namespaces), { name });
  const deletedAt = project?.metadata.deletionTimestamp;
  if (!project) return 0;
  return deletedAt ? Date.parse(deletedAt) : undefined;
}

/**
 * In this order, a cause is never missed while its effect is seen. A terminating Project deletes its grants and
 * clusters, and a tenant who withdraws makes the next grant afterwards.
 */
async function readProject(registrar: Registrar, ref: SourceRef, plane: Plane | undefined) {
  const { grantRef, binding } = plane?.status?.registration ?? {};
  const { namespace: project } = ref;
  const [grants, cluster] = await Promise.all([
    project ? grantsOf(registrar, ref, grantRef?.uid) : [],
    registrar.sourceKind(ref).cluster(ref, binding),
  ]);
  const source = await readSource(registrar.kube, ref);
  return {
    grants,
    cluster,
    source,
    projectDeletedAt: project ? await projectDeletedAt(registrar, project) : undefined,
  };
}

/** The ledger first: what is counted after it was seen closed is all that there will be. */
async function readRecords(registrar: Registrar, ref: SourceRef) {
  const ledger = await ledgerOf(registrar, ref.namespace);
  return { ledger: ledger.planes[planeName(ref)], holdings: await countHoldings(registrar, ref, ledger) };
}

/** A key that cannot be read must not hold up a withdrawal. */
const readKeys = ({ keys }: Registrar) =>
  keys.load().then(
    (loaded) => ({ keys: loaded.map(({ publicKey }) => publicKey), faults: [] }),
    (error: unknown) => ({ keys: [], faults: [plain(messageOf(error))] }),
  );

export function requireEnabled({ settings }: Registrar): void {
  if (!settings.enabled) {
    throw new Refusal('the registrar is off; set registrar.enabled, or SERVICES_REGISTRAR');
  }
}

/** Registration and reinstatement are judged on uncached reads alone. */
function awaitsConsent(plane: Plane | undefined): boolean {
  const { phase, grantRef } = plane?.status?.registration ?? {};
  return !grantRef || phase === 'Revoking' || isTerminal(phase);
}

/** Reads from the hub's API server, and nothing from the tenant's. */
export async function observePlane(registrar: Registrar, given: SourceRef): Promise<Observation> {
  requireEnabled(registrar);
  const plane = await planeOf(registrar, given);
  const ref = { ...(plane?.spec.source ?? given), uid: given.uid };
  const [project, records, { profileFor, ...catalog }, keys] = await Promise.all([
    readProject(registrar, ref, plane),
    readRecords(registrar, ref),
    readCatalog(registrar, { recent: !awaitsConsent(plane), terms: registrar.sourceKind(ref).terms }),
    readKeys(registrar),
  ]);
  const named = project.source.state === 'Present' ? project.source.elsewhere?.project : undefined;
  // Until there is a plane, nothing ties a source to the Project that it named before.
  if (!plane && named !== undefined && named !== ref.namespace) {
    return observePlane(registrar, { ...ref, namespace: named });
  }
  const { chain } = project.cluster;
  const unreadable = [project.source, chain].flatMap((it) => (it.state === 'Unreadable' ? it.cause : []));
  return {
    ref,
    plane: plane && planeFacts(plane, ref),
    ...project,
    ...records,
    ...catalog,
    profile: profileFor(
      chain.state === 'Verified' ? chain : { recorded: plane?.spec.providerProfileRef?.name },
    ),
    keys: keys.keys,
    timers: registrar.settings.timers,
    faults: [...unreadable, ...catalog.faults, ...keys.faults],
  };
}
