import {
  DEFAULT_RETENTION_DAYS,
  DEFAULT_SCHEDULE,
  finalBackupOf,
  firstBackupOf,
  isContinued,
  lastFinished,
  usableAmong,
} from '../../domain/service/backups.js';
import type { Placement } from '../../domain/service/observation.js';
import { recoveryFacts } from '../../domain/service/recovery-window.js';
import { adapterFor } from '../../families/index.js';
import type { Hub } from '../plane/context.js';
import { backupsOf } from './backup-records.js';
import { bucketOf } from './bucket.js';

/** The backups and the configuration of a placement that the hub still manages. */
export async function observeManaged(
  hub: Hub,
  { outcome, deployment, serviceUID, instanceNamespace, bucketChangedAt }: Placement,
): Promise<Pick<Placement, 'backups' | 'facts'>> {
  if (outcome !== 'Active' || !deployment) return {};
  const [bucket, all] = await Promise.all([
    bucketOf(hub, deployment),
    backupsOf(hub, deployment.project, serviceUID),
  ]);
  const archive = 'archive' in bucket ? bucket.archive : undefined;
  const records = all.filter((it) => isContinued(it, { archive, bucketChangedAt }));
  const now = hub.kube.now();
  const { family, name, instances, cpu, memory, storage, image, backup } = deployment.instance;
  const { schedule = DEFAULT_SCHEDULE, retentionDays = DEFAULT_RETENTION_DAYS } = backup;
  return {
    backups: {
      archive: 'fault' in bucket ? bucket : { version: bucket.version },
      last: lastFinished(records),
      first: firstBackupOf(records, now),
      final: finalBackupOf(records, now),
    },
    facts: {
      endpoints: adapterFor(family)?.endpoints({ namespace: instanceNamespace, name }),
      effectiveConfiguration: {
        instances,
        cpu,
        memory,
        storage,
        imageName: image,
        backupSchedule: schedule,
        retentionDays,
      },
      ...recoveryFacts(usableAmong(records, now)),
    },
  };
}
