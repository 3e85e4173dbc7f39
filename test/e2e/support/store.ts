/** An S3 server in the cluster under test, for an installation that the run makes. */
import { randomBytes } from 'node:crypto';
import { Namespaces, Pods, Secrets, Services } from '../../../src/api/kinds.js';
import { until, type World } from '../../support/world.js';

const PORT = 8333;

/** Returns the chart's values for it. Its namespace goes with the run's other objects. */
export async function startStore(world: World, namespace: string, image: string, tenureNamespace: string) {
  const key = { accessKey: 'e2e', secretKey: randomBytes(16).toString('hex') };
  const identities = [{ name: 'e2e', credentials: [key], actions: ['Read:snapshots', 'Write:snapshots'] }];
  const metadata = { namespace, name: 's3', labels: { app: 's3' } };
  const serve = `echo "$0" > /tmp/s3.json && mkdir /tmp/data && exec weed server -dir=/tmp/data -ip=127.0.0.1 -s3 -s3.ip.bind=0.0.0.0 -s3.config=/tmp/s3.json -master.volumeSizeLimitMB=256 -master.telemetry=false`;
  const container = { name: 's3', image, command: ['sh', '-c', serve, JSON.stringify({ identities })] };
  // SeaweedFS would read the variables of its Service as settings.
  const spec = { containers: [container], enableServiceLinks: false };
  await world.make(Namespaces, { metadata: { name: namespace } });
  await world.make(Services, { metadata, spec: { selector: metadata.labels, ports: [{ port: PORT }] } });
  // The namespace may not have its ServiceAccount yet.
  await until('the pod of the store', () => world.make(Pods, { metadata, spec }).catch(() => undefined));
  const shell = [
    'exec',
    '-i',
    '-n',
    namespace,
    's3',
    '--',
    'timeout',
    '20',
    'weed',
    'shell',
    '-master=127.0.0.1:9333',
  ];
  await until(
    'its bucket',
    () =>
      world
        .run('kubectl', shell, 's3.bucket.create -name snapshots\ns3.bucket.list\n')
        .then(({ stdout }) => stdout, String),
    (output) => /snapshots\s+size/.test(output),
  );
  await world.kube.put(Secrets, {
    metadata: { namespace: tenureNamespace, name: namespace },
    data: { AWS_ACCESS_KEY_ID: btoa(key.accessKey), AWS_SECRET_ACCESS_KEY: btoa(key.secretKey) },
  });
  const settings = {
    url: 's3://snapshots',
    endpoint: `http://s3.${namespace}.svc:${PORT}`,
    secretName: namespace,
  };
  return Object.entries(settings).map(([name, value]) => `tenants.snapshots.${name}=${value}`);
}
