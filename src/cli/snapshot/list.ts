/** `tenure tenant snapshots`. */
import { TenantSnapshots } from '../../api/kinds.js';
import { pathOf } from '../../api/names.js';
import { NOT_IN_A_SNAPSHOT, type TenantSnapshot } from '../../api/tenant-snapshot.js';
import { parseCluster } from '../../domain/explain/subject.js';
import { subjectName, triggerOf } from '../../domain/snapshot/rules.js';
import { unlessForbidden } from '../../kube/errors.js';
import { claimedTenantName } from '../../kube/ids.js';
import { refOf } from '../find.js';
import { EXIT, type Exit } from '../options.js';
import type { Session } from '../session.js';
import { clipped, relative, styled, table, type Style } from '../terminal.js';

const STYLES: Record<string, Style | undefined> = { Completed: 'green', Failed: 'red', Skipped: 'yellow' };

export const takenAt = ({ metadata, status }: TenantSnapshot): string =>
  status?.startedAt ?? metadata.creationTimestamp;

/** Newest first. They are found by the name alone, since their tenant may be gone. A bare name prefers a Tenant. */
export async function findSnapshots(session: Session, argument?: string): Promise<TenantSnapshot[]> {
  const { kube, options } = session;
  const subject = argument === undefined ? undefined : parseCluster(argument);
  const { namespace, name } = refOf(session, subject ?? { name: '' });
  const visible =
    (await kube
      .list(TenantSnapshots, { namespace: subject ? undefined : options.namespace })
      .catch(unlessForbidden)) ?? (await kube.list(TenantSnapshots, { namespace }));
  const all = visible.sort((a, b) => takenAt(b).localeCompare(takenAt(a)));
  if (!subject) return all;
  // Only an operator sees one that names a Tenant, and only in Tenure's namespace does it get a status.tenantName.
  const ofTenant = (wanted: string) => all.filter(({ status }) => status?.tenantName === wanted);
  const ofClaim = all.filter(
    ({ metadata, spec }) => metadata.namespace === namespace && spec.claimName === name,
  );
  if (subject.kind === 'claim') {
    return ofClaim.length > 0 ? ofClaim : ofTenant(claimedTenantName({ namespace, name }));
  }
  const named = all.filter((it) => (it.spec.tenantName ?? it.status?.tenantName) === name);
  return named.length > 0 || subject.kind ? named : ofClaim;
}

export async function snapshots(session: Session, argument: string | undefined): Promise<Exit> {
  const data = (await findSnapshots(session, argument)).map((it) => {
    const { phase = 'Pending', message, retainUntil, archive, kubernetesVersion } = it.status ?? {};
    return {
      ...{ snapshot: pathOf(it.metadata), of: subjectName(it), trigger: triggerOf(it) ?? 'Requested' },
      ...{ phase, message, takenAt: takenAt(it), retainUntil, kubernetesVersion },
      ...{ objects: archive?.objects, bytes: archive?.bytes },
    };
  });
  const rows = data.map((it) => [
    ...[it.snapshot, it.of, it.trigger, styled(STYLES[it.phase], it.phase), relative(it.takenAt)],
    it.retainUntil ? relative(it.retainUntil) : '',
    it.phase === 'Completed'
      ? `${it.objects ?? 0} objects, Kubernetes ${it.kubernetesVersion ?? ''}`
      : (it.message ?? ''),
  ]);
  const header = ['SNAPSHOT', 'OF', 'TRIGGER', 'PHASE', 'TAKEN', 'DELETED', ''].map((it) =>
    styled('bold', it),
  );
  await session.out.answer(data, () =>
    rows.length > 0
      ? [
          ...table([header, ...rows], '').map(clipped),
          '',
          styled('dim', `Each holds a cluster's objects, and ${NOT_IN_A_SNAPSHOT}.`),
        ]
      : ['There is no snapshot.'],
  );
  return EXIT.ok;
}
