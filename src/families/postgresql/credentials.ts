/** The owner's credential, which the operator keeps in the Secret `<name>-app`. */
import { Secrets } from '../../api/kinds.js';
import { ENDPOINTS } from '../../api/services/binding.js';
import { SERVICES_ANNOTATION } from '../../api/services/names.js';
import { retryingConflicts, type Kube } from '../../kube/client.js';
import { withoutAnswer } from '../../kube/errors.js';
import type { FamilyAdapter, Place } from '../adapter.js';
import { PostgresClusters } from './kinds.js';
import { clusterRef } from './mapping.js';

const SERVICE_SUFFIX = { 'read-write': 'rw', 'read-only': 'ro', read: 'r' };
const PORT = 5432;
const SSL_MODE = 'verify-full';

const hostOf = (place: Place, endpoint: keyof typeof SERVICE_SUFFIX): string =>
  `${clusterRef(place).name}-${SERVICE_SUFFIX[endpoint]}.${place.namespace}.svc.cluster.local`;

const secretOf = (kube: Kube, place: Place, suffix: string) =>
  kube.get(Secrets, { namespace: place.namespace, name: `${clusterRef(place).name}-${suffix}` });

const recode = (data: Record<string, string> | undefined, from: BufferEncoding, to: BufferEncoding) =>
  Object.fromEntries(
    Object.entries(data ?? {}).map(([key, it]) => [key, Buffer.from(it, from).toString(to)]),
  );

export const endpoints: FamilyAdapter['endpoints'] = (place) =>
  ENDPOINTS.map((name) => ({ name, addresses: [{ host: hostOf(place, name), port: PORT }] }));

export const credential: FamilyAdapter['credential'] = async (kube, place, endpoint) => {
  const [app, authority] = await Promise.all([secretOf(kube, place, 'app'), secretOf(kube, place, 'ca')]);
  const { username, password, dbname, port = String(PORT) } = recode(app?.data, 'base64', 'utf8');
  const ca = authority?.data?.['ca.crt'];
  if (!username || !password || !dbname || !ca) return undefined;
  const host = hostOf(place, endpoint);
  const login = [username, password].map(encodeURIComponent).join(':');
  const uri = `postgresql://${login}@${host}:${port}/${encodeURIComponent(dbname)}?sslmode=${SSL_MODE}`;
  return {
    ...recode({ host, port, dbname, username, password, uri, sslmode: SSL_MODE }, 'utf8', 'base64'),
    'ca.crt': ca,
  };
};

/** Where each of the Secret's values has the password. The operator writes them only once. */
const PASSWORD_IN: Partial<Record<string, RegExp>> = {
  password: /^.*$/s,
  pgpass: /(?<=^(?:[^:]*:){4}).*/,
  uri: /(?<=\/\/[^:]*:)[^@]*/,
  'fqdn-uri': /(?<=\/\/[^:]*:)[^@]*/,
  'jdbc-uri': /(?<=[?&]password=)[^&]*/,
  'fqdn-jdbc-uri': /(?<=[?&]password=)[^&]*/,
};

/** The operator gives the role whatever password that Secret has, and notes the Secret's version in the status. */
export const rotate: FamilyAdapter['rotate'] = (kube, place, name) =>
  retryingConflicts(async () => {
    const secret = await secretOf(kube, place, 'app');
    if (!secret) return false;
    const { annotations, resourceVersion } = secret.metadata;
    if (annotations?.[SERVICES_ANNOTATION.rotation] === name) {
      const cluster = await kube.get(PostgresClusters, clusterRef(place));
      return cluster?.status?.secretsResourceVersion?.applicationSecretVersion === resourceVersion;
    }
    const password = Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString('hex');
    const values = Object.entries(recode(secret.data, 'base64', 'latin1')).map(([key, text]) => {
      const where = PASSWORD_IN[key];
      return [key, where ? text.replace(where, password) : text] as const;
    });
    const metadata = {
      ...secret.metadata,
      annotations: { ...annotations, [SERVICES_ANNOTATION.rotation]: name },
    };
    const data = recode(Object.fromEntries(values), 'latin1', 'base64');
    await withoutAnswer(`write Secret ${metadata.name}`, kube.update(Secrets, { ...secret, metadata, data }));
    return false;
  });
