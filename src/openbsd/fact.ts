export interface Output {
  status: number;
  stdout: Buffer;
  stderr: string;
}

/** Something to know about a gateway: a read-only shell command, and a pure parser of its output. */
export interface Fact<T> {
  command: string;
  /**
   * A program that takes the place of the shell, and answers many facts in one process. Its arguments are a mark
   * and their commands. After each answer it prints a line: the mark, and the reason if there is no answer.
   */
  reader?: string;
  parse(output: Output): T;
}

/** The outputs gathered from one gateway, by command. */
export class Facts {
  private readonly outputs = new Map<string, Output>();
  private readonly amendments = new Map<string, (value: never) => unknown>();

  has(fact: Fact<unknown>): boolean {
    return this.outputs.has(fact.command);
  }

  record(command: string, output: Output): void {
    this.outputs.set(command, output);
  }

  /** Makes `get` return what a fact would be once the gateway is repaired, so that a plan can start from there. */
  amend<T>(fact: Fact<T>, amendment: (value: T) => T): void {
    this.amendments.set(fact.command, amendment);
  }

  get<T>(fact: Fact<T>): T {
    const amendment = this.amendments.get(fact.command) as ((value: T) => T) | undefined;
    return amendment ? amendment(this.found(fact)) : this.found(fact);
  }

  /** As it really is, whatever has been amended. */
  found<T>(fact: Fact<T>): T {
    const output = this.outputs.get(fact.command);
    if (!output) throw new Error(`not gathered: ${fact.command}`);
    return fact.parse(output);
  }
}

/** Whether a read-only command exits 0. */
export function succeeds(command: string): Fact<boolean> {
  return { command, parse: ({ status }) => status === 0 };
}
