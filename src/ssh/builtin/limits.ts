// What the built-in client cannot do. A keyword that is not listed here calls for the system's ssh,
// so none is ignored by accident.
import { existsSync } from 'node:fs';
import { findKeys, keyType, knownName } from '../known-hosts.ts';
import { isOn, type Settings } from '../settings.ts';
import { allowed, ALGORITHMS, typeSigning } from './algorithms.ts';
import { agentKeyTypes, agentSocket, isPlainType, keyFiles, whyUnreadable } from './keys.ts';

const words = (text: string) => text.trim().split(/\s+/);

const IMPLEMENTED = words(`
  host hostname port user addressfamily bindaddress connecttimeout serveraliveinterval serveralivecountmax
  batchmode identityfile identitiesonly identityagent passwordauthentication kbdinteractiveauthentication
  userknownhostsfile globalknownhostsfile hostkeyalias hashknownhosts stricthostkeychecking
  ${Object.keys(ALGORITHMS).join(' ')}`);

/** These say nothing about how to reach a host, whom to trust, or how to log in. */
const IRRELEVANT = [
  // `ssh -G` has already acted on these.
  /^(canonical.*|tag|ignoreunknown)$/,
  // Neither transport lets these ride on its sessions.
  /forward|^(tunnel.*|gatewayports|permitremoteopen|streamlocal.*|xauthlocation|(permit)?localcommand)$/,
  /^(remotecommand|requesttty|sessiontype|stdinnull|forkafterauthentication|(send|set)env|channeltimeout)$/,
  /^(escapechar|enableescapecommandline|obscurekeystroketiming|addkeystoagent|updatehostkeys)$/,
  /^(control(master|path|persist)|nohostauthenticationforlocalhost)$/,
  // These are about display and tuning.
  /^(log(level|verbose)|syslogfacility|visualhostkey|fingerprinthash|warnweakcrypto|compression|ipqos|tcpkeepalive)$/,
  // These count only together with a key or a keyword that calls for the system's ssh anyway.
  /^(securitykeyprovider|casignaturealgorithms|hostbased(acceptedalgorithms|keytypes)|gssapikexalgorithms)$/,
  // Debian and Fedora turn this on for every host, but OpenBSD's sshd has no GSSAPI.
  /^gssapi(authentication|delegatecredentials)$/,
];

/** `ssh -G` prints defaults as if they were set. Those that are not listed are no, false or none. */
const DEFAULTS: Record<string, RegExp> = {
  pubkeyauthentication: /^(yes|true)$/,
  connectionattempts: /^1$/,
  numberofpasswordprompts: /^3$/,
  requiredrsasize: /^1024$/,
  rekeylimit: /^0 0$/,
};

/** The reason why this host needs the system's ssh, if it does. */
export async function whyNotBuiltin(settings: Settings): Promise<string | undefined> {
  return unusualOption(settings) ?? unusualHostKey(settings) ?? (await unusualIdentity(settings));
}

function unusualOption(settings: Settings): string | undefined {
  for (const [keyword, [value = ''] = []] of Object.entries(settings.options)) {
    if (IMPLEMENTED.includes(keyword) || IRRELEVANT.some((pattern) => pattern.test(keyword))) continue;
    if (!(DEFAULTS[keyword] ?? /^(no|false|none)$/).test(value)) return `ssh_config sets ${keyword}`;
  }
  const keywords = Object.keys(ALGORITHMS) as (keyof typeof ALGORITHMS)[];
  const narrow = keywords.find((keyword) => allowed(settings, keyword).length === 0);
  return narrow && `${narrow} in ssh_config allows nothing that the built-in client has`;
}

function unusualHostKey(settings: Settings): string | undefined {
  // ssh prints these lists without quotes, so a word that is not a whole path may be part of a name with a space.
  for (const keyword of ['userknownhostsfile', 'globalknownhostsfile']) {
    const paths = words(settings.options[keyword]?.[0] ?? 'none');
    if (!paths.every((path) => /^(none$|~?\/[^%$]*$)/.test(path)))
      return `only ssh can read the paths in ${keyword}`;
  }
  const entries = findKeys(settings, knownName(settings));
  const certified = [...entries, ...findKeys(settings, settings.hostName)];
  if (certified.some(({ marker }) => marker === '@cert-authority'))
    return 'known_hosts has a @cert-authority for it';
  const types = entries.filter(({ marker }) => !marker).map(({ key }) => keyType(key));
  const ours = allowed(settings, 'hostkeyalgorithms').map(typeSigning);
  if (types.length > 0 && !types.some((type) => ours.includes(type)))
    return `its host key is of type ${types[0]}`;
  return undefined;
}

async function unusualIdentity(settings: Settings): Promise<string | undefined> {
  const { named, defaults } = keyFiles(settings);
  for (const path of [...named, ...defaults]) {
    if (/^~|%|\$\{/.test(path)) return `only ssh can expand ${path}`;
    const certificate = [`${path}-cert.pub`, `${path}-cert`].find(existsSync);
    const reason = certificate ? `${certificate} is a certificate` : whyUnreadable(path);
    if (reason) return reason;
  }
  const socket = isOn(settings, 'identitiesonly') ? undefined : agentSocket(settings);
  const type = socket && (await agentKeyTypes(socket)).find((one) => !isPlainType(one));
  return type && `the agent holds a key of type ${type}`;
}
