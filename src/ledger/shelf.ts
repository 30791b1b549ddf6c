/**
 * JSON whose last member is a list of entries, sorted and one to a line. A process that needs a
 * few of them finds each by bisection, and never parses the rest.
 */
import type { Shelf } from "../domain/state/journal.js";

const openingOf = (key: string): string => `[${JSON.stringify(key)},`;

/** The entries, and those of an earlier shelf's lines that they do not replace. */
export function shelve(
  rest: object,
  name: string,
  entries: Iterable<[string, unknown]>,
  earlier: readonly string[] = [],
): string {
  const fresh = new Map(Array.from(entries, ([key, value]) => [openingOf(key), value]));
  const lines: string[] = [];
  let next = 0;
  for (const opening of [...fresh.keys()].sort()) {
    while ((earlier[next] ?? opening) < opening) lines.push(earlier[next++] as string);
    if (earlier[next]?.startsWith(opening)) next++;
    lines.push(`${opening}${JSON.stringify(fresh.get(opening))}]`);
  }
  const list = lines.concat(earlier.slice(next)).join(",\n");
  return `${JSON.stringify({ ...rest, [name]: [] }).slice(0, -2)}\n${list}\n]}`;
}

export function unshelve<V>(text: string) {
  const first = text.indexOf("\n") + 1;
  const last = text.lastIndexOf("\n");
  const get = (key: string): V | undefined => {
    const opening = openingOf(key);
    for (let low = first, high = last; low < high; ) {
      const start = text.lastIndexOf("\n", ((low + high) >> 1) - 1) + 1;
      const end = text.indexOf("\n", start);
      const found = text.slice(start, start + opening.length);
      if (found === opening) return JSON.parse(text.slice(start, end === last ? end : end - 1))[1];
      if (found < opening) low = end + 1;
      else high = start;
    }
    return undefined;
  };
  const shelf: Shelf<string, V> = {
    get,
    entries: () => JSON.parse(`[${text.slice(first, last)}]`),
    lines: () => (first < last ? text.slice(first, last).split(",\n") : []),
  };
  return { rest: JSON.parse(`${text.slice(0, first)}]}`), shelf };
}
