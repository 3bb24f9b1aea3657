// The arming of nodes, which the gateway keeps by itself: see roles/netboot.
import { serviceEffect } from '../effects.ts';
import type { Feature } from '../feature.ts';
import { when } from '../status.ts';
import { bootReport, NETBOOT } from './report.ts';

/** A node that answers on one of these is in use: the kubelet, the API, machine config and a router. */
export const SERVING_PORTS = [10250, 6443, 22623, 1936];

export const netboot: Feature = {
  name: 'netboot',
  variables: ({ topology: { boot } }) => ({
    netboot: {
      enabled: boot !== undefined,
      ...boot,
      links: boot?.links ?? [],
      peer: boot?.links[0]?.peer,
      servingPorts: SERVING_PORTS.join(' '),
    },
  }),
  traces: { role: 'netboot', main: NETBOOT },
  effects({ before: { topology: old }, after: { topology } }) {
    const ends = old.boot && old.boot.root !== topology.boot?.root;
    return [
      ...(ends ? [`every node is disarmed, and the boot images in ${old.boot!.root} are deleted`] : []),
      ...(topology.boot && !old.boot
        ? ['network boot is set up, and is offered to no node until "boot arm"']
        : []),
    ].map(serviceEffect);
  },

  statusFacts: [bootReport],
  status: ({ facts }) => ({ boot: facts.get(bootReport) }),
  findings({ name: place, boot }) {
    if (!boot) return {};
    const armed = boot.nodes.filter(({ state }) => state === 'armed').map(({ name }) => name);
    const again =
      'run "ocpgw-provision boot disarm", and arm the nodes again if they are still to be installed';
    return {
      faults: [
        ...when(armed.length > 0 && !boot.watched, {
          place,
          cause: `the process that would disarm ${armed.join(', ')} has ended`,
          fix: again,
        }),
        ...when(!boot.offered && !boot.watched && armed.length === 0, {
          place,
          cause: 'dhcpd still names the installer to a node that is disarmed',
          fix: again,
        }),
      ],
      warnings: when(!boot.offered && boot.watched, {
        place,
        cause: 'dhcpd has not caught up with which nodes are armed',
        fix: 'if that lasts, see what "rcctl check dhcpd" and "dhcpd -n" say there',
      }),
    };
  },
};
