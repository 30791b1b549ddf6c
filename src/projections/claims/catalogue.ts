/** Indexes a catalogue by the verbs, nouns and commands with which its actions are named. */

import { entryOf } from "../../domain/memo.js";
import { distinct, present } from "../collections.js";
import * as lexicon from "./lexicon.js";
import { conceptsOf, isNeutral, nominal, type Phrase, segmentsOf, sensesOf } from "./phrases.js";
import { masking } from "./sentences.js";
import {
  conceptOf,
  GENERAL_VERBS,
  isActionVerb,
  isVerb,
  LIGHT_VERBS,
  NOUNS,
  SPECIFIC_VERBS,
  setOf,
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
  /** Each of its names. One without a verb goes with any of the action's verbs. */
  readonly names: { family: string | undefined; nouns: string[] }[];
  /** The stems of its title, so that "Slack" is no limit on "post to Slack". */
  readonly titleStems: ReadonlySet<string>;
  /** It only looks, or drafts. */
  isHarmless: boolean;
}

export interface Catalogue {
  /** By `family noun`, by `family ` and by ` noun`. */
  readonly index: ReadonlyMap<string, ReadonlySet<Entry>>;
  /** By id, or by a command's words up to its first flag. */
  readonly commands: ReadonlyMap<string, readonly { flags: string[]; entry: Entry }[]>;
  readonly verbs: ReadonlySet<string>;
}

export const conceptsIn = (list: string) => new Set([...setOf(list)].map(conceptOf));
export const VAGUE_NOUNS = conceptsIn(lexicon.VAGUE_NOUNS);
export const STORES = conceptsIn(lexicon.STORES);

export const nounsIn = (words: readonly Word[]): string[] =>
  words
    .filter((word) => !isNeutral(word) || NOUNS.has(word.stem))
    .flatMap((word) => conceptsOf(word).slice(0, 1));

/** Verbs share the object that follows them, and objects the verb before them. */
function phrasesOf(name: string, isTitle: boolean): Phrase[] {
  const { masked, literals } = masking(name.replaceAll("_", " "));
  const words = wordsOf(masked, literals);
  const isOrder = isTitle && words[0]?.form === "base" && !NOUNS.has(words[0].stem);
  const segments = segmentsOf(words, isVerb, isOrder);
  return segments.map((segment, index) => {
    const verb = segment.verb ?? segments.slice(0, index).findLast((each) => each.verb)?.verb;
    const { object, rest } = segments.slice(index).find((each) => each.words.length > 1) ?? segment;
    const isAlone = segment.verb !== undefined && segment.words.length === 1;
    const phrase = isAlone ? { verb, object, rest } : { ...segment, verb };
    return nominal(phrase, isActionVerb) ?? phrase;
  });
}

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

function entryFor({ id, title, aliases = [] }: ActionNames): Entry {
  const [families, verbs, nouns] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const entry: Entry = {
    id,
    families,
    verbs,
    nouns,
    heads: new Set(),
    qualifiers: new Set(),
    names: [],
    titleStems: new Set(wordsOf(title ?? "").map(({ stem }) => stem)),
    isHarmless: false,
  };
  const titled = title === undefined ? [] : phrasesOf(title, true);
  const spelled = phraseOfId(id, titled);
  // `make_payment` is about paying, and not about making things.
  const ofId = nominal(spelled, (stem) => SPECIFIC_VERBS.has(stem)) ?? spelled;
  const named = aliases
    .filter((alias) => !isCommand(alias))
    .flatMap((alias) => phrasesOf(alias, false));
  const { verb: main } = titled[0] ?? ofId;
  const implied = present(
    (main ? sensesOf(main) : []).map(({ family }) => lexicon.ALSO_KNOWN_AS.get(family)),
  ).flatMap((name) => phrasesOf(name, true));
  const lastOfId = titled.length === 0 && ofId.verb === undefined ? ofId.object.at(-1) : undefined;
  for (const { verb = lastOfId, object, rest } of [...titled, ofId, ...named, ...implied]) {
    const name = nounsIn([...object, ...rest]);
    const senses = verb === undefined ? [] : sensesOf(verb);
    // Of a verb with several senses, only the one that the action already has, or else the first.
    const sense =
      senses.find(({ family }) => families.has(family)) ??
      senses.find(({ family }) => family !== "read") ??
      senses[0];
    if (verb !== undefined) verbs.add(verb.stem);
    if (sense !== undefined) families.add(sense.family);
    if (verb !== undefined && NOUNS.has(verb.stem) && !GENERAL_VERBS.has(verb.stem))
      nouns.add(conceptOf(verb.stem));
    for (const noun of present([...name, sense?.carried])) nouns.add(noun);
    const head = nounsIn(object).findLast((noun) => !VAGUE_NOUNS.has(noun)) ?? name.at(-1);
    if (head !== undefined && object !== ofId.object)
      entry.heads.add(head).add(`${sense?.family} ${head}`);
    for (const noun of nounsIn(object)) entry.qualifiers.add(noun);
    entry.names.push({ family: sense?.family, nouns: name });
  }
  for (const noun of [...entry.heads, ...nounsIn(ofId.object), ...STORES])
    entry.qualifiers.delete(noun);
  entry.isHarmless = /^(?:read|draft)$/.test([...families][0] ?? "");
  return entry;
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
  for (const action of actions) {
    const entry = entryFor(action);
    for (const verb of entry.verbs) verbs.add(verb);
    for (const family of ["", ...entry.families]) {
      for (const noun of ["", ...entry.nouns]) {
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
  return { index, commands, verbs };
}
