/** What the operations that change a running instance read from its cluster, and send to it. */
import { ConfigMaps } from '../../api/kinds.js';
import { ServiceDeployments } from '../../api/services/kinds.js';
import { Refusal } from '../../domain/refusal.js';
import { adapterFor } from '../../families/index.js';
import type { Instruction } from '../../protocol/instructions.js';
import { ReportRecord } from '../../protocol/report.js';
import { heartbeating } from '../heartbeat.js';
import { planeIn, type Registrar } from '../plane/context.js';
import { atSite, requireConsent, send } from './orders.js';
import { recordsOf } from './records.js';
import { onCluster } from './site.js';

export async function runnerUnderstands(
  registrar: Registrar,
  project: string,
  dataPlane: string,
  type: Instruction['type'],
): Promise<boolean> {
  const binding = (await planeIn(registrar, project, dataPlane))?.registration?.binding;
  if (!binding) throw new Refusal(`its plane, ${dataPlane}, is gone`);
  const report = await heartbeating((cancelled) =>
    onCluster(registrar, { project, dataPlane, binding }, cancelled, async (kube) =>
      ReportRecord.read(await kube.get(ConfigMaps, ReportRecord.ref)),
    ),
  );
  if (!report) throw new Refusal('its runner has not reported yet');
  return report.orders?.includes(type) ?? false;
}

/** Whether the runner has applied the latest revision, and every server runs as it says. */
export function hasRolledOut(registrar: Registrar, serviceUid: string): Promise<boolean> {
  return atSite(registrar, serviceUid, async (site) => {
    const { spec } =
      (await registrar.kube.get(ServiceDeployments, recordsOf(registrar, serviceUid).deployment)) ?? {};
    if (!spec || (await site.read(site.records.state))?.revision !== spec.revision) return false;
    const { instance } = spec;
    const place = { namespace: site.subject.namespace, name: instance.name };
    return (await adapterFor(instance.family)?.hasRolledOut(site.kube, place, instance)) ?? false;
  });
}

/** Orders the rotation of this name. Returns what the runner says of it, or `null` until it has ended. */
export function orderRotation(
  registrar: Registrar,
  serviceUid: string,
  name: string,
): Promise<{ fault?: string } | null> {
  return atSite(registrar, serviceUid, async (site) => {
    const { rotation } = (await site.read(site.records.state)) ?? {};
    if (rotation?.name === name) return rotation;
    await requireConsent(site);
    await send(site, site.records.rotation, { type: 'Rotation', subject: site.subject, name });
    return null;
  });
}
