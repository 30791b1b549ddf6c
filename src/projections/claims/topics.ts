/** What the text around a statement is about, which settles what "never send" or "a reply" means. */
import { entryOf } from "../../domain/memo.js";
import { distinct, grouped } from "../collections.js";
import { type Catalogue, VAGUE_NOUNS } from "./catalogue.js";
import { conceptsOf } from "./phrases.js";
import { masking } from "./sentences.js";
import type { Unit } from "./units.js";
import { wordsOf } from "./words.js";

export interface Topics {
  /** From each of the catalogue's nouns to how near at hand it is, up to 1. */
  readonly near: ReadonlyMap<string, number>;
  /** The one thing, other than files, that its section is plainly about and that can be changed. */
  readonly system?: string | undefined;
}

/** The whole file counts for less than a heading: its commonest noun for `file + share`. */
const NEARNESS = { stepUp: 0.95, file: 0.5, share: 0.25 };
const MAX_TOPICS = 16;
/** A file shows what it is about long before its end. */
const MAX_UNITS = 300;

type Topic = readonly [noun: string, nearness: number];
const byNearness = (a: Topic, b: Topic) => a[1] - b[1];
const nearest = (topics: readonly Topic[]): Topics["near"] =>
  new Map([...new Map(topics.toSorted(byNearness))].sort(byNearness).slice(-MAX_TOPICS));

/** A unit's own nouns are nearest, then those of what it stands under, then the file's. */
export function topicsIn(units: readonly Unit[], { index }: Catalogue): (unit: Unit) => Topics {
  const named = new Map<Unit, string[]>();
  const nounsOf = (unit: Unit): string[] =>
    entryOf(named, unit, () => {
      const { masked, literals } = masking(unit.kind === "code" ? "" : unit.text.slice(0, 2000));
      const nouns = wordsOf(masked, literals).flatMap(conceptsOf);
      return nouns.filter((noun) => !VAGUE_NOUNS.has(noun) && index.has(` ${noun}`));
    });
  const isSystem = (noun: string) =>
    // A heading such as "Permissions" or "Commits" is about the rules under it.
    !/^(?:permission|commit|agent|test|branch)$/.test(noun) &&
    ["edit", "create", "send"].some((family) => index.has(`${family} ${noun}`));
  const uses = grouped(units.slice(0, MAX_UNITS).flatMap(nounsOf), (noun) => noun);
  const step = NEARNESS.share / Math.max(...uses.map(({ length }) => length));
  const ofFile = nearest(uses.map((all) => [all[0], NEARNESS.file + step * all.length]));
  const known = new Map<Unit, Topics>();
  const topicsAt = (unit: Unit): Topics =>
    entryOf(known, unit, () => {
      const above: Topics = unit.parent === undefined ? { near: ofFile } : topicsAt(unit.parent);
      const faded = [...above.near].map(([noun, near]) => [noun, near * NEARNESS.stepUp] as const);
      const own = distinct(nounsOf(unit));
      const [system = above.system, second] = unit.kind === "heading" ? own.filter(isSystem) : [];
      return {
        near: nearest([...ofFile, ...faded, ...own.map((noun) => [noun, 1] as const)]),
        system: second === undefined && system !== "file" ? system : undefined,
      };
    });
  return topicsAt;
}
