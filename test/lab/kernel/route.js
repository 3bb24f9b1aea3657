// route(8): get, add, delete and show.
import { contains, familyOf, hostLength, lengthOfMask, maskOf, networkOf, parsePrefix } from './address.js';
import { Failure, unmodelled } from './failure.js';
import { neighbours } from './neighbours.js';
import { netstat } from './netstat.js';

const ANY = { inet: '0.0.0.0', inet6: '::' };

function parse(args) {
  const operands = [];
  let family, length, quiet;
  while (args.length > 0) {
    const word = args.shift();
    if (/^-[nq]+$/.test(word)) quiet ||= word.includes('q');
    else if (word === '-inet' || word === '-inet6') family = word.slice(1);
    else if (word === '-prefixlen') length = Number(args.shift());
    else if (word === '-netmask') length = lengthOfMask(args.shift());
    else if (!word.startsWith('-')) operands.push(word);
    else if (word !== '-net' && word !== '-host') throw unmodelled('route', word);
  }
  const [verb, target, router] = operands;
  if (verb === 'show') return { verb, family };
  family ??= familyOf(router ?? target ?? '');
  const network = parsePrefix(target === 'default' ? `${ANY[family]}/0` : (target ?? ''), family);
  if (!network) throw new Failure(`route: ${target}: bad address`);
  network.length ??= length ?? hostLength(family);
  const label = `${verb} ${network.length === hostLength(family) ? 'host' : 'net'} ${target}`;
  return { verb, network, router, quiet, label };
}

export async function route(call, args) {
  const { kernel } = call;
  const { verb, family, network, router, quiet, label } = parse(args);
  if (verb === 'show') return netstat(call, ['-rn', ...(family ? ['-f', family] : [])]);
  const say = (text, status) => {
    if (!quiet) call.out(label + text);
    call.status = status;
  };
  if (verb === 'get') {
    const found = await lookUp(kernel, network);
    return found ? call.out(describe(network, found)) : say(': not in table', 1);
  }
  if (verb !== 'add' && verb !== 'delete') throw unmodelled('route', verb);

  call.needRoot('route');
  const known = kernel.routes.find(
    (each) => each.network.address === network.address && each.network.length === network.length,
  );
  if (verb === 'delete') {
    kernel.routes = kernel.routes.filter((each) => each !== known);
    return known ? say('', 0) : say(': not in table', 1);
  }
  if (!parsePrefix(router ?? '', network.family)) throw new Failure(`route: ${router}: bad address`);
  const path = kernel.connected(router);
  if (known || !path)
    return say(`: gateway ${router}: ${known ? 'File exists' : 'Network is unreachable'}`, 1);
  kernel.routes.push({ network, router, ...path });
  say(`: gateway ${router}`, 0);
}

async function lookUp(kernel, wanted) {
  const host = { ...wanted, length: hostLength(wanted.family) };
  const [statics] = kernel.routes
    .filter(({ network }) => contains(network, wanted.address) && network.length <= wanted.length)
    .sort((a, b) => b.network.length - a.network.length);
  const direct = wanted.length > 0 && kernel.connected(wanted.address);
  for (const link of kernel.list()) {
    const own = link.addresses.find(({ address }) => address === wanted.address);
    if (own) return { link, own, network: host, priority: '1 (local)', flags: 'UP,HOST,DONE,LLINFO,LOCAL' };
  }
  if (!direct || statics?.network.length > direct.own.length)
    return statics && { ...statics, priority: '8 (static)', flags: 'UP,GATEWAY,DONE,STATIC' };
  if ((await neighbours(kernel, wanted.family)).some(({ address }) => address === wanted.address))
    return { ...direct, network: host, priority: '3 ()', flags: 'UP,HOST,DONE,LLINFO,CLONED', expire: 1200 };
  const network = { ...direct.own, address: networkOf(direct.own) };
  return { ...direct, network, priority: '4 (connected)', flags: 'UP,DONE,CLONING,CONNECTED' };
}

function describe(wanted, { network, router, link, own, priority, flags, expire = 0 }) {
  const fields = {
    'route to': wanted.address,
    destination: network.address,
    mask: maskOf(network.length, network.family),
    ...(router && { gateway: router }),
    interface: link.name,
    'if address': own.address,
    priority,
    flags: `<${flags}>`,
  };
  return [
    ...Object.entries(fields).map(([name, value]) => `${name.padStart(11)}: ${value}`),
    '     use       mtu    expire',
    `       0         0 ${String(expire).padStart(9)} `,
  ].join('\n');
}
