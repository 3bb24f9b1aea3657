// What the script on a gateway says of the nodes that are armed, or lately were.
import type { Fact } from '../../openbsd/fact.ts';

export const NETBOOT = '/etc/ocpgw/netboot.sh';

/** How long after its time limit a disarmed node is still listed, in seconds. */
const LISTED_FOR = 3600;

export interface BootingNode {
  name: string;
  address: string;
  /** `armed`, or why it no longer is. `changed`: its reservation did. `rebooted`: a gateway did. */
  state: 'armed' | 'fetched' | 'disarmed' | 'expired' | 'changed' | 'rebooted';
  /** Until its time limit, while it is armed. */
  secondsLeft?: number | undefined;
  /** Of `loader`, `kernel`, `initramfs`, `rootfs` and `config.ign`. */
  fetched: string[];
}

export interface BootReport {
  /** Whether the process that disarms nodes is running. */
  watched: boolean;
  /** Whether dhcpd offers the installer to exactly the armed nodes. */
  offered: boolean;
  nodes: BootingNode[];
}

declare module '../status.ts' {
  interface GatewayStatus {
    /** Set when network boot is set up. */
    boot?: BootReport | undefined;
  }
}

export const bootReport: Fact<BootReport | undefined> = {
  command: `[ ! -f ${NETBOOT} ] || sh ${NETBOOT} report`,
  parse({ stdout }) {
    const [gateway, ...lines] = (stdout.toString().match(/.+/g) ?? []).map((line) => line.trim().split(' '));
    const nodes = lines.flatMap(([, name = '', address = '', word, left, ...fetched]) => {
      const state = word as BootingNode['state'];
      if (state === 'armed') return { name, address, state, secondsLeft: Math.max(0, Number(left)), fetched };
      return Number(left) > -LISTED_FOR ? { name, address, state, fetched } : [];
    });
    return gateway && { watched: gateway[1] === 'yes', offered: gateway[2] === 'yes', nodes };
  },
};
