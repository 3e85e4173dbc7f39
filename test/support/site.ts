import { randomUUID } from 'node:crypto';
import {
  ConfigMaps,
  Events,
  Namespaces,
  PolicyBindings,
  AdmissionPolicies,
  Secrets,
} from '../../src/api/kinds.js';
import { Dispositions, Grants, KdcClusters, Planes } from '../../src/api/services/kinds.js';
import { kubeconfigText } from '../../src/sandbox/kubeconfig.js';
import { kubeconfigSecretOf, makeChain, removeChain } from '../../src/sandbox/stand-ins/chain.js';
import { startProxy, type Proxy } from './proxy.js';
import type { TenantCluster } from './tenant-cluster.js';
import { until, type World } from './world.js';

export const HUB = 'kube-dc-services';
export const OPT_IN = 'services.kube-dc.com/data-plane';
export const FAMILIES = 'services.kube-dc.com/families';
export const FAMILY_LABEL = 'services.kube-dc.com/family-postgresql';
export const inRunner = (name: string) => ({ namespace: 'kube-dc-service-runner', name });
export const GUARD = { name: 'runner-state-guard' };

export const conditionOf = (plane, type: string) => plane?.status?.conditions?.find((it) => it.type === type);
export const secondsAgo = (seconds: number) =>
  new Date(Date.now() - seconds * 1000).toISOString().replace(/\.\d+/, '');

export interface SiteOptions {
  annotations?: Record<string, string | undefined>;
  provider?: string;
  /** Leaves out the objects that lead to the cluster. */
  unchained?: boolean;
}

/** One Project with one KdcCluster. The hub reaches its cluster through `link`. */
export class Site {
  uid = '';
  link!: Proxy;
  readonly ref: { namespace: string; name: string };

  constructor(
    private readonly world: World,
    private readonly tenant: TenantCluster,
    readonly project: string,
    cluster = 'prod',
  ) {
    this.ref = { namespace: project, name: cluster };
  }

  get name() {
    return `dp-${this.uid}`;
  }

  get kubeconfig() {
    return kubeconfigText('prod', this.link.access);
  }

  async open(options: SiteOptions = {}) {
    this.link = await startProxy(this.tenant.folder, this.tenant.cluster.admin);
    await this.world.kube.put(Namespaces, { metadata: { name: this.project } });
    if (!options.unchained) await makeChain(this.world.kube, this.ref, this.kubeconfig, options.provider);
    const annotations = {
      'sandbox.tenure/mode': 'manual',
      [OPT_IN]: 'enabled',
      [FAMILIES]: 'postgresql',
      ...options.annotations,
    };
    const spec = { version: 'v1.34.0', enableClusterAPI: true };
    this.uid = (
      await this.world.make(KdcClusters, { metadata: { ...this.ref, annotations }, spec })
    ).metadata.uid;
    return this;
  }

  /** Deletes the cluster with all its objects, those first that the registrar counts as its loss. */
  async destroy() {
    await removeChain(this.world.kube, this.ref);
    await this.world.remove(KdcClusters, this.ref);
  }

  /** Frees the tenant's cluster for the next test. */
  async close() {
    await this.destroy();
    await until(
      `${this.project} to end`,
      () => this.plane(),
      (it) => !it || it.status?.registration.terminalAt,
    );
    this.link.close();
  }

  grantObject(name: string, spec = {}) {
    const disclosure = 'ProjectCredentialsToClusterAdministrators';
    return {
      apiVersion: 'services.kube-dc.com/v1alpha1',
      kind: Grants.kind,
      metadata: { namespace: this.project, name },
      spec: {
        kdcCluster: { name: this.ref.name, uid: this.uid },
        families: ['postgresql'],
        disclosure,
        ...spec,
      },
    };
  }

  grant(name: string, spec = {}) {
    return this.world.make(Grants, this.grantObject(name, spec));
  }

  revoke(name = 'first') {
    return this.world.remove(Grants, { namespace: this.project, name });
  }

  annotate(key: string, value?: string) {
    return this.world.edit(KdcClusters, this.ref, ({ metadata }) => (metadata.annotations[key] = value));
  }

  setKubeconfig(text: string) {
    return this.world.edit(
      Secrets,
      kubeconfigSecretOf(this.ref),
      (secret) => (secret.data['admin.svc'] = btoa(text)),
    );
  }

  /** Drops every connection to the cluster, until the function that it gives is called. */
  cutOff() {
    return this.link.intercept(
      () => true,
      (response) => response.destroy(),
    );
  }

  plane() {
    return this.world.get(Planes, { name: this.name });
  }

  async registration() {
    return (await this.plane())?.status?.registration;
  }

  /** Waits for the phase, with a reason and message that match, and gives the registration. */
  reaches(phase: string, why = /./) {
    return until(
      `${this.project} to be ${phase} with ${why}`,
      () => this.registration(),
      (it) => it?.phase === phase && why.test(`${it.reason}: ${it.message}`),
    );
  }

  /** Waits for a condition whose status, reason and message match, and gives the plane. */
  shows(type: string, pattern: RegExp) {
    const line = ({ status, reason, message } = {} as any) => `${status} ${reason}: ${message}`;
    return until(
      `${type} of ${this.project} to be ${pattern}`,
      () => this.plane(),
      (it) => pattern.test(line(conditionOf(it, type))),
    );
  }

  async release(state: string, holds: (release: any) => unknown = Boolean) {
    const read = async () => (await this.registration())?.remoteRelease;
    return until(
      `the release of ${this.project} to be ${state}`,
      read,
      (it) => it?.state === state && holds(it),
    );
  }

  /** Waits for a grant's status, as `phase reason`, and gives it. */
  grantIs(name: string, pattern: RegExp, holds: (status: any) => unknown = Boolean) {
    const read = async () => (await this.world.get(Grants, { namespace: this.project, name }))?.status;
    return until(
      `grant ${name} to be ${pattern}`,
      read,
      (it) => pattern.test(`${it?.phase} ${it?.reason}`) && holds(it),
    );
  }

  setSpec(changes) {
    return this.world.edit(Planes, { name: this.name }, ({ spec }) => Object.assign(spec, changes));
  }

  backdate(change: (registration: any) => unknown) {
    return this.world.edit(
      Planes,
      { name: this.name },
      ({ status }) => change(status.registration),
      'status',
    );
  }

  /** Lets the grace of a Revoking plane run out. */
  async expire() {
    await this.reaches('Revoking');
    await this.backdate(({ revocation }) => (revocation.deadline = secondsAgo(1)));
  }

  /** The record that a placement leaves. Its namespace is one that never goes. */
  async place(name: string) {
    const { generation, binding } = await this.registration();
    const ref = { namespace: HUB, name: `disp-${this.project}-${name}` };
    const spec = {
      ...{
        project: this.project,
        service: { name, uid: randomUUID() },
        placement: name,
        plan: 'postgresql-tenant',
      },
      ...{ dataPlane: this.name, generation, binding, instanceNamespace: 'default', capacity: {} },
    };
    await this.world.make(Dispositions, { metadata: { ...ref, labels: { [OPT_IN]: this.name } }, spec });
    const setStatus = (status) =>
      this.world.edit(Dispositions, ref, (it) => (it.status = { ...it.status, ...status }), 'status');
    await setStatus({ outcome: 'Active' });
    return {
      setStatus,
      outcome: async () => (await this.world.get(Dispositions, ref)).status.outcome,
      resolve: () =>
        setStatus({
          resolution: { kind: 'AcceptedUnresolved', actor: 'operator', reason: 'agreed', at: secondsAgo(0) },
        }),
    };
  }

  /** The generation on the trust, the guard and its binding, where each exists. */
  async installed() {
    const { world } = this.tenant;
    const objects = [
      world.get(ConfigMaps, inRunner('runner-trust')),
      world.get(AdmissionPolicies, GUARD),
      world.get(PolicyBindings, GUARD),
    ];
    return (await Promise.all(objects)).map((it) => it?.metadata.labels['services.kube-dc.com/generation']);
  }

  /** Waits for an Event of the plane or its cluster that matches, as `type reason: message`. */
  event(on: 'plane' | 'cluster', pattern: RegExp) {
    const fieldSelector =
      on === 'plane' ? `involvedObject.name=${this.name}` : `involvedObject.uid=${this.uid}`;
    const read = async () =>
      (await this.world.kube.list(Events, { fieldSelector })).map(
        (it) => `${it.type} ${it.reason}: ${it.message}`,
      );
    return until(`an Event ${pattern}`, read, (lines) => lines.some((line) => pattern.test(line)));
  }

  get workflow() {
    return this.world.temporal.workflow.getHandle(`plane/${this.name}`);
  }

  releaseWorkflow(generation = 1) {
    return this.world.temporal.workflow.getHandle(`release/${this.name}/g${generation}`);
  }

  async history(): Promise<any[]> {
    return (await this.workflow.fetchHistory()).events ?? [];
  }

  /** Waits for a timer with this label, and gives the time at which it fires. */
  async timer(label: string) {
    const labelled = (event) =>
      event.timerStartedEventAttributes && String(event.userMetadata?.summary?.data).includes(label);
    const event = await until(`the timer ${label}`, async () => (await this.history()).findLast(labelled));
    return (
      (Number(event.eventTime.seconds) +
        Number(event.timerStartedEventAttributes.startToFireTimeout.seconds)) *
      1000
    );
  }

  /** Runs Temporal's own command on the plane's workflow. */
  temporal(...args: string[]) {
    const where = [
      '--address',
      this.world.coordinates.temporalAddress,
      '--workflow-id',
      `plane/${this.name}`,
    ];
    return this.world.run('temporal', ['workflow', ...args, ...where, '--disable-config-file']);
  }
}
