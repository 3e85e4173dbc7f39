/** CloudNativePG's resources, as far as Tenure reads them. */
import { kind } from '../../api/kinds.js';
import type { Condition, KubeObject, Specified } from '../../api/objects.js';

export interface PostgresCluster extends KubeObject {
  spec: {
    instances: number;

    backup?: { barmanObjectStore?: object | null };
    plugins?: { name: string; parameters?: Record<string, string> }[];
    [field: string]: unknown;
  };
  status?: {
    phase?: string;
    phaseReason?: string;
    instances?: number;
    readyInstances?: number;
    secretsResourceVersion?: { applicationSecretVersion?: string };
    conditions?: Condition[];
  };
}

export interface PostgresBackup extends KubeObject {
  spec: { cluster: { name: string }; method?: string; pluginConfiguration?: { name: string } };
  status?: { phase?: string; backupId?: string; startedAt?: string; stoppedAt?: string; error?: string };
}

export interface PostgresSchedule extends KubeObject {
  spec: PostgresBackup['spec'] & { schedule: string };
}

const postgres = <T extends KubeObject>(name: string) =>
  kind<T>(name, `${name.toLowerCase()}s.postgresql.cnpg.io`, { provider: 'CloudNativePG' });

export const PostgresClusters = postgres<PostgresCluster>('Cluster');
export const PostgresBackups = postgres<PostgresBackup>('Backup');
export const PostgresSchedules = postgres<PostgresSchedule>('ScheduledBackup');
export const ObjectStores = kind<Specified>('ObjectStore', 'objectstores.barmancloud.cnpg.io', {
  provider: 'the Barman Cloud plugin',
});
