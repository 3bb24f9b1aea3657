import { Refusal } from '../lib/errors.ts';
import type { Fact } from './fact.ts';
import { prerequisites } from './prerequisites.ts';
import { sh } from './shell.ts';
import { answerOf } from './unreadable.ts';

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

/** Whether there is no such daemon. It is read from the answer to `serviceEnabled`. */
export function serviceUnknown(name: string): Fact<boolean> {
  return { command: serviceEnabled(name).command, parse: ({ status }) => status === 2 };
}

export function serviceRunning(name: string): Fact<boolean> {
  const check = sh`rcctl check ${name}`;
  // A daemon of ours has an rc.d script only while it is wanted.
  const command = name.startsWith('ocpgw_') ? `${sh`[ -x ${`/etc/rc.d/${name}`} ]`} && ${check}` : check;
  return { command, parse: (output) => answerOf(`the state of ${name}`, check, output) };
}

/** rcctl says (ok) for a daemon that exits at once, and hides why: ask again, and quote the log. */
export function serviceCommand(action: 'start' | 'restart' | 'reload', name: string, force = false): string {
  const prepare = action === 'reload' ? '' : (prerequisites.get(name)?.provide ?? '');
  return (
    prepare +
    sh`rcctl ${force ? ['-f', action] : [action]} ${name} && rcctl check ${name} >/dev/null ||
	{ grep -hs ${name} /var/log/daemon | tail -n 3; exit 1; }`
  );
}

/**
 * For a restore, which must also bring back a daemon that a bad reload killed. unbound may still be reading
 * the bad file when the second reload comes, so give it a moment to die.
 */
export function reloadOrStartCommand(name: string, force: boolean): string {
  return (
    sh`if rcctl check ${name} >/dev/null; then
	rcctl reload ${name} || ! rcctl check ${name} >/dev/null || exit 1
	sleep 1
fi
` + serviceCommand('start', name, force)
  );
}

/** On a full disk rcctl leaves an empty copy of its file behind. */
export function settingCommand(action: 'enable' | 'disable', name: string): string {
  return sh`rcctl ${action} ${name} ||
	{ for copy in ${RC_CONF_LOCAL}.??????????; do [ -s "$copy" ] || rm -f "$copy"; done; exit 1; }`;
}

export function stopCommand(name: string): string {
  return sh`rcctl stop ${name}; if rcctl check ${name} >/dev/null; then exit 1; fi`;
}
