import { entryOf } from "../domain/memo.js";

export type Group<Item> = [Item, ...Item[]];

/** Items with equal keys together, in the order in which each key first appears. */
export function grouped<Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => unknown,
): Group<Item>[] {
  const groups = new Map<unknown, Item[]>();
  for (const item of items) entryOf(groups, keyOf(item), () => []).push(item);
  return [...groups.values()] as Group<Item>[];
}

export const distinct = <Item>(items: Iterable<Item>): Item[] => [...new Set(items)];

/** The parts that are there: `present([a, isLong && b])`. */
export const present = <Item>(parts: readonly (Item | false | "" | undefined)[]): Item[] =>
  parts.filter(Boolean) as Item[];
