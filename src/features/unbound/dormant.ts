// What a disabled unbound would open, beyond what the inventory asks for.
import type { Topology } from '../../inventory/topology/types.ts';
import { canonical, covers, isLoopback, isNumeric } from '../../lib/address.ts';
import type { OwnerConfig } from '../../openbsd/config/owner.ts';
import type { DormantLine } from '../dormant.ts';
import { serverOptions, unboundConf } from './conf.ts';

export function unboundListeners(owner: OwnerConfig, { dns, links, subnets }: Topology): DormantLine[] {
  const unbound = unboundConf(owner);
  const isLocal = (host: string) => isLoopback(host) || /^lo\d+$/.test(host);
  const listeners = serverOptions(unbound, 'interface', 'ip-address').filter(({ values }) => {
    const [host = '', port = '53'] = (values[0] ?? '').split('@');
    return !isLocal(canonical(host)) && !(port === '53' && dns.listen.includes(canonical(host)));
  });
  const automatic = serverOptions(unbound, 'interface-automatic')
    .slice(-1)
    .filter(({ values }) => values[0] === 'yes');

  // Our own listener would answer whomever an old access-control line allows.
  const served = [
    '127.0.0.0/8',
    '::1',
    ...[...links, ...subnets].map(({ network }) => network),
    ...(dns.allowFrom ?? []),
  ];
  const clients = serverOptions(unbound, 'access-control').filter(
    ({ values: [block = '', action = ''] }) =>
      action.startsWith('allow') && !served.some((network) => isNumeric(block) && covers(network, block)),
  );

  const remote = unbound.options.filter(({ clause }) => clause === 'remote-control');
  const isControlled = remote.findLast(({ name }) => name === 'control-enable')?.values[0] === 'yes';
  const control = remote.filter(
    ({ name, values: [host = ''] }) =>
      isControlled && name === 'control-interface' && !host.startsWith('/') && !isLocal(canonical(host)),
  );

  return [...listeners, ...automatic, ...clients, ...control].map(({ path, line, last, name, values }) => ({
    path,
    line,
    last,
    what: `${name}: ${values.join(' ')}`,
  }));
}
