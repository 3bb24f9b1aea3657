// What the scripts that use the lab do first.
import { spawn, spawnSync } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { UNSHARE } from '../test/lab/launch.js';
import { hasApt, installDebian, installNpm, LAB_PACKAGES, ROOT, run } from './packages.js';

const modified = (path) => statSync(ROOT + path, { throwIfNoEntry: false })?.mtimeMs;

export function buildIfStale() {
  const sources = readdirSync(`${ROOT}src`, { recursive: true }).map((name) => `src/${name}`);
  const built = modified('dist/main.js') ?? 0;
  if ([...sources, 'package-lock.json', 'scripts/build.js'].some((path) => modified(path) > built))
    run(process.execPath, 'scripts/build.js');
}

/** Keeps sudo's permission fresh, as labs that start later cannot ask for a password. */
function gainRoot() {
  if (process.getuid() === 0) return [];
  console.error('The lab makes network namespaces, for which it needs sudo.');
  if (
    spawnSync('sudo', ['-n', 'true']).status !== 0 &&
    spawnSync('sudo', ['-v'], { stdio: 'inherit' }).status !== 0
  )
    return undefined;
  setInterval(() => spawn('sudo', ['-nv'], { stdio: 'ignore' }), 60_000).unref();
  return ['sudo', '-n'];
}

/** Installs what is missing. Returns why no lab can run on this machine, or nothing when one can. */
export function prepareLab(packages = LAB_PACKAGES) {
  installNpm();
  if (process.platform !== 'linux' || !hasApt()) return 'the lab needs Debian or Ubuntu';
  const sudo = gainRoot();
  if (!sudo) return 'the lab needs root or sudo';
  installDebian(packages);
  const [command, ...args] = [...sudo, ...UNSHARE, 'true'];
  const { status, stderr } = spawnSync(command, args);
  if (status !== 0) return `this machine does not allow namespaces (${String(stderr).trim()})`;
}

/** For a script that is nothing without a lab. */
export function requireLab(packages) {
  const obstacle = prepareLab(packages);
  if (obstacle) {
    console.error(`Cannot start: ${obstacle}.`);
    process.exit(1);
  }
  buildIfStale();
}
