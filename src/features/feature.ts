// The questions that each feature answers. docs/adding-a-daemon.md walks through them.
import type { Module } from '../engine/modules/module.ts';
import type { Effect } from '../engine/plan/effect.ts';
import { Session } from '../engine/plan/session.ts';
import type { Inventory } from '../inventory/schema.ts';
import type { Topology } from '../inventory/topology/types.ts';
import type { Problem } from '../lib/errors.ts';
import type { PortRange } from '../lib/ports.ts';
import type { OwnerConfig } from '../openbsd/config/owner.ts';
import type { Sources, Span } from '../openbsd/config/sources.ts';
import type { Fact } from '../openbsd/fact.ts';
import type { FeatureContext, RenderContext } from './context.ts';
import type { Transition } from './effects.ts';
import type { Findings, GatewayStatus } from './status.ts';
import type { VerifiedPart, VerifyRequest } from './verdict.ts';

/** A port of the gateway that a feature needs pf to open. */
export interface Opening {
  /** Names its pf tables. */
  name: string;
  /** A comment for the rules. */
  purpose: string;
  protocols: ('tcp' | 'udp')[];
  port: number;
  /** Where the daemon listens. Unset means every address of the gateway, and then pf closes nothing. */
  addresses?: string[];
  clients: string[];
  /** The addresses at which the owner's daemon answered before. Its clients there are not ours to turn away. */
  ownersAddresses?: string[];
  /** Whether the inventory lists clients, which may then be on the WAN. */
  listsClients?: boolean;
  /** The user whose DNS queries must get out, if pf.conf blocks them only by default. */
  recursesAs?: string;
}

/** The answers of all features about ports. */
export interface Firewall {
  openings: Opening[];
  blockedPorts: PortRange[];
}

/** What the owner's configuration has come to need, so that removing ours would break theirs. For `keepIf`. */
export type Reliances = Record<string, boolean>;

/** The files by which a gateway without a manifest is known to be set up. */
export interface Traces {
  role: string;
  /** The owner's files that get a block. Each may be a shell pattern. */
  shared?: string[];
  /** Our file that shows that the feature is in use, and its daemon running. */
  main?: string;
  /** Other files of ours. */
  others?: string[];
}

/** `Survey` is what the feature's templates must know of the owner's configuration. */
export interface Feature<Survey = undefined> {
  /** Also the name of its daemon in rc.d, if it runs one. */
  name: string;
  /** Whether the inventory has its daemon run. */
  runsDaemon?(topology: Topology): boolean;

  files?: Fact<Sources>;
  facts?: Fact<unknown>[];
  /** What only some inventories need. Unlike `laterFacts`, these cost no round trip. */
  factsFor?(topology: Topology): Fact<unknown>[];
  /**
   * A second batch, for what can be asked only once the first is known. While the preflight tries out what sync
   * has learnt, it has only the batch for the inventory without that.
   */
  laterFacts?(topology: Topology, owner: OwnerConfig): Fact<unknown>[];

  survey?(owner: OwnerConfig): Survey;
  /** The survey of a gateway as installed, which `render` assumes. */
  stock?: Survey;
  relies?(owner: OwnerConfig): Reliances;
  namesOf?(owner: OwnerConfig, address: string): string[];

  /** The owner's lines that do our job by hand, which `--adopt` comments out. */
  handMade?(context: FeatureContext): Span[];
  adoptionWarnings?(context: FeatureContext, adopted: Span[]): string[];
  refusals?(context: FeatureContext): Problem[];
  warnings?(context: FeatureContext): string[];

  openings?(topology: Topology, survey: Survey): Opening[];
  /** The ports to which the owner's rules may refuse a connection from inside the site. */
  blockedPorts?(survey: Survey): PortRange[];
  variables?(context: RenderContext, survey: Survey, firewall: Firewall): Record<string, unknown>;
  /** Task types that only its role needs. */
  modules?: Record<string, Module<unknown, unknown>>;
  traces?: Traces;
  /** What a plan that changes its role means, for the plan's summary. Openings and daemons are covered already. */
  effects?(transition: Transition, survey: Survey): Effect[];

  statusFacts?: Fact<unknown>[];
  status?(session: Session, served: { inventory: Inventory; topology: Topology }): Partial<GatewayStatus>;
  findings?(status: GatewayStatus): Partial<Findings>;
  /** Lines that `status` prints about a gateway. */
  describe?(status: GatewayStatus): string[];
  /** The requirements that only it checks, by the names that its outcomes have. */
  clauses?: Record<string, string>;
  /** Its clauses of `verify`, for one cluster or for what belongs to none. */
  verify?(request: VerifyRequest): Promise<VerifiedPart[]>;
}
