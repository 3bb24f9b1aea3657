// What shows that we have set a gateway up, and the manifest that can be pieced together from it.
import { RECOVERY_ROLE } from '../../engine/language/playbook.ts';
import { moduleOf } from '../../engine/modules/index.ts';
import { resourceId, type Task } from '../../engine/modules/task.ts';
import type { Manifest } from '../../engine/plan/manifest.ts';
import type { Traces } from '../../features/feature.ts';
import { features } from '../../features/index.ts';
import { readBlock, removeBlock } from '../../openbsd/blocks.ts';
import { readHostnameIf } from '../../openbsd/config/hostname-if.ts';
import { isOurFile } from '../../openbsd/config/sources.ts';
import type { Fact, Facts } from '../../openbsd/fact.ts';
import { fileState, type FileState } from '../../openbsd/files.ts';
import { type Interface, interfaces } from '../../openbsd/ifconfig.ts';

const RECOVERY: Traces = { role: RECOVERY_ROLE, shared: ['/etc/rc.local'] };
const ALL = [RECOVERY, ...features.flatMap((feature) => feature.traces ?? [])];

/** The files that have a block of ours, and those of ours that no `destroy` leaves to the owner. */
export const traces: Fact<string[]> = {
  command: `grep -ls '^[[:space:]]*# BEGIN ocpgw' ${ALL.flatMap(({ shared = [] }) => shared).join(' ')}
grep -ls '^# Written by ocpgw-provision' ${ALL.flatMap(({ main }) => main ?? []).join(' ')}`,
  parse: ({ stdout }) => [...new Set(stdout.toString().match(/.+/g))],
};

/** These are ours if they say so, but alone they are no sign that anything is set up. */
const LESSER_FILES = ALL.flatMap(({ others = [] }) => others);

/** A later feature has the more exact name: carp's hostname.carpN is also one of the network's files. */
function roleOf(path: string): string {
  const fits = (pattern: string) =>
    pattern.includes('*') ? path.startsWith(pattern.split('*')[0]!) : path === pattern;
  return (
    ALL.findLast(({ shared = [], main = '', others = [] }) => [...shared, main, ...others].some(fits))
      ?.role ?? 'interfaces'
  );
}

/** What the last snapshot knows: the manifest before its run, and the steps of that run. */
export interface Evidence {
  earlier: Manifest;
  steps: string[];
}

const pathsOf = (facts: Facts) => [...facts.get(traces), ...LESSER_FILES];

export const rebuildFacts = (facts: Facts): Fact<unknown>[] => [interfaces, ...pathsOf(facts).map(fileState)];

function found(path: string, module: Task['module'], params: object, origin: unknown, keepIf?: string): Task {
  const role = roleOf(path);
  const task = { role, module, params: moduleOf({ module }).params.parse(params), origin, keepIf };
  const name = `Keep ${moduleOf({ module }).resource?.id(task.params)}`;
  return { ...task, name, handler: false, notify: [], tags: [], builtIn: true, reliedOn: false };
}

/** With no record of how the daemon was, it counts as ours. It is still kept if the owner's config uses it. */
function daemonTask(path: string, name: string, evidence: Evidence | undefined): Task {
  const already = (action: string) => evidence !== undefined && !evidence.steps.includes(`${action} ${name}`);
  const origin = { enabled: already('enable'), running: already('start') };
  return found(path, 'service', { name }, origin, `relies.${name}`);
}

function fileTasks(path: string, file: FileState, live: Interface[], evidence: Evidence | undefined): Task[] {
  const { mode, owner, group } = file;
  const pass = '<secret:carp-password>';
  const content = file.content.toString().replace(/^(vhid .* pass )\S+/m, `$1${pass}`);
  const tasks = [found(path, 'file', { path, content, mode, owner, group }, null)];
  const daemon = features.find((feature) => feature.runsDaemon && feature.traces?.main === path)?.name;
  if (daemon) tasks.push(daemonTask(path, daemon, evidence));

  const { name, carp, syncDevice } = live.find((each) => path === `/etc/hostname.${each.name}`) ?? {};
  const address = readHostnameIf(path, content)[0]?.address;
  if (syncDevice) tasks.push(found(path, 'pfsync', { device: syncDevice }, { existed: false }));
  if (carp && address) {
    const { device, vhid, advbase, advskew } = carp;
    tasks.push(found(path, 'carp', { name, device, vhid, advbase, advskew, pass, address }, null));
  }
  return tasks;
}

function aliasTasks(path: string, body: string, live: Interface[]): Task[] {
  return readHostnameIf(path, body).flatMap(({ address }) => {
    const holder = live.find(({ addresses }) => addresses.some((held) => held.address === address));
    return holder ? found(path, 'address', { interface: holder.name, address }, { existed: false }) : [];
  });
}

/** Without our block, a boot would leave each as the owner's lines set it, or else off. */
function sysctlTasks(path: string, body: string, owners: string): Task[] {
  const settings = (text: string) => [...text.matchAll(/^\s*([\w.]+)=(\w+)/gm)];
  return settings(body).map(([, name = '', value]) => {
    const origin = settings(owners).findLast(([, theirs]) => theirs === name)?.[2] ?? '0';
    return found(
      path,
      'sysctl',
      { name, value },
      origin,
      name.endsWith('.forwarding') ? 'relies.forwarding' : undefined,
    );
  });
}

function blockTasks(
  gateway: string,
  path: string,
  text: string,
  live: Interface[],
  evidence: Evidence | undefined,
): Task[] {
  const place = `${gateway}:${path}`;
  const blocks = [...text.matchAll(/^\s*# BEGIN ocpgw(?: (\S+))?\s*$/gm)].map(([, marker]) => ({
    place,
    marker,
  }));
  const owners = blocks.reduce((rest, block) => removeBlock(rest, block), text);
  // A daemon that has no file of ours is ours if our block is all of its configuration: it cannot run without that.
  const daemon = features.find(
    (feature) =>
      owners === '' && feature.runsDaemon && !feature.traces?.main && feature.traces?.shared?.includes(path),
  );
  return blocks.flatMap((block) => {
    const { marker } = block;
    const content = readBlock(text, block) ?? '';
    return [
      found(path, 'block', { path, marker, content }, { existed: owners !== '' }),
      ...(!marker && path.startsWith('/etc/hostname.') ? aliasTasks(path, content, live) : []),
      ...(!marker && path === '/etc/sysctl.conf' ? sysctlTasks(path, content, owners) : []),
      ...(daemon ? [daemonTask(path, daemon.name, evidence)] : []),
    ];
  });
}

/**
 * Enough of a manifest for an apply to start from: what is ours, and what was there before it came.
 * The apply replaces each of these tasks with the real one, or removes what the inventory does not have.
 */
export function rebuildManifest(gateway: string, facts: Facts, evidence: Evidence | undefined): Manifest {
  const live = facts.get(interfaces);
  const traced = pathsOf(facts).flatMap((path) => {
    const file = facts.get(fileState(path));
    if (!file) return [];
    return isOurFile(file.content.toString())
      ? fileTasks(path, file, live, evidence)
      : blockTasks(gateway, path, file.content.toString(), live, evidence);
  });
  const folder = found('/etc/ocpgw', 'directory', { path: '/etc/ocpgw' }, null);
  const tasks = new Map([folder, ...traced].map((task) => [resourceId(task), task]));
  // What an earlier manifest recorded is known, and not inferred.
  for (const task of evidence?.earlier.tasks.filter(resourceId) ?? []) {
    const params = tasks.get(resourceId(task))?.params ?? task.params;
    tasks.set(resourceId(task), { ...task, params });
  }
  return { history: evidence?.earlier.history ?? [], tasks: [...tasks.values()] };
}
