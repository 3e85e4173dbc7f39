import { createHash } from 'node:crypto';
import { Secrets } from '../../api/kinds.js';
import { KUBECONFIG_KEY, NAME } from '../../api/names.js';
import { canonical, type JsonMap } from '../../domain/json.js';
import { kubeconfigFault } from '../../domain/kubeconfig.js';
import { exportedServer, exposureCaveat } from '../../domain/tenant/chart-values.js';
import type { Access, Health, Part, Times } from '../../domain/tenant/observation.js';
import { describeSleep } from '../../domain/tenant/timetable-words.js';
import { isRolledOut } from '../../domain/tenant/workload.js';
import { plain, some } from '../../domain/text.js';
import type { Subject } from './context.js';
import { diagnose, starting } from './diagnose.js';
import { observeSleep } from './sleep.js';
import { surveyRelease } from './survey.js';

interface Serving extends Pick<Access, 'kubeconfigSecretRef'> {
  health: Health;
  pods?: Part;
}

export interface ControlPlane extends Serving {
  release: Part;
  sleep: Part;
  releaseDigest: string;
}

export const unobserved = (message: string): ControlPlane => ({
  release: { state: 'Blocked', message },
  sleep: { state: 'InSync' },
  releaseDigest: '',
  health: starting(message),
});

export async function observeControlPlane(subject: Subject, times: Times): Promise<ControlPlane> {
  const survey = await surveyRelease(subject);
  const { state, wanted, values, controlPlane, etcd } = survey;
  const { sleep, running } = await observeSleep(subject, survey);
  const release = {
    release: { state },
    sleep,
    releaseDigest: createHash('sha256').update(canonical(wanted)).digest('hex'),
  };
  if (subject.asleep) {
    const pods = some(running.map(({ metadata }) => `pod ${metadata.name}`)) || 'its control plane';
    const health: Health =
      running.length === 0 && sleep.state === 'InSync'
        ? { state: 'Asleep', message: describeSleep(times) }
        : { state: 'Stopping', message: plain(`going to sleep; waiting for the end of ${pods}`) };
    return { ...release, health };
  }
  if (!controlPlane) {
    return { ...release, health: starting(`waiting for the StatefulSet or Deployment ${subject.plan.name}`) };
  }
  if (isRolledOut(controlPlane.workload)) {
    return { ...release, ...(await observeKubeconfig(subject, values)) };
  }
  // A control plane cannot start before an etcd of its own has.
  return {
    ...release,
    ...(await diagnose(subject, etcd && !isRolledOut(etcd.workload) ? etcd : controlPlane)),
  };
}

async function observeKubeconfig({ reader, plan }: Subject, values: JsonMap): Promise<Serving> {
  const name = NAME.kubeconfig.of(plan.name);
  const secret = await reader.getIfDefined(Secrets, { namespace: plan.namespace, name });
  if (!secret) return { health: starting(`waiting for the virtual cluster to write Secret ${name}`) };
  const encoded = secret.data?.[KUBECONFIG_KEY];
  const fault = encoded
    ? kubeconfigFault(Buffer.from(encoded, 'base64').toString(), exportedServer(values))
    : 'is missing';
  if (fault) {
    return { health: starting(`waiting for a kubeconfig: key ${KUBECONFIG_KEY} of Secret ${name} ${fault}`) };
  }
  const caveat = plan.api && exposureCaveat(values, plan.api);
  return {
    health: { state: 'Serving', caveats: caveat ? [caveat] : [] },
    kubeconfigSecretRef: { name, key: KUBECONFIG_KEY },
  };
}
