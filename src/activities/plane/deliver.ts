import { FamilyBundles } from '../../api/services/kinds.js';
import type { SourceRef } from '../../api/services/plane.js';
import { Refusal } from '../../domain/refusal.js';
import { heartbeating } from '../heartbeat.js';
import { planeOf, type Registrar } from './context.js';
import { installFamilies } from './deliver-helm.js';
import { publishGeneration, publishProfile } from './deliver-sveltos.js';

/** The plane's binding and families, while it is Bootstrapping or Active. */
async function deliverable(registrar: Registrar, source: SourceRef) {
  const plane = await planeOf(registrar, source);
  const { phase, binding } = plane?.status?.registration ?? {};
  const serving = phase === 'Bootstrapping' || phase === 'Active';
  return plane && serving && binding ? { plane, binding, families: plane.spec.families ?? [] } : undefined;
}

export async function selectFamilies(registrar: Registrar, source: SourceRef): Promise<void> {
  const plane = await deliverable(registrar, source);
  if (plane) await registrar.sourceKind(source).select(source, plane.binding, plane.families);
}

export function deliverFamilies(
  registrar: Registrar,
  source: SourceRef,
  by: 'sveltos' | 'helm',
): Promise<void> {
  async function wanted() {
    const plane = await deliverable(registrar, source);
    if (!plane) throw new Refusal('the registration is no longer Bootstrapping or Active');
    return plane;
  }
  const connect = async (signal: AbortSignal) =>
    registrar.connector.connect(source, (await wanted()).binding, signal);
  return heartbeating(async (cancelled) => {
    const { plane, families } = await wanted();
    const bundles = (await registrar.kube.list(FamilyBundles)).filter(({ metadata }) =>
      families.includes(metadata.name),
    );
    if (by === 'helm') {
      await installFamilies(registrar, { source, connect, cancelled }, bundles);
      return;
    }
    await publishGeneration(registrar, source, plane);
    for (const bundle of bundles) await publishProfile(registrar, bundle, cancelled);
  });
}
