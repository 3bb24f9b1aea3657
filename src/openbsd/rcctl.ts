import { Refusal } from '../errors.ts';
import { type Fact, succeeds } from './fact.ts';
import { sh } from './shell.ts';

export const RC_CONF_LOCAL = '/etc/rc.conf.local';

export function serviceEnabled(name: string): Fact<boolean> {
  return {
    command: sh`rcctl get ${name} status`,
    parse({ status, stderr }) {
      if (status <= 1) return status === 0;
      throw new Refusal({ cause: stderr.trim(), fix: `install ${name}, or correct the task that names it` });
    },
  };
}

export function serviceRunning(name: string): Fact<boolean> {
  return succeeds(sh`rcctl check ${name}`);
}

/**
 * rc.d/unbound fetches a missing trust anchor by itself. But that takes 50 s without a route out, and
 * counts against rc.d's 30 s timeout, so fetch it first. unbound-anchor exits 1 when it makes the file.
 */
const FETCH_TRUST_ANCHOR = `key=/var/unbound/db/root.key
if [ ! -e $key ] && unbound-checkconf -f -o auto-trust-anchor-file | grep -qxF $key; then
	unbound-anchor || :
fi
`;

/** The seconds that starting a daemon may take, beyond what any step is given. */
export const startWait = (name: string) => (name === 'unbound' ? 60 : 0);

/** rcctl says (ok) for a daemon that exits at once, and hides why: ask again, and quote the log. */
export function serviceCommand(action: 'start' | 'restart' | 'reload', name: string, force = false): string {
  const act = (verb: string) => sh`rcctl ${force ? ['-f', verb] : [verb]} ${name}`;
  // A bad reload kills unbound, and the restore must then start it.
  const command = action === 'reload' ? `{ ${act(action)} || ${act('start')}; }` : act(action);
  const prepare = name === 'unbound' && action !== 'reload' ? FETCH_TRUST_ANCHOR : '';
  return `${prepare}${command} && ${sh`rcctl check ${name} >/dev/null ||
	{ grep -hs ${name} /var/log/daemon | tail -n 3; exit 1; }`}`;
}

/** On a full disk rcctl leaves an empty copy of its file behind. */
export function settingCommand(action: 'enable' | 'disable', name: string): string {
  return sh`rcctl ${action} ${name} ||
	{ for copy in ${RC_CONF_LOCAL}.??????????; do [ -s "$copy" ] || rm -f "$copy"; done; exit 1; }`;
}

export function stopCommand(name: string): string {
  return sh`rcctl stop ${name}; if rcctl check ${name} >/dev/null; then exit 1; fi`;
}
