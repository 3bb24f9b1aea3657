// The words that may follow an interface's name. One that takes an argument has a second parameter.
import { lengthOfMask, parsePrefix } from './address.js';
import { Failure, unmodelled } from './failure.js';
import { WIREGUARD_WORDS } from './wireguard.js';

const refusal = (link, request, reason) => new Failure(`ifconfig: ${link.name}: ${request}: ${reason}`);
export const badValue = (text) => new Failure(`ifconfig: ${text}: bad value`);

export function number(text, low, high, what) {
  let problem = /^-?\d+$/.test(text) ? undefined : 'invalid';
  if (!problem && (text < low || text > high)) problem = text < low ? 'too small' : 'too large';
  if (problem) throw new Failure(`ifconfig: ${what}: ${problem}`);
  return Number(text);
}

function address(text) {
  if (!parsePrefix(text, 'inet')) throw badValue(text);
  return text;
}

function carpOf(link) {
  if (!link.carp) throw refusal(link, 'SIOCGVH', 'Inappropriate ioctl for device');
  return link.carp;
}

function placeCarp(link, parent, vhid) {
  const carp = carpOf(link);
  const taken = (other) => other !== carp && other.link.parent === parent && other.vhid === vhid;
  if (parent && vhid && link.kernel.carps().some(taken)) throw refusal(link, 'SIOCSVH', 'Invalid argument');
  if (link.parent !== parent || carp.vhid !== vhid) carp.reset();
  link.parent = parent;
  carp.vhid = vhid;
}

function lookUp(link, name, request) {
  const found = link.kernel.interfaces.get(name);
  if (!found) throw refusal(link, request, 'Invalid argument');
  return found;
}

function setPfsync(link, key, value) {
  if (!link.pfsync) throw refusal(link, 'SIOCGETPFSYNC', 'Inappropriate ioctl for device');
  if (link.up && ['device', 'peer'].includes(key) && link.pfsync[key] !== value)
    throw refusal(link, 'SIOCSETPFSYNC', 'Device busy');
  link.pfsync[key] = value;
}

export const WORDS = {
  ...WIREGUARD_WORDS,
  up({ link }) {
    if (link.pfsync && !link.pfsync.device)
      throw new Failure('ifconfig: SIOCSIFFLAGS: Device not configured');
    if (link.pfsync && !link.pfsync.device.addresses.some(({ family }) => family === 'inet'))
      throw new Failure("ifconfig: SIOCSIFFLAGS: Can't assign requested address");
    link.up = true;
  },
  down: ({ link }) => (link.up = false),
  description: ({ link }, text) => (link.description = text),
  descr: ({ link }, text) => (link.description = text),
  '-description': ({ link }) => (link.description = ''),
  group: ({ link }, name) => (link.ownGroups = [...new Set([...link.ownGroups, name])]),
  '-group': ({ link }, name) => (link.ownGroups = link.ownGroups.filter((group) => group !== name)),

  alias: (request) => (request.mode = 'alias'),
  '-alias': (request) => (request.mode = 'delete'),
  delete: (request) => (request.mode = 'delete'),
  netmask(request, mask) {
    request.length = lengthOfMask(mask);
    if (request.length === undefined) throw badValue(mask);
  },
  prefixlen: (request, length) => (request.length = number(length, 0, 128, `prefixlen ${length}`)),
  broadcast: (request, text) => address(text),
  autoconf() {
    throw unmodelled('ifconfig', 'autoconf');
  },

  vnetid: ({ link }, id) => (link.vnetid = number(id, 1, 4094, `vnetid ${id}`)),
  parent: ({ link }, name) => (link.parent = lookUp(link, name, 'SIOCSIFPARENT')),

  vhid: ({ link }, id) => placeCarp(link, link.parent, number(id, 1, 255, `vhid ${id}`)),
  carpdev: ({ link }, name) => placeCarp(link, lookUp(link, name, 'SIOCSVH'), carpOf(link).vhid),
  pass: ({ link }, text) => (carpOf(link).password = text.slice(0, 19)),
  advbase: ({ link }, n) => (carpOf(link).advbase = number(n, 0, 254, `advbase ${n}`)),
  advskew: ({ link }, n) => (carpOf(link).advskew = number(n, 0, 254, `advskew ${n}`)),
  carppeer: ({ link }, peer) => (carpOf(link).peer = address(peer)),
  '-carppeer': ({ link }) => (carpOf(link).peer = undefined),
  state({ link }, state) {
    const carp = carpOf(link);
    if (state.toLowerCase() === 'master') return carp.takeOver();
    if (state.toLowerCase() === 'backup' && carp.state !== 'INIT') carp.standBy();
  },

  syncdev: ({ link }, name) => setPfsync(link, 'device', lookUp(link, name, 'SIOCSETPFSYNC')),
  '-syncdev': ({ link }) => setPfsync(link, 'device', undefined),
  syncpeer: ({ link }, peer) => setPfsync(link, 'peer', address(peer)),
  '-syncpeer': ({ link }) => setPfsync(link, 'peer', undefined),
  maxupd: ({ link }, n) => setPfsync(link, 'maxupd', number(n, 0, 255, `maxupd ${n}`)),
  defer: ({ link }) => setPfsync(link, 'defer', true),
  '-defer': ({ link }) => setPfsync(link, 'defer', false),
};
