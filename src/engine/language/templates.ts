import { isUtf8 } from 'node:buffer';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Handlebars from 'handlebars';
import { Failure, messageOf, Refusal } from '../../lib/errors.ts';
import { quote } from '../../openbsd/shell.ts';
import { markQuoted } from '../modules/secrets.ts';
import * as precompiled from './precompiled.ts';
import { isTrue } from './values.ts';
import { suggest } from './yaml-file.ts';

type Render = (variables: unknown) => string;

const conditional = (wanted: boolean) =>
  function (this: unknown, value: unknown, { fn, inverse }: Handlebars.HelperOptions) {
    return isTrue(value) === wanted ? fn(this) : inverse(this);
  };

const helpers = {
  // These two replace Handlebars' own, so that a template and `when` agree on what is true.
  if: conditional(true),
  unless: conditional(false),
  quote(value: unknown) {
    if (typeof value === 'string' || typeof value === 'number') return quote(markQuoted(String(value)));
    throw new Error('quote takes a variable that is text or a number');
  },
};

const filesIn = (directory?: string) =>
  directory && existsSync(directory)
    ? readdirSync(directory)
        .filter((name) => !name.startsWith('.') && !name.endsWith('~'))
        .map((name) => [name, join(directory, name)] as const)
    : [];

function readText(path: string): string {
  const bytes = readFileSync(path);
  // pf and relayd take a carriage return for a syntax error.
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
  throw new Refusal({
    place: path,
    cause: 'a template must be UTF-8 text, and this is not',
    fix: "save it as UTF-8; or, to copy it byte for byte, move it to the role's files/ and name it with `source`",
  });
}

/** A folder of templates, or their texts by name. */
export type Overrides = string | Record<string, string>;

/** The templates of one role, and the strings of its tasks. Each is compiled once, when first used. */
export class Templates {
  private readonly files: Record<string, Render> = {};
  private readonly strings = new Map<string, HandlebarsTemplateDelegate>();
  private readonly paths: Map<string, string>;
  /** The text of each override, by name. */
  readonly overridden: Record<string, string>;

  constructor(
    private readonly directory: string,
    overrides: Overrides = {},
  ) {
    const paths = (this.paths = new Map(filesIn(directory)));
    const inFolder = typeof overrides === 'string';
    const places = inFolder
      ? filesIn(overrides)
      : Object.keys(overrides).map((name) => [name, `${name}, as last applied`] as const);
    for (const [name, path] of places) {
      if (!paths.has(name)) {
        const fix = `name it after one of: ${[...paths.keys()].join(', ')}`;
        throw new Refusal({ place: path, cause: 'overrides no template of that role', fix });
      }
      paths.set(name, path);
    }
    this.overridden = inFolder
      ? Object.fromEntries(places.map(([name, path]) => [name, readText(path)]))
      : overrides;
    for (const [name, path] of paths) {
      let render: Render | undefined;
      this.files[name] = (variables) => (render ??= this.load(name, path))(variables);
    }
  }

  file(name: string, variables: unknown, place: () => string): string {
    this.pathOf(name, place);
    return this.files[name]!(variables);
  }

  source(name: string, place: () => string): { path: string; text: string } {
    const path = this.pathOf(name, place);
    return { path, text: this.overridden[name] ?? readText(path) };
  }

  string(text: string, variables: unknown, place: () => string): string {
    if (!text.includes('{{')) return text;
    const template = this.strings.get(text) ?? compile(text);
    this.strings.set(text, template);
    return this.run(template, variables, place);
  }

  private pathOf(name: string, place: () => string): string {
    const path = this.paths.get(name);
    if (path) return path;
    const fix = this.paths.size > 0 ? suggest(name, [...this.paths.keys()]) : 'put it there';
    throw new Refusal({ place: place(), cause: `there is no template ${name} in ${this.directory}`, fix });
  }

  private load(name: string, path: string): Render {
    const { text } = this.source(name, () => path);
    if (!name.endsWith('.hbs')) return () => text;
    const template = compile(text);
    return (variables) => this.run(template, variables, () => path);
  }

  private run(template: HandlebarsTemplateDelegate, variables: unknown, place: () => string): string {
    try {
      return template(variables, { helpers, partials: this.files });
    } catch (error) {
      if (error instanceof Failure) throw error;
      const fix = 'give it a value, or put {{#if}} around it; docs/roles.md lists the variables';
      throw new Refusal({ place: place(), cause: messageOf(error).replace(' in [object Object]', ''), fix });
    }
  }
}

function compile(text: string): HandlebarsTemplateDelegate {
  const ready = precompiled.templates.get(text);
  return ready ? Handlebars.template(ready) : Handlebars.compile(text, { strict: true, noEscape: true });
}
