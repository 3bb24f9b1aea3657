import { featureFiles } from '../../src/features/index.ts';
import { pfExpansion } from '../../src/features/pf/expansion.ts';
import { systemFiles } from '../../src/openbsd/config/sources.ts';
import { Facts } from '../../src/openbsd/fact.ts';
import { ownerOf, survey, surveyFacts } from '../../src/operations/apply/survey.ts';
import { printed } from '../openbsd/capture.ts';
import { labExpansion } from './expansion.ts';

export const PF = '/etc/pf.conf';
export const RELAYD = '/etc/relayd.conf';
export const UNBOUND = '/var/unbound/etc/unbound.conf';
export const HOSTNAME = '/etc/hostname.igc1';
export const RC = '/etc/rc.conf.local';

export const stock = {
  [PF]: `set skip on lo
block return
pass
block return in on ! lo0 proto tcp to port 6000:6010
block return out log proto {tcp udp} user _pbuild
`,
  [UNBOUND]: `server:
\tinterface: 127.0.0.1
\tinterface: ::1
\taccess-control: 0.0.0.0/0 refuse
\taccess-control: 127.0.0.0/8 allow
\taccess-control: ::0/0 refuse
\taccess-control: ::1 allow
remote-control:
\tcontrol-interface: /var/run/unbound.sock
`,
  [HOSTNAME]: 'inet 192.0.2.1 255.255.255.0\n',
};

export const alias = (address) => `\tinet ${address} netmask 0xffffffff\n`;

/** The facts of a stock gateway with these files laid over it. `ifconfig` continues the lines of igc1. */
export function gateway(files = {}, { ifconfig = '', outputs = [] } = {}) {
  const facts = new Facts();
  for (const { command } of surveyFacts) facts.record(command, printed('', 1));
  facts.record('uname -sr', printed('OpenBSD 7.7\n'));
  facts.record('pfctl -si', printed('Status: Enabled for 0 days 00:01:02\n'));
  facts.record('pfctl -v -s Interfaces', printed('all\nlo0 (skip)\n'));
  facts.record(
    'ifconfig -A',
    printed(`lo0: flags=2008049<UP,LOOPBACK> mtu 32768
\tgroups: lo
\tinet 127.0.0.1 netmask 0xff000000
igc0: flags=8843<UP,BROADCAST> mtu 1500
\tlladdr 00:00:5e:00:53:a0
\tgroups: egress
\tinet 198.51.100.1 netmask 0xffffff00 broadcast 198.51.100.255
igc1: flags=8843<UP,BROADCAST> mtu 1500
\tlladdr 00:00:5e:00:53:a1
\tgroups: lan
\tinet 192.0.2.1 netmask 0xffffff00 broadcast 192.0.2.255
${ifconfig}`),
  );
  const records = Object.entries({ ...stock, ...files }).map(([path, text]) => `\x01pf ${path}\n${text}`);
  for (const { command } of [systemFiles, ...featureFiles]) facts.record(command, printed(records.join('')));
  facts.record(pfExpansion.command, labExpansion({ ...stock, ...files }));
  for (const [{ command }, output] of outputs) facts.record(command, output);
  return facts;
}

/** The survey of a gateway, with each feature's part under its name. */
export const flat = ({ features, ...rest }) => ({ ...features, ...rest });
export const surveyOf = (facts) => flat(survey(ownerOf(facts)));
