import { TenantClaims, TenantRestores, TenantRollouts, Tenants, TenantSnapshots } from '../api/kinds.js';
import { NAME, pathOf } from '../api/names.js';
import { Grants, ManagedServices, ServiceBindings, ServiceOperations } from '../api/services/kinds.js';
import { planeWorkflowId, releaseWorkflowId, SERVICES_NAME } from '../api/services/names.js';
import { explainClaim } from '../domain/explain/claim.js';
import { explainDisposition } from '../domain/explain/disposition.js';
import { checkTheWorker, deadline, type Explanation } from '../domain/explain/explanation.js';
import { grantRow, serviceRow, tenantRow, type Row } from '../domain/explain/fleet.js';
import { explainGrant } from '../domain/explain/grant.js';
import { explainPlane, type PlaneCase } from '../domain/explain/plane-remedies.js';
import { explainBinding, explainOperation } from '../domain/explain/requests.js';
import { explainRollout } from '../domain/explain/rollout.js';
import { explainService } from '../domain/explain/service.js';
import { explainRestore, explainSnapshot } from '../domain/explain/snapshot.js';
import { parseSubject, type Subject, type SubjectKind } from '../domain/explain/subject.js';
import { explainTenant } from '../domain/explain/tenant.js';
import { allMet, reinstatement } from '../domain/plane/rules.js';
import { grantedSource } from '../domain/plane/sources.js';
import { Refusal } from '../domain/refusal.js';
import { hasStatus, unlessForbidden } from '../kube/errors.js';
import { withScratch } from '../process/scratch.js';
import { explanationData, explanationLines } from './explanation.js';
import { findSource, missing, refOf } from './find.js';
import { EXIT, type Exit } from './options.js';
import { type Session } from './session.js';

/** With the workflow that knows its next retry, if one should be running. */
type Found = Explanation & { workflowId?: string };

function workflowOf({ observed }: PlaneCase): string | undefined {
  const registration = observed.plane?.status.registration;
  if (!registration) return undefined;
  const { phase, generation, remoteRelease } = registration;
  // Such a plane waits for a person, and has no timer but its deadline.
  if (phase === 'Revoking' && !allMet(reinstatement(observed, registration))) return undefined;
  return remoteRelease?.state === 'Pending'
    ? releaseWorkflowId(observed.ref.uid, generation)
    : planeWorkflowId(observed.ref.uid);
}

/** A user who may not read the hub's records gets only what the status says. */
async function orRecorded(row: Row, observe: () => Promise<Found>): Promise<Found> {
  try {
    return await observe();
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    const { subject, phase, reason, message, concern, deadlines } = row;
    return {
      ...{ subject, phase, reason, message, goals: [], deadlines, remedies: [] },
      waitingFor: concern === 'None' ? undefined : (message ?? "its workflow's first reconcile"),
      notes: [
        `this is only what its status says, since the rules need an operator's rights: ${error.message}`,
      ],
    };
  }
}

const OBSERVERS: Record<SubjectKind, (session: Session, subject: Subject) => Promise<Found>> = {
  async tenant(session, { name }) {
    const { kube } = session;
    const tenant = await kube.get(Tenants, { name });
    if (!tenant) throw missing('tenant', { name });
    return orRecorded(tenantRow(tenant), async () => {
      const { platform, charts } = (await session.installation()).settings;
      const { inspectTenant } = await import('../activities/inspect/tenant.js');
      const found = await withScratch((scratch) =>
        inspectTenant({ kube, platform, charts, scratch }, tenant),
      );
      if (!found) throw missing('tenant', { name });
      return { ...explainTenant(found), workflowId: NAME.workflow.of(name) };
    });
  },

  async claim(session, subject) {
    const ref = refOf(session, subject);
    const claim = await session.kube.get(TenantClaims, ref);
    if (!claim) throw missing('claim', ref);
    // A team has no way to Temporal.
    const isOperator = await session.installation().catch(unlessForbidden);
    return { ...explainClaim(claim), workflowId: isOperator && NAME.claimWorkflow.of(pathOf(ref)) };
  },

  async rollout({ kube }, { name }) {
    const rollout = await kube.get(TenantRollouts, { name });
    if (!rollout) throw missing('rollout', { name });
    return { ...explainRollout(rollout), workflowId: NAME.rolloutWorkflow.of(name) };
  },

  async snapshot(session, subject) {
    const ref = refOf(session, subject);
    const snapshot = await session.kube.get(TenantSnapshots, ref);
    if (!snapshot) throw missing('snapshot', ref);
    return explainSnapshot(snapshot);
  },

  async restore(session, subject) {
    const ref = refOf(session, subject);
    const restore = await session.kube.get(TenantRestores, ref);
    if (!restore) throw missing('restore', ref);
    return explainRestore(restore);
  },

  async plane(session, subject) {
    const source = await findSource(session, subject);
    const found = await (await session.registrar()).plane(source);
    return { ...explainPlane(found), workflowId: workflowOf(found) };
  },

  async grant(session, subject) {
    const ref = refOf(session, subject);
    const grant = await session.kube.get(Grants, ref);
    if (!grant) throw missing('grant', ref);
    return orRecorded(grantRow(grant), async () => {
      const source = grantedSource(grant);
      const view = await session.registrar();
      const { stray, arrived } = await view.membership(source);
      if (stray) return explainGrant(grant, undefined, arrived);
      const found = await view.plane(source);
      return { ...explainGrant(grant, found), workflowId: workflowOf(found) };
    });
  },

  async service(session, subject) {
    const ref = refOf(session, subject);
    const service = await session.kube.get(ManagedServices, ref);
    if (!service) throw missing('service', ref);
    return orRecorded(serviceRow(service), async () => {
      const found = await (await session.registrar()).service(ref);
      if (!found) throw missing('service', ref);
      return { ...explainService(found), workflowId: SERVICES_NAME.serviceWorkflow.of(pathOf(ref)) };
    });
  },

  async binding(session, subject) {
    const ref = refOf(session, subject);
    const binding = await session.kube.get(ServiceBindings, ref);
    if (!binding) throw missing('binding', ref);
    const isOperator = await session.installation().catch(unlessForbidden);
    return {
      ...explainBinding(binding),
      workflowId: isOperator && SERVICES_NAME.bindingWorkflow.of(pathOf(ref)),
    };
  },

  async operation(session, subject) {
    const ref = refOf(session, subject);
    const operation = await session.kube.get(ServiceOperations, ref);
    if (!operation) throw missing('operation', ref);
    const isOperator = operation.status?.completedAt
      ? undefined
      : await session.installation().catch(unlessForbidden);
    return {
      ...explainOperation(operation),
      workflowId: isOperator && SERVICES_NAME.operationWorkflow.of(pathOf(ref)),
    };
  },

  async disposition(session, { name }) {
    const found = await (await session.registrar()).disposition(name);
    if (!found) throw missing('disposition', { name });
    const workflowId =
      found.observed.state === 'Active' ? undefined : SERVICES_NAME.dispositionWorkflow.of(name);
    return { ...explainDisposition(found.disposition, found.observed), workflowId };
  },
};

/** Only the workflow knows when it tries again, and whether it can read its resource at all. */
async function withRetry(session: Session, { workflowId, ...explanation }: Found): Promise<Explanation> {
  if (!workflowId || !explanation.waitingFor) return explanation;
  const { deadlines, remedies, notes = [] } = explanation;
  const troubled = (note: string): Explanation => ({
    ...explanation,
    notes: [...notes, note],
    remedies: remedies.some(({ command }) => command?.[1] === 'doctor')
      ? remedies
      : [...remedies, checkTheWorker('workflow')],
  });
  try {
    const status = await (await session.temporal()).status(workflowId);
    if (!status) {
      return troubled(`Temporal has no workflow ${workflowId}; a worker starts it within its sweep`);
    }
    const at = Date.parse(status.nextAttemptAt ?? '');
    // A timer for a deadline is that deadline, which is stored to the second.
    const known = deadlines.some((it) => Math.abs(Date.parse(it.at) - at) < 1000);
    const all = [...deadlines, ...(known ? [] : deadline('its workflow tries again', at))];
    return {
      ...(status.fault ? troubled(`its workflow is failing: ${status.fault}`) : explanation),
      deadlines: all.sort((a, b) => a.at.localeCompare(b.at)),
    };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ...explanation, notes: [...notes, `its next retry is not known: ${error.message}`] };
  }
}

export async function why(session: Session, words: string[]): Promise<Exit> {
  const subject = parseSubject(words);
  const explanation = await withRetry(session, await OBSERVERS[subject.kind](session, subject));
  const { unread = [] } = (await session.installation().catch(unlessForbidden)) ?? {};
  if (unread.length > 0) {
    (explanation.notes ??= []).push(
      `the worker's settings in ${unread.join(' and ')} may not be read, so the defaults are assumed`,
    );
  }
  await session.out.answer(explanationData(session, explanation), () =>
    explanationLines(session, explanation),
  );
  return explanation.waitingFor ? EXIT.no : EXIT.ok;
}
