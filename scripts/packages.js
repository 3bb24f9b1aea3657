// Installs what a script needs and the machine lacks. It uses only Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

export const LAB_PACKAGES =
  `bind9-dnsutils bind9-host busybox conntrack conntrackd curl iproute2 iputils-ping mksh netcat-openbsd
  nftables opendoas openssh-client openssh-server openssl original-awk perl procps rdate unbound`.split(
    /\s+/,
  );
export const TEST_PACKAGES = [...LAB_PACKAGES, 'openbgpd', 'prometheus', 'shellcheck', 'tmux'];

/** Runs a command in the checkout with its output on stderr, and ends this process if it fails. */
export function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { cwd: ROOT, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`${command} failed${error ? `: ${error.message}` : ''}`);
  process.exit(status ?? 1);
}

export function installNpm() {
  const installed = statSync(`${ROOT}node_modules/.package-lock.json`, { throwIfNoEntry: false });
  if (installed?.mtimeMs >= statSync(`${ROOT}package-lock.json`).mtimeMs) return;
  if (installed && spawnSync('npm', ['ls', '--include=dev'], { cwd: ROOT }).status === 0) return;
  console.error('Installing the npm packages.');
  run('npm', 'ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund');
}

export function missingDebian(packages) {
  const query = spawnSync('dpkg-query', ['-Wf', '${db:Status-Status} ${Package}\n', ...packages]);
  const lines = String(query.stdout).split('\n');
  return packages.filter((name) => !lines.includes(`installed ${name}`));
}

export const hasApt = () => existsSync('/usr/bin/apt-get');

// The packages' daemons are for the lab, so none is started now or at the next boot. A mount namespace
// would be neater than a policy file, but a container may not allow one.
const APT_INSTALL = `set -e
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
	trap 'rm -f $policy' EXIT
	trap 'exit 1' HUP INT TERM
	printf '#!/bin/sh\\nexit 101\\n' >$policy
	chmod +x $policy
fi
units() { ls /etc/systemd/system/*.wants 2>/dev/null | grep -E '\\.(service|socket|timer)$' || :; }
before=$(units)
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
apt-get -qq update
apt-get -qq install --no-install-recommends "$@"
[ -d /run/systemd/system ] || exit 0
for unit in $(units); do
	echo "$before" | grep -qxF "$unit" || systemctl --quiet disable "$unit"
done
`;

/** Does nothing on a system without apt. */
export function installDebian(packages) {
  const missing = hasApt() ? missingDebian(packages) : [];
  if (missing.length === 0) return;
  const sudo = process.getuid() === 0 ? [] : ['sudo'];
  console.error(
    `Installing with ${[...sudo, 'apt-get'].join(' ')}, and starting no service: ${missing.join(' ')}`,
  );
  run(...sudo, 'sh', '-c', APT_INSTALL, 'install', ...missing);
}
