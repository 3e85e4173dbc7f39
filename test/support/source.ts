import { Events } from '../../src/api/kinds.js';
import { Grants, Planes } from '../../src/api/services/kinds.js';
import { until, type World } from './world.js';

export const conditionOf = (plane, type: string) => plane?.status?.conditions?.find((it) => it.type === type);
export const secondsAgo = (seconds: number) =>
  new Date(Date.now() - seconds * 1000).toISOString().replace(/\.\d+/, '');

/** A cluster of any kind as its Project and the operators see it: by its grants, its plane and its workflow. */
export abstract class Source {
  uid = '';
  readonly ref: { namespace: string; name: string };
  /** How a grant and a service name it. */
  abstract readonly naming: { field: string; kind?: string };

  constructor(
    protected readonly world: World,
    readonly project: string,
    cluster: string,
  ) {
    this.ref = { namespace: project, name: cluster };
  }

  get name() {
    return `dp-${this.uid}`;
  }

  get placement() {
    return { clusterRef: { kind: this.naming.kind, name: this.ref.name } };
  }

  grantObject(name: string, spec = {}) {
    const disclosure = 'ProjectCredentialsToClusterAdministrators';
    return {
      apiVersion: 'services.kube-dc.com/v1alpha1',
      kind: Grants.kind,
      metadata: { namespace: this.project, name },
      spec: {
        [this.naming.field]: { name: this.ref.name, uid: this.uid },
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
