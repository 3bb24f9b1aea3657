// Every command, as data. Its code is loaded only when it runs, so that --help and each command start quickly.
import * as flag from './options.ts';

export interface Command {
  /** Two words make a subcommand. */
  name: string;
  args: string;
  help: string;
  example: string;
  options: flag.Option[];
  /** `run` returns the exit status, or nothing for 0. */
  load(): Promise<{ run(args: string[], flags: never): unknown }>;
}

export const commands: Command[] = [
  {
    name: 'wizard',
    args: '[inventory]',
    help: 'make or change an inventory by answering questions',
    example: 'wizard --from install-config.yaml',
    options: [{ flags: '--from <file...>', help: 'start from the files that import reads' }],
    load: () => import('./commands/wizard.ts'),
  },
  {
    name: 'import',
    args: '<file...>',
    help: "make an inventory from install-config.yaml, agent-config.yaml or oc's nodes",
    example: 'import install-config.yaml agent-config.yaml --gateway admin@192.0.2.1 --interface igc1',
    options: [
      { flags: '-o, --out <file>', help: 'write it to a new file, and not to standard output' },
      { flags: '--gateway <host>', help: 'the gateway, as [USER@]HOST[:PORT]' },
      { flags: '--interface <name>', help: 'its interface on the cluster network' },
      { flags: '--gateway-address <address>', help: 'its address there, if that is not HOST' },
      { flags: '--name <name>', help: "the cluster's name" },
      { flags: '--base-domain <domain>', help: "the cluster's base domain" },
      { flags: '--network <cidr>', help: "the nodes' network" },
      { flags: '--api-vip <address>', help: 'the address for api and api-int' },
      { flags: '--ingress-vip <address>', help: 'the address for *.apps' },
      { flags: '--bootstrap <address>', help: 'the bootstrap host' },
      { flags: '--control-plane <nodes>', help: 'addresses, ranges (192.0.2.71-73) or NAME=ADDRESS' },
      { flags: '--workers <nodes>', help: 'likewise' },
    ],
    load: () => import('./commands/import.ts'),
  },
  {
    name: 'validate',
    args: '[inventory]',
    help: 'check an inventory, without connecting',
    example: 'validate inventory.yaml',
    options: [...flag.recipe, flag.json],
    load: () => import('./commands/validate.ts'),
  },
  {
    name: 'render',
    args: '[inventory]',
    help: 'show the files for a stock gateway, without connecting',
    example: 'render --out rendered',
    options: [
      { flags: '-o, --out <dir>', help: 'write them to DIR/GATEWAY/PATH' },
      ...flag.recipe,
      flag.limit,
      flag.json,
    ],
    load: () => import('./commands/render.ts'),
  },
  {
    name: 'plan',
    args: '[inventory]',
    help: 'show what apply would change',
    example: 'plan --check',
    options: [
      { flags: '--check', help: 'exit 2 if there are changes' },
      ...flag.recipe,
      ...flag.takingOver,
      flag.forcePf,
      ...flag.connecting,
    ],
    load: () => import('./commands/plan.ts'),
  },
  {
    name: 'apply',
    args: '[inventory]',
    help: 'make the gateways match the inventory',
    example: 'apply inventory.yaml',
    options: [...flag.recipe, ...flag.takingOver, ...flag.changing],
    load: () => import('./commands/apply.ts'),
  },
  {
    name: 'rollback',
    args: '[inventory]',
    help: 'undo the last apply that is not undone yet',
    example: 'rollback --to 20260131-093000-4k7f',
    options: [{ flags: '--to <id>', help: 'go back to before this run' }, flag.forget, ...flag.changing],
    load: () => import('./commands/rollback.ts'),
  },
  {
    name: 'snapshots',
    args: '[inventory]',
    help: 'list the runs that rollback can go back to',
    example: 'snapshots --json',
    options: flag.connecting,
    load: () => import('./commands/snapshots.ts'),
  },
  {
    name: 'destroy',
    args: '[inventory]',
    help: 'remove all that the tool added, and nothing else',
    example: 'destroy --limit gw2',
    options: flag.changing,
    load: () => import('./commands/destroy.ts'),
  },
  {
    name: 'failover',
    args: '[inventory]',
    help: "move a pair's VIPs to the other gateway, for maintenance",
    example: 'failover --to gw2',
    options: [
      { flags: '--to <name>', help: 'the gateway to move them to (default: the backup)' },
      { flags: '--restore', help: 'move them back' },
      flag.yes,
      flag.json,
      flag.verbose,
    ],
    load: () => import('./commands/failover.ts'),
  },
  {
    name: 'completion',
    args: '<shell>',
    help: 'print completions for bash, zsh, fish or ksh',
    example: 'completion bash >>~/.bashrc',
    options: [],
    load: () => import('./commands/completion.ts'),
  },
];
