// Finds and merges kubeconfigs as kubectl does. The client library lets the last file win, and takes a missing file
// or a repeated name for an error.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { parse } from 'yaml';
import { messageOf, Refusal } from '../../lib/errors.ts';

const FIX = 'name a kubeconfig and one of its contexts under the cluster\'s "sync"; see docs/sync.md';

interface Entry {
  name?: string;
  context?: { cluster?: string; user?: string };
  user?: { token?: string; tokenFile?: string; exec?: { command?: string } };
}
type Section = 'contexts' | 'clusters' | 'users';
type Document = Partial<Record<Section, Entry[] | null>> & { 'current-context'?: string };

function inFile<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    // Below its first line, a YAML error quotes the file, tokens and all.
    throw new Refusal({ place, cause: messageOf(error).split('\n')[0]!, fix: FIX });
  }
}

function read(path: string) {
  const options = { logLevel: 'error', uniqueKeys: false, merge: true } as const;
  return { path, data: inFile(path, () => (parse(readFileSync(path, 'utf8'), options) ?? {}) as Document) };
}

/** The client library knows neither `tokenFile`, which outranks `token`, nor where a plugin's relative path starts. */
function resolveUser({ user }: Entry, folder: string): void {
  if (user?.tokenFile) user.token = readFileSync(resolve(folder, user.tokenFile), 'utf8').trim();
  if (user?.exec?.command?.includes('/')) user.exec.command = resolve(folder, user.exec.command);
}

/** The first file to set the current context, or to define a name, wins. A name's entry is taken whole. */
function merged(paths: string[], wanted: string | undefined): KubeConfig {
  const files = paths.map(read);
  const config = new KubeConfig();

  /** Entries that are not used may be incomplete, so only this one is loaded. Its paths start at its own file. */
  function take(section: Section, name: string | undefined): Entry | undefined {
    for (const { path, data } of name ? files : []) {
      const entry = inFile(path, () => data[section]?.find((each) => each.name === name));
      if (!entry) continue;
      inFile(path, () => resolveUser(entry, dirname(path)));
      const part = new KubeConfig();
      inFile(path, () => part.loadFromString(JSON.stringify({ [section]: [entry] })));
      part.makePathsAbsolute(dirname(path));
      config.mergeConfig(part);
      return entry;
    }
    return undefined;
  }

  const name = wanted ?? files.map(({ data }) => data['current-context']).find(Boolean);
  const { cluster, user } = take('contexts', name)?.context ?? {};
  take('clusters', cluster);
  take('users', user);
  config.setCurrentContext(name ?? '');
  return config;
}

/** With no `file`: the files of $KUBECONFIG that exist, or ~/.kube/config, or a pod's own service account. */
export function loadKubeconfig(file: string | undefined, context: string | undefined): KubeConfig {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  const usual = KUBECONFIG ? KUBECONFIG.split(delimiter) : [join(homedir(), '.kube/config')];
  const paths = file ? [file] : usual.filter((path) => existsSync(path));
  const config = merged(paths, context);
  if (paths.length === 0 && !context && KUBERNETES_SERVICE_HOST) config.loadFromCluster();
  if (config.getCurrentCluster()) return config;
  const name = config.getCurrentContext();
  const missing = name && !config.getContextObject(name);
  throw new Refusal({
    place: file ?? (KUBECONFIG || '~/.kube/config'),
    cause: missing ? `has no context "${name}"` : 'names no cluster',
    fix: FIX,
  });
}
