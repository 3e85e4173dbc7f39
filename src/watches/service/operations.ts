import { pathOf } from '../../api/names.js';
import type { NamespacedRef } from '../../api/objects.js';
import type { ServiceBackup } from '../../api/services/backup.js';
import { ServiceBackups, ServiceOperations } from '../../api/services/kinds.js';
import { SERVICES_NAME } from '../../api/services/names.js';
import type { ServiceOperation } from '../../api/services/operation.js';
import { dueAt, isFinished } from '../../domain/service/backups.js';
import { isFinal } from '../../domain/service/operation.js';
import { Watch, type WatchContext } from '../../kube/watch.js';
import { Grouped } from '../grouped.js';

interface OperationSummary extends NamespacedRef {
  /** The one that it names, and for a restore its target too. */
  services: string[];
}

interface BackupSummary {
  service: NamespacedRef;
  dueAt: number;
  finished: boolean;
}

/** One that is over is not kept. */
const summarize = ({ metadata: { namespace = '', name }, spec, status }: ServiceOperation) =>
  isFinal({ phase: status?.phase })
    ? undefined
    : { namespace, name, services: [spec.serviceRef.name, spec.restore?.target.name ?? ''] };

/** Watches open operations and backups, and knows which operations a change elsewhere concerns. */
export class OperationDirectory {
  readonly open: Watch<ServiceOperation, OperationSummary>;
  readonly backups: Watch<ServiceBackup, BackupSummary>;
  readonly #byProject = new Grouped<OperationSummary>((it) => it.namespace);

  constructor(
    context: WatchContext,
    private readonly onWake: (workflowId: string) => void,
    onBackupFinished: (service: NamespacedRef) => void,
  ) {
    this.open = new Watch(context, {
      kind: ServiceOperations,
      summarize,
      onChange: ({ before, after }) => {
        this.#byProject.replace(before, after);
        const operation = after ?? before;
        if (operation && !(before && after)) this.#wake(operation);
      },
    });
    this.backups = new Watch(context, {
      kind: ServiceBackups,
      summarize: (backup) => ({
        service: { namespace: backup.metadata.namespace ?? '', name: backup.spec.serviceRef.name },
        dueAt: dueAt(backup),
        finished: isFinished(backup.status?.backup),
      }),
      onChange: ({ before, after }) => {
        const service = (after ?? before)?.service;
        if (service && before?.dueAt !== after?.dueAt) {
          onWake(SERVICES_NAME.retentionWorkflow.of(service.namespace));
        }
        if (service && after?.finished && (!before?.finished || before.dueAt !== after.dueAt)) {
          onBackupFinished(service);
        }
      },
    });
  }

  /** The Projects that have a backup. */
  retaining(): string[] {
    return [...new Set(this.backups.summaries().map(({ service }) => service.namespace))];
  }

  /** In one Project, or in all; those about one service, if that is given. */
  wake(project: string | undefined, service?: string): void {
    for (const operation of project === undefined ? this.open.summaries() : this.#byProject.get(project)) {
      if (service === undefined || operation.services.includes(service)) this.#wake(operation);
    }
  }

  #wake(operation: OperationSummary): void {
    this.onWake(SERVICES_NAME.operationWorkflow.of(pathOf(operation)));
  }
}
