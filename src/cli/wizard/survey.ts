import { ask } from '../../engine/plan/ask.ts';
import { type Fact, Facts } from '../../openbsd/fact.ts';
import { type Interface, interfaces } from '../../openbsd/ifconfig.ts';
import { answering } from '../../openbsd/neighbours.ts';
import { connect } from '../../ssh/connect.ts';
import { type Connection, ConnectionLost, type Shell, type Target } from '../../ssh/types.ts';
import { announce } from '../progress.ts';
import { terminalPrompts } from '../prompts.ts';

const system: Fact<string[]> = {
  command: 'uname -s; uname -r; uname -n',
  parse: ({ stdout }) => stdout.toString().split('\n'),
};

/** A gateway as the wizard found it. It only ever reads. */
export class Survey {
  readonly system: string;
  readonly hostname: string;
  readonly interfaces: Interface[];
  readonly connection: Connection;
  private readonly shell: Shell;

  private constructor(
    connection: Connection,
    shell: Shell,
    [name, release, hostname = '']: string[],
    all: Interface[],
  ) {
    this.connection = connection;
    this.shell = shell;
    this.system = `${name} ${release}`;
    this.hostname = hostname.split('.')[0]!.toLowerCase();
    this.interfaces = all;
  }

  static async of(target: Target): Promise<Survey> {
    const connection = await connect(target, { prompts: terminalPrompts(), announce });
    try {
      const shell = connection.shell();
      const facts = await ask(shell, [system, interfaces], new Facts());
      return new Survey(connection, shell, facts.get(system), facts.get(interfaces));
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  /** Of these addresses, those that a host on the LAN answers for, with its MAC. */
  async answering(addresses: string[]): Promise<Record<string, string>> {
    const fact = answering(addresses);
    try {
      return (await ask(this.shell, [fact], new Facts())).get(fact);
    } catch (error) {
      // Losing the connection must not lose the answers. apply checks the LAN again.
      if (error instanceof ConnectionLost) return {};
      throw error;
    }
  }
}
