// sysctl(8) and uname(1).
import { exec, sysctlOn } from '../supervisor/exec.js';
import { Failure } from './failure.js';

const SETTINGS = {
  'kern.securelevel': 1,
  'net.inet.ip.forwarding': 0,
  'net.inet.ip.redirect': 1,
  'net.inet.carp.allow': 1,
  'net.inet.carp.preempt': 0,
  'net.inet.carp.log': 2,
  'net.inet6.ip6.forwarding': 0,
  'net.inet6.ip6.dad_pending': 0,
};
const IN_LINUX = {
  'net.inet.ip.forwarding': 'net.ipv4.ip_forward',
  'net.inet6.ip6.forwarding': 'net.ipv6.conf.all.forwarding',
};
const LEVELS = ['top', 'second', 'third', 'fourth'];
const VERSION = 'GENERIC.MP#0';

export const sysctlValues = (kernel) => ({ ...SETTINGS, ...kernel.sysctls });

const hostname = async ({ gateway }) =>
  (await exec(['nsenter', '--uts', '--target', gateway.pid, 'uname', '-n'])).trim();

function facts(kernel) {
  const { sysname, release } = kernel.gateway.identity;
  return {
    'kern.ostype': sysname,
    'kern.osrelease': release,
    'kern.osversion': VERSION,
    'kern.version': `${sysname} ${release} (GENERIC.MP) #0`,
    'kern.hostname': () => hostname(kernel),
    'kern.boottime': Math.floor(kernel.bootTime / 1000),
    'hw.machine': 'amd64',
    'hw.ncpu': 1,
  };
}

/** Like the real one, it exits 0 after a complaint. */
export async function sysctl(call, args) {
  const options = args.filter((word) => word.startsWith('-')).join('');
  const operands = args.filter((word) => !word.startsWith('-'));
  if (/[^-Aanqw]/.test(options)) throw new Failure('usage: sysctl [-Aanq] [name[=value] ...]');
  const named = (name, separator) => (options.includes('n') ? '' : name + separator);

  for (const operand of operands.length > 0 ? operands : ['kern', 'net', 'hw']) {
    const values = { ...facts(call.kernel), ...sysctlValues(call.kernel) };
    const below = (prefix) => Object.keys(values).filter((key) => `${key}.`.startsWith(`${prefix}.`));
    const [name, value] = operand.split('=');
    const parts = name.split('.');
    const wrong = parts.findIndex((_, n) => below(parts.slice(0, n + 1).join('.')).length === 0);
    if (wrong >= 0) call.warn(`sysctl: ${LEVELS[wrong]} level name ${parts[wrong]} in ${name} is invalid`);
    else if (value === undefined) {
      for (const key of below(name))
        call.out(named(key, '=') + (typeof values[key] === 'function' ? await values[key]() : values[key]));
    } else if (await set(call, name, value)) {
      if (!options.includes('q'))
        call.out(options.includes('n') ? value : `${name}: ${values[name]} -> ${value}`);
    }
  }
}

async function set(call, name, value) {
  try {
    call.needRoot(`sysctl: ${name}`);
    if (!(name in SETTINGS)) throw new Failure(`sysctl: ${name}: Operation not permitted`);
    if (!/^\d+$/.test(value)) throw new Failure(`sysctl: ${name}: illegal value: ${value}`);
  } catch (error) {
    call.warn(error.message);
    return false;
  }
  if (IN_LINUX[name]) await sysctlOn(call.kernel.gateway.name, { [IN_LINUX[name]]: Math.min(value, 1) });
  call.kernel.sysctls[name] = Number(value);
  return true;
}

export async function uname({ kernel, out }, args) {
  const options = args.join('').replace('a', 'snrvm') || 's';
  if (/[^-snrvmp]/.test(options)) throw new Failure('usage: uname [-amnprsv]');
  const { sysname, release } = kernel.gateway.identity;
  const node = options.includes('n') && (await hostname(kernel));
  const fields = { s: sysname, n: node, r: release, v: VERSION, m: 'amd64', p: 'amd64' };
  out(
    Object.keys(fields)
      .filter((key) => options.includes(key))
      .map((key) => fields[key])
      .join(' '),
  );
}
