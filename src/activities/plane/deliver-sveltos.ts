/** Delivery by Sveltos: one ClusterProfile per family, which selects every cluster that has the family's label. */
import { ConfigMaps } from '../../api/kinds.js';
import { LABEL, MANAGER } from '../../api/names.js';
import type { NamespacedRef } from '../../api/objects.js';
import type { FamilyBundle } from '../../api/services/catalog.js';
import { ClusterProfiles, Planes } from '../../api/services/kinds.js';
import type { Plane, SourceRef } from '../../api/services/plane.js';
import { audienceOf, ENABLED, SERVICES_ANNOTATION, SERVICES_NAME } from '../../api/services/names.js';
import { operatorRelease, RUNNER_RELEASE, runnerValues } from '../../domain/plane/delivery.js';
import { Refusal } from '../../domain/refusal.js';
import { asYaml, render } from '../../helm/releases.js';
import { bundleDigest, isProfileFor } from './catalog.js';
import type { Registrar } from './context.js';

function helmCharts({ metadata, spec: { operator } }: FamilyBundle) {
  if (!operator) return [];
  const { chart, repository, version, values } = operator;
  const release = operatorRelease(metadata.name, operator);
  // Sveltos joins an OCI repository and the chart's name.
  const slash = repository ? -1 : chart.lastIndexOf('/');
  return [
    {
      repositoryURL: repository ?? chart.slice(0, slash),
      repositoryName: release.name,
      chartName: chart.slice(slash + 1),
      chartVersion: version,
      releaseName: release.name,
      releaseNamespace: release.namespace,
      values: values && asYaml(values),
    },
  ];
}

const generationRecord = (hubNamespace: string, { namespace, name }: NamespacedRef) => ({
  namespace: hubNamespace,
  name: `delivery.${namespace}.${name}`,
});

/** Sveltos deploys again only when an input changes. This one does with each generation, so a removed runner comes back. */
export async function publishGeneration(
  { kube, settings }: Registrar,
  source: SourceRef,
  { metadata, status }: Plane,
): Promise<void> {
  const owner = {
    apiVersion: `${Planes.group}/${Planes.versions[0] ?? ''}`,
    kind: Planes.kind,
    name: metadata.name,
    uid: metadata.uid,
  };
  await kube.put(ConfigMaps, {
    metadata: {
      ...generationRecord(settings.hubNamespace, source),
      labels: { [LABEL.managedBy]: MANAGER },
      ownerReferences: [owner],
    },
    data: { audience: audienceOf(metadata.name, status?.registration?.generation ?? 0) },
  });
}

export async function publishProfile(
  registrar: Registrar,
  bundle: FamilyBundle,
  signal: AbortSignal,
): Promise<void> {
  const { kube, helm, helmTimeoutMs, runnerChart, settings } = registrar;
  const family = bundle.metadata.name;
  const name = SERVICES_NAME.clusterProfile.of(family);
  const existing = await kube.get(ClusterProfiles, { name });
  if (existing && isProfileFor(registrar, bundle, existing)) return;
  if (existing && existing.metadata.labels?.[LABEL.managedBy] !== MANAGER) {
    throw new Refusal(
      `ClusterProfile ${name} is not Tenure's; rename it, or set registrar.delivery to external`,
    );
  }

  const installation = { release: RUNNER_RELEASE, chart: runnerChart, values: runnerValues(bundle) };
  const manifests = await render(helm, installation, { deadline: Date.now() + helmTimeoutMs, signal });
  const labels = { [LABEL.managedBy]: MANAGER };
  const runner = { namespace: settings.hubNamespace, name };
  await kube.put(ConfigMaps, { metadata: { ...runner, labels }, data: { 'runner.yaml': manifests } });
  const spec = {
    clusterSelector: { matchLabels: { [SERVICES_NAME.familyLabel.of(family)]: ENABLED } },
    stopMatchingBehavior: 'LeavePolicies',
    // Every family's profile installs the same runner.
    continueOnConflict: true,
    helmCharts: helmCharts(bundle),
    policyRefs: [{ kind: ConfigMaps.kind, ...runner }],
    templateResourceRefs: [
      {
        identifier: 'Generation',
        optional: true,
        resource: {
          apiVersion: 'v1',
          kind: ConfigMaps.kind,
          ...generationRecord(settings.hubNamespace, {
            namespace: '{{ .Cluster.metadata.namespace }}',
            name: '{{ .Cluster.metadata.name }}',
          }),
        },
      },
    ],
  };
  const annotations = { [SERVICES_ANNOTATION.digest]: bundleDigest(registrar, bundle) };
  await kube.put(ClusterProfiles, { metadata: { name, labels, annotations }, spec });
}
