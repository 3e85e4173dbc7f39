import { Refusal } from '../../domain/refusal.js';
import { hasStatus, KubeError } from '../../kube/errors.js';
import { withScratch } from '../../process/scratch.js';
import { plannedInstallation, readValues } from '../chart.js';
import { remedyData, remedyLines } from '../explanation.js';
import { findDeployment, NotInstalled } from '../installation.js';
import { EXIT, type Exit } from '../options.js';
import { type Session } from '../session.js';
import { hanging, styled, type Line, type Style } from '../terminal.js';
import { BEFORE_INSTALL } from './before-install.js';
import { classes } from './classes.js';
import { definitions, leftovers, preflight, profiles } from './cluster.js';
import { failed, skipped, type Check, type Finding } from './finding.js';
import { externalDns, gateways, hostnames } from './gateways.js';
import { chartSource, helm, ownHelm } from './helm.js';
import { isolation } from './isolation.js';
import { overrides } from './overrides.js';
import { rights } from './rights.js';
import { snapshots } from './snapshots.js';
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
  Hostnames: hostnames,
  'External DNS': externalDns,
  Isolation: isolation,
  Overrides: overrides,
  Classes: classes,
  'Snapshot store': snapshots,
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

/** A check that throws must not hide the others. */
function asFinding(error: unknown): Finding {
  if (hasStatus(error, 403)) return skipped(error.message);
  if (error instanceof Refusal || error instanceof KubeError) return failed(error.message);
  throw error;
}

export interface DoctorOptions {
  values?: string[];
}

/** The installation to check: the one that is there, or else the one that the values would give. */
async function choose(session: Session, scratch: string, { values }: DoctorOptions) {
  try {
    const installation = await session.installation();
    if (values) {
      throw new Refusal(
        '--values is for a cluster without Tenure; here the settings of its Deployment apply',
      );
    }
    return { installed: true, installation };
  } catch (error) {
    // --tenure-namespace may just have named the wrong one.
    if (!(error instanceof NotInstalled) || (await findDeployment(session.kube))) throw error;
  }
  const own = await ownHelm({ session, scratch });
  if (own instanceof Refusal) throw own;
  const { kube, options, out } = session;
  const installation = await plannedInstallation(
    kube,
    own,
    await readValues(values),
    options.tenureNamespace,
  );
  out.tell(`Tenure is not installed at ${kube.transport.server}, so this checks whether it could be.`);
  return { installed: false, installation };
}

async function examine(session: Session, scratch: string, options: DoctorOptions) {
  const { installed, installation } = await choose(session, scratch, options);
  if (installation.unread.length > 0) {
    session.out.tell(
      `The worker's settings in ${installation.unread.join(' and ')} may not be read, so the defaults are assumed.`,
    );
  }
  const chosen = installed ? CHECKS : BEFORE_INSTALL;
  const running = new Set(Object.keys(chosen));
  const reminder = setInterval(() => {
    session.out.tell(styled('dim', `Still checking: ${[...running].join(', ')}`));
  }, SLOW_MS);
  const findings = await Promise.all(
    Object.entries(chosen).map(async ([name, check]) => {
      const finding = await check({ session, installation, scratch }).catch(asFinding);
      running.delete(name);
      return { name, ...finding };
    }),
  ).finally(clearInterval.bind(undefined, reminder));
  return { installed, findings };
}

export async function doctor(session: Session, options: DoctorOptions): Promise<Exit> {
  const { installed, findings } = await withScratch((scratch) => examine(session, scratch, options));
  const checks = findings.map(({ remedies = [], ...rest }) => ({
    ...rest,
    remedies: remedyData(session, remedies),
  }));
  await session.out.answer({ installed, checks }, () =>
    findings.flatMap(({ name, state, message, remedies = [] }): Line[] => [
      ...hanging([styled(STYLES[state], state.padEnd(9)), name.padEnd(WIDTH)], message),
      ...remedyLines(session, remedies, ' '.repeat(11)),
    ]),
  );
  return findings.some(({ state }) => state === 'failed') ? EXIT.no : EXIT.ok;
}
