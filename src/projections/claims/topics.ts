/** What the text around a statement is about, which settles what "never send" or "a reply" means. */
import { entryOf } from "../../domain/memo.js";
import { grouped } from "../collections.js";
import { type Catalogue, VAGUE_NOUNS } from "./catalogue.js";
import { conceptsOf } from "./phrases.js";
import { masking } from "./sentences.js";
import type { Unit } from "./units.js";
import { wordsOf } from "./words.js";

/** From each of the catalogue's nouns to how near at hand it is, up to 1. */
export type Topics = ReadonlyMap<string, number>;

/** The whole file counts for less than a heading: its commonest noun for `file + share`. */
const NEARNESS = { stepUp: 0.95, file: 0.5, share: 0.25 };
const MAX_TOPICS = 16;
/** A file shows what it is about long before its end. */
const MAX_UNITS = 300;

type Topic = readonly [noun: string, nearness: number];
const byNearness = (a: Topic, b: Topic) => a[1] - b[1];
const nearest = (topics: readonly Topic[]): Topics =>
  new Map([...new Map(topics.toSorted(byNearness))].sort(byNearness).slice(-MAX_TOPICS));

/** A unit's own nouns are nearest, then those of what it stands under, then the file's. */
export function topicsIn(units: readonly Unit[], { index }: Catalogue): (unit: Unit) => Topics {
  function nounsOf({ kind, text }: Unit): string[] {
    const { masked, literals } = masking(kind === "code" ? "" : text.slice(0, 2000));
    const nouns = wordsOf(masked, literals).flatMap(conceptsOf);
    return nouns.filter((noun) => !VAGUE_NOUNS.has(noun) && index.has(` ${noun}`));
  }
  const uses = grouped(units.slice(0, MAX_UNITS).flatMap(nounsOf), (noun) => noun);
  const step = NEARNESS.share / Math.max(...uses.map(({ length }) => length));
  const ofFile = nearest(uses.map((all) => [all[0], NEARNESS.file + step * all.length]));
  const known = new Map<Unit, Topics>();
  const topicsAt = (unit: Unit): Topics =>
    entryOf(known, unit, () => {
      const above = unit.parent === undefined ? [] : [...topicsAt(unit.parent)];
      const faded = above.map(([noun, near]) => [noun, near * NEARNESS.stepUp] as const);
      return nearest([...ofFile, ...faded, ...nounsOf(unit).map((noun) => [noun, 1] as const)]);
    });
  return topicsAt;
}
