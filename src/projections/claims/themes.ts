/** What a file is mostly about, which settles what "never send" or "an event" means in it. */
import { type Catalogue, VAGUE_NOUNS } from "./catalogue.js";
import * as lexicon from "./lexicon.js";
import type { Match } from "./match.js";
import type { Unit } from "./units.js";
import { conceptOf, familiesOf, wordsOf } from "./words.js";

export interface Themes {
  /** The catalogue's nouns that the file uses most, commonest first, each with its word for it. */
  readonly nouns: ReadonlyMap<string, string>;
  /** From a vague word's stem to what it means here. */
  readonly senses: ReadonlyMap<string, string>;
}

const MAX_THEMES = 6;
/** A file shows what it is about long before its end. */
const MAX_UNITS = 300;
const LOCAL_SENSES = familiesOf(lexicon.LOCAL_SENSES);

export const isSpokenOf = ({ entry }: Match, { nouns }: Themes): boolean =>
  [...nouns.keys()].some((noun) => entry.nouns.has(noun));

/** Of actions that fit equally well, those that the file speaks of, if it speaks of any. */
export function likeliest(matches: readonly Match[], themes: Themes): readonly Match[] {
  const spokenOf = matches.length > 1 ? matches.filter((each) => isSpokenOf(each, themes)) : [];
  return spokenOf.length > 0 ? spokenOf : matches;
}

export function themesOf(units: readonly Unit[], { index }: Catalogue): Themes {
  const uses = new Map<string, { text: string; count: number }>();
  for (const unit of units.slice(0, MAX_UNITS)) {
    for (const { stem, text } of unit.kind === "code" ? [] : wordsOf(unit.text)) {
      const noun = conceptOf(stem);
      if (VAGUE_NOUNS.has(noun) || !index.has(` ${noun}`)) continue;
      const use = uses.get(noun);
      if (use === undefined) uses.set(noun, { text, count: 1 });
      else use.count++;
    }
  }
  const top = [...uses].sort(([, a], [, b]) => b.count - a.count).slice(0, MAX_THEMES);
  const senses = [...LOCAL_SENSES].flatMap(([stem, meanings]) => {
    const [meaning] = top.find(([noun]) => meanings.includes(noun)) ?? [];
    return meaning === undefined ? [] : [[stem, meaning] as const];
  });
  return { nouns: new Map(top.map(([noun, { text }]) => [noun, text])), senses: new Map(senses) };
}
