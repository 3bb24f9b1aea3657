// What ifconfig prints.
import { broadcastOf, bytesOf, linkLocal, maskOf } from './address.js';
import { showWireguard } from './wireguard.js';

const FLAGS = {
  UP: 0x1,
  BROADCAST: 0x2,
  LOOPBACK: 0x8,
  RUNNING: 0x40,
  NOARP: 0x80,
  PROMISC: 0x100,
  ALLMULTI: 0x200,
  SIMPLEX: 0x800,
  MULTICAST: 0x8000,
  LRO: 0x2000000,
};
const CARP_STATUS = { INIT: 'invalid', BACKUP: 'backup', MASTER: 'master' };

function heading(link) {
  const ethernet = Boolean(link.lladdr);
  const loopback = link.kind === 'lo';
  const carriesCarp = link.kernel.carps().some((carp) => carp.link.parent === link);
  const set = {
    UP: link.up,
    BROADCAST: ethernet || link.wireguard,
    NOARP: link.wireguard,
    LOOPBACK: loopback,
    RUNNING: link.carp ? link.carp.state !== 'INIT' : link.up,
    PROMISC: carriesCarp,
    ALLMULTI: carriesCarp,
    SIMPLEX: ethernet,
    MULTICAST: ethernet || loopback || link.wireguard,
    LRO: loopback,
  };
  const names = Object.keys(FLAGS).filter((name) => set[name]);
  const bits = names.reduce((sum, name) => sum + FLAGS[name], 0).toString(16);
  const mtu = link.kind === 'enc' ? '' : ` mtu ${loopback ? 32768 : link.wireguard ? 1420 : 1500}`;
  return `${link.name}: flags=${bits}<${names}>${mtu}`;
}

function* particulars({ kind, parent, vnetid, carp, pfsync }) {
  if (kind === 'vlan')
    yield `encap: vnetid ${vnetid ?? 'none'} parent ${parent?.name ?? 'none'} txprio packet rxprio outer`;
  if (carp?.vhid) {
    const timing = `advbase ${carp.advbase} advskew ${carp.advskew}`;
    const peer = carp.peer ? ` carppeer ${carp.peer}` : '';
    yield `carp: ${carp.state} carpdev ${parent?.name ?? 'none'} vhid ${carp.vhid} ${timing}${peer}`;
  }
  if (pfsync) yield `encap: parent ${pfsync.device?.name ?? 'none'}`;
  if (pfsync?.device) {
    const peer = pfsync.peer ? `syncpeer: ${pfsync.peer} ` : '';
    yield `pfsync: syncdev: ${pfsync.device.name} ${peer}maxupd: ${pfsync.maxupd} defer: ${pfsync.defer ? 'on' : 'off'}`;
  }
}

function* status(link) {
  if (link.carp) return yield `status: ${CARP_STATUS[link.carp.state]}`;
  if (link.lladdr) yield 'media: Ethernet autoselect';
  if (link.lladdr || link.kind === 'enc') yield `status: ${link.hasCarrier ? 'active' : 'no carrier'}`;
}

function* addresses(link, aliases) {
  const scoped = (address) =>
    `inet6 ${address}%${link.name} prefixlen 64 scopeid 0x${link.index.toString(16)}`;
  const first = (family) => link.addresses.find((own) => own.family === family);
  for (const own of link.addresses) {
    if (own.family === 'inet6') {
      if (own === first('inet6') && link.lladdr) yield scoped(linkLocal(link.lladdr));
      yield `inet6 ${own.address} prefixlen ${own.length}`;
      if (own.address === '::1') yield scoped('fe80::1');
    } else if (aliases || own === first('inet')) {
      const broadcast = link.lladdr && own.length < 31 ? ` broadcast ${broadcastOf(own)}` : '';
      yield `inet ${own.address} netmask 0x${bytesOf(maskOf(own.length)).toString('hex')}${broadcast}`;
    }
  }
}

export function show(link, { aliases, family }) {
  const details = [
    link.lladdr && `lladdr ${link.lladdr}`,
    link.description && `description: ${link.description}`,
    `index ${link.index} priority ${link.priority} llprio 3`,
    ...particulars(link),
    ...(link.wireguard ? showWireguard(link.wireguard, aliases) : []),
    link.groups.length > 0 && `groups: ${link.groups.join(' ')}`,
    ...status(link),
    ...[...addresses(link, aliases)].filter((line) => !family || line.startsWith(`${family} `)),
  ];
  return [heading(link), ...details.filter(Boolean).map((line) => `\t${line}`)].join('\n');
}
