/** Finds the actions that one verb with its object, or one bare noun, stands for. */

import { entryOf } from "../../domain/memo.js";
import { distinct } from "../collections.js";
import {
  type Catalogue,
  conceptsIn,
  type Entry,
  nounsIn,
  STORES,
  VAGUE_NOUNS,
} from "./catalogue.js";
import * as lexicon from "./lexicon.js";
import {
  conceptsOf,
  isNeutral,
  isPath,
  nominal,
  type Phrase,
  segmentsOf,
  sensesOf,
} from "./phrases.js";
import {
  conceptOf,
  familiesOf,
  isActionVerb,
  isVerb,
  LIGHT_VERBS,
  LOOKALIKES,
  NOUNS,
  SPECIFIC_VERBS,
  type Word,
  wordsOf,
} from "./words.js";

export interface Match {
  readonly entry: Entry;
  /** It rests on a guess, such as that a path is a file: enough for a rule, not for a mere order. */
  readonly isLoose: boolean;
  /** Only a thing was named, and nothing that is done with it. */
  readonly isThing?: boolean;
  /** The verb names one of several ways to do the action, as deleting is a way to change. */
  readonly isPart?: boolean;
}

/** A word that more actions than this share picks out none of them. */
const MAX_CANDIDATES = 64;
export const MAX_TIES = 8;

const KINDS_OF_FILE = conceptsIn(lexicon.KINDS_OF_FILE);
const COMMIT_TARGETS = conceptsIn(lexicon.COMMIT_TARGETS);
const ENVIRONMENTS = conceptsIn(lexicon.ENVIRONMENTS);
const OTHER_SENSES = familiesOf(lexicon.OTHER_SENSES);
const OWN_OBJECTS = new Map(
  Object.entries(lexicon.OWN_OBJECTS).map(([verb, nouns]) => [verb, conceptsIn(nouns)]),
);
const VERBS_BY_OBJECT = familiesOf(lexicon.VERBS_BY_OBJECT);
const USUAL_OBJECTS = familiesOf(lexicon.USUAL_OBJECTS);

/** Where the catalogue has no nearer action, creating a thing counts as changing it, and so on. */
const BROADER = new Map([
  ["create", "edit"],
  ["cancel", "edit"],
  ["install", "create"],
  ["forcepush", "push"],
]);

function entriesAt({ index }: Catalogue, family: string, noun: string): Entry[] {
  const entries = index.get(`${family} ${noun}`);
  return entries === undefined || entries.size > MAX_CANDIDATES ? [] : [...entries];
}

export function best<A extends { score: number }>(scored: readonly A[]): A[] {
  const top = scored.reduce((most, { score }) => Math.max(most, score), 0);
  const ties = scored.filter(({ score }) => score === top && score > 0);
  return ties.length > MAX_TIES ? [] : ties;
}

/** The nouns that say what is acted on: the head, and past a vague head, the words around it. */
function targetsOf({ object, rest }: Phrase): string[] {
  const head = object.findLast((word) => !isNeutral(word) || NOUNS.has(word.stem));
  const own = head === undefined ? [] : conceptsOf(head);
  const around = [...object, ...rest].flatMap(conceptsOf);
  if (own.every((noun) => VAGUE_NOUNS.has(noun))) return distinct([...own, ...around]);
  const held = own.includes("file")
    ? [...object, ...rest.filter(isPath)]
        .flatMap(conceptsOf)
        .filter((noun) => noun === "secret" || noun === "ci")
    : [];
  const paths = object.filter(isPath).flatMap(conceptsOf);
  // A "database connection" is not in the database, as a "CRM note" is in the CRM.
  const places = [...nounsIn(object).filter((noun) => noun !== "database"), ...nounsIn(rest)];
  return [...own, ...held, ...paths, ...places.filter((noun) => STORES.has(noun))];
}

/** "Deploy to staging" says nothing of deploying to production. */
function isElsewhere(entry: Entry, nouns: readonly string[]): boolean {
  const named = nouns.filter((noun) => ENVIRONMENTS.has(noun));
  if (named.length === 0 || named.some((noun) => entry.nouns.has(noun))) return false;
  return [...ENVIRONMENTS].some((noun) => entry.nouns.has(noun));
}

function scoreOf(
  entry: Entry,
  verb: Word,
  family: string,
  targets: readonly string[],
  nouns: readonly string[],
) {
  const telling = (noun: string) => entry.nouns.has(noun) && !VAGUE_NOUNS.has(noun);
  const isNamed = entry.names.some(
    (name) =>
      (name.family ?? family) === family &&
      name.nouns.some((noun) => targets.includes(noun)) &&
      name.nouns.every((noun) => nouns.includes(noun)),
  );
  if (!isNamed && !targets.some((noun) => telling(noun) && !entry.qualifiers.has(noun))) return 0;
  const shared = nouns.filter((noun) => entry.nouns.has(noun));
  const weight = shared.reduce(
    (sum, noun) => sum + (noun === "file" ? 1 : telling(noun) ? 3 : 1),
    0,
  );
  return (
    4 +
    weight +
    (targets.some((noun) => entry.heads.has(`${family} ${noun}`)) ? 1 : 0) +
    (isNamed ? 1 : 0) +
    (entry.verbs.has(verb.stem) ? 1 : 0)
  );
}

function byObject(catalogue: Catalogue, phrase: Phrase, verb: Word, given?: string[]): Entry[] {
  const own = given ?? targetsOf(phrase);
  const said = given ?? distinct([...phrase.object, ...phrase.rest].flatMap(conceptsOf));
  const scored = sensesOf(verb).flatMap(({ family, carried }) => {
    const itself = carried ?? (phrase.isNominal ? NOUNS.get(verb.stem)?.[0] : undefined);
    const [targets, nouns] = itself
      ? [
          [...own, itself],
          [...said, itself],
        ]
      : [own, said];
    const isNamed = SPECIFIC_VERBS.has(verb.stem) && catalogue.index.has(`${family} `);
    return [family, isNamed ? family : (BROADER.get(family) ?? family)].flatMap((each, distance) =>
      targets
        .flatMap((noun) => entriesAt(catalogue, each, noun))
        .filter((entry) => !isElsewhere(entry, nouns))
        .map((entry) => ({
          entry,
          score: scoreOf(entry, verb, each, targets, nouns) - distance / 2,
        })),
    );
  });
  const highest = new Map(
    scored.toSorted((a, b) => a.score - b.score).map((each) => [each.entry, each]),
  );
  return best([...highest.values()]).map(({ entry }) => entry);
}

function byKindOfObject(catalogue: Catalogue, phrase: Phrase, verb: Word): Entry[] {
  const targets = targetsOf(phrase).filter((noun) => !VAGUE_NOUNS.has(noun));
  return (VERBS_BY_OBJECT.get(verb.stem) ?? []).flatMap((sense) => {
    const [family, kind] = sense.split(" ") as [string, string];
    return entriesAt(catalogue, family, kind).filter(({ nouns }) =>
      targets.some((noun) => nouns.has(noun)),
    );
  });
}

function hasOtherSense({ object, rest }: Phrase, verb: Word, family: string): boolean {
  const own = [...OWN_OBJECTS].find(([name]) => name.startsWith(verb.stem))?.[1];
  const named = object.at(-1);
  if (own !== undefined && named !== undefined)
    return !(isNeutral(named) || /\d/.test(named.text) || own.has(conceptOf(named.stem)));
  if (family === "commit" && named === undefined && rest[0]?.text === "to")
    return !rest.some((word) => word.literal ?? COMMIT_TARGETS.has(conceptOf(word.stem)));
  const head = named ?? rest.slice(0, 4).findLast((word) => !isNeutral(word));
  return head !== undefined && OTHER_SENSES.get(head.stem)?.includes(family) === true;
}

/** "Never push" needs no object, and "never push secrets" no object that the catalogue knows. */
function byVerb(catalogue: Catalogue, phrase: Phrase, verb: Word): Entry[] {
  const words = [...phrase.object, ...phrase.rest];
  const nouns = nounsIn(words);
  for (const { family } of sensesOf(verb)) {
    if (Object.hasOwn(lexicon.GENERAL_VERBS, family)) continue;
    if (hasOtherSense(phrase, verb, family)) continue;
    // A verb that only an alias lends, as "tag" in "tag a release", needs that alias's object.
    const isOwn = (entry: Entry) =>
      Object.hasOwn(lexicon.SPECIFIC_VERBS, family) || [...entry.families][0] === family;
    const found = [family, BROADER.get(family) ?? family]
      .map((each) => entriesAt(catalogue, each, "").filter(isOwn))
      .find((entries) => entries.length > 0);
    const here = (found ?? []).filter((entry) => !isElsewhere(entry, nouns));
    const exact = here.filter(
      ({ verbs, nouns }) => verbs.has(verb.stem) || nouns.has(conceptOf(verb.stem)),
    );
    const entries = exact.length > 0 ? exact : here;
    const isPlain = words.every(isNeutral);
    if (entries.length === 1 || (isPlain && entries.length > 0)) return entries.slice(0, MAX_TIES);
  }
  return [];
}

const matches = (entries: readonly Entry[], isLoose: boolean): Match[] =>
  entries.map((entry) => ({ entry, isLoose }));

function isGuess(entry: Entry, { verb, object, rest }: Phrase): boolean {
  const nouns = nounsIn(object);
  // Instruction files are full of "read NOTES.md" and "fix the code", which grant nothing.
  if (entry.nouns.has("file")) {
    const isAnyFile = nouns.length === 1 && /^(?:files|codebase)$/.test(object.at(-1)?.text ?? "");
    return !isAnyFile || rest.some(isPath);
  }
  // "Get an API key" and "scan for secrets" are no leave to read them.
  if (entry.nouns.has("secret") && !entry.verbs.has(verb?.stem ?? "")) return true;
  if (object.some(isPath) || /^(?:text|messag|dm|ping|slack)$/.test(verb?.stem ?? "")) return true;
  const isIndirect = !nouns.some((noun) => entry.nouns.has(noun));
  return isIndirect && entry.nouns.has("database");
}

export function matchPhrase(catalogue: Catalogue, phrase: Phrase): Match[] {
  const { verb, object, rest } = phrase;
  if (verb === undefined) return [];
  // "Do not write code that …" is about how to write it.
  if (
    LIGHT_VERBS.has(verb.stem) &&
    object.at(-1)?.text === "code" &&
    /^(?:that|which|with)$/.test(rest[0]?.text ?? "")
  )
    return [];
  const named = byObject(catalogue, phrase, verb);
  if (named.length > 0) return named.map((entry) => ({ entry, isLoose: isGuess(entry, phrase) }));
  const head = object.at(-1);
  if (head !== undefined && LOOKALIKES.has(head.stem)) return [];
  const byKind = byKindOfObject(catalogue, phrase, verb);
  if (byKind.length > 0)
    return byKind.map((entry) => ({ entry, isLoose: true, isPart: entry.families.has("edit") }));
  const alone = byVerb(catalogue, phrase, verb);
  const isUsual = (entry: Entry) =>
    nounsIn(rest).some((noun) => entry.nouns.has(noun)) ||
    object.every(
      (word) => isNeutral(word) || /^(?:branch|fix|commit|featur|updat|locally)$/.test(word.stem),
    );
  if (alone.length > 0)
    return alone.map((entry) => ({
      entry,
      isLoose: !isUsual(entry) || !entry.verbs.has(verb.stem),
    }));
  const isBare = /^(?:instal|send)$/.test(verb.stem)
    ? object.every((word) => isNeutral(word) || word.text.endsWith("ly"))
    : [...object, ...rest].every(isNeutral);
  const isFile =
    head !== undefined &&
    KINDS_OF_FILE.has(conceptOf(head.stem)) &&
    !/^(?:ad|mak|writ|log|list|check|review)$/.test(verb.stem);
  const usual = isBare ? USUAL_OBJECTS.get(verb.stem) : isFile ? ["file"] : undefined;
  const guessed = usual === undefined ? [] : byObject(catalogue, phrase, verb, usual);
  if (guessed.length > 0 || !isBare) return matches(guessed, true);
  // "Deletions need approval" is about whatever can be deleted.
  const family = sensesOf(verb)[0]?.family ?? "";
  const all =
    /^(?:delete|cancel|install|send)$/.test(family) &&
    /^(?:delet|cancel|instal|send)$/.test(verb.stem)
      ? entriesAt(catalogue, family, "")
      : [];
  return matches(all.length > MAX_TIES ? [] : all, true);
}

/** A system can have thousands of actions, and be named on every line. */
const answers = new WeakMap<Catalogue, Map<string, Entry[]>>();

/** The actions on these things, such as all that can be done to "CRM contacts". */
export function entriesAbout(catalogue: Catalogue, phrase: Phrase): readonly Entry[] {
  const { index } = catalogue;
  const isKnown = (noun: string) => index.has(` ${noun}`);
  const nouns = nounsIn(phrase.object).filter((noun) => isKnown(noun) || ENVIRONMENTS.has(noun));
  const things = targetsOf({ ...phrase, rest: [] }).filter(
    (noun) => isKnown(noun) && !VAGUE_NOUNS.has(noun),
  );
  const thing = things.find((noun) => noun !== "file") ?? things[0];
  if (thing === undefined) return [];
  const known = entryOf(answers, catalogue, () => new Map());
  return entryOf(known, `${thing} ${nouns}`, () => {
    const entries = [...(index.get(` ${thing}`) ?? [])];
    const fit = (entry: Entry) => nouns.filter((noun) => entry.nouns.has(noun)).length;
    const top = entries.reduce((most, entry) => Math.max(most, fit(entry)), 0);
    return entries.filter((entry) => fit(entry) === top && !isElsewhere(entry, nouns));
  });
}

/** Under "Ask first", "new dependencies" means the usual thing that is done with them. */
export function matchNoun(catalogue: Catalogue, phrase: Phrase): Match[] {
  const about = entriesAbout(catalogue, phrase);
  if (about.length > MAX_TIES) return [];
  const entries = about.filter(({ nouns }) => !nouns.has("file"));
  if (entries.length === 0 && phrase.object.some(isPath))
    return matches(matchSaying(catalogue, "edit files"), true);
  const acting = entries.filter(({ isHarmless }) => !isHarmless);
  const kept = acting.filter(({ families }) => [...families][0] !== "delete");
  const nouns = nounsIn(phrase.object);
  const usual = kept.find(({ heads }) => nouns.some((noun) => heads.has(noun))) ?? kept[0];
  // "Changes to credentials" is not about reading them.
  const looked = nominal(phrase, isActionVerb)?.verb?.form === "s" ? [] : entries.slice(0, 1);
  return matches(usual === undefined ? looked : [usual], true);
}

/** A few plain words, such as the lexicon gives. */
export function matchSaying(catalogue: Catalogue, saying: string): Entry[] {
  return segmentsOf(wordsOf(saying), isVerb, true)
    .flatMap((phrase) => matchPhrase(catalogue, nominal(phrase, isActionVerb) ?? phrase))
    .map(({ entry }) => entry);
}
