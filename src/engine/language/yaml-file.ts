import { readFileSync } from 'node:fs';
import { isNode, LineCounter, parseDocument } from 'yaml';
import type * as z from 'zod';
import { messageOf, type Problem, Refusal } from '../../lib/errors.ts';
import * as precompiled from './precompiled.ts';

export const SEE_MANUAL = 'see docs/roles.md for the keys and their values';

export function describeIssue({ path, message }: z.core.$ZodIssue): string {
  const key = path.findLast((part) => typeof part === 'string');
  return key ? `${key}: ${message}` : message;
}

function parse(file: string, text: string) {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const at = (offset: number) =>
    `${file}:${lineCounter.linePos(offset).line}:${lineCounter.linePos(offset).col}`;

  function locate(path: PropertyKey[]): string {
    const node: unknown = document.getIn(path, true);
    if (isNode(node) && node.range) return at(node.range[0]);
    return path.length > 0 ? locate(path.slice(0, -1)) : file;
  }

  const broken = document.errors.map(({ pos, message }) => ({
    place: at(pos[0]),
    cause: message,
    fix: 'fix the YAML; a value that starts with {{ needs quotes',
  }));
  if (broken.length > 0) throw new Refusal(broken);
  return { data: document.toJS() as unknown, locate };
}

function recall(file: string, text: string): ReturnType<typeof parse> | undefined {
  const known = precompiled.documents.get(text);
  if (!known) return undefined;
  return {
    data: known.data,
    locate(path) {
      const start = known.starts[path.join()];
      return start ? `${file}:${start.line}:${start.col}` : parse(file, text).locate(path);
    },
  };
}

/** Reads a playbook or a task file. `locate` gives file:line:column for a path into it. */
export function readYaml<T>(file: string, schema: z.ZodType<T>) {
  let text;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new Refusal({ place: file, cause: `cannot be read: ${messageOf(error)}`, fix: 'check the path' });
  }
  const { data, locate } = recall(file, text) ?? parse(file, text);
  const result = schema.safeParse(data);
  if (result.success) return { data: result.data, locate };
  throw new Refusal(
    result.error.issues.map((issue): Problem => {
      const path =
        issue.code === 'unrecognized_keys' ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
      return { place: locate(path), cause: describeIssue(issue), fix: SEE_MANUAL };
    }),
  );
}
