// The filter rules of an http protocol, as relay_test() and relay_apply_actions() in relay_http.c evaluate them.

/** fnmatch(3) without flags: letter case counts, and `*` matches dots and slashes too. */
function fnmatch(pattern, text) {
  const source = pattern.replace(/\[(!?)([^\]]+)\]|[^\w]/g, (all, not, set) => {
    if (set) return `[${not && '^'}${set}]`;
    return { '*': '.*', '?': '.' }[all] ?? `\\${all}`;
  });
  return new RegExp(`^${source}$`, 's').test(text);
}

/** Of several lines with one name, a rule sees only the first. */
const firstLine = (headers, wanted) =>
  headers.find(({ name }) => name.toLowerCase() === wanted.toLowerCase());

function fits(rule, { direction, method, headers }) {
  if (rule.direction !== direction || (rule.method && rule.method !== method)) return false;
  if (!rule.header || ['set', 'append'].includes(rule.header.action)) return true;
  const line = firstLine(headers, rule.header.name);
  return line !== undefined && fnmatch(rule.header.value, line.value);
}

/** `line` is the one that the rule found, before any action had run. */
function edit(headers, { action, name, value }, line, macros) {
  const text = value.replace(/\$([A-Z_]+)/g, (written, macro) => macros[macro] ?? written);
  if (line?.removed) return;
  // "remove" leaves any later lines of the name in place. "set" drops them, in kv_set().
  if (action === 'remove') line.removed = true;
  else if (action === 'set' && line) {
    line.value = text;
    for (const other of headers) other.removed ||= other !== line && firstLine(headers, other.name) === line;
  } else headers.push({ name, value: text });
}

/**
 * Returns whether the message passes, the table that a rule chose, and the headers to send on. Of `pass` and `block`
 * the last that fits counts, unless an earlier one is `quick`. The label lasts for the whole session.
 */
export function filter(rules, { direction, method, rawHeaders }, session) {
  const headers = rawHeaders.flatMap((name, i) => (i % 2 ? [] : { name, value: rawHeaders[i + 1] }));
  const macros = { ...session.macros, HOST: firstLine(headers, 'Host')?.value ?? session.macros.SERVER_ADDR };
  const edits = [];
  let table, decisive;
  const act = (rule) => {
    table = rule.table ?? table;
    session.label = rule.label ?? session.label;
    if (rule.header?.action) edits.push([rule.header, firstLine(headers, rule.header.name)]);
  };
  for (const rule of rules) {
    if (!fits(rule, { direction, method, headers })) continue;
    if (rule.verdict === 'match') act(rule);
    else decisive = rule;
    if (decisive?.quick) break;
  }
  if (decisive) act(decisive);
  for (const [header, line] of edits) edit(headers, header, line, macros);
  return {
    passes: decisive?.verdict !== 'block',
    table,
    headers: headers.filter(({ removed }) => !removed).map(({ name, value }) => [name, value]),
  };
}
