import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { Document, isCollection, isMap, isNode, visit } from 'yaml';
import * as z from 'zod';
import { messageOf, type Problem, Refusal } from '../../lib/errors.ts';
import { nearest } from '../../lib/nearest.ts';
import { parseYaml } from '../../lib/yaml.ts';
import * as precompiled from './precompiled.ts';

const MAX_TOKENS = 300_000;

export const SEE_MANUAL = 'see docs/roles.md for the keys and their values';

/** The fix for a word that is none of the known ones. */
export function suggest(word: string, known: string[]): string {
  const near = nearest(word, known);
  return near ? `did you mean "${near}"?` : `use one of: ${known.join(', ')}`;
}

export function describeIssue({ path, message }: z.core.$ZodIssue): string {
  const key = path.findLast((part) => typeof part === 'string');
  return key ? `${key}: ${message}` : message;
}

function parse(file: string, text: string) {
  const { documents, placeOf: at } = parseYaml(text, file, MAX_TOKENS, { merge: true });
  const [document = new Document(null), second] = documents;
  if (second) {
    const cause = 'a second YAML document starts here';
    throw new Refusal({ place: at(second.range[0]), cause, fix: 'remove the "---", and join the two' });
  }

  function locate(path: PropertyKey[]): string {
    const parent: unknown = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent) && parent.items.find(({ key }) => String(key) === path.at(-1));
    const value: unknown = document.getIn(path, true);
    // A nested map starts on the line below its key.
    const node = pair && isCollection(value) ? pair.key : value;
    if (isNode(node) && node.range) return at(node.range[0]);
    return path.length > 0 ? locate(path.slice(0, -1)) : file;
  }

  visit(document, {
    Pair(_, { key }) {
      if (!isCollection(key)) return;
      const cause = 'a value that starts with {{ is read as a map';
      throw new Refusal({ place: at(key.range![0]), cause, fix: "put it in quotes, as in '{{name}}'" });
    },
    // YAML would make 416 of the mode 0o640, and 1.1 of the version 1.10. Such a value stays as it was typed.
    Scalar(_, node) {
      const { value, source } = node;
      if ((typeof value === 'number' || typeof value === 'boolean') && String(value) !== source)
        node.value = source;
    },
  });
  try {
    return { data: document.toJS() as unknown, locate };
  } catch (error) {
    throw new Refusal({
      place: file,
      cause: messageOf(error),
      fix: 'fix the alias; text that starts with * needs quotes',
    });
  }
}

/** One of the package's own files, if it is as the build saw it. The tests have checked those against their schemas. */
export function recallYaml<T>(file: string, text = readFileSync(file, 'utf8')) {
  const known = precompiled.documents.get(text);
  if (!known) return undefined;
  return {
    data: known.data as T,
    locate: (path: PropertyKey[]) => {
      const start = known.starts[path.join()];
      return start ? `${file}:${start.line}:${start.col}` : parse(file, text).locate(path);
    },
  };
}

/** The keys that a schema takes in the map at `path`. */
function keysAt(schema: unknown, path: PropertyKey[]): string[] {
  if (schema instanceof z.ZodDefault) return keysAt(schema.unwrap(), path);
  if (schema instanceof z.ZodArray) return keysAt(schema.element, path.slice(1));
  const { shape } = schema as z.ZodObject;
  return path.length > 0 ? keysAt(shape[String(path[0])], path.slice(1)) : Object.keys(shape);
}

/** Reads a playbook or a task file. `locate` gives file:line:column for a path into it. */
export function readYaml<T>(file: string, schema: z.ZodType<T>) {
  let text;
  try {
    text = legacyHookDecode(readFileSync(file));
  } catch (error) {
    throw new Refusal({ place: file, cause: `cannot be read: ${messageOf(error)}`, fix: 'check the path' });
  }
  const { data, locate } = recallYaml(file, text) ?? parse(file, text);
  const result = schema.safeParse(data);
  if (result.success) return { data: result.data, locate };
  if (data === null) throw new Refusal({ place: file, cause: 'the file is empty', fix: SEE_MANUAL });
  if (Array.isArray(data)) {
    const fix =
      'a playbook lists its roles under "roles:", and a role its tasks under "tasks:"; see docs/from-ansible.md';
    throw new Refusal({ place: locate([]), cause: 'this file is a list, and must be a map', fix });
  }
  throw new Refusal(
    result.error.issues.flatMap((issue): Problem[] => {
      if (issue.code !== 'unrecognized_keys')
        return [{ place: locate(issue.path), cause: describeIssue(issue), fix: SEE_MANUAL }];
      return issue.keys.map((key) => ({
        place: locate([...issue.path, key]),
        cause: `unknown key "${key}"`,
        fix: suggest(key, keysAt(schema, issue.path)),
      }));
    }),
  );
}
