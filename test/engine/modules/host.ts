// A gateway made of recorded outputs.
import { modules } from '../../../src/engine/modules/index.ts';
import { Facts } from '../../../src/openbsd/fact.ts';
import { fileState } from '../../../src/openbsd/files.ts';

export const exits = (status, text = '') => ({ status, stdout: Buffer.from(text), stderr: '' });

export const holds = (path, content, attributes = '644 root wheel', target = path) => [
  fileState(path),
  exits(0, `${target}\n${attributes}\n${content}`),
];

/** `known` pairs facts with outputs. Any other command prints nothing and exits 0, as for a missing file. */
export function hostWith(known = [], more = {}) {
  const facts = new Facts();
  for (const [fact, output] of known) facts.record(fact.command, output);
  const get = facts.get.bind(facts);
  facts.get = (fact) => (facts.has(fact) ? get(fact) : fact.parse(exits(0)));
  return { name: 'gw1', facts, earlier: [], secrets: {}, addresses: [], ...more };
}

/** A module whose methods take parameters as a task file spells them. */
export function use(name) {
  const module = modules[name];
  const call =
    (method) =>
    (params, ...rest) =>
      method(module.params.parse(params), ...rest);
  return {
    apply: call(module.apply),
    handle: call(module.handle),
    origin: call(module.resource?.origin),
    remove: call(module.resource?.remove),
  };
}

export const summaries = (changes) =>
  changes.map(({ summary, stage }) => (stage ? `${stage}: ${summary}` : summary));
