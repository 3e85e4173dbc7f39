import { TenantRestores, TenantSnapshots } from '../../src/api/kinds.js';
import { until, type World } from './world.js';

/** The snapshots and restores of one namespace. */
export class Snapshots {
  constructor(
    private readonly world: World,
    readonly namespace: string,
  ) {}

  ref = (name: string) => ({ namespace: this.namespace, name });
  list = (): Promise<any[]> => this.world.kube.list(TenantSnapshots, { namespace: this.namespace });

  /** Waits for a status about the current spec. Another end than the expected one fails at once. */
  async reaches(kind, name: string, phase: string, message = /./) {
    const found = await until(
      `${kind.kind} ${name} to be ${phase} with ${message}`,
      () => this.world.get(kind, this.ref(name)),
      ({ metadata, status } = {}) =>
        status?.observedGeneration === metadata?.generation &&
        (status?.phase === phase
          ? message.test(status.message)
          : /Completed|Failed|Skipped/.test(status?.phase)),
    );
    if (found.status.phase !== phase) {
      throw new Error(`${name} is ${found.status.phase}: ${found.status.message}`);
    }
    return found;
  }

  async take(name: string, spec: object, phase = 'Completed', message?: RegExp) {
    await this.world.make(TenantSnapshots, { metadata: this.ref(name), spec });
    return this.reaches(TenantSnapshots, name, phase, message);
  }

  async restore(name: string, spec: object, phase: string, message?: RegExp) {
    await this.world.make(TenantRestores, { metadata: this.ref(name), spec });
    return this.restoreReaches(name, phase, message);
  }

  restoreReaches = (name: string, phase: string, message?: RegExp) =>
    this.reaches(TenantRestores, name, phase, message);

  confirm = (name: string) =>
    this.world.edit(TenantRestores, this.ref(name), (it) => (it.spec.confirm = it.status.confirmation));

  /** Creates a restore in place, and confirms it. */
  async begin(name: string, snapshotName: string, spec = {}) {
    await this.restore(name, { snapshotName, ...spec }, 'AwaitingConfirmation');
    await this.confirm(name);
  }

  async gone(name: string, kind: any = TenantSnapshots) {
    await until(
      `${name} to be gone`,
      () => this.world.get(kind, this.ref(name)),
      (it) => !it,
    );
  }

  /** The one that Tenure has taken of this Tenant for this reason. */
  automatic(trigger: string, tenantName: string, phase = 'Completed') {
    return until(`a ${phase} ${trigger} snapshot of ${tenantName}`, async () =>
      (await this.list()).find(
        ({ metadata, status }) =>
          metadata.labels?.['tenure.dev/snapshot-trigger'] === trigger &&
          status.tenantName === tenantName &&
          status.phase === phase,
      ),
    );
  }
}
