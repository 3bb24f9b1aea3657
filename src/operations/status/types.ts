import type { Findings, GatewayStatus, PoolHealth } from '../../features/status.ts';
import type { Phase } from './phase.ts';

export interface ClusterStatus {
  name: string;
  domain: string;
  phase: Phase;
  /** The phase in plain words. */
  summary: string;
  nodes: { name: string; address: string; role: string; drained: boolean }[];
  shards: { name: string; domain: string; vips: string[] }[];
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
