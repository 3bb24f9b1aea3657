// Who is where in the lab. Every address is a documentation address.
const lan = (n) => [`192.0.2.${n}/24`, `2001:db8::${n}/64`];
const routed = (n) => [`198.51.100.${n}/24`, `2001:db8:1::${n}/64`];
const wan = (n) => [`203.0.113.${n}/26`, `2001:db8:2::${n}/64`];

export const LAB = '/run/lab';
export const OPERATOR_HOME = `${LAB}/operator`;
export const WORK = `${OPERATOR_HOME}/work`;
export const CARP_PASSWORD = 'Xk3v9Qm2Lp7Rt5Zw';
export const BARE_MAC = '52:54:00:00:02:5a';
export const CHECKOUT = decodeURIComponent(new URL('../..', import.meta.url).pathname).replace(/\/$/, '');

export const bare = (prefix) => prefix.split('/')[0];

export const NODES = {
  ocp1: { number: 71, services: ['api', 'mcs', 'router', 'extra'] },
  ocp2: { number: 72, services: ['api', 'mcs', 'router', 'extra'] },
  ocp3: { number: 73, services: ['api', 'mcs', 'router', 'extra'] },
  worker1: { number: 81, services: ['router', 'extra'] },
  worker2: { number: 82, services: ['router', 'extra'] },
  bootstrap: { number: 79, services: ['api', 'mcs'] },
};

const via = (router, networks = ['0.0.0.0/0', '::/0']) =>
  networks.map((network, family) => [network, bare(router[family])]);
const LAN = ['192.0.2.0/24', '2001:db8::/64'];
const ROUTED = ['198.51.100.0/24', '2001:db8:1::/64'];

/** The Linux hosts: their addresses on each segment, and their routes. */
export function hosts(pair) {
  const onLan = (n) => ({ links: { lan: lan(n) }, routes: via(lan(1)) });
  const nodes = Object.entries(NODES);
  return {
    ...Object.fromEntries(nodes.map(([name, { number }]) => [name, onLan(number)])),
    operator: onLan(10),
    'lan-client': onLan(50),
    bare: { links: { lan: [] }, routes: [], mac: BARE_MAC },
    'routed-client': { links: { routed: routed(50) }, routes: via(routed(1)) },
    'wan-client': { links: { wan: wan(1) }, routes: via(wan(2), LAN) },
    // A stock pair shares no address that routed-client could use as its router, so it gets one of its own.
    // That router reaches the nodes through the pair, as routed-client does on a single gateway.
    ...(pair && {
      'inner-router': {
        forwards: true,
        links: { lan: lan(254), routed: routed(1) },
        routes: nodes.flatMap(([, { number }]) => via(lan(1), lan(number).map(bare))),
      },
    }),
  };
}

/** The gateways: the segment, MAC address and stock addresses of each port. */
export function gateways(pair) {
  const gateway = (n) => {
    const port = (unit, segment, addresses, routes = []) => [
      `igc${unit}`,
      { segment, addresses, routes, mac: `00:00:5e:00:53:${'ab'[n - 1]}${unit}` },
    ];
    return {
      address: bare(lan(pair ? n + 1 : 1)[0]),
      defaultRoutes: wan(1).map(bare),
      ports: Object.fromEntries([
        port(0, 'wan', wan(n + 1)),
        pair ? port(1, 'lan', lan(n + 1), via(lan(254), ROUTED)) : port(1, 'lan', lan(1)),
        pair ? port(2, 'sync', [`203.0.113.${252 + n}/30`]) : port(2, undefined, []),
        pair ? port(3, undefined, []) : port(3, 'routed', routed(1)),
      ]),
    };
  };
  return pair ? { gw1: gateway(1), gw2: gateway(2) } : { gw1: gateway(1) };
}
