/** ssh's pattern lists: `*` and `?` are wild, and one matching `!pattern` vetoes the rest. */
export function matches(patterns: string[], text: string): boolean {
  const hits = patterns.filter((pattern) => {
    const literal = pattern.replace(/^!/, '').replace(/[\\^$.+()[\]{}|]/g, '\\$&');
    return new RegExp(`^${literal.replaceAll('?', '.').replaceAll('*', '.*')}$`).test(text);
  });
  return hits.length > 0 && !hits.some((pattern) => pattern.startsWith('!'));
}
