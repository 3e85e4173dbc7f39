import { requestedBackup } from '../../api/services/names.js';
import { isFinished } from '../../domain/service/backups.js';
import {
  backupFault,
  failed,
  managedPlacement,
  reportOf,
  running,
  succeeded,
  type OperationObservation,
} from '../../domain/service/operation.js';
import { remote } from '../activities.js';
import { AT_ONCE, type Pause } from '../loop.js';
import { report, type OperationRun } from './run.js';

export async function backUp(run: OperationRun, seen: OperationObservation): Promise<Pause | undefined> {
  const { backup, status, serviceUID, effect } = seen;
  const made = backup && { backupRef: { name: backup.name, uid: backup.uid } };
  if (backup && isFinished(backup.progress)) {
    const verdict =
      backup.progress?.phase === 'Completed'
        ? succeeded('BackupCompleted', `its record is ServiceBackup ${backup.name}`)
        : failed('BackupFailed', backup.progress?.message ?? '');
    return report(run, seen, verdict, made);
  }

  const fault = status.phase === 'Running' ? undefined : backupFault(seen);
  if (fault) return report(run, seen, fault);
  const placement = managedPlacement(seen, serviceUID);
  if (!placement) {
    return report(run, seen, failed('ServiceGone', 'the hub no longer manages the service'), made);
  }
  const underWay = running('BackupRunning', 'waiting for the engine to finish it');
  await run.record(reportOf(seen, underWay, made));
  const phase = await remote('Order the backup, and record how far it is').takeBackup(
    placement.serviceUID,
    requestedBackup(effect),
    'Manual',
  );
  return isFinished({ phase }) ? AT_ONCE : report(run, seen, underWay, made);
}
