/** `tenure tenant snapshot`. */
import { randomBytes } from 'node:crypto';
import { TenantSnapshots } from '../../api/kinds.js';
import { pathOf } from '../../api/names.js';
import { formatDuration } from '../../domain/duration.js';
import { Refusal } from '../../domain/refusal.js';
import { hasEnded } from '../../domain/snapshot/progress.js';
import { compactTime } from '../../domain/snapshot/store.js';
import { accepted, awaitResult, conclude, pending, refused, type ActionResult } from '../action.js';
import { findTarget, readTarget } from '../find.js';
import type { ActionOptions, Exit } from '../options.js';
import type { Session } from '../session.js';

export const newName = (base: string): string =>
  `${base}-${compactTime(Date.now())}-${randomBytes(2).toString('hex')}`;

export function resultOf(
  object: { status?: { phase?: string; message?: string } } | undefined,
): ActionResult {
  if (!object) return refused('it has been deleted');
  const { phase, message = 'waiting for its workflow' } = object.status ?? {};
  if (phase === 'Completed') return accepted(`has completed: ${message}`);
  return (hasEnded({ phase }) ? refused : pending)(message);
}

export async function snapshot(
  session: Session,
  argument: string,
  { timeout, retention }: ActionOptions & { retention?: number },
): Promise<Exit> {
  if (retention === 0) throw new Refusal('--retention must be more than 0, such as 30d');
  const target = await findTarget(session, argument);
  await readTarget(session, target);
  const { name } = target.ref;
  const namespace = target.ref.namespace ?? (await session.installation()).settings.platform.namespace;
  const { metadata } = await session.kube.create(TenantSnapshots, {
    metadata: { namespace, name: newName(name) },
    spec: {
      [`${target.word}Name`]: name,
      retention: retention === undefined ? undefined : formatDuration(retention),
    },
  });
  const result = await awaitResult(session, timeout, async () =>
    resultOf(await session.kube.get(TenantSnapshots, metadata)),
  );
  return conclude(session, `snapshot/${pathOf(metadata)}`, result);
}
