/** The kinds of value that a setting can have. Each gets text that is trimmed and not empty. */
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { attempt } from '../domain/attempt.js';
import { isSchedule, tidySchedule, timeZoneOf } from '../domain/cron.js';
import { ambiguityOf, DAY_MS, parseDuration } from '../domain/duration.js';
import { tidyAmount } from '../domain/rollout/policy.js';
import { parseAllowed } from '../domain/tenant/allowed-paths.js';
import { chartVersion, isChartVersion, kubernetesTag, versionFaults } from '../domain/tenant/spec.js';
import type { ChartSource } from '../helm/charts.js';
import { parsePeers } from './peers.js';

export interface Address {
  host: string;
  port: number;
}

/** `read` gives `undefined` for text that is not what is `expected`. */
function setting<T>(expected: string, read: (text: string) => T | undefined) {
  return z.string().transform((text, context) => {
    const value = read(text);
    if (value !== undefined) return value;
    context.addIssue({ code: 'custom', message: `must be ${expected}` });
    return z.NEVER;
  });
}

const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';
const matching = (pattern: string, text: string) =>
  new RegExp(`^${pattern}$`).test(text) ? text : undefined;

export const namespaceName = setting('a namespace name, such as gateway-system', (text) =>
  matching(LABEL, text),
);

export const objectName = setting('a name of lower-case letters, digits, hyphens and dots', (text) =>
  matching(`${LABEL}(\\.${LABEL})*`, text),
);

export const domain = setting('a domain such as example.com, with no scheme and no wildcard', (text) =>
  matching(`${LABEL}(\\.${LABEL})*`, text.toLowerCase().replace(/^\.|\.$/g, '')),
);

export const flag = setting('true or false', (text) => {
  if (/^(true|1|yes|on)$/i.test(text)) return true;
  return /^(false|0|no|off)$/i.test(text) ? false : undefined;
});

export const count = (min: number, max: number) =>
  setting(`a whole number from ${min} to ${max}`, (text) =>
    /^\d+$/.test(text) && +text >= min && +text <= max ? +text : undefined,
  );

export function duration(min: string, max: string) {
  const [minMs = 0, maxMs = 0] = [min, max].map(parseDuration);
  const takesMonths = maxMs > 30 * DAY_MS;
  const units = takesMonths ? ', which is m for minutes; for months, count days' : '';
  return setting(`a duration from ${min} to ${max}, with its unit${units}`, (text) => {
    const ms = takesMonths && ambiguityOf(text) ? NaN : (parseDuration(text) ?? NaN);
    return ms >= minMs && ms <= maxMs ? ms : undefined;
  });
}

export const oneOf = <T extends string>(...choices: T[]) =>
  setting(`one of ${choices.join(', ')}`, (text) =>
    choices.find((choice) => choice.toLowerCase() === text.toLowerCase()),
  );

export const listenAddress = setting(
  'host:port, such as 127.0.0.1:8081, or :8081 for every interface',
  (text): Address | undefined => {
    const [, host, port] = /^([\w.-]*|\[[0-9a-f:]+\]):(\d{1,5})$/i.exec(text) ?? [];
    return host === undefined || Number(port) > 65535
      ? undefined
      : { host: host.replace(/^\[|\]$/g, ''), port: Number(port) };
  },
);

const HOST = '([\\w.-]+|\\[[0-9a-fA-F:]+\\])(:\\d{1,5})?';

export const serverAddress = setting('host:port with no scheme, such as temporal-frontend:7233', (text) =>
  Number(/:(\d+)$/.exec(text)?.[1]) > 65535 ? undefined : matching(HOST, text),
);

export const hostList = setting(
  'comma-separated hosts, each with or without a port, and with no scheme',
  (text) => {
    const hosts = text
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean);
    return hosts.every((host) => matching(HOST, host)) ? hosts : undefined;
  },
);

export const valuePaths = setting(
  'comma-separated paths of chart values, such as default, sync.toHost.ingresses.enabled; a path covers all below it, and takes no wildcard or index',
  parseAllowed,
);

export const peers = setting(
  'comma-separated namespaces, IP addresses or CIDR ranges, each with or without a port, such as minio:9000, 10.20.0.0/16; a network policy cannot match a host name',
  parsePeers,
);

export const peersWithoutPorts = setting(
  'comma-separated namespaces, IP addresses or CIDR ranges with no port, such as traefik, 10.20.0.0/16',
  (text) => {
    const parsed = parsePeers(text);
    return parsed?.some(({ port }) => port) ? undefined : parsed;
  },
);

export const fileContent = setting('the path of a file that can be read', (path) =>
  attempt(() => readFileSync(path)),
);

/** Of a file that is read each time it is needed. */
export const filePath = setting('a path', (path) => resolve(path));

export const version = setting('a chart version, such as 0.35.2', (text) => {
  const parsed = chartVersion(text);
  return parsed !== undefined && isChartVersion(parsed) ? parsed : undefined;
});

export const kubernetesVersion = setting('a full version with its patch number, such as 1.32.1', (text) =>
  /^v?\d+\.\d+\.\d/i.test(text) && versionFaults({ vcluster: { kubernetesVersion: text } }).next().done
    ? kubernetesTag(text)
    : undefined,
);

export const amount = setting('a number of tenants, or a percentage such as 10%', tidyAmount);

export const waves = setting(
  'comma-separated numbers of tenants or percentages, such as 1, 10%, 50%, 100%',
  (text) => {
    const amounts = text
      .replace(/\s+%/g, '%')
      .split(/[\s,[\]"']+/)
      .filter(Boolean)
      .map(tidyAmount);
    return amounts.length > 0 && amounts.every((it) => it !== undefined) ? amounts : undefined;
  },
);

export const schedule = setting('five cron fields, such as "0 2 * * sat"', (text) =>
  isSchedule(tidySchedule(text)) ? tidySchedule(text) : undefined,
);

export const timeZone = setting('a time zone, such as Europe/Berlin', timeZoneOf);

export const chartSource = setting(
  'an oci:// reference, the URL of a chart repository, or the path of a chart',
  (text): ChartSource | undefined => {
    if (!text.includes('://')) return { type: 'local', path: resolve(text) };
    if (!URL.canParse(text)) return undefined;
    const url = text.replace(/\/+$/, '');
    if (url.startsWith('file:///')) return { type: 'local', path: fileURLToPath(url) };
    if (url.startsWith('oci://')) return { type: 'oci', url };
    return /^https?:/.test(url) ? { type: 'repository', url } : undefined;
  },
);

export const bucketUrl = setting(
  's3://<bucket> or s3://<bucket>/<prefix>, of letters, digits, dots, hyphens and underscores',
  (text) => {
    const [, bucket, path = ''] =
      /^(?:s3:\/\/)?([a-z0-9][-.a-z0-9]{1,62})((?:\/+\w[-.\w]*)*)\/*$/.exec(text.replace(/^s3:/i, 's3:')) ??
      [];
    const folders = path.split('/').filter(Boolean);
    return bucket ? { bucket, prefix: folders.map((it) => `${it}/`).join('') } : undefined;
  },
);

export const endpoint = setting(
  'https://<host>[:port] or http://<host>[:port], with no login and no path',
  (text) =>
    matching(`https?://${HOST}/?`, text.toLowerCase()) && URL.canParse(text)
      ? new URL(text).origin
      : undefined,
);
