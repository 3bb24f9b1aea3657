// What `status` knows of one gateway. Each feature fills in its own fields.
import type { Member, Pool } from '../inventory/topology/types.ts';
import type { Problem } from '../lib/errors.ts';

export interface MemberHealth extends Member {
  /** `disabled` is by hand, with relayctl. `absent`: relayd does not list it. */
  state: 'up' | 'down' | 'unknown' | 'disabled' | 'drained' | 'absent';
  /** Why it is down, in plain words and in relayd's. */
  why?: string | undefined;
  error?: string | undefined;
  /** Whether it has passed a check since relayd started. */
  wasUp: boolean;
}

export interface PoolHealth extends Pool {
  members: MemberHealth[];
  /** Whether relayd serves the address and port, with or without a member to send to. */
  frontend: boolean;
  /** Whether it has had a healthy member, also before relayd last started. */
  hasServed: boolean;
}

export interface VipStatus {
  address: string;
  purpose: string;
  interface?: string | undefined;
  /** `alias` on one gateway; on a pair, the state of its carp interface. */
  role: 'alias' | 'master' | 'backup' | 'init' | 'missing';
}

export interface Certificate {
  service: string;
  kind: 'certificate' | 'ca';
  expires: string;
}

export interface GatewayStatus {
  name: string;
  /** Whether its state could be read. */
  reachable: boolean;
  /** Set if it answers, but this file, such as the manifest, is missing or damaged. */
  unusableFile?: string | undefined;
  applied: boolean;
  /** pf, and each daemon that should run. */
  daemons: Record<string, boolean>;
  vips: VipStatus[];
  pools: PoolHealth[];
  /** What would bring it back to the inventory last applied. Unset when that cannot be told. */
  drift?: string[] | undefined;
  /** Set when another release set it up, and this one would write different files. */
  setUpBy?: string | undefined;
  lastChange?:
    | {
        id: string;
        command?: string;
        who?: string;
        operator?: string | undefined;
        when?: string;
        summary?: string;
      }
    | undefined;
  /** A run without an outcome: `open` while it is under way. */
  pendingRun?: { id: string; state: string } | undefined;
  /** carp's demotion count, and whether `failover` is a reason for it. */
  demotion?: { count: number; failover: boolean } | undefined;
  /** It was changed without its peer, and wins the elections. */
  leads?: boolean | undefined;
  hold?: boolean | undefined;
  /** `timed`: the gateway will lift the cut by itself. */
  drill?: { node: string; timed: boolean } | undefined;
  /** Set when a cluster has `sync`. */
  sync?: { paused: boolean } | undefined;
  certificates: Certificate[];
}

export interface Findings {
  faults: Problem[];
  warnings: Problem[];
}

export const APPLY = 'run "ocpgw-provision apply"';

export const when = (condition: unknown, problem: Problem): Problem[] => (condition ? [problem] : []);
