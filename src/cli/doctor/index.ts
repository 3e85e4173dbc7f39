import { Refusal } from '../../domain/refusal.js';
import { hasStatus, KubeError } from '../../kube/errors.js';
import { remedyData, remedyLines } from '../explanation.js';
import { EXIT, type Exit } from '../options.js';
import { withScratch, type Session } from '../session.js';
import { hanging, styled, type Line, type Style } from '../terminal.js';
import { definitions, gateways, leftovers, preflight, profiles } from './cluster.js';
import { failed, skipped, type Check, type Finding } from './finding.js';
import { chartSource, helm } from './helm.js';
import { overrides } from './overrides.js';
import { rights } from './rights.js';
import { searchAttributes, temporal, worker } from './temporal.js';
import { tenantPlanes } from './tenant-planes.js';

const CHECKS: Record<string, Check> = {
  Temporal: temporal,
  Worker: worker,
  'Search attributes': searchAttributes,
  Helm: helm,
  'Chart source': chartSource,
  CRDs: definitions,
  RBAC: rights,
  Gateways: gateways,
  Overrides: overrides,
  Preflight: preflight,
  ProviderProfiles: profiles,
  'Tenant planes': tenantPlanes,
  Leftovers: leftovers,
};

const STYLES: Record<Finding['state'], Style> = {
  ok: 'green',
  warning: 'yellow',
  failed: 'red',
  skipped: 'dim',
};
const WIDTH = Math.max(...Object.keys(CHECKS).map(({ length }) => length)) + 2;
const SLOW_MS = 5000;

/** One check that cannot be made hides no other. */
function asFinding(error: unknown): Finding {
  if (hasStatus(error, 403)) return skipped(error.message);
  if (error instanceof Refusal || error instanceof KubeError) return failed(error.message);
  throw error;
}

export async function doctor(session: Session): Promise<Exit> {
  const installation = await session.installation();
  if (installation.unread.length > 0) {
    session.out.tell(
      `The worker's settings in ${installation.unread.join(' and ')} may not be read, so defaults stand in.`,
    );
  }
  const running = new Set(Object.keys(CHECKS));
  const reminder = setInterval(() => {
    session.out.tell(styled('dim', `Still checking: ${[...running].join(', ')}`));
  }, SLOW_MS);
  const findings = await withScratch((scratch) =>
    Promise.all(
      Object.entries(CHECKS).map(async ([name, check]) => {
        const finding = await check({ session, installation, scratch }).catch(asFinding);
        running.delete(name);
        return { name, ...finding };
      }),
    ),
  ).finally(clearInterval.bind(undefined, reminder));

  const checks = findings.map(({ remedies = [], ...rest }) => ({
    ...rest,
    remedies: remedyData(session, remedies),
  }));
  await session.out.answer({ checks }, () =>
    findings.flatMap(({ name, state, message, remedies = [] }): Line[] => [
      ...hanging([styled(STYLES[state], state.padEnd(9)), name.padEnd(WIDTH)], message),
      ...remedyLines(session, remedies, ' '.repeat(11)),
    ]),
  );
  return findings.some(({ state }) => state === 'failed') ? EXIT.no : EXIT.ok;
}
