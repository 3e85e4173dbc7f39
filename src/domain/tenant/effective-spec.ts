/** A Tenant's spec combined with the platform's settings and its fleet revision, resolved once for each observation or step. */
import { ANNOTATION } from '../../api/names.js';
import type { Tenant } from '../../api/tenant.js';
import type { JsonMap } from '../json.js';
import { chartVersionUnder, type ChartIdentity, type Revision } from '../rollout/revision.js';
import { mergeValues } from '../values.js';
import { chartValues, isolationCaveats } from './chart-values.js';
import { desiredStateOf, type DesiredState } from './desired-state.js';
import { hasExemption } from './isolation.js';
import type { Platform } from './platform.js';
import { chartVersion, overridesFaults } from './spec.js';

export interface EffectiveSpec extends DesiredState {
  chart: ChartIdentity;
  /** A version or a range. */
  chartVersion: string;
  /** The overrides that apply, with the class's values, and the resulting values of the Helm release. Both may contain passwords. */
  overrides?: JsonMap;
  values: JsonMap;
  caveats: string[];
}

export function effectiveSpecOf(tenant: Tenant, platform: Platform, revision: Revision): EffectiveSpec {
  const desired = desiredStateOf(tenant, platform);
  // Overrides that exceed the limits are not merged, but the running control plane is still observed.
  const spec = overridesFaults(tenant.spec).next().done ? tenant.spec : { ...tenant.spec, vcluster: {} };
  return {
    ...desired,
    chart: revision.chart,
    chartVersion: chartVersionUnder(revision, chartVersion(spec.vcluster?.version)),
    overrides: mergeValues(spec.vcluster?.valuesOverrides ?? {}, revision.fixed ?? {}),
    values: chartValues(spec, desired, revision),
    caveats: isolationCaveats(spec, desired),
  };
}

/** The fields of a Tenant that its effective spec depends on. An exemption, a label that its class propagates and a restore's hold can change within a generation. */
export const specInputs = (tenant: Tenant): unknown => [
  tenant.metadata.generation,
  [ANNOTATION.overridesExempt, ANNOTATION.isolationExempt, ANNOTATION.versionsExempt].filter((it) =>
    hasExemption(tenant, it),
  ),
  ...(tenant.spec.className ? [tenant.metadata.labels] : []),
  ...(tenant.status?.restore ? [tenant.status.restore] : []),
];
