import type { NamespacedRef } from '../api/objects.js';
import type { JsonMap } from '../domain/json.js';
import type { Chart } from './chart.js';
import type { Helm, RunOptions } from './command.js';
import { CHART_SOURCE_LABEL, type StoredRevision } from './records.js';

const MAX_REVISIONS = 5;

export interface Installation {
  release: NamespacedRef;
  chart: Chart;
  chartSource: string;
  /** Already checked, if the chart has a check. */
  values: JsonMap;
  latest: StoredRevision | undefined;
  createNamespace?: boolean;
}

/** JSON is valid YAML, except for characters that YAML treats as line breaks or does not allow. */
export const asYaml = (values: JsonMap): string =>
  JSON.stringify(values).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/**
 * Helm 4 applies on the server, where it must be told to take back fields that others have set, and where the API
 * server's strict validation makes Helm's own download of the OpenAPI schema needless. A release that was applied
 * the older way stays that way: its three-way merge takes fields back by itself.
 */
function applyFlags(helm: Helm, latest: StoredRevision | undefined): string[] {
  if (!helm.appliesOnServer) return [];
  return !latest || latest.appliedOnServer
    ? ['--server-side=true', '--force-conflicts', '--disable-openapi-validation']
    : ['--server-side=false'];
}

/** Installs or upgrades. It waits for no pod, and does not roll back on failure, so running pods keep running. */
export async function install(helm: Helm, installation: Installation, options: RunOptions): Promise<void> {
  const { release, chart, chartSource, values, latest, createNamespace } = installation;
  const args = [
    // `--install` is for a release that was uninstalled with its history kept. It costs a new one a request.
    ...(latest ? ['upgrade', '--install', `--history-max=${MAX_REVISIONS}`, '--reset-values'] : ['install']),
    ...[`--namespace=${release.namespace}`, '--values=-', '--hide-notes'],
    `--labels=${CHART_SOURCE_LABEL}=${chartSource}`,
    ...(chart.check ? ['--skip-schema-validation'] : []),
    ...(createNamespace ? ['--create-namespace'] : []),
    ...applyFlags(helm, latest),
    ...['--', release.name, chart.path],
  ];
  await helm.run(args, { ...options, input: asYaml(values) });
}

/** The manifests of a release, with no cluster involved. */
export function render(
  helm: Helm,
  { release, chart, values }: Pick<Installation, 'release' | 'chart' | 'values'>,
  options: RunOptions,
): Promise<string> {
  const args = ['template', `--namespace=${release.namespace}`, '--values=-', '--', release.name, chart.path];
  return helm.run(args, { ...options, input: asYaml(values) });
}

export async function uninstall(
  helm: Helm,
  { namespace, name }: NamespacedRef,
  options: RunOptions,
): Promise<void> {
  await helm.run(['uninstall', `--namespace=${namespace}`, '--ignore-not-found', '--', name], options);
}
