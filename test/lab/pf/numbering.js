/** Gives each key a number that lasts, so that a load leaves the chains of unchanged rules alone. */
export function numbering() {
  const numbers = new Map();
  return (key) => numbers.get(key) ?? numbers.set(key, numbers.size + 1).size;
}
