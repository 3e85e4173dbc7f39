import { Namespaces, Secrets, Tenants } from '../../src/api/kinds.js';
import { ProviderProfiles } from '../../src/api/services/kinds.js';
import { readAccess } from '../../src/domain/plane/access.js';
import { mergeValues } from '../../src/domain/values.js';
import { LOOPBACK } from '../../src/sandbox/ports.js';
import { Service } from './service.js';
import { FAMILIES, OPT_IN } from './site.js';
import { Source } from './source.js';
import { inside, withPodMode, World } from './world.js';

export const PROJECT = 'services.kube-dc.com/project';

/** One Project, and one Tenant that may be its plane. */
export class TenantSite extends Source {
  readonly naming = { field: 'tenant', kind: 'Tenant' };

  /** With `annotations: null` it does not opt in. Its kubeconfig stays on loopback also where tenants are exposed. */
  async open(mode: 'real' | 'manual', annotations: Record<string, string | undefined> | null = {}) {
    await this.world.kube.put(Namespaces, { metadata: { name: this.project } });
    const optIn = { [OPT_IN]: 'enabled', [FAMILIES]: 'postgresql', [PROJECT]: this.project, ...annotations };
    const unexposed = { vcluster: { valuesOverrides: { exportKubeConfig: { server: '' } } } };
    const tenant = await this.world.make(Tenants, {
      metadata: { name: this.ref.name, annotations: annotations && optIn },
      spec: { owner: 'owner@example.com', ...mergeValues(withPodMode(mode), unexposed) },
    });
    this.uid = tenant.metadata.uid;
    return this;
  }

  /** The same Tenant, as another Project sees it. */
  async from(project: string) {
    await this.world.kube.put(Namespaces, { metadata: { name: project } });
    return Object.assign(new TenantSite(this.world, project, this.ref.name), { uid: this.uid });
  }

  annotate(key: string, value?: string) {
    return this.world.edit(Tenants, { name: this.ref.name }, ({ metadata }) => {
      metadata.annotations = { ...metadata.annotations, [key]: value };
    });
  }

  async kubeconfig() {
    const { name } = this.ref;
    return atob((await this.world.get(Secrets, inside(name, `vc-${name}`))).data.config);
  }

  /** The virtual cluster, as its own administrator sees it. */
  async cluster() {
    const { server, ca, credentials } = readAccess(await this.kubeconfig(), [LOOPBACK]);
    const admin = { server, ca, token: 'token' in credentials ? credentials.token : '' };
    return { world: new World({ ...this.world.coordinates, admin }) };
  }

  async service(name: string) {
    const hub = { world: this.world, tenant: await this.cluster() };
    return new Service(hub, { namespace: this.project, name }).create({ placement: this.placement });
  }
}

/** It does not say that the control plane is hosted. */
export const publishTenantProfile = (world: World) =>
  world.kube.put(ProviderProfiles, {
    metadata: { name: 'virtual' },
    spec: {
      provider: 'virtual',
      kubernetesAccess: { type: 'VirtualCluster' },
      storageClasses: [{ name: 'standard', planeStorageBudget: '20Gi' }],
    },
  });
