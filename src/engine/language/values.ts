// What the task language makes of a value.

export type Variables = Record<string, unknown>;

export const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

export const isMap = (value: unknown): value is Variables =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The value of a dotted name, such as `gateway.address`. */
export function lookUp(variables: Variables, name: string): unknown {
  const field = (value: unknown, key: string) =>
    Object.hasOwn(Object(value) as object, key) ? (value as Variables)[key] : undefined;
  return name.split('.').reduce(field, variables);
}

/** A variable keeps the text that was typed, so that "no" can go into sshd_config. As a flag, it is false. */
export function asFlag(text: string): boolean | undefined {
  if (/^(true|yes|on)$/i.test(text)) return true;
  return /^(false|no|off)$/i.test(text) ? false : undefined;
}

export function isTrue(value: unknown): boolean {
  if (typeof value === 'string') return asFlag(value) ?? (value !== '' && value !== '0');
  if (Array.isArray(value)) return value.length > 0;
  return isMap(value) ? Object.keys(value).length > 0 : Boolean(value);
}

/** What a loop runs over: the members of a list, or each `key` and `value` of a map. */
export function membersOf(value: unknown): unknown[] | undefined {
  if (isMap(value)) return Object.entries(value).map(([key, value]) => ({ key, value }));
  return Array.isArray(value) ? value : undefined;
}

/** A key with no value declares a name and leaves it unset. A template that prints it must fail, not print nothing. */
export function withoutUnset<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withoutUnset) as T;
  if (!isMap(value)) return value;
  const entries = Object.entries(value).filter(([, field]) => field !== null && field !== undefined);
  return Object.fromEntries(entries.map(([key, field]) => [key, withoutUnset(field)])) as T;
}

/** The name in a string that is only `{{NAME}}`. */
export const wholeVariable = (text: string) => /^\{\{\s*([A-Za-z_][\w.]*)\s*\}\}$/.exec(text)?.[1];
