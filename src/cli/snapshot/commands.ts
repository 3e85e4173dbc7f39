import type { Command } from 'commander';
import { examples, timeout, yes, type Lazy } from '../command-parts.js';
import { longDuration, namespaceName } from '../options.js';

const CLUSTER = 'the Tenant, or a claim as <namespace>/<name>';
const LIMIT =
  "\nA snapshot holds the cluster's objects, and neither its certificates nor the data of its volumes.";

export function addSnapshotCommands(tenant: Command, lazy: Lazy): void {
  tenant
    .command('snapshot')
    .description("copy its objects, but not its volumes' data, to the snapshot store")
    .argument('<name>', CLUSTER)
    .option('--retention <duration>', "how long to keep it; by default the operator's setting", longDuration)
    .addOption(timeout())
    .addOption(yes().hideHelp())
    .addHelpText('after', LIMIT + examples('tenure tenant snapshot demo --retention 30d'))
    .action(lazy(async () => (await import('./take.js')).snapshot));
  tenant
    .command('snapshots')
    .description('list snapshots, also those of tenants that have been deleted')
    .argument('[name]', `${CLUSTER}; by default all`)
    .addHelpText('after', LIMIT + examples('tenure tenant snapshots', 'tenure tenant snapshots payments/dev'))
    .action(lazy(async () => (await import('./list.js')).snapshots));
  tenant
    .command('restore')
    .description("replace its objects with a snapshot's, or restore those into a new cluster")
    .argument('<name>', `${CLUSTER}, whose snapshot it is`)
    .option('--from <snapshot>', 'by default its latest, not counting safety snapshots')
    .option(
      '--into <name>',
      'create a claim or a Tenant of this name, and leave this one alone',
      namespaceName,
    )
    .option(
      '--delete-volumes',
      'with --yes: also agree to the deletion of volumes that are not in the snapshot',
    )
    .option(
      '--skip-safety-snapshot',
      'for a control plane that no longer starts; the restore cannot be undone',
    )
    .addOption(yes())
    .addOption(timeout().default(900_000, '15m'))
    .addHelpText(
      'after',
      LIMIT + examples('tenure tenant restore demo', 'tenure tenant restore payments/dev --into copy'),
    )
    .action(lazy(async () => (await import('./restore.js')).restore));
}
