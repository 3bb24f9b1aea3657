/** Edits needed to turn one word into the other; swapping two neighbours is one edit. */
function distance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const above = rows[i - 1]!;
    const row = (rows[i] = [i]);
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const diagonal = above[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1);
      row[j] = Math.min(
        above[j]! + 1,
        row[j - 1]! + 1,
        diagonal,
        swapped ? rows[i - 2]![j - 2]! + 1 : Infinity,
      );
    }
  }
  return rows[a.length]![b.length]!;
}

/** The candidate that the user most likely meant to type. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const bare = (text: string) => text.toLowerCase().replace(/[\s_-]/g, '');
  const typed = bare(word).slice(0, 64);
  let best: string | undefined;
  let least = Math.max(1, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const edits = distance(typed, bare(candidate));
    if (edits < least) [best, least] = [candidate, edits];
  }
  const related = (known: string) => bare(known).includes(typed) || typed.includes(bare(known));
  return best ?? (typed.length > 2 ? candidates.find(related) : undefined);
}
