// Finds the names in a role that nothing defines. It reads every task and both sides of every condition, so
// that a slip does not wait for the day on which its task runs.
import Handlebars from 'handlebars';
import { messageOf, type Problem } from '../../lib/errors.ts';
import { nearest } from '../../lib/nearest.ts';
import { sourcePath } from './params.ts';
import type { Definition, Role } from './role.ts';
import { isMap, membersOf, type Variables, wholeVariable } from './values.ts';
import { suggest } from './yaml-file.ts';

const HELPERS = ['if', 'unless', 'each', 'with', 'lookup', 'log', 'quote'];

/** The values that a name can have. With none, nothing is known of its fields. */
interface Samples {
  values: unknown[];
  /** Members of a list may all lack a field that they could have, so only a near miss counts as a slip. */
  members: boolean;
}

const UNKNOWN: Samples = { values: [], members: true };

type Place = (line?: number) => string;

/** Where a template stands: its contexts, innermost first, and the names that its blocks have bound. */
interface Position {
  contexts: Samples[];
  bound: string[];
  place: Place;
}

class Checker {
  readonly problems: Problem[] = [];
  private readonly entered = new Set<string>();
  private item = UNKNOWN;
  private readonly root: Samples;

  constructor(
    private readonly role: Role,
    private readonly definition: Definition,
    variables: Variables,
    private readonly optional: ReadonlySet<string>,
  ) {
    this.root = { values: [definition.loop ? { ...variables, item: undefined } : variables], members: false };
  }

  checkTask(): void {
    const { name, warn, loop, when, module, params, at } = this.definition;
    if (typeof loop === 'string') {
      const { values } = this.resolve(this.root, loop.split('.'), () => at('loop'));
      this.item = { values: values.flatMap((value) => membersOf(value) ?? []), members: true };
    } else if (loop) {
      this.checkValue(loop, ['loop']);
      this.item = { values: membersOf(loop)!, members: true };
    }
    for (const each of when.names) this.resolve(this.root, each.split('.'), () => at('when'));
    this.checkValue({ name, warn, [module]: params }, []);

    const fixed = (value: unknown): value is string => typeof value === 'string' && !value.includes('{{');
    if (fixed(params.source)) sourcePath(this.role, params.source, () => at(module, 'source'));
    if (fixed(params.template))
      this.checkFile(params.template, {
        contexts: [this.root],
        bound: [],
        place: () => at(module, 'template'),
      });
  }

  resolve(start: Samples, parts: string[], place: () => string): Samples {
    let samples = start;
    for (const [index, part] of parts.entries()) {
      const set = samples.values.filter((value) => value !== undefined && value !== null && value !== false);
      const holders = set.filter((value) => Object.hasOwn(Object(value) as object, part)) as Variables[];
      if (holders.length === 0) {
        if (set.length > 0) this.reportUnknown(samples, parts.slice(0, index), part, place);
        return UNKNOWN;
      }
      const isItem = samples === this.root && part === 'item';
      samples = isItem ? this.item : { ...samples, values: holders.map((holder) => holder[part]) };
    }
    return samples;
  }

  private reportUnknown(samples: Samples, parent: string[], name: string, place: () => string): void {
    const known = [...new Set(samples.values.filter(isMap).flatMap(Object.keys))];
    if (samples === this.root) {
      const fix = `${suggest(name, known)}\na variable of your own goes in the role's defaults.yaml, or under "vars" in the inventory`;
      this.problems.push({ place: place(), cause: `there is no variable ${name}`, fix });
      return;
    }
    // A longer name that holds a known one, such as "wgport" beside "port", is another field.
    const alike = known.filter((key) => Math.abs(key.length - name.length) < 3);
    if (this.optional.has(name) || (samples.members && !nearest(name, alike))) return;
    const declare = `if it is an optional field of your own, declare it with an empty "${name}:"`;
    this.problems.push({
      place: place(),
      cause: `${parent.join('.') || 'this block'} has no field ${name}`,
      fix:
        known.length > 0
          ? `${suggest(name, known)}\n${declare}`
          : 'it is not a map, so use it without a field',
    });
  }

  private checkValue(value: unknown, keys: PropertyKey[]): void {
    const place = () => this.definition.at(...keys);
    if (Array.isArray(value)) value.forEach((member, index) => this.checkValue(member, [...keys, index]));
    else if (isMap(value)) for (const key in value) this.checkValue(value[key], [...keys, key]);
    else if (typeof value === 'string') {
      const whole = wholeVariable(value);
      if (whole) this.resolve(this.root, whole.split('.'), place);
      else this.checkText(value, { contexts: [this.root], bound: [], place });
    }
  }

  private checkFile(name: string, from: Position): void {
    if (this.entered.has(name)) return;
    this.entered.add(name);
    const { path, text } = this.role.templates.source(name, from.place);
    const place: Place = (line) => (line ? `${path}:${line}` : path);
    if (name.endsWith('.hbs'))
      this.checkText(text, { contexts: from.contexts.slice(0, 1), bound: [], place });
  }

  private checkText(text: string, position: Position): void {
    if (!text.includes('{{')) return;
    let program;
    try {
      program = Handlebars.parse(text);
    } catch (error) {
      const [first = '', ...rest] = messageOf(error).split('\n');
      const fix = 'templates are Handlebars, which has no filters; write \\{{ for a literal {{';
      this.problems.push({ place: position.place(), cause: first, detail: rest.slice(0, 2).join('\n'), fix });
      return;
    }
    this.checkProgram(program, position);
  }

  private checkProgram(program: hbs.AST.Program | undefined, position: Position): void {
    for (const statement of program?.body ?? []) {
      const place = () => position.place(statement.loc.start.line);
      if (statement.type === 'BlockStatement') this.checkBlock(statement as hbs.AST.BlockStatement, position);
      if (statement.type === 'MustacheStatement') {
        const { values } = this.checkCall(statement as hbs.AST.MustacheStatement, position);
        const fix =
          'name one of its fields; { env }, { file } and { command } are secrets only directly under "vars"';
        if (values.some(isMap)) this.problems.push({ place: place(), cause: 'a map cannot be printed', fix });
      }
      if (statement.type === 'PartialStatement') {
        const { name, params, hash } = statement as hbs.AST.PartialStatement;
        const contexts = params.length > 0 || hash ? [UNKNOWN] : position.contexts;
        // A partial that the template defines inline has no file, and no dot in its name.
        if ('original' in name && name.original.includes('.'))
          this.checkFile(name.original, { ...position, contexts, place });
      }
    }
  }

  private checkBlock(block: hbs.AST.BlockStatement, position: Position): void {
    this.checkCall(block, position);
    const helper = block.path.original;
    const [subject] = block.params;
    const samples = subject ? this.checkExpression(subject, position) : UNKNOWN;
    const members = samples.values.flatMap((value) => Object.values((value ?? []) as Variables));
    const inner = helper === 'each' ? { values: members, members: true } : samples;
    this.checkProgram(block.program, {
      ...position,
      contexts: ['if', 'unless'].includes(helper) ? position.contexts : [inner, ...position.contexts],
      bound: [...position.bound, ...(block.program?.blockParams ?? [])],
    });
    this.checkProgram(block.inverse, position);
  }

  private checkCall(call: Pick<hbs.AST.MustacheStatement, 'path' | 'params'>, position: Position): Samples {
    if (call.params.length === 0) return this.checkExpression(call.path, position);
    const { original, loc } = call.path as hbs.AST.PathExpression;
    if (!HELPERS.includes(original)) {
      const place = position.place(loc.start.line);
      this.problems.push({ place, cause: `there is no helper ${original}`, fix: suggest(original, HELPERS) });
    }
    for (const param of call.params) this.checkExpression(param, position);
    return UNKNOWN;
  }

  private checkExpression(expression: hbs.AST.Expression, position: Position): Samples {
    if (expression.type === 'SubExpression')
      return this.checkCall(expression as hbs.AST.SubExpression, position);
    if (expression.type !== 'PathExpression') return UNKNOWN;
    const { data, depth, parts, loc } = expression as hbs.AST.PathExpression;
    const place = () => position.place(loc.start.line);
    if (data) return parts[0] === 'root' ? this.resolve(this.root, parts.slice(1), place) : UNKNOWN;
    if (position.bound.includes(parts[0] ?? '')) return UNKNOWN;
    return this.resolve(position.contexts[depth] ?? UNKNOWN, parts, place);
  }
}

/**
 * `shared` are the variables of every role. They outlast this one, so they are all that `keepIf` may name.
 * `optional` are the names of built-in fields that may be absent.
 */
export function findTypos(role: Role, shared: Variables, optional: ReadonlySet<string>): Problem[] {
  const variables = { ...role.defaults, ...shared };
  return role.definitions.flatMap((definition) => {
    const checker = new Checker(role, definition, variables, optional);
    checker.checkTask();
    const { keepIf, at } = definition;
    if (keepIf === undefined) return checker.problems;
    const parts = keepIf.split('.');
    if (Object.hasOwn(shared, parts[0]!)) {
      checker.resolve({ values: [shared], members: false }, parts, () => at('keepIf'));
      return checker.problems;
    }
    const cause = `there is no variable ${parts[0]} for keepIf, which sees neither a role's defaults nor item`;
    return [
      ...checker.problems,
      { place: at('keepIf'), cause, fix: suggest(parts[0]!, Object.keys(shared)) },
    ];
  });
}
