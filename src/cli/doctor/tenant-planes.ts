/** What Tenants need in order to be planes. */
import { metadataOf, Namespaces, Tenants } from '../../api/kinds.js';
import { ProviderProfiles } from '../../api/services/kinds.js';
import { counted } from '../../domain/explain/explanation.js';
import { assignedProfileFault } from '../../domain/plane/bootstrap.js';
import { NO_PROJECT, optInOf } from '../../domain/plane/opt-in.js';
import { projectOf, TENANT } from '../../domain/plane/sources.js';
import { some } from '../../domain/text.js';
import { failed, ok, skipped, warning, type Check } from './finding.js';

export const tenantPlanes: Check = async ({ session: { kube }, installation }) => {
  const { enabled, tenantProfile = '' } = installation.settings.registrar;
  if (!enabled) return skipped('the registrar is off');
  const [tenants, namespaces, profile] = await Promise.all([
    kube.list(metadataOf(Tenants)),
    kube.list(metadataOf(Namespaces)),
    tenantProfile ? kube.get(metadataOf(ProviderProfiles), { name: tenantProfile }) : undefined,
  ]);
  const optedIn = tenants.filter(({ metadata }) => optInOf(metadata.annotations).enabled);
  if (!tenantProfile && optedIn.length === 0) {
    return skipped('no Tenant opts in, and registrar.tenantProfile is not set');
  }
  if (!profile) return (optedIn.length > 0 ? failed : warning)(assignedProfileFault(tenantProfile));

  const projects = new Set(namespaces.map(({ metadata }) => metadata.name));
  const astray = optedIn
    .filter((it) => !projects.has(projectOf(TENANT, it)))
    .map(({ metadata }) => metadata.name);
  return astray.length > 0
    ? warning(`on Tenant ${some(astray)}, ${NO_PROJECT}`)
    : ok(`${counted(optedIn.length, 'Tenant')} opted in, with the ProviderProfile ${tenantProfile}`);
};
