/** The commands that inspect or change a cluster. Each is loaded on demand, so that `--help` is fast. */
import { Option, type Command } from 'commander';
import { examples, reason, timeout, valuesOption, yes, type Lazy } from './command-parts.js';
import {
  grouping,
  longDuration,
  namespaceName,
  oneOf,
  positiveInteger,
  uid,
  type GlobalOptions,
} from './options.js';
import { addRolloutCommands } from './rollout/commands.js';
import { addSnapshotCommands } from './snapshot/commands.js';

const SUBJECT =
  'tenant/<name>, claim/<namespace>/<name>, rollout/<name>, snapshot/<namespace>/<name>, restore/<namespace>/<name>, plane/<project>/<cluster>, plane/dp-<uid>, grant/<project>/<name>, service/<project>/<name>, binding/<project>/<name>, operation/<project>/<name> or disposition/<name>';
const PLANE = '<project>/<cluster>, or dp-<uid>';

function addGlobalOptions(program: Command): void {
  const notSandbox = (option: Option) => option.conflicts(['sandbox', 'sandboxDir']);
  program
    .addOption(
      notSandbox(
        new Option('--kubeconfig <file>', 'the kubeconfig to use; by default KUBECONFIG, or ~/.kube/config'),
      ),
    )
    .addOption(notSandbox(new Option('--context <name>', "the kubeconfig's context to use")))
    .option('-n, --namespace <project>', 'the Project of a name that has none', namespaceName)
    .option('-o, --output <format>', 'json or yaml', oneOf('json', 'yaml'))
    .option('--sandbox', 'use the sandbox that runs in .sandbox, here or in a folder above')
    .option('--sandbox-dir <folder>', 'use the sandbox that runs in this folder')
    .option(
      '--tenure-namespace <name>',
      "the namespace of Tenure's Deployment, if it is not found",
      namespaceName,
    )
    .option('--temporal-address <host:port>', "by default TEMPORAL_ADDRESS, or the worker's")
    .option('--temporal-ui <url>', 'for links; by default TENURE_TEMPORAL_UI');
}

function addInspectionCommands(program: Command, lazy: Lazy): void {
  program
    .command('status')
    .description('the fleet on one screen: what needs attention, then coming deadlines')
    .option('-w, --watch', 'keep it current, until Ctrl-C')
    .option('--all', 'show every row, and every message whole')
    .addHelpText('after', examples('tenure status --watch', 'tenure status -n acme -o json'))
    .action(lazy(async () => (await import('./status.js')).status));

  program
    .command('why')
    .description('what something waits for, each rule, its next deadline, and the command that unblocks it')
    .argument('<kind/name...>', SUBJECT)
    .addHelpText(
      'after',
      examples('tenure why tenant/demo', 'tenure why plane/acme/prod', 'tenure why service/orders -n acme'),
    )
    .action(lazy(async () => (await import('./why.js')).why));

  program
    .command('history')
    .description('a timeline from Temporal, with who did what, and a link to the UI')
    .argument('<kind/name...>', SUBJECT)
    .option('--runs <count>', "how many of the workflow's latest runs to read", positiveInteger, 20)
    .addHelpText('after', examples('tenure history plane/acme/prod', 'tenure history tenant/demo -o yaml'))
    .action(lazy(async () => (await import('./history.js')).history));

  program
    .command('usage')
    .description('quota, use, and tenants awake and asleep, added up by owner, class or label')
    .addOption(
      new Option('--by <key>', 'owner, class, tenant or label:<key>').argParser(grouping).default('owner'),
    )
    .option('--csv', 'write CSV, in cores and bytes')
    .addHelpText('after', examples('tenure usage --by class', 'tenure usage --by label:cost-center --csv'))
    .action(lazy(async () => (await import('./usage.js')).usage));

  program
    .command('doctor')
    .description('check the installation and its dependencies, or a cluster before Tenure is installed')
    .addOption(valuesOption('the values that you mean to install with'))
    .addHelpText(
      'after',
      examples(
        'tenure doctor',
        'tenure doctor --context production --temporal-address localhost:7233',
        'tenure doctor --context new-cluster --values values.yaml',
      ),
    )
    .action(lazy(async () => (await import('./doctor/index.js')).doctor));
}

function addPlaneActions(program: Command, lazy: Lazy): void {
  const plane = program
    .command('plane')
    .description("give or withdraw a cluster's consent, and act on its plane")
    .addHelpText('after', examples('tenure plane grant acme/prod', 'tenure plane reinstate acme/prod'));
  const action = (name: string, description: string, example: string, ...options: Option[]) =>
    [...options, timeout()]
      .reduce((command, option) => command.addOption(option), plane.command(name))
      .description(description)
      .argument('<plane>', PLANE)
      .addHelpText('after', examples(`tenure plane ${name} ${example}`));

  const kind = () =>
    new Option(
      '--kind <kind>',
      "KdcCluster or Tenant; by default, whichever of the Project's has the name",
    ).argParser(oneOf('KdcCluster', 'Tenant'));
  const families = new Option(
    '--families <names>',
    'comma-separated service families; by default, those in the annotation',
  );
  action(
    'grant',
    'opt a cluster in and give its grant, after showing the disclosure',
    'acme/prod --families postgresql',
    families,
    kind(),
    new Option(
      '--uid <uid>',
      'the UID of a Tenant that you may not read, and whose owner opts it in',
    ).argParser(uid),
    yes(),
  ).action(lazy(async () => (await import('./consent.js')).grant));
  action(
    'revoke',
    "delete a cluster's grant, which starts the revocation grace",
    'acme/prod',
    new Option('--reason <text>', 'why, for the history'),
    kind(),
    yes(),
  ).action(lazy(async () => (await import('./consent.js')).revoke));
  action('reinstate', 'wait for a Revoking plane to return, or say why it cannot', 'acme/prod').action(
    lazy(async () => (await import('./plane.js')).reinstate),
  );
  action(
    'declare-lost',
    "end a registration from the hub's side",
    "acme/prod --reason 'the site is closed'",
    reason(),
    yes(),
  ).action(lazy(async () => (await import('./plane.js')).declareLost));
  action(
    'abandon-release',
    'give up a remote release that can never finish',
    "acme/prod --reason 'it is not coming back'",
    reason(),
    yes(),
  ).action(lazy(async () => (await import('./plane.js')).abandonRelease));
}

function addDispositionActions(program: Command, lazy: Lazy): void {
  const resolveExample = examples(
    "tenure disposition resolve disp-1a2b --as ConfirmedDestroyed --reason 'the disks were wiped'",
  );
  program
    .command('disposition')
    .description('resolve what happened to an instance')
    .addHelpText('after', resolveExample)
    .command('resolve')
    .description('free what a Retained or RemoteOutcomeUnknown disposition holds')
    .argument('<name>', 'the ServiceDisposition')
    .requiredOption(
      '--as <kind>',
      'ConfirmedDestroyed, or AcceptedUnresolved if the data may still exist',
      oneOf('ConfirmedDestroyed', 'AcceptedUnresolved'),
    )
    .addOption(reason())
    .addOption(yes())
    .addOption(timeout())
    .addHelpText('after', resolveExample)
    .action(lazy(async () => (await import('./disposition.js')).resolve));
}

function addTenantActions(program: Command, lazy: Lazy): void {
  const tenant = program
    .command('tenant')
    .description(
      'log in to a tenant, get its kubeconfig, put it to sleep, wake it, postpone its expiry, take and restore snapshots, or adopt what an earlier one has left',
    )
    .addHelpText('after', examples('tenure tenant kubeconfig demo', 'tenure tenant sleep demo'));
  const action = (name: string, description: string, example = 'demo') =>
    tenant
      .command(name)
      .description(description)
      .argument('<name>', 'the Tenant, or a claim as <namespace>/<name>')
      .addOption(timeout())
      // These never ask. They accept the flag so that a script can pass it to every action.
      .addOption(yes().hideHelp())
      .addHelpText('after', examples(`tenure tenant ${name} ${example}`));

  const file = () => new Option('--file <path>', 'write it to this new file, which only you can read');
  const server = () =>
    new Option('--server <url>', "the cluster's address, where you reach it by another than its own");
  action(
    'login',
    'print a kubeconfig that acts as you, with your role as a member',
    'payments/dev --file dev.kubeconfig',
  )
    .addOption(file())
    .addOption(server())
    .action(lazy(async () => (await import('./login.js')).login));
  tenant
    .command('credential', { hidden: true })
    .description('the credential plugin that a kubeconfig from login runs')
    .argument('<name>', 'the Tenant')
    .addOption(timeout().default(30_000))
    .addOption(server())
    .action(lazy(async () => (await import('./login.js')).credential));
  action(
    'kubeconfig',
    "print an administrator's kubeconfig, once the tenant has one",
    'demo --file demo.kubeconfig',
  )
    .addOption(file())
    .option('--in-cluster', "for a claim: keep the address that works from the host cluster's pods")
    .action(lazy(async () => (await import('./kubeconfig.js')).kubeconfig));
  action('sleep', 'stop its control plane and its pods, and keep its volumes').action(
    lazy(async () => (await import('./tenant.js')).sleep),
  );
  action('wake', 'start it again, also against its schedule').action(
    lazy(async () => (await import('./tenant.js')).wake),
  );
  action('extend', 'postpone its expiry, and wake it if it has expired', 'demo 7d')
    .argument('<duration>', 'how much more time it gets', longDuration)
    .action(lazy(async () => (await import('./tenant.js')).extend));
  addSnapshotCommands(tenant, lazy);
  tenant
    .command('adopt')
    .description('hand a Tenant what an earlier one of its name has left, as after a restore with new UIDs')
    .argument('[name]', 'the Tenant')
    .option('--all', 'every Tenant')
    .addOption(yes())
    .addHelpText('after', examples('tenure tenant adopt demo', 'tenure tenant adopt --all'))
    .action(lazy(async () => (await import('./adopt.js')).adopt));
}

export function addClusterCommands(program: Command): void {
  const lazy: Lazy =
    (load) =>
    async (...args) => {
      // A reader such as `head` may have closed the pipe.
      process.stdout.on('error', () => process.exit());
      const { Session } = await import('./session.js');
      const session = await Session.open(program.opts<GlobalOptions>());
      process.exitCode = await (await load())(session, ...args);
    };
  addGlobalOptions(program);
  addInspectionCommands(program, lazy);
  addPlaneActions(program, lazy);
  addDispositionActions(program, lazy);
  addTenantActions(program, lazy);
  addRolloutCommands(program, lazy);
}
