import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

/** A worker's samples, by `name{labels}` with the labels sorted and unquoted. */
export async function scrape(address: string): Promise<Record<string, number>> {
  const text = await (await fetch(`http://${address}/metrics`)).text();
  const samples = [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, labels, value = '']) => [
    labels ? `${name}{${labels.replaceAll('"', '').split(',').sort().join()}}` : name,
    /^\+?inf$/i.test(value) ? Infinity : Number(value),
  ]);
  return Object.fromEntries(samples);
}

const file = (name: string) => readFileSync(`deploy/chart/files/${name}`, 'utf8');

export const alerts: any[] = parse(file('alerts.yaml')).groups.flatMap(({ rules }) => rules);

export const panelQueries: string[] = JSON.parse(file('dashboard.json')).panels.flatMap(({ targets }) =>
  targets.map(({ expr }) => expr),
);

/** The metrics that the alerts and the dashboard read. */
export const queriedMetrics = [
  ...new Set(
    [...alerts.map(({ expr }) => expr), ...panelQueries].join().match(/\b(tenure|temporal|kdc)_\w+/g),
  ),
];
