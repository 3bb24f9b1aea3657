/** One shell word that stands for exactly this text. */
export function quote(word: string | number): string {
  const text = String(word);
  if (text.includes('\0')) throw new RangeError('a shell word cannot hold a NUL');
  return /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A shell command in which every interpolated value is one word, and every array a list of words. */
export function sh(text: TemplateStringsArray, ...values: (string | number | readonly string[])[]): string {
  const words = values.map((value) =>
    typeof value === 'object' ? value.map(quote).join(' ') : quote(value),
  );
  return String.raw(text, ...words);
}
