import { Secrets, ConfigMaps } from '../../src/api/kinds.js';
import { ServiceBackups, ServiceOperations } from '../../src/api/services/kinds.js';
import { conditionOf } from './site.js';
import { until, type World } from './world.js';

export const BUCKET_KEY = 'marker-of-the-bucket-key';

/** The key has the line end that `echo` leaves. */
export async function createBucket(world: World, namespace: string, key = BUCKET_KEY) {
  const metadata = { namespace, name: 'db-backups' };
  await world.kube.put(ConfigMaps, { metadata, data: { BUCKET_NAME: `${namespace}-backups` } });
  const data = { AWS_ACCESS_KEY_ID: btoa(`id-${key}`), AWS_SECRET_ACCESS_KEY: btoa(`${key}\n`) };
  await world.kube.put(Secrets, { metadata, data });
}

/** One ServiceOperation. */
export class Operation {
  constructor(
    private readonly world: World,
    readonly ref: { namespace: string; name: string },
  ) {}

  static async create(world: World, service: { namespace: string; name: string }, name: string, spec) {
    const metadata = { namespace: service.namespace, name };
    await world.make(ServiceOperations, { metadata, spec: { serviceRef: { name: service.name }, ...spec } });
    return new Operation(world, metadata);
  }

  /** Waits for a status that matches, as `phase reason: message`, and gives it. A final one that does not match fails. */
  async shows(pattern: RegExp, progress?: () => unknown) {
    const line = (it) =>
      `${it.status?.phase} ${conditionOf(it, 'Succeeded')?.reason}: ${conditionOf(it, 'Succeeded')?.message}`;
    const operation = await until(
      `${this.ref.name} to be ${pattern}`,
      () => this.world.get(ServiceOperations, this.ref),
      (it) => pattern.test(line(it)) || it.status?.completedAt,
      progress,
    );
    if (!pattern.test(line(operation))) throw new Error(`${this.ref.name} ended as ${line(operation)}`);
    return operation.status;
  }
}

/** Without the first one, which every instance takes by itself. */
export async function backupsOf(world: World, { ref, uid }): Promise<any[]> {
  const all = await world.kube.list(ServiceBackups, { namespace: ref.namespace });
  return all.filter(({ spec }) => spec.serviceUID === uid && !spec.engineBackup?.startsWith('first-'));
}

export const restoreOf = (backupRef, name: string, target = {}) => ({
  type: 'RestoreToNew',
  restore: { backupRef, target: { name, ...target } },
});
