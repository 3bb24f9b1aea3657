// The command line of a login by the system's ssh. What it does not mention is left to the user's ssh_config.
import { sh } from '../../openbsd/shell.ts';
import { findKeys, knownName } from '../known-hosts.ts';
import { literal, type Settings } from '../settings.ts';

/** Each is passed only if `ssh -G` has printed its keyword, since an older ssh refuses one that it does not know. */
const OVERRIDES = {
  // Nothing of the user's may ride on our connection, end it, or outlive it.
  ClearAllForwardings: 'yes',
  ForwardAgent: 'no',
  ForwardX11: 'no',
  Tunnel: 'no',
  PermitLocalCommand: 'no',
  ForkAfterAuthentication: 'no',
  StdinNull: 'no',
  ControlPersist: 'no',
  ChannelTimeout: 'none',
  AddKeysToAgent: 'no',
  // Every host key is checked, and later connections are shown the same one.
  NoHostAuthenticationForLocalhost: 'no',
  UpdateHostKeys: 'no',
  // The log tells us the host key, and why a login failed.
  LogLevel: 'DEBUG1',
  LogVerbose: 'none',
  FingerprintHash: 'sha256',
};

/** A master that runs no command and listens at `socket`. Without `passwords`, it tries keys only. */
export function masterArguments(settings: Settings, socket: string, passwords: boolean): string[] {
  return ['-N', '-S', literal(socket), '-o', 'ControlMaster=yes', ...loginArguments(settings, passwords)];
}

/**
 * A client of the master at `socket`. It reads no ssh_config, so none of the user's forwardings or commands ride on
 * it. Where the master is gone, ssh would connect by itself, and the ProxyCommand stops that.
 */
export function clientArguments(socket: string, logLevel = 'QUIET'): string[] {
  const options = ['-o', 'ProxyCommand=false', '-o', `LogLevel=${logLevel}`];
  return ['-F', '/dev/null', '-S', literal(socket), '-T', ...options, 'gateway'];
}

/** The same gateway, reached through the jump host's master at `socket`. */
export function throughMaster(settings: Settings, socket: string): Settings {
  const command = sh`ssh -W ${`[${settings.hostName}]:${settings.port}`} ${clientArguments(socket)}`;
  return { ...settings, jump: undefined, options: { ...settings.options, proxycommand: [literal(command)] } };
}

function loginArguments(settings: Settings, passwords: boolean): string[] {
  const { alias, user, port, given, options } = settings;
  const overrides = Object.entries({
    ...OVERRIDES,
    ...hostKeyOverrides(settings),
    ...(!passwords && { PasswordAuthentication: 'no', KbdInteractiveAuthentication: 'no' }),
  }).filter(([keyword]) => keyword.toLowerCase() in options);
  const lines = [
    ...overrides.map((pair) => pair.join('=')),
    'RemoteCommand=none',
    ...route(settings, passwords),
  ];
  return [
    '-T',
    ...given,
    '-l',
    user,
    '-p',
    String(port),
    ...lines.flatMap((line) => ['-o', line]),
    '--',
    alias,
  ];
}

/** With `StrictHostKeyChecking no`, or with a signed SSHFP record, ssh would let a changed key through. */
function hostKeyOverrides(settings: Settings): Record<string, string> {
  const isLax = /^(false|no|off)$/.test(settings.options.stricthostkeychecking?.[0] ?? '');
  const isKnown = findKeys(settings, knownName(settings)).length > 0;
  return {
    ...(isLax && { StrictHostKeyChecking: 'accept-new' }),
    ...(isKnown && { VerifyHostKeyDNS: 'no' }),
  };
}

/**
 * ssh passes none of its options on to a jump host's ssh, so we spell that command out. It must not use a master
 * either: the way to the jump host may lead through the gateway, and an old connection would hide a lockout.
 */
function route({ jump, hostName, port, options }: Settings, passwords: boolean): string[] {
  if (jump) {
    const command = sh`ssh -S none -W ${`[${hostName}]:${port}`} ${loginArguments(jump, passwords)}`;
    return [`ProxyCommand=${literal(command)}`, 'ProxyUseFdpass=no'];
  }
  // A -S later in the command still wins.
  const [, ssh, rest] = /^((?:\S*\/)?ssh)\s(.*)/.exec(options.proxycommand?.[0] ?? '') ?? [];
  return ssh ? [`ProxyCommand=${ssh} -o ControlPath=none ${rest}`] : [];
}
