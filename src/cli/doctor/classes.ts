/** Checks the classes, and the policies that self-service depends on. */
import { TenantClasses, Tenants } from '../../api/kinds.js';
import { SELF_SERVICE_POLICIES } from '../../api/names.js';
import { counted } from '../../domain/explain/explanation.js';
import { reapplyChart } from '../../domain/explain/preflight.js';
import { isDefaultClass, unusableClass } from '../../domain/tenant/class.js';
import { given } from '../../domain/tenant/identity.js';
import { RESOURCE_FIELDS } from '../../domain/tenant/quota.js';
import { some } from '../../domain/text.js';
import { releaseOf } from '../installation.js';
import { failed, ok, skipped, warning, type Check } from './finding.js';
import { isEnforced } from './overrides.js';

export const classes: Check = async ({ session: { kube }, installation: { deployment } }) => {
  const [found, tenants, enforced] = await Promise.all([
    kube.list(TenantClasses),
    kube.list(Tenants),
    Promise.all(SELF_SERVICE_POLICIES.map((name) => isEnforced(kube, name))),
  ]);
  const missing = SELF_SERVICE_POLICIES.filter((_, index) => !enforced[index]);
  if (missing.length > 0) {
    return failed(`these admission policies are missing or not bound: ${some(missing)}`, [
      reapplyChart('classes', { release: await releaseOf(kube, deployment) }),
    ]);
  }
  const specs = new Map(found.map(({ metadata, spec }) => [metadata.name, spec]));
  const names = new Set([...specs.keys(), ...tenants.flatMap(({ spec }) => given(spec.className) ?? [])]);
  const faults = [...names].flatMap((name) => unusableClass(name, specs.get(name)) ?? []);
  if (faults.length > 0) return failed(`${some(faults)}. Its tenants are left as they are`);
  if (found.length === 0) return skipped('there is no TenantClass');

  const defaults = found
    .filter((it) => isDefaultClass(it) && !it.spec.namespaceSelector)
    .map((it) => it.metadata.name);
  const unbounded = [...specs].filter(([, { limits }]) =>
    RESOURCE_FIELDS.some((it) => !given(limits?.resources?.[it])),
  );
  const doubts = [
    ...(defaults.length > 1 ? [`several are the default, so the newest applies: ${some(defaults)}`] : []),
    ...unbounded.map(([name]) => `class ${name} does not limit all of CPU, memory and storage`),
  ];
  const inClass = tenants.filter(({ spec }) => given(spec.className)).length;
  return doubts.length > 0
    ? warning(some(doubts))
    : ok(`${some([...specs.keys()])}. In use by ${counted(inClass, 'tenant')}`);
};
