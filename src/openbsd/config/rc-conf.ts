import type { Sources, Span } from './sources.ts';

export type Settings = Map<string, Span & { value: string }>;

/** The `name=value` lines of rc.conf.local or sysctl.conf. The last one of a name wins. */
export function readSettings({ files }: Sources, path: string): Settings {
  const settings: Settings = new Map();
  for (const [index, text] of (files.get(path) ?? '').split('\n').entries()) {
    const [, name, value = ''] = /^\s*([\w.]+)\s*=([^#]*)/.exec(text) ?? [];
    const unquoted = value.trim().replace(/^(["'])(.*)\1$/, '$2');
    if (name) settings.set(name, { path, line: index + 1, last: index + 1, value: unquoted });
  }
  return settings;
}

/** The daemons that a stock /etc/rc.conf enables. */
const ON_BY_DEFAULT = 'cron dhcpleased ntpd pflogd resolvd slaacd smtpd sndiod sshd syslogd'.split(' ');

export function isEnabled(rc: Settings, daemon: string): boolean {
  const flags = rc.get(`${daemon}_flags`);
  return flags ? flags.value !== 'NO' : ON_BY_DEFAULT.includes(daemon);
}
