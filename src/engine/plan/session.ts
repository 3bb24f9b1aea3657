import { type Fact, Facts } from '../../openbsd/fact.ts';
import type { Connection, Shell } from '../../ssh/types.ts';
import { ask } from './ask.ts';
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
  /** Opened once, because `--watch` plans again and again over one connection. */
  private secondShell?: Shell;
  private ahead?: Promise<unknown>;

  constructor(
    readonly gateway: string,
    readonly connection: Connection,
  ) {
    this.shell = connection.shell();
  }

  /** Adds the facts that are not known yet. However many they are, that is one round trip. */
  async gather(wanted: Fact<unknown>[]): Promise<void> {
    if (this.ahead && this.missing(wanted).length > 0) await this.ahead;
    await this.read(this.missing(wanted), this.facts);
  }

  /**
   * Has a second shell read facts that a later `gather` will want, while the first shell reads others.
   * If sshd allows no second shell, that `gather` asks for them itself.
   * Working out what is `wanted` takes time, so it waits until the first shell is at work.
   */
  async readAhead(wanted: () => Fact<unknown>[]): Promise<void> {
    this.secondShell ??= this.connection.shell();
    await this.shell.opened;
    this.ahead = ask(this.secondShell, this.missing(wanted()), this.facts).catch(() => {});
  }

  /** Reads facts afresh, apart from the known ones. */
  read(wanted: Fact<unknown>[], into = new Facts()): Promise<Facts> {
    return ask(this.shell, wanted, into);
  }

  forget(): void {
    this.notices.clear();
    this.rebuilt = false;
    this.facts = new Facts();
    this.ahead = undefined;
  }

  private missing(wanted: Fact<unknown>[]): Fact<unknown>[] {
    return wanted.filter((fact) => !this.facts.has(fact));
  }
}
