import { type Fact, Facts } from '../../openbsd/fact.ts';
import type { Connection, Shell } from '../../ssh/types.ts';
import { emptyManifest, type GatewayState } from './manifest.ts';
import { Payloads } from './payloads.ts';

/** A root shell on one gateway, and what has been learnt through it. */
export class Session {
  readonly shell: Shell;
  facts = new Facts();
  /** Read once, along with the first facts. */
  state: GatewayState = { manifest: emptyManifest, secrets: {} };
  readonly payloads = new Payloads();
  /** Faults that were found or repaired while the gateway was read. The plan shows them as warnings. */
  readonly notices = new Set<string>();
  /** Whether the manifest in `facts` was pieced together from our traces. */
  rebuilt = false;

  constructor(
    readonly gateway: string,
    readonly connection: Connection,
  ) {
    this.shell = connection.shell();
  }

  /** Adds the facts that are not known yet. However many they are, that is one round trip. */
  async gather(wanted: Fact<unknown>[]): Promise<void> {
    await this.read(
      wanted.filter((fact) => !this.facts.has(fact)),
      this.facts,
    );
  }

  /** Reads facts afresh, apart from the known ones. */
  async read(wanted: Fact<unknown>[], into = new Facts()): Promise<Facts> {
    const commands = [...new Set(wanted.map(({ command }) => command))];
    await Promise.all(commands.map(async (command) => into.record(command, await this.shell.run(command))));
    return into;
  }

  forget(): void {
    this.notices.clear();
    this.rebuilt = false;
    this.facts = new Facts();
  }
}
