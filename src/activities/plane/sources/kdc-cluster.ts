/** KdcCluster → Cluster → KamajiControlPlane → TenantControlPlane → Secret, never leaving the Project's namespace. */
import { metadataOf, type Kind } from '../../../api/kinds.js';
import type { KubeObject } from '../../../api/objects.js';
import { CapiClusters, KamajiControlPlanes, TenantControlPlanes } from '../../../api/services/kinds.js';
import { SERVICES_LABEL } from '../../../api/services/names.js';
import type { CapiCluster, TenantControlPlane } from '../../../api/services/objects.js';
import type { SourceRef } from '../../../api/services/plane.js';
import type { Binding } from '../../../api/services/shared.js';
import { controlPlaneNameOf } from '../../../domain/plane/capi.js';
import {
  collectedGenerationOf,
  collectionAnnotation,
  familyLabels,
  selectedFamilies,
} from '../../../domain/plane/cluster-metadata.js';
import type { Chain, ObservedCluster, Fate } from '../../../domain/plane/observation.js';
import { Refusal } from '../../../domain/refusal.js';
import { retryingConflicts, type Kube } from '../../../kube/client.js';
import { ConnectorFault, observeCredentials, type KubeconfigPlace } from './kubeconfig.js';
import { broken, unreadable, type SourceKind } from './source.js';

const OBJECT_NAME = /^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$/;

const ownerIn = ({ metadata }: KubeObject, { kind }: Kind, owner: KubeObject) =>
  metadata.ownerReferences?.find((it) => it.kind === kind && it.uid === owner.metadata.uid);

function fateOf(binding: Binding, cluster: KubeObject | undefined, controlPlanes: KubeObject[]): Fate {
  const bound = [
    cluster?.metadata.uid === binding.clusterUID ? cluster : undefined,
    controlPlanes.find(({ metadata }) => metadata.uid === binding.controlPlaneUID),
  ];
  if (bound.every((object) => !object)) return 'Gone';
  return bound.every((object) => object && !object.metadata.deletionTimestamp) ? 'Intact' : 'Going';
}

function placeOf(
  { metadata: { name, namespace = '', uid }, status }: TenantControlPlane,
  isExternal: boolean,
): KubeconfigPlace {
  const secret = status?.kubeconfig?.admin?.secretName ?? '';
  if (!OBJECT_NAME.test(secret)) {
    throw new ConnectorFault('KubeconfigMissing', `TenantControlPlane ${name} names no admin kubeconfig`);
  }
  return {
    secret: { namespace, name: secret },
    key: 'admin.svc',
    controller: { kind: TenantControlPlanes.kind, uid },
    service: { host: `${name}.${namespace}.svc`, ...(isExternal && { via: `${name}-ext.${namespace}.svc` }) },
  };
}

export class KdcClusterSource implements SourceKind {
  constructor(
    private readonly kube: Kube,
    private readonly allowedHosts: string[],
    private readonly isExternal = false,
  ) {}

  async cluster(ref: SourceRef, recorded?: Binding): Promise<ObservedCluster> {
    try {
      const [cluster, controlPlanes] = await Promise.all([
        this.kube.get(CapiClusters, ref),
        this.kube.list(TenantControlPlanes, { namespace: ref.namespace }),
      ]);
      return {
        chain: await this.#follow(ref, cluster, controlPlanes).catch(unreadable),
        fate: recorded && fateOf(recorded, cluster, controlPlanes),
        collectedGeneration: cluster && collectedGenerationOf(cluster, ref.uid),
      };
    } catch (error) {
      return { chain: unreadable(error), fate: recorded && 'Unreadable' };
    }
  }

  async locate({ namespace }: SourceRef, { controlPlaneUID }: Binding): Promise<KubeconfigPlace> {
    const controlPlanes = await this.kube.list(TenantControlPlanes, { namespace });
    const bound = controlPlanes.find(({ metadata }) => metadata.uid === controlPlaneUID);
    if (!bound) throw new ConnectorFault('KubeconfigMissing', 'the bound TenantControlPlane is gone');
    return placeOf(bound, this.isExternal);
  }

  select(ref: SourceRef, { clusterUID }: Binding, families: string[]): Promise<void> {
    const labels = familyLabels(families);
    return retryingConflicts(async () => {
      const cluster = await this.kube.get(CapiClusters, ref);
      if (cluster?.metadata.uid !== clusterUID) throw new Refusal('the bound Cluster is gone');
      await this.kube.patch(CapiClusters, cluster, { metadata: { labels } });
    });
  }

  rememberCollection(ref: SourceRef, generation: number): Promise<void> {
    const annotations = collectionAnnotation(ref.uid, generation);
    return retryingConflicts(async () => {
      const cluster = await this.kube.getIfDefined(CapiClusters, ref);
      if (cluster) await this.kube.patch(CapiClusters, cluster, { metadata: { annotations } });
    });
  }

  async #follow(
    ref: SourceRef,
    cluster: CapiCluster | undefined,
    controlPlanes: TenantControlPlane[],
  ): Promise<Chain> {
    if (!cluster) return broken(`there is no Cluster API Cluster ${ref.name}`);
    const name = controlPlaneNameOf(cluster) ?? '';
    if (!OBJECT_NAME.test(name)) {
      return broken(
        `spec.controlPlaneRef of Cluster ${ref.name} names no KamajiControlPlane of this Project`,
      );
    }
    const kamaji = await this.kube.get(metadataOf(KamajiControlPlanes), { namespace: ref.namespace, name });
    // The Cluster's reference is not always a controller reference.
    if (!kamaji || !ownerIn(kamaji, CapiClusters, cluster)) {
      return broken(`there is no KamajiControlPlane ${name} that Cluster ${ref.name} owns`);
    }
    const controlPlane = controlPlanes.find(({ metadata }) => metadata.name === name);
    if (!controlPlane || !ownerIn(controlPlane, KamajiControlPlanes, kamaji)?.controller) {
      return broken(`there is no TenantControlPlane ${name} that its KamajiControlPlane controls`);
    }
    return {
      state: 'Verified',
      binding: { clusterUID: cluster.metadata.uid, controlPlaneUID: controlPlane.metadata.uid },
      provider: cluster.metadata.labels?.[SERVICES_LABEL.provider],
      selected: selectedFamilies(cluster),
      endpoint: controlPlane.status?.controlPlaneEndpoint?.slice(0, 300),
      ...(await observeCredentials(
        this.kube,
        () => placeOf(controlPlane, this.isExternal),
        this.allowedHosts,
      )),
    };
  }
}
