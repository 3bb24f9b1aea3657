import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Handlebars from 'handlebars';
import { Failure, messageOf, Refusal } from '../../lib/errors.ts';
import { quote } from '../../openbsd/shell.ts';
import * as precompiled from './precompiled.ts';

type Render = (variables: unknown) => string;

const helpers = {
  quote(value: unknown) {
    if (typeof value === 'string' || typeof value === 'number') return quote(value);
    throw new Error('quote takes a variable that is text or a number');
  },
};

const filesIn = (directory?: string) =>
  directory && existsSync(directory)
    ? readdirSync(directory)
        .filter((name) => !name.startsWith('.') && !name.endsWith('~'))
        .map((name) => [name, join(directory, name)] as const)
    : [];

// pf and relayd take a carriage return for a syntax error.
const readText = (path: string) => new TextDecoder().decode(readFileSync(path)).replaceAll('\r\n', '\n');

/** A folder of templates, or their texts by name. */
export type Overrides = string | Record<string, string>;

/** The templates of one role, and the strings of its tasks. Each is compiled once, when first used. */
export class Templates {
  private readonly files: Record<string, Render> = {};
  private readonly strings = new Map<string, Render>();
  /** The text of each override, by name. */
  readonly overridden: Record<string, string>;

  constructor(
    private readonly directory: string,
    overrides: Overrides = {},
  ) {
    const paths = new Map(filesIn(directory));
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

  file(name: string, variables: unknown, place: string): string {
    const render = Object.hasOwn(this.files, name) ? this.files[name] : undefined;
    if (render) return render(variables);
    throw new Refusal({ place, cause: `there is no template ${name}`, fix: `put it in ${this.directory}` });
  }

  string(text: string, variables: unknown, place: string): string {
    if (!text.includes('{{')) return text;
    const render = this.strings.get(text) ?? this.compile(text, place);
    this.strings.set(text, render);
    return render(variables);
  }

  private load(name: string, path: string): Render {
    const text = this.overridden[name] ?? readText(path);
    return name.endsWith('.hbs') ? this.compile(text, path) : () => text;
  }

  private compile(text: string, place: string): Render {
    const ready = precompiled.templates.get(text);
    const template = ready
      ? Handlebars.template(ready)
      : Handlebars.compile(text, { strict: true, noEscape: true });
    return (variables) => {
      try {
        return template(variables, { helpers, partials: this.files });
      } catch (error) {
        if (error instanceof Failure) throw error;
        const fix = 'fix the template; docs/roles.md lists the variables';
        throw new Refusal({ place, cause: messageOf(error).replace(' in [object Object]', ''), fix });
      }
    };
  }
}
