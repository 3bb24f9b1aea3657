// The ip(8) commands that bring Linux into line with the kernel's model.

/** Linux carries out only the master's part of CARP: any other carp link is down. */
const isUp = (link) => (link.carp ? link.carp.state === 'MASTER' : link.up) && (link.parent?.up ?? true);

function creation({ kind, name, parent, carp, mac }) {
  if (kind === 'igc' || name === 'lo0') return '';
  if (['vether', 'lo', 'wg'].includes(kind))
    return `link add ${name} ${mac ? `address ${mac}` : ''} type bridge`;
  // Without 802.1Q in the kernel, a VLAN shares its parent's segment.
  if (parent && kind === 'vlan') return `link add ${name} link ${parent.name} type macvlan mode bridge`;
  if (parent && carp?.vhid)
    return `link add ${name} link ${parent.name} address ${carp.mac} type macvlan mode bridge`;
}

/** Each thing that Linux should have, as the command that makes it and the one that removes it. */
function* wanted(kernel) {
  for (const link of kernel.list()) {
    const add = creation(link);
    if (add === undefined) continue;
    const device = link.name === 'lo0' ? 'lo' : link.name;
    const on = (command, undo) => [`${add}|${command}`, { command, undo }];
    if (add) yield on(add, `link delete ${device}`);
    // Making a link-local address would use the virtual MAC before the advertisement does.
    if (link.carp) yield on(`link set ${device} addrgenmode none`, `link set ${device} down`);
    const metric = link.carp ? 'metric 19' : '';
    const address = ({ address, length, family }, holder) =>
      on(
        `address replace ${address}/${length} dev ${holder} ${metric} ${family === 'inet6' ? 'nodad' : ''}`,
        `address delete ${address}/${length} dev ${holder}`,
      );

    for (const own of link.addresses) {
      if (own.family === 'inet') yield address(own, device);
      // Linux drops IPv6 addresses with the link; on lo they can still be bound, and are not answered for.
      else if (link.carp) yield address({ ...own, length: 128 }, 'lo');
    }
    if (!isUp(link)) continue;
    yield on(`link set ${device} up`, `link set ${device} down`);
    for (const own of link.addresses) if (own.family === 'inet6') yield address(own, device);
    for (const { network, router } of kernel.routes.filter((route) => route.link === link)) {
      const route = `${network.address}/${network.length} via ${router} dev ${device}`;
      yield on(
        `route replace ${route}`,
        `${network.family === 'inet6' ? 'route delete' : 'route flush'} ${route}`,
      );
    }
  }
}

export function mirror(kernel, before) {
  const mirrored = new Map(wanted(kernel));
  const missingFrom = (map, other) => [...other].filter(([key]) => !map.has(key)).map(([, step]) => step);
  return {
    mirrored,
    commands: [
      ...missingFrom(mirrored, before)
        .reverse()
        .map(({ undo }) => undo),
      ...missingFrom(before, mirrored).map(({ command }) => command),
    ],
  };
}
