// Loads a compiled program in one transaction. Chains that did not change are left alone, so a
// pool keeps its turn and its sticky clients.
import { spawnSync } from 'node:child_process';
import { Exit } from './wire.js';

const TABLE = 'inet pf';

export class Nftables {
  #loaded = { hooks: new Map(), chains: new Map(), sets: new Map(), timeouts: new Map() };

  load(program) {
    const old = this.#loaded;
    const added = (kind) => [...program[kind]].filter(([name]) => !old[kind].has(name));
    const removed = (kind) => [...old[kind].keys()].filter((name) => !program[kind].has(name));
    const changed = [...program.chains].filter(
      ([name, rules]) => rules.join() !== old.chains.get(name)?.join(),
    );
    const commands = [
      ...added('hooks').map(([name, hook]) => `add chain ${TABLE} ${name} { ${hook} }`),
      ...added('chains').map(([name]) => `add chain ${TABLE} ${name}`),
      ...added('sets').map(([name, set]) => `add set ${TABLE} ${name} { ${set} }`),
      ...added('timeouts').map(([name, policy]) => `add ct timeout ${TABLE} ${name} { ${policy} }`),
      ...[...changed.map(([name]) => name), ...removed('chains')].map(
        (name) => `flush chain ${TABLE} ${name}`,
      ),
      ...changed.flatMap(([name, rules]) => rules.map((rule) => `add rule ${TABLE} ${name} ${rule}`)),
      ...removed('chains').map((name) => `delete chain ${TABLE} ${name}`),
      ...removed('sets').map((name) => `delete set ${TABLE} ${name}`),
    ];
    if (commands.length === 0) return;
    const script = [`add table ${TABLE}`, ...commands].map((command) => `${command}\n`);
    const { status, stderr, error } = spawnSync('nft', ['--', ...script], { encoding: 'utf8' });
    if (status !== 0) throw new Exit(`pfctl: the lab cannot load this into nftables: ${error ?? stderr}`);
    // Timeouts stay, as states outlive their rules.
    this.#loaded = { ...program, timeouts: new Map([...old.timeouts, ...program.timeouts]) };
  }
}
