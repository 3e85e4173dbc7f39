import type { NamespacedRef } from '../../api/objects.js';
import type { Grant } from '../../api/services/grant.js';
import { Grants, KdcClusters, Planes } from '../../api/services/kinds.js';
import { SERVICES_NAME } from '../../api/services/names.js';
import type { KdcCluster } from '../../api/services/objects.js';
import type { Plane, SourceRef } from '../../api/services/plane.js';
import { canonical } from '../../domain/json.js';
import { isSettled } from '../../domain/plane/grants.js';
import { isTerminal } from '../../domain/plane/observation.js';
import { optInOf } from '../../domain/plane/opt-in.js';
import { Watch, type Change, type WatchContext } from '../../kube/watch.js';
import { Grouped } from '../grouped.js';

interface ClusterSummary {
  source: SourceRef;
  optedIn: boolean;
  /** Whether it has the opt-in annotation, however misspelt. */
  annotated: boolean;
  facts: string;
}

interface GrantSummary extends NamespacedRef {
  clusterUid: string;
  terminating: boolean;
  answered: boolean;
  settled: boolean;
  served: boolean;
}

interface PlaneSummary {
  source: SourceRef;
  /** The generation whose release is Pending. */
  releasing?: number;
  /** A change in these is news. */
  facts: string;
  hasStatus: boolean;
  /** Only once its registration ends does it matter what is placed on it. */
  ending: boolean;
  /** The workflow only ever sets and clears these. */
  times: (string | undefined)[];
  /** A Pending release, as it stands. */
  release?: string;
}

function summarizeCluster({ metadata, spec }: KdcCluster): ClusterSummary {
  const { namespace = '', name, uid, annotations, deletionTimestamp } = metadata;
  const optIn = optInOf(annotations);
  return {
    source: { kind: KdcClusters.kind, namespace, name, uid },
    optedIn: optIn.enabled,
    annotated: optIn.enabled || optIn.unknownValue !== undefined,
    facts: canonical([optIn, deletionTimestamp, spec?.enableClusterAPI]),
  };
}

const summarizeGrant = ({
  metadata: { namespace = '', name, deletionTimestamp },
  spec,
  status,
}: Grant): GrantSummary => ({
  namespace,
  name,
  clusterUid: spec.kdcCluster.uid,
  terminating: deletionTimestamp !== undefined,
  answered: status?.phase !== undefined,
  settled: isSettled(status),
  served: status?.servedGeneration !== undefined,
});

function summarizePlane({ metadata, spec, status }: Plane): PlaneSummary | undefined {
  if (!spec.source || metadata.name !== SERVICES_NAME.plane.of(spec.source.uid)) return undefined;
  const { phase, generation, revocation, retirement, terminalAt, remoteRelease } = status?.registration ?? {};
  const pending = remoteRelease?.state === 'Pending';
  return {
    source: spec.source,
    releasing: pending ? generation : undefined,
    facts: canonical([metadata.generation, metadata.labels, metadata.finalizers]),
    hasStatus: generation !== undefined,
    ending: phase === 'RetiringHeld' || isTerminal(phase) || metadata.deletionTimestamp !== undefined,
    times: [revocation?.deadline, retirement?.since, terminalAt],
    release: pending ? canonical(remoteRelease) : undefined,
  };
}

/** The workflow's own writes of the status are no news. Those of its release are, and so is a time set by hand. */
function isPlaneNews({ before, after }: Change<Plane, PlaneSummary>): boolean {
  if (!before || !after) return true;
  return (
    before.facts !== after.facts ||
    (before.hasStatus && !after.hasStatus) ||
    // A placement may have ended between that write and the sight of it here.
    (after.ending && !before.ending) ||
    before.times.some((time, index) => time !== undefined && (after.times[index] ?? time) !== time) ||
    (before.release !== undefined && before.release !== after.release)
  );
}

export interface Wakers {
  plane(uid: string): void;
  release(uid: string, generation: number): void;
  grant(ref: NamespacedRef): void;
}

/** Watches planes, clusters and grants, and knows which clusters the registrar has to do with. */
export class PlaneDirectory {
  readonly planes: Watch<Plane, PlaneSummary>;
  readonly clusters: Watch<KdcCluster, ClusterSummary>;
  readonly grants: Watch<Grant, GrantSummary>;
  readonly #clusters = new Map<string, ClusterSummary>();
  readonly #grantsByCluster = new Grouped<GrantSummary>((it) => `${it.namespace}/${it.clusterUid}`);
  readonly #sourcesByProject = new Grouped<{ source: SourceRef }>((it) => it.source.namespace);

  constructor(
    context: WatchContext,
    private readonly wakers: Wakers,
  ) {
    this.planes = new Watch(context, {
      kind: Planes,
      summarize: summarizePlane,
      onChange: this.#planeChanged.bind(this),
    });
    this.grants = new Watch(context, {
      kind: Grants,
      summarize: summarizeGrant,
      onChange: this.#grantChanged.bind(this),
    });
    this.clusters = new Watch(context, {
      kind: KdcClusters,
      optional: true,
      summarize: summarizeCluster,
      onChange: this.#clusterChanged.bind(this),
    });
  }

  /** The cluster of this UID, by its plane or else by itself. A grant's word for it is never taken. */
  sourceOf(uid: string): SourceRef | undefined {
    return (this.#planeOf(uid) ?? this.#clusters.get(uid))?.source;
  }

  /** Whether no plane's workflow will answer the grant, and it still needs an answer. */
  isStray({ namespace, clusterUid, settled }: GrantSummary): boolean {
    return !settled && this.sourceOf(clusterUid)?.namespace !== namespace;
  }

  /** The clusters whose workflow should be running. `collected` says whether one has had a plane before. */
  awaited(collected: (source: SourceRef) => boolean): SourceRef[] {
    const planeless = this.clusters.summaries().filter(({ source, optedIn }) => {
      const grants = this.#grantsOf(source);
      const first = optedIn && !collected(source) && !grants.some(({ served }) => served);
      return !this.#planeOf(source.uid) && (first || grants.some(({ settled }) => !settled));
    });
    return [...this.planes.summaries(), ...planeless].map(({ source }) => source);
  }

  wake(uid: string): void {
    const plane = this.#planeOf(uid);
    const cluster = this.#clusters.get(uid);
    const waiting =
      cluster && (cluster.annotated || this.#grantsOf(cluster.source).some(({ settled }) => !settled));
    if (plane || waiting) this.wakers.plane(uid);
    if (plane?.releasing) this.wakers.release(uid, plane.releasing);
  }

  wakeIfEnding(uid: string): void {
    if (this.#planeOf(uid)?.ending ?? true) this.wake(uid);
  }

  wakeInProject(project: string, concerns: (source: SourceRef) => boolean = () => true): void {
    for (const { source } of this.#sourcesByProject.get(project)) if (concerns(source)) this.wake(source.uid);
  }

  wakeAll(): void {
    for (const { source } of [...this.planes.summaries(), ...this.clusters.summaries()]) {
      this.wake(source.uid);
    }
  }

  #planeOf(uid: string): PlaneSummary | undefined {
    return this.planes.get(SERVICES_NAME.plane.of(uid));
  }

  #grantsOf({ namespace, uid }: SourceRef): GrantSummary[] {
    return this.#grantsByCluster.get(`${namespace}/${uid}`);
  }

  #planeChanged(change: Change<Plane, PlaneSummary>): void {
    const { before, after } = change;
    this.#sourcesByProject.replace(before, after);
    const uid = (after ?? before)?.source.uid;
    if (!uid || !isPlaneNews(change)) return;
    this.wakers.plane(uid);
    // A release is not woken by its own record of a failed attempt.
    const releasing = before ? before.releasing : after?.releasing;
    if (releasing && (before?.facts !== after?.facts || after?.releasing !== releasing)) {
      this.wakers.release(uid, releasing);
    }
  }

  #clusterChanged({ before, after }: Change<KdcCluster, ClusterSummary>): void {
    this.#sourcesByProject.replace(before, after);
    const { source } = after ?? before ?? {};
    if (!source) return;
    if (after) this.#clusters.set(source.uid, after);
    else this.#clusters.delete(source.uid);
    if (before?.facts === after?.facts) return;
    this.wake(source.uid);
    if (before?.annotated || (before && this.#grantsOf(source).length > 0)) this.wakers.plane(source.uid);
    if (!after) for (const grant of this.#grantsOf(source)) this.wakers.grant(grant);
  }

  #grantChanged({ before, after }: Change<Grant, GrantSummary>): void {
    this.#grantsByCluster.replace(before, after);
    const grant = after ?? before;
    // The registrar's own write of the status.
    const own = before?.terminating === after?.terminating && (after?.answered === true || !before?.answered);
    if (!grant || own) return;
    if (this.sourceOf(grant.clusterUid)?.namespace === grant.namespace) this.wakers.plane(grant.clusterUid);
    else if (after) this.wakers.grant(grant);
  }
}
