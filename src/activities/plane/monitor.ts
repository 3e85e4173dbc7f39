import { sleep } from '@temporalio/activity';
import { ConfigMaps } from '../../api/kinds.js';
import { sameJson } from '../../domain/json.js';
import { assess, unreachable, type Findings, type Health } from '../../domain/plane/health.js';
import type { Target } from '../../domain/plane/target.js';
import { hear, isDown, isFresh, mayGlance, pauseMs, type Vigil } from '../../domain/plane/vigil.js';
import { messageOf } from '../../domain/text.js';
import { Kube } from '../../kube/client.js';
import type { Credentials } from '../../kube/credentials.js';
import { KubeError } from '../../kube/errors.js';
import { ReportRecord } from '../../protocol/report.js';
import { unanswered } from './connector.js';
import { heartbeating, type Registrar } from './context.js';
import { look, type Sight } from './look.js';
import { ConnectorFault } from './sources/kubeconfig.js';
import { staggerIfResumed } from './stagger.js';

export interface Picture {
  health: Health;
  vigil: Vigil;
}

interface Looked {
  sight: Sight;
  credentials: Credentials;
  /** When all of it was last read. */
  at: number;
}

/** `undefined` when the hub's own API server did not answer, which says nothing of the plane. */
async function tryLook(
  { connector }: Registrar,
  target: Target,
  { last, cancelled }: { last?: Looked; cancelled: AbortSignal },
): Promise<Looked | ConnectorFault | undefined> {
  try {
    const connection = await connector.connect(target.source, target.binding, cancelled);
    const sight = await look(connection, target, last?.sight.attested).catch((error: unknown) => {
      throw unanswered(error);
    });
    return { sight, credentials: connection.credentials, at: Date.now() };
  } catch (error) {
    if (error instanceof ConnectorFault) return error;
    if (error instanceof KubeError && error.transient) return undefined;
    return new ConnectorFault('KubeconfigMissing', `the kubeconfig cannot be read: ${messageOf(error)}`);
  }
}

/** Reads the report alone. Anything but a new beat in the same report calls for a whole look. */
async function glance(last: Looked, signal: AbortSignal): Promise<Looked | undefined> {
  const kube = new Kube(last.credentials, { signal, maxTotalBytes: 2 ** 20 });
  const report = ReportRecord.read(await kube.get(ConfigMaps, ReportRecord.ref).catch(() => undefined));
  const before = last.sight.report;
  const same =
    report && before && report.beat !== before.beat && sameJson({ ...report, beat: before.beat }, before);
  return same ? { ...last, sight: { ...last.sight, report } } : undefined;
}

/** Probes a plane for as long as it finds what is `known`, and so costs the history nothing until there is news. */
export function watchPlane(
  registrar: Registrar,
  target: Target,
  known: Findings,
  start: Vigil,
): Promise<Picture> {
  const { suspendAfterMs } = registrar.settings;
  const limits = {
    heartbeatMs: target.trust.heartbeatMs,
    timeoutMs: target.heartbeatTimeoutMs,
    suspendAfterMs,
  };
  return heartbeating(async (cancelled) => {
    let vigil = start;
    let last: Looked | undefined;
    await staggerIfResumed();
    // The look that gave what is known has only just been taken.
    if ('needsInstall' in known) await sleep(pauseMs(vigil, limits, Date.now()));
    for (;;) {
      const glanced =
        last && mayGlance(vigil, last.at, Date.now()) ? await glance(last, cancelled) : undefined;
      const looked = glanced ?? (await tryLook(registrar, target, { last, cancelled }));
      last = looked instanceof ConnectorFault ? undefined : looked;
      const sight = looked instanceof ConnectorFault ? looked : looked?.sight;
      cancelled.throwIfAborted();
      const now = Date.now();
      let health: Health | undefined;
      if (sight instanceof ConnectorFault) {
        vigil = { ...vigil, failingSince: vigil.failingSince ?? now };
        if (isDown(vigil, known, suspendAfterMs, now)) health = unreachable(sight.reason, sight.message);
      } else if (sight) {
        vigil = hear(vigil, sight.report?.beat ?? '', known, now);
        health = assess({ ...sight, heartbeatFresh: isFresh(vigil, limits.timeoutMs, now) }, target, known);
      }
      if (health && !sameJson(health, known)) return { health, vigil };
      await sleep(pauseMs(vigil, limits, now));
    }
  });
}
