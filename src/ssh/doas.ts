import type { Problem } from '../lib/errors.ts';

export function rootShellCommand(user: string): string {
  return user === 'root' ? 'sh' : 'doas -n sh';
}

/** Why no root shell started, judging by what the attempt printed. */
export function noRootShell(user: string, output: string): Problem {
  const detail = output.trim().split('\n').slice(-5).join('\n');
  const rule = `permit nopass ${user} as root`;
  const addRule = `as root on the gateway, make this the last line of /etc/doas.conf:\n${rule}`;
  const [complaint = ''] = /^doas: .*/m.exec(output) ?? [];

  if (/\bdoas: (command |inaccessible or )?not found|(not found|unknown command): doas/i.test(output)) {
    return {
      cause: 'there is no doas here, so this is probably not an OpenBSD host',
      detail,
      fix: "check the gateway's host in the inventory",
    };
  }
  if (/writable by|not owned by root/.test(complaint)) {
    return {
      cause: 'doas does not trust /etc/doas.conf',
      detail,
      fix: `as root on the gateway, run \`chown root:wheel /etc/doas.conf; chmod 600 /etc/doas.conf\`; its last line should be:\n${rule}`,
    };
  }
  if (/not enabled/.test(complaint)) return { cause: 'doas is not enabled', detail, fix: addRule };
  if (/not permitted/.test(complaint)) return { cause: `doas has no rule for ${user}`, detail, fix: addRule };
  if (/Auth\w+ (required|failed)|tty is required/.test(complaint)) {
    return {
      cause: `doas wants a password from ${user}, and takes one only from a terminal`,
      detail,
      fix: addRule,
    };
  }
  if (complaint) {
    return { cause: 'doas failed', detail, fix: `check it with \`doas -C /etc/doas.conf\`; ${addRule}` };
  }
  return {
    cause: `${user} logged in, but no shell started`,
    detail,
    fix: "check the account's login shell, and that neither its key nor sshd_config forces a command",
  };
}
