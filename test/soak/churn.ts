/** What tenants do meanwhile. Nothing here waits for a result. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Tenants } from '../../src/api/kinds.js';
import {
  Grants,
  ManagedServices,
  ServiceBackups,
  Planes,
  ServiceOperations,
} from '../../src/api/services/kinds.js';
import type { Hub } from '../support/hub.js';
import { Operation, restoreOf } from '../support/operation.js';
import { Service } from '../support/service.js';
import type { Source } from '../support/source.js';
import { withEnv } from '../support/world.js';
import { Claims } from './claims.js';
import type { Dice } from './dice.js';
import { amend, deleteTenant, stirGuardrails } from './guardrails.js';

export const PREFIX = 'soak-';
const AT_MOST = { tenants: 4, services: 4 };
const POLICIES = ['Retain', 'Delete', 'SnapshotAndDelete'];
/** The work that a run of faults leaves behind can take this long on a busy machine. */
const BACKLOG_MS = 90_000;

export class Churn {
  /** The UIDs of the services whose deletion asked for their data to be destroyed. */
  readonly doomed = new Set<string>();
  /** For each tenant, how many specs it has had. */
  readonly specs = new Map<string, number>();
  /** The tenants whose deletion was asked for. */
  readonly deleted = new Set<string>();
  timeGoesBack = false;
  readonly claims: Claims;
  #serial = 0;

  constructor(
    private readonly hub: Hub,
    readonly sites: [Source, ...Source[]],
    private readonly dice: Dice,
  ) {
    this.claims = new Claims(hub.world, dice);
  }

  #name = () => `${PREFIX}${++this.#serial}`;

  async tenants() {
    const all = await this.hub.world.kube.list(Tenants);
    return all.filter(({ metadata }) => metadata.name.startsWith(PREFIX) && !metadata.deletionTimestamp);
  }

  services({ project }: Source): Promise<any[]> {
    return this.hub.world.kube.list(ManagedServices, { namespace: project });
  }

  async stirTenants(what?: 'Helm') {
    if (what || this.dice.below(2) === 0) await this.#tenant(what !== undefined);
    const guarded = this.dice.pick(await this.tenants())?.metadata.name;
    if (!what && guarded) await stirGuardrails(this.hub.world, guarded, this.dice);
    if (!what) await this.claims.stir();
  }

  /** Whether no plane, service or operation has work or a short deadline ahead, after waiting for the backlog to clear. */
  async planesAreQuiet() {
    const { kube } = this.hub.world;
    for (const giveUpAt = Date.now() + BACKLOG_MS; Date.now() < giveUpAt;) {
      const planes = (await kube.list(Planes)).map(({ status }) => status?.registration);
      const operations = await kube.list(ServiceOperations);
      const services = await kube.list(ManagedServices);
      const isQuiet =
        planes.every(
          (it) => /^(Active|Retired)$/.test(it?.phase ?? '') && it?.remoteRelease?.state !== 'Pending',
        ) &&
        operations.every(({ status }) => status?.completedAt ?? status?.phase === 'Pending') &&
        services.every(
          ({ metadata, status }) =>
            !metadata.deletionTimestamp &&
            status?.observedGeneration === metadata.generation &&
            /^(Ready|Retained|Pending|Rejected|Failed)$/.test(status?.phase ?? ''),
        );
      if (isQuiet) return true;
      await sleep(500);
    }
    return false;
  }

  /** A tenant's deadline is not expected to stay where it is across a restore, or until the watches have seen that. */
  async whileTimeGoesBack(restore: () => Promise<void>) {
    this.timeGoesBack = true;
    await restore();
    await sleep(6000);
    this.timeGoesBack = false;
  }

  async stir(what?: 'Helm') {
    await this.stirTenants(what);
    for (const site of this.sites) {
      if (!what) await this.#service(site);
      const granted = (await this.hub.world.kube.list(Grants, { namespace: site.project })).length > 0;
      if (this.dice.below(granted ? 16 : 3) === 0) await (granted ? this.revoke(site) : this.grant(site));
    }
  }

  grant(site: Source) {
    return site.grant(this.#name());
  }

  async revoke(site: Source) {
    const grants = await this.hub.world.kube.list(Grants, { namespace: site.project });
    for (const { metadata } of grants) await site.revoke(metadata.name);
  }

  async #tenant(needsHelm: boolean) {
    const { world } = this.hub;
    const alive = await this.tenants();
    const chosen = this.dice.pick(alive)?.metadata.name;
    const creates = !chosen || this.dice.below(AT_MOST.tenants) >= alive.length;
    const name = creates ? this.#name() : chosen;
    if (!creates && !needsHelm && this.dice.below(3) === 0) return this.deleteTenant(name);
    this.specs.set(name, (this.specs.get(name) ?? 0) + 1);
    return creates ? world.create(name) : amend(world, name, () => ({ spec: withEnv(this.#name()) }));
  }

  deleteTenant(name: string) {
    this.deleted.add(name);
    return deleteTenant(this.hub.world, name);
  }

  async #service(site: Source) {
    const { world } = this.hub;
    const namespace = site.project;
    const alive = (await this.services(site)).filter(({ metadata }) => !metadata.deletionTimestamp);
    const chosen = this.dice.pick(alive);
    if (!chosen || this.dice.below(2 * AT_MOST.services) >= alive.length + AT_MOST.services) {
      const name = this.#name();
      const confirmed = { 'services.kube-dc.com/confirm-delete': name };
      return new Service(this.hub, { namespace, name }).create(
        { deletionPolicy: this.dice.pick(POLICIES), placement: site.placement },
        confirmed,
      );
    }
    const service = new Service(this.hub, { namespace, name: chosen.metadata.name });
    const backup = this.dice.pick(await world.kube.list(ServiceBackups, { namespace }));
    const action = chosen.status?.phase === 'Retained' ? 0 : this.dice.below(6);
    if (action === 0 || alive.length > AT_MOST.services) return this.delete(chosen);
    if (action === 1) return service.change({ topology: { instances: 1 + this.dice.below(3) } });
    if (action === 5) {
      const changes = [
        { type: 'RotateCredentials' },
        { type: 'Resize', parameters: { cpu: `${1 + this.dice.below(3)}00m` } },
      ];
      return Operation.create(world, service.ref, this.#name(), this.dice.pick(changes));
    }
    if (action === 2 && backup) {
      const source = { namespace, name: backup.spec.serviceRef.name };
      return Operation.create(
        world,
        source,
        this.#name(),
        restoreOf({ name: backup.metadata.name }, this.#name()),
      );
    }
    return Operation.create(world, service.ref, this.#name(), { type: 'Backup' });
  }

  delete({ metadata, spec }) {
    if (spec.deletionPolicy !== 'Retain') this.doomed.add(metadata.uid);
    return this.hub.world.remove(ManagedServices, metadata);
  }
}
