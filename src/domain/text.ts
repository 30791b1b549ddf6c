import { closest, distance } from "fastest-levenshtein";

// Built on first use: Unicode classes are slow to compile, and most text is plain ASCII.
let unseen: RegExp | undefined;

/** Shows control and invisible characters as escapes, so text cannot hide or redraw anything. */
export function visible(text: string): string {
  if (!/[^ -~]/.test(text)) return text;
  unseen ??= /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
  return text.replace(unseen, (character) =>
    character === "\n" ? "\\n" : `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

export const shortened = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

/** Someone's own words inside one of our messages. */
export const quoted = (text: string): string => `"${visible(shortened(text, 120))}"`;

export const listed = (items: readonly string[], conjunction: "and" | "or"): string =>
  items.length < 2
    ? items.join("")
    : `${items.slice(0, -1).join(", ")} ${conjunction} ${items.at(-1)}`;

export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : plural}`;

/** The first few, and how many others. `total` is for a list that has been cut already. */
export function someOf(
  items: readonly string[],
  conjunction: "and" | "or" = "and",
  most = 10,
  total = items.length,
): string {
  const more = total > most ? [counted(total - most, "other")] : [];
  return listed([...items.slice(0, most), ...more], conjunction);
}

/** ` Did you mean "x"?`, or nothing if no known word is near. */
export function suggestion(word: string, known: Iterable<string>): string {
  const candidates = [...known];
  if (candidates.length === 0 || word.length > 200) return "";
  const lower = word.toLowerCase();
  const nearest = closest(lower, candidates);
  const isNear = distance(lower, nearest.toLowerCase()) <= Math.max(2, word.length / 4);
  return isNear ? ` Did you mean ${quoted(nearest)}?` : "";
}

/** Code-unit order: the same on every machine, unlike `localeCompare`. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const sortedByKey = <V>(entries: Iterable<[string, V]>): [string, V][] =>
  [...entries].sort(([a], [b]) => compareText(a, b));
