import type { PoolHealth } from '../../features/relayd/health.ts';
import type { Problem } from '../../lib/errors.ts';
import type { Phase } from './phase.ts';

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
  reachable: boolean;
  applied: boolean;
  /** pf, and each daemon that should run. */
  daemons: Record<string, boolean>;
  vips: VipStatus[];
  pools: PoolHealth[];
  /** What would bring it back to the inventory last applied. Unset when that cannot be told. */
  drift?: string[] | undefined;
  /** Set when another release set it up, and this one would write different files. */
  setUpBy?: string | undefined;
  lastChange?: { id: string; command?: string; who?: string; when?: string; summary?: string } | undefined;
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

export interface ClusterStatus {
  name: string;
  domain: string;
  phase: Phase;
  /** The phase in plain words. */
  summary: string;
  nodes: { name: string; address: string; role: string; drained: boolean }[];
  shards: { name: string; domain: string; vips: string[] }[];
}

export interface Findings {
  faults: Problem[];
  warnings: Problem[];
}

export interface Status extends Findings {
  ok: boolean;
  time: string;
  clusters: ClusterStatus[];
  /** Each as the gateway that holds its VIP sees it. */
  pools: PoolHealth[];
  gateways: GatewayStatus[];
  /** What the inventory's file says, and the gateways have not been given. */
  pendingEdits: string[];
}
