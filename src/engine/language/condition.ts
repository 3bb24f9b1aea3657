// The expressions of `when`: variables and literals, with ==, !=, in, not in, not, and, or.
import jsep from 'jsep';
import { holdsSecret } from '../modules/secrets.ts';
import { isTrue, lookUp, membersOf, isMap, type Variables } from './values.ts';

const COMPARISONS = ['==', '!=', 'in', 'not in'];

jsep.addUnaryOp('not');
jsep.addBinaryOp('or', 1);
jsep.addBinaryOp('and', 2);
for (const operator of COMPARISONS) jsep.addBinaryOp(operator, 6);

type Evaluate = (variables: Variables) => unknown;

export interface Condition {
  /** The variables that it reads, as dotted names. */
  names: string[];
  holds(variables: Variables): boolean;
}

function nameOf(expression: jsep.Expression): string {
  const node = expression as jsep.CoreExpression;
  if (node.type === 'Identifier') return node.name;
  if (node.type === 'MemberExpression' && !node.computed)
    return `${nameOf(node.object)}.${nameOf(node.property)}`;
  throw new Error('takes only variables, quoted text, numbers, lists, ==, !=, in, not, and, or');
}

/** Values are compared as text, as 22 and '22' are the same to a config file. */
function equal(a: unknown, b: unknown): boolean {
  if (typeof a === 'boolean' || typeof b === 'boolean') return isTrue(a) === isTrue(b);
  const [first, second] = [a, b].map((value) =>
    JSON.stringify(typeof value === 'number' ? `${value}` : value),
  );
  if (holdsSecret(`${first} ${second}`))
    throw new Error('a secret cannot be compared, as a plan must not depend on it');
  return first === second;
}

function contains(collection: unknown, value: unknown): boolean {
  const members = isMap(collection) ? Object.keys(collection) : membersOf(collection ?? []);
  if (!members) throw new Error('"in" takes a list or a map');
  return members.some((member) => equal(member, value));
}

const OPERATORS: Record<string, (left: unknown, right: unknown) => boolean> = {
  or: (left, right) => isTrue(left) || isTrue(right),
  and: (left, right) => isTrue(left) && isTrue(right),
  '==': equal,
  '!=': (left, right) => !equal(left, right),
  in: (left, right) => contains(right, left),
  'not in': (left, right) => !contains(right, left),
};

const unknownOperator = (operator: string) =>
  new Error(`there is no operator ${operator}; use ==, !=, in, not, and, or`);

/** Adds the variables that it meets to `names`. */
function compile(expression: jsep.Expression, names: string[]): Evaluate {
  const node = expression as jsep.CoreExpression;
  switch (node.type) {
    case 'Literal':
      return () => (typeof node.value === 'number' ? node.raw : (node.value ?? undefined));
    case 'ArrayExpression': {
      const members = node.elements.flatMap((member) => (member ? compile(member, names) : []));
      return (variables) => members.map((member) => member(variables));
    }
    case 'UnaryExpression': {
      if (node.operator !== 'not') throw unknownOperator(node.operator);
      const argument = compile(node.argument, names);
      return (variables) => !isTrue(argument(variables));
    }
    case 'BinaryExpression': {
      // As in Ansible, "not a == b" is "not (a == b)". The parser binds "not" to "a".
      const first = node.left as jsep.CoreExpression;
      if (first.type === 'UnaryExpression' && COMPARISONS.includes(node.operator))
        return compile({ ...first, argument: { ...node, left: first.argument } }, names);
      const operate = OPERATORS[node.operator];
      if (!operate) throw unknownOperator(node.operator);
      const [left, right] = [compile(node.left, names), compile(node.right, names)];
      return (variables) => operate(left(variables), right(variables));
    }
    default: {
      const name = nameOf(node);
      names.push(name);
      return (variables) => lookUp(variables, name);
    }
  }
}

/** Holds if all of the expressions do. Throws an Error that says what is wrong with one. */
export function parseCondition(expressions: string[]): Condition {
  const names: string[] = [];
  const parts = expressions.map((text) => {
    if (text.includes('{{')) throw new Error('write the expression without {{ and }}');
    if (/\bis (not )?(un)?defined\b/.test(text))
      throw new Error(
        'there is no "is defined"; give the variable an empty default, and test the variable itself',
      );
    return compile(jsep(text), names);
  });
  return { names, holds: (variables) => parts.every((part) => isTrue(part(variables))) };
}
