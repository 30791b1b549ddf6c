/** Indexes a catalogue by the verbs, nouns and commands with which its actions are named. */

import { entryOf } from "../../domain/memo.js";
import { distinct, present } from "../collections.js";
import * as lexicon from "./lexicon.js";
import { conceptsOf, isNeutral, nominal, type Phrase, segmentsOf, sensesOf } from "./phrases.js";
import { SAYINGS } from "./sayings.js";
import { masking } from "./sentences.js";
import {
  conceptOf,
  familiesOf,
  GENERAL_VERBS,
  isActionVerb,
  isVerb,
  LIGHT_VERBS,
  NOUNS,
  rootOf,
  SPECIFIC_VERBS,
  setOf,
  VERBS_WITH_OBJECT,
  type Word,
  wordsOf,
} from "./words.js";

export interface ActionNames {
  readonly id: string;
  readonly title?: string | undefined;
  readonly aliases?: readonly string[] | undefined;
  readonly commands?: readonly string[] | undefined;
}

export interface Entry {
  readonly id: string;
  /** Families of verbs, and the very verbs. */
  readonly families: Set<string>;
  readonly verbs: Set<string>;
  readonly nouns: Set<string>;
  /** The nouns that its verbs act on: "schema", but not "database", in "the database schema". Also by `family noun`. */
  readonly heads: Set<string>;
  /** Nouns that only qualify another, as in "service logs", and so do not name it alone. */
  readonly qualifiers: Set<string>;
  /** What it is done to, by its title and id, and by the aliases that share a word with them. */
  readonly things: Set<string>;
  /** The families that its title gives it, or else its id. Any other needs its own name's nouns. */
  readonly main: Set<string>;
  /** Each of its names. One without a verb goes with any of the action's verbs. */
  readonly names: { family: string | undefined; nouns: string[]; key: string; roots: string[] }[];
  /** The stems of its title, so that "Slack" is no limit on "post to Slack". */
  readonly titleStems: ReadonlySet<string>;
  /** The roots of its verbs, and of aliases of one word, which may be verbs. */
  readonly acts: Set<string>;
  /** By `verb noun`, the sayings that mean all of it, so that the noun is no limit. */
  readonly wholeSayings: Set<string>;
  /** It only looks, or drafts. */
  isHarmless: boolean;
  /** The lexicon knows how it is spoken of. */
  isFamiliar: boolean;
}

export interface Catalogue {
  /** By `family noun`, by `family ` and by ` noun`. */
  readonly index: ReadonlyMap<string, ReadonlySet<Entry>>;
  /** By id, or by a command's words up to its first flag. */
  readonly commands: ReadonlyMap<string, readonly { flags: string[]; entry: Entry }[]>;
  readonly verbs: ReadonlySet<string>;
  /** By the root of each word in their names. */
  readonly roots: ReadonlyMap<string, ReadonlySet<Entry>>;
  /** By `verb head`, or `verb ` for a verb alone. One of `needs` must be said as well. */
  readonly sayings: ReadonlyMap<string, readonly { entry: Entry; needs?: Set<string> }[]>;
}

export const conceptsIn = (list: string) => new Set([...setOf(list)].map(conceptOf));
export const VAGUE_NOUNS = conceptsIn(lexicon.VAGUE_NOUNS);
export const VERBS_BY_OBJECT = familiesOf(lexicon.VERBS_BY_OBJECT);
/** To write a draft is to draft, and to leave a comment is to comment. */
export const MAKING = setOf("write create make save prepare generate leave stage");
export const STORES = conceptsIn(lexicon.STORES);

const isSpecific = (family: string) => Object.hasOwn(lexicon.SPECIFIC_VERBS, family);

export const nounsIn = (words: readonly Word[]): string[] =>
  words
    .filter((word) => !isNeutral(word) || NOUNS.has(word.stem))
    .flatMap((word) => conceptsOf(word).slice(0, 1));

/** Verbs share the object that follows them, and objects the verb before them. */
function phrasesOf(name: string, isTitle: boolean): Phrase[] {
  const { masked, literals } = masking(name.replaceAll("_", " "));
  const words = wordsOf(masked, literals);
  // An alias of one or two words is as often a noun.
  const isOrder =
    (isTitle || (words.length > 2 && !words[1]?.isTied)) &&
    words[0]?.form === "base" &&
    !NOUNS.has(words[0].stem);
  const segments = segmentsOf(words, isVerb, isOrder);
  return segments.map((segment, index) => {
    const verb = segment.verb ?? segments.slice(0, index).findLast((each) => each.verb)?.verb;
    const { object, rest } = segments.slice(index).find((each) => each.words.length > 1) ?? segment;
    const isAlone = segment.verb !== undefined && segment.words.length === 1;
    const phrase = isAlone ? { verb, object, rest } : { ...segment, verb };
    const made = phrase.object.at(-1);
    if (MAKING.has(verb?.stem ?? "") && /^(?:draft|comment)$/.test(made?.stem ?? ""))
      return { ...phrase, verb: made, object: phrase.object.slice(0, -1) };
    // To "grant access" is not to access.
    const isAct = (stem: string) =>
      verb ? SPECIFIC_VERBS.has(stem) || VERBS_WITH_OBJECT.has(stem) : isActionVerb(stem);
    return nominal(phrase, isAct) ?? phrase;
  });
}

const headOf = ({ object, rest }: Phrase): string | undefined =>
  nounsIn(object).findLast((noun) => !VAGUE_NOUNS.has(noun)) ??
  nounsIn([...object, ...rest]).at(-1);

/** Of a verb with several senses, the one that the action already has, or else the first. */
function senseOf(phrase: Phrase, families: ReadonlySet<string> = new Set()) {
  const senses = phrase.verb === undefined ? [] : sensesOf(phrase.verb);
  const byObject = VERBS_BY_OBJECT.get(phrase.verb?.stem ?? "") ?? [];
  const own = [...families].find((family) => byObject.includes(`${family} ${headOf(phrase)}`));
  return (
    senses.find(({ family }) => families.has(family)) ??
    (own === undefined ? undefined : { family: own }) ??
    senses.find(({ family }) => family !== "read") ??
    senses[0]
  );
}

/** Such as `create ticket`, by which the sayings of an act are found. */
function keyOf(phrase: Phrase, sense = senseOf(phrase)): string {
  return `${sense?.family} ${headOf(phrase) ?? sense?.carried ?? ""}`;
}

const ACTS = Object.entries(SAYINGS).map(([names, sayings]) => ({
  keys: names.split(", ").flatMap((name) => phrasesOf(name, true).map((each) => keyOf(each))),
  sayings: sayings.split(/,\s+/).flatMap((saying) => {
    const [verbs = "", ...nouns] = saying
      .replace("=", "")
      .split(" ")
      .map((each) => each.replaceAll("|", " "));
    const [heads = [""], needs] = nouns.map(conceptsIn).reverse();
    const isWhole = saying.startsWith("=");
    return [...setOf(verbs)].flatMap((verb) =>
      [...heads].map((head) => ({ verb, head, needs, isWhole })),
    );
  }),
}));

/** A verb such as "refund" is the same act whatever its object, but "build" is not. */
const sayingsOf = ({ names, main }: Entry) =>
  ACTS.filter(({ keys }) =>
    keys.some(
      (key) =>
        names.some((name) => name.key === key) || (main.has(key.trim()) && isSpecific(key.trim())),
    ),
  ).flatMap(({ sayings }) => sayings);

/** `crm.contact.update` and `send_email`. With a title, its verb is the title's or in its last part. */
export function phraseOfId(id: string, titled: readonly Phrase[] = []): Phrase {
  const words = wordsOf(id.replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[._-]/g, " "));
  const from = titled.length === 0 ? -1 : id.lastIndexOf(".");
  const things = new Set(titled.flatMap(({ object }) => object.map(({ stem }) => stem)));
  const verbs = words.filter(
    ({ stem, form, start }) => isVerb(stem) && form === "base" && start > from && !things.has(stem),
  );
  const verb =
    words.find(({ stem }) => titled.some(({ verb }) => verb?.stem === stem)) ??
    // In `create_draft_reply`, the later words are the thing made.
    verbs.find(
      ({ stem, start }) => start === 0 && /^(?:creat|draft)$/.test(stem) && !id.includes("."),
    ) ??
    verbs.findLast((word) => !NOUNS.has(word.stem)) ??
    verbs.at(-1);
  return {
    verb,
    object: words.filter(
      (word) =>
        word !== verb &&
        !(
          verbs.includes(word) &&
          LIGHT_VERBS.has(word.stem) &&
          (!NOUNS.has(word.stem) || titled.length > 0)
        ),
    ),
    rest: [],
  };
}

function addName(entry: Entry, phrase: Phrase, source: "title" | "id" | "alias"): void {
  const { verb, object, rest } = phrase;
  const nouns = nounsIn([...object, ...rest]);
  const sense = senseOf(phrase, entry.families);
  const [family, head] = [sense?.family, headOf(phrase)];
  const isNoun = verb !== undefined && NOUNS.has(verb.stem) && !GENERAL_VERBS.has(verb.stem);
  const carried = present([isNoun && conceptOf(verb.stem), sense?.carried]);
  if (verb !== undefined && family !== undefined) {
    entry.verbs.add(verb.stem);
    entry.families.add(family);
    if (source === "title" || entry.main.size === 0) entry.main.add(family);
  }
  for (const noun of [...carried, ...nouns]) entry.nouns.add(noun);
  const isAlike = source === "id" || nouns.some((noun) => entry.things.has(noun));
  if (isAlike || family === undefined || entry.main.has(family))
    for (const noun of [...carried, ...nouns]) entry.things.add(noun);
  if (head !== undefined && source !== "id") entry.heads.add(head).add(`${family} ${head}`);
  for (const noun of nounsIn(object)) entry.qualifiers.add(noun);
  const words = present([verb, ...object, ...rest]).filter((word) => !isNeutral(word));
  const act = verb ?? (source === "alias" && words.length === 1 ? words[0] : undefined);
  if (act !== undefined) entry.acts.add(rootOf(act));
  entry.names.push({
    family,
    nouns,
    key: keyOf(phrase, sense),
    roots: distinct(words.map(rootOf)),
  });
}

/** The lexicon has the words of its title, or other ways to say it. */
function isFamiliar(entry: Entry): boolean {
  const { family = "", nouns = [] } = entry.names[0] ?? {};
  const own = nouns.filter((noun) => !VAGUE_NOUNS.has(noun));
  const isKnown =
    isSpecific(family) || (Object.hasOwn(lexicon.GENERAL_VERBS, family) && own.length > 0);
  return (
    (isKnown && own.every((noun) => Object.hasOwn(lexicon.NOUNS, noun) || isSpecific(noun))) ||
    sayingsOf(entry).length > 0
  );
}

function entryFor({ id, title, aliases = [] }: ActionNames): Entry {
  const entry: Entry = {
    id,
    families: new Set(),
    verbs: new Set(),
    nouns: new Set(),
    heads: new Set(),
    qualifiers: new Set(),
    things: new Set(),
    main: new Set(),
    names: [],
    titleStems: new Set(wordsOf(title ?? "").map(({ stem }) => stem)),
    acts: new Set(),
    wholeSayings: new Set(),
    isHarmless: false,
    isFamiliar: false,
  };
  const titled = title === undefined ? [] : phrasesOf(title, true);
  const spelled = phraseOfId(id, titled);
  // `make_payment` is about paying, and not about making things.
  const ofId = nominal(spelled, (stem) => SPECIFIC_VERBS.has(stem)) ?? spelled;
  const lastOfId = titled.length === 0 ? ofId.object.at(-1) : undefined;
  for (const phrase of titled) addName(entry, phrase, "title");
  // `repo.branch` says where the branch is, and is not about files.
  const object = ofId.object.filter(
    ({ stem }) => titled.length === 0 || stem === "fil" || conceptOf(stem) !== "file",
  );
  addName(entry, { ...ofId, object, verb: ofId.verb ?? lastOfId }, "id");
  for (const alias of aliases.filter((each) => !isCommand(each)))
    for (const phrase of phrasesOf(alias, false)) addName(entry, phrase, "alias");
  const implied = lexicon.ALSO_KNOWN_AS.get([...entry.main][0] ?? "");
  for (const phrase of implied ? phrasesOf(implied, true) : []) addName(entry, phrase, "alias");
  for (const noun of [...entry.heads, ...nounsIn(ofId.object), ...STORES])
    entry.qualifiers.delete(noun);
  entry.isHarmless = /^(?:read|draft)$/.test([...entry.families][0] ?? "");
  entry.isFamiliar = isFamiliar(entry);
  return entry;
}

/** With "format code" as an alias of "run the linter", neither "run code" nor "format the linter" is. */
function nounsFor({ main, things, names }: Entry, family: string): string[] {
  const own = names.filter((name) => name.family === family);
  const isOpen =
    main.has(family) || own.some(({ nouns }) => nouns.every((noun) => VAGUE_NOUNS.has(noun)));
  return [...(isOpen ? things : []), ...own.flatMap(({ nouns }) => nouns)];
}

const isCommand = (alias: string): boolean =>
  /^(?:git|gh|npm|pnpm|yarn|pip|cargo|docker|kubectl|helm|terraform|aws|gcloud) | -/.test(alias);

export function commandParts(command: string): { words: string[]; flags: string[] } {
  const parts = command
    .toLowerCase()
    .split(/\s+/)
    .filter((part) => /[^*]/.test(part));
  const firstFlag = parts.findIndex((part, index) => index > 0 && part.startsWith("-"));
  const at = firstFlag < 0 ? parts.length : firstFlag;
  return { words: parts.slice(0, at), flags: parts.slice(at) };
}

export function compileCatalogue(actions: readonly ActionNames[]): Catalogue {
  const index = new Map<string, Set<Entry>>();
  const commands = new Map<string, { flags: string[]; entry: Entry }[]>();
  const verbs = new Set<string>();
  const roots = new Map<string, Set<Entry>>();
  const sayings = new Map<string, { entry: Entry; needs?: Set<string> }[]>();
  for (const action of actions) {
    const entry = entryFor(action);
    for (const verb of entry.verbs) verbs.add(verb);
    for (const root of entry.names.flatMap((name) => name.roots))
      entryOf(roots, root, () => new Set()).add(entry);
    for (const { verb, head, needs, isWhole } of sayingsOf(entry)) {
      for (const noun of isWhole ? [head, ...(needs ?? [])] : [])
        entry.wholeSayings.add(`${verb} ${noun}`);
      verbs.add(verb);
      entryOf(sayings, `${verb} ${head}`, () => []).push({ entry, needs });
    }
    for (const family of ["", ...entry.families]) {
      for (const noun of ["", ...(family === "" ? entry.nouns : nounsFor(entry, family))]) {
        entryOf(index, `${family} ${noun}`, () => new Set()).add(entry);
      }
    }
    const aliases = (action.aliases ?? []).filter((alias) => alias.includes(" "));
    for (const command of distinct([
      ...(/[._]/.test(action.id) ? [action.id] : []),
      ...aliases,
      ...(action.commands ?? []),
    ])) {
      const { words, flags } = commandParts(command);
      entryOf(commands, words.join(" "), () => []).push({ flags, entry });
    }
  }
  return { index, commands, verbs, roots, sayings };
}
