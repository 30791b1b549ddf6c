import fc from "fast-check";
import { expect, test } from "vitest";
import { shelve, unshelve } from "../../src/ledger/shelf.js";

const key = fc.string({ unit: fc.constantFrom(...'ab ",\\\né😀'), maxLength: 4 });

test("a shelf is plain JSON, and finds exactly the entries that were put on it", () => {
  const entries = fc.uniqueArray(fc.tuple(key, fc.record({ text: key })), {
    selector: ([name]) => name,
    maxLength: 40,
  });
  fc.assert(
    fc.property(entries, fc.array(key), (given, others) => {
      const expected = new Map(given);
      const text = shelve({ note: "a\nb" }, "items", given);
      const { rest, shelf } = unshelve(text);
      expect(rest.note).toBe("a\nb");
      expect(new Map(JSON.parse(text).items)).toEqual(expected);
      expect(new Map(shelf.entries())).toEqual(expected);
      for (const name of [...expected.keys(), ...others])
        expect(shelf.get(name)).toEqual(expected.get(name));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("shelving changes over an earlier shelf gives what shelving everything would", () => {
  const entries = fc.uniqueArray(fc.tuple(key, key), { selector: ([name]) => name, maxLength: 20 });
  fc.assert(
    fc.property(entries, entries, (earlier, changes) => {
      const { shelf } = unshelve(shelve({}, "items", earlier));
      expect(shelve({}, "items", changes, shelf.lines())).toBe(
        shelve({}, "items", new Map([...earlier, ...changes])),
      );
    }),
    { seed: 1, numRuns: 500 },
  );
});
