import { type OwnersPf, stockPf } from './pf/owner.ts';
import { type OwnersUnbound, stockUnbound } from './unbound/owner.ts';

/** What the owner of a gateway already has there, outside our files and blocks. Our files must fit around it. */
export interface Site {
  /** For each interface, the file that netstart reads for it: hostname.IF, or hostname.MAC. */
  hostnameFiles: Record<string, string>;
  /** Members of the interface group `egress`. Unknown offline. */
  egress?: string[];
  /** The parents of the carp interfaces among those: pf sees their traffic there. */
  egressParents?: string[];
  /** The networks of each interface that is up, loopback aside. */
  networks: Record<string, string[]>;
  /** The addresses of the owner's own carp interfaces. */
  sharedAddresses: string[];
  pf: OwnersPf;
  relayd: {
    /** The global interval in seconds that the owner's part of the file sets or, with tables of its own, relies on. */
    interval?: number | undefined;
    /** Names of the owner's redirects and relays. */
    services: string[];
  };
  unbound: OwnersUnbound;
  /** Prerequisites that the owner's own configuration relies on, so that removing ours would break theirs. */
  relies: Record<'relayd' | 'relaydAnchor' | 'unbound' | 'bgpd' | 'forwarding' | 'carp' | 'preempt', boolean>;
  /** Files that hold a hand-made setup, with the numbers of the lines that `--adopt` has yet to comment out. */
  adopted: {
    path: string;
    /** `interfaces`, `pf`, `relayd` or `unbound`: an included file's name does not tell. */
    reader: string;
    lines: number[];
  }[];
}

/** A gateway as installed: what `render` assumes, as it cannot look. */
export const stockSite: Site = {
  hostnameFiles: {},
  networks: {},
  sharedAddresses: [],
  pf: stockPf,
  relayd: { services: [] },
  unbound: stockUnbound,
  relies: {
    relayd: false,
    relaydAnchor: false,
    unbound: false,
    bgpd: false,
    forwarding: false,
    carp: false,
    preempt: false,
  },
  adopted: [],
};
