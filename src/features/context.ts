import type { Task } from '../engine/modules/task.ts';
import type { Inventory } from '../inventory/schema.ts';
import type { Topology } from '../inventory/topology/types.ts';
import type { OwnerConfig } from '../openbsd/config/owner.ts';
import { linesOf, readable, type Span } from '../openbsd/config/sources.ts';
import type { Facts } from '../openbsd/fact.ts';
import type { Interface } from '../openbsd/ifconfig.ts';

/** One gateway of the inventory. Offline it has no interfaces and no tasks. */
export interface PairMember {
  topology: Topology;
  interfaces: Interface[];
  /** From its manifest. */
  tasks: Task[];
}

/** What a feature makes its template variables of. */
export interface RenderContext {
  inventory: Inventory;
  topology: Topology;
  self: PairMember;
  /** This gateway, and its peer if the run reaches that too. */
  members: PairMember[];
}

export interface CheckOptions {
  adopt: boolean;
  /** Addresses that the manifest says we hold. */
  ours: string[];
  /** MACs of the other gateway of a pair, its carp ones included: they are not strangers. */
  peerLladdrs: string[];
  /** The inventory's, on a pair. */
  carp?: { syncInterface?: string | undefined } | undefined;
  /** In seconds, milliseconds and failed rounds. */
  health: { interval: number; timeout: number; retry: number };
  /** From the manifest. */
  tasks: Task[];
}

/** What a feature sets the inventory against. */
export interface FeatureContext extends CheckOptions {
  topology: Topology;
  facts: Facts;
  owner: OwnerConfig;
  /** The names that the owner's own configuration gives an address. */
  namesOf(address: string): string[];
}

export function placeOf({ topology }: FeatureContext, { path, line }: Span): string {
  return `${topology.gateway.name}:${readable(path)}:${line}`;
}

/** The start of a problem with a statement: where it is, and its first line. */
export function locate(context: FeatureContext, span: Span): { place: string; detail: string } {
  const [first = ''] = linesOf(context.owner.sources, span);
  return { place: placeOf(context, span), detail: readable(first).trim() };
}

export function warningAt(context: FeatureContext, span: Span, text: string): string {
  const lines = linesOf(context.owner.sources, span).map((line) => readable(line).replace(/\\$/, '').trim());
  return `${placeOf(context, span)}: ${text}: ${lines.join(' ')}`;
}

export const isPair = ({ carp, peerLladdrs }: FeatureContext) => carp !== undefined || peerLladdrs.length > 0;

/** Whether it is the address of a pool, rather than the nodes' default route. */
export function isServed({ topology }: FeatureContext, address: string): boolean {
  return topology.vips.some((vip) => vip.address === address && vip.purpose !== 'router');
}
