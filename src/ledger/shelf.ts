/**
 * JSON whose last member is a list of entries, sorted and one to a line. A process that needs a
 * few of them finds each by bisection, and never parses the rest.
 */
import type { Shelf } from "../domain/state/journal.js";

export function shelve(rest: object, name: string, entries: Iterable<[string, unknown]>): string {
  const lines = Array.from(entries, (entry) => JSON.stringify(entry)).sort();
  return `${JSON.stringify({ ...rest, [name]: [] }).slice(0, -2)}\n${lines.join(",\n")}\n]}`;
}

export function unshelve<V>(text: string) {
  const first = text.indexOf("\n") + 1;
  const last = text.lastIndexOf("\n");
  const get = (key: string): V | undefined => {
    const opening = `[${JSON.stringify(key)},`;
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
  };
  return { rest: JSON.parse(`${text.slice(0, first)}]}`), shelf };
}
