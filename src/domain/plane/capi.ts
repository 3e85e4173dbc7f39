/** What the registrar reads from a Cluster API Cluster. */
import { KamajiControlPlanes } from '../../api/services/kinds.js';
import type { CapiCluster } from '../../api/services/objects.js';

/** The name of its KamajiControlPlane, if that is in its own namespace. */
export function controlPlaneNameOf({ metadata, spec }: CapiCluster): string | undefined {
  const { kind, name, apiGroup, apiVersion, namespace } = spec?.controlPlaneRef ?? {};
  const group = apiGroup ?? apiVersion?.split('/')[0] ?? KamajiControlPlanes.group;
  const local = !namespace || namespace === metadata.namespace;
  return local && kind === KamajiControlPlanes.kind && group === KamajiControlPlanes.group ? name : undefined;
}
