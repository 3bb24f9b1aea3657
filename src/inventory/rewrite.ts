// Makes YAML text mean given data, by as few splices as it takes. After each one the text is read
// again, so a change that an anchor carried to other places is seen there and put right.
import { isAlias, isCollection, isMap, isNode, isPair, type ParsedNode, visit } from 'yaml';
import { Refusal } from '../lib/errors.ts';
import { isMapping, type Path, showPath, valueAt } from './finding.ts';
import { parseSources, type Source } from './source.ts';
import { type Collection, type Item, Splicer } from './splice.ts';

const MAX_SPLICES = 2000;

interface Difference {
  path: Path;
  /** The item at the path must go, and those after it move up. */
  removal?: boolean;
}

/** The first place, in the order of the text, where it differs from the goal. An empty key counts as none. */
function difference(actual: unknown, goal: unknown, path: Path): Difference | undefined {
  if (Array.isArray(actual) && Array.isArray(goal)) {
    for (let index = 0; index < Math.max(actual.length, goal.length); index++) {
      const found = difference(actual[index], goal[index], [...path, index]);
      if (found) return actual.length > goal.length ? { path: [...path, index], removal: true } : found;
    }
    return undefined;
  }
  if (isMapping(actual) && isMapping(goal)) {
    for (const key of new Set([...Object.keys(actual), ...Object.keys(goal)])) {
      const found = difference(valueAt(actual, [key]), valueAt(goal, [key]), [...path, key]);
      if (found) return found;
    }
    return undefined;
  }
  const asRead = typeof goal === 'number' || typeof goal === 'boolean' ? String(goal) : (goal ?? null);
  return (actual ?? null) === asRead ? undefined : { path, removal: asRead === null };
}

/** An alias, outside an item, to an anchor inside it. */
function dependent(source: Source, item: Item): ParsedNode | undefined {
  const inside = new Set<unknown>();
  visit(isPair(item) ? item.value : item, (_, node) => void inside.add(node));
  let found: ParsedNode | undefined;
  visit(source.root, {
    Alias(_, alias) {
      const node = alias as ParsedNode;
      if (!inside.has(node) && inside.has(source.resolve(node))) found ??= node;
    },
  });
  return found;
}

function splice(text: string, source: Source, goal: unknown, { path, removal }: Difference): string {
  const splicer = new Splicer(text);
  /** Before an anchor is cut out, its aliases become copies. */
  const cutting = (item: Item, cut: () => string): string => {
    const alias = dependent(source, item);
    return alias ? splicer.replace(alias, source.dataOf(alias)) : cut();
  };

  let holder: Item = source.root;
  let parent = source.root as Collection;
  for (const [depth, step] of path.entries()) {
    const wanted = valueAt(goal, path.slice(0, depth + 1)) ?? null;
    const items: Item[] = parent.items;
    const item = isMap(parent) ? source.entries(parent).get(String(step)) : items[Number(step)];
    // A key that a merge brings is overridden here, as its anchor may serve others.
    if (!item || !items.includes(item))
      return splicer.add(parent, isMap(parent) ? String(step) : undefined, wanted);

    const node: ParsedNode | null = isPair(item) ? item.value : item;
    if (depth === path.length - 1) {
      if (removal && items.length > 1) return cutting(item, () => splicer.remove(parent, item));
      if (removal) return cutting(holder, () => splicer.replace(holder, isMap(parent) ? {} : []));
      const replace = () => splicer.replace(item, wanted);
      return isNode(node) && (isCollection(node) || node.anchor) ? cutting(item, replace) : replace();
    }
    if (isAlias(node))
      return isMap(source.resolve(node)) ? splicer.openAlias(node) : splicer.replace(item, wanted);
    [holder, parent] = [item, node as Collection];
  }
  return text;
}

/** Bytes that could not be read would be lost when the text is saved. */
function refuseLossOfText(text: string): void {
  const line = text.split('\n').findIndex((each) => each.includes('\ufffd')) + 1;
  if (line === 0) return;
  throw new Refusal({
    cause: `line ${line} of the inventory has a character that is not UTF-8, which an edit would destroy`,
    fix: 'save the file as UTF-8, and run this again',
  });
}

/** Changes the data of a one-document text, and keeps its comments and layout. */
export function rewrite(original: string, change: (data: unknown) => void): string {
  let text = original;
  let source = parseSources(text, 'the inventory')[0]!;
  const goal = structuredClone(source.data);
  change(goal);

  for (let count = 0; ; count++) {
    const next = difference(source.data, goal, []);
    if (!next) return text;
    refuseLossOfText(original);
    const stuck = new Refusal({
      cause: `${showPath(next.path)} is written in a way that cannot be edited safely`,
      fix: 'make the change in the inventory by hand, and apply it',
    });
    const spliced = splice(text, source, goal, next);
    if (spliced === text || count === MAX_SPLICES) throw stuck;
    text = spliced;
    try {
      source = parseSources(text, 'the inventory')[0]!;
    } catch (error) {
      throw error instanceof Refusal ? stuck : error;
    }
  }
}
