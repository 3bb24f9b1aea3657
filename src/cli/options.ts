// Flags that several commands take.
export interface Option {
  flags: string;
  help: string;
  /** Makes the value a whole number within these bounds. */
  range?: [number, number];
  /** It may be given several times, and its value is a list. */
  repeats?: boolean;
}

export const json: Option = { flags: '--json', help: 'print one JSON document' };
export const verbose: Option = { flags: '-v, --verbose', help: 'trace the remote commands' };
export const limit: Option = { flags: '-l, --limit <name>', help: 'only this gateway of a pair' };
export const yes: Option = { flags: '-y, --yes', help: 'do not ask' };
export const forcePf: Option = {
  flags: '--force-pf',
  help: 'load pf.conf even if it has edits that were never loaded',
};
export const force: Option = {
  flags: '--force',
  help: "even if a serving address goes down, or a colleague's change is undone",
};
export const dryRun: Option = { flags: '-n, --dry-run', help: 'only show what would change' };
export const forget: Option = {
  flags: '--forget <name>',
  help: 'go on without a peer that is gone for good',
};

export const revertAfter: Option = {
  flags: '--revert-after <seconds>',
  help: 'the gateway reverts when cut off for this long (default: 60)',
  range: [5, 3600],
};

export const connecting = [limit, json, verbose];
export const changing = [yes, revertAfter, forcePf, ...connecting];

export const templates: Option = {
  flags: '--templates <dir>',
  help: 'template overrides (default: templates/ beside the inventory)',
};

const variable: Option = {
  flags: '--var <name=value>',
  help: "set a variable, over the inventory's; may be repeated",
  repeats: true,
};

export const play: Option[] = [
  { flags: '--playbook <file>', help: "run this playbook once, instead of the inventory's" },
  { flags: '-t, --tags <tags>', help: 'only the tasks with one of these tags, such as pf,relayd' },
  variable,
  templates,
];

export const takingOver: Option[] = [
  { flags: '--adopt', help: 'take over a setup made by hand, or one whose manifest is lost' },
  { flags: '--replace', help: 'accept an inventory that shares no cluster with the gateway' },
  forget,
];

export const cluster: Option = { flags: '--cluster <name>', help: 'only this cluster of several' };

export const maintaining = [cluster, yes, revertAfter, templates, ...connecting];
