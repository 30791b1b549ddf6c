/** Finds an action by the words that a phrase shares with its names, in any order or form. */
import { distinct, present } from "../collections.js";
import { isElsewhere, type Match, SURE_ENOUGH } from "./candidates.js";
import { type Catalogue, type Entry, VAGUE_NOUNS } from "./catalogue.js";
import * as lexicon from "./lexicon.js";
import { best, MAX_TIES } from "./match.js";
import { conceptsOf, isNeutral, type Phrase, sensesOf } from "./phrases.js";
import { EVERYDAY_VERBS, LOOSE_VERBS } from "./sayings.js";
import type { Topics } from "./topics.js";
import {
  familiesOf,
  isActionVerb,
  LIGHT_VERBS,
  NOUNS,
  rootOf,
  SPECIFIC_VERBS,
  setOf,
  type Word,
} from "./words.js";

/** What each sign adds to the case for an action. */
const POINTS = {
  ownVerb: 6,
  rareVerb: 6,
  unsharedVerb: 9,
  /** "Patch the servers", for "install a patch". */
  nounAsVerb: 8,
  likeVerb: 10,
  otherVerb: -5,
  /** One reads and the other changes, or the verb names another act by itself. */
  oppositeVerb: -15,
  rareNoun: 14,
  commonNoun: 6,
  vagueNoun: 4,
  unsharedNoun: 4,
  /** "Issue a warning", for "warn". */
  verbAsNoun: 5,
  otherHead: -6,
  wholeName: 10,
  twoOfName: 8,
  topic: 8,
  harmless: 6,
  /** The lexicon knows how this action is spoken of, and has found nothing. */
  familiar: -18,
};
const NEEDED = { rule: 11, order: 18, verblessOrder: 26 };
const FAINT = 0.3;
const NEAR = 0.7;
/** How many words of the object, and after it, are looked at. */
const REACH = 8;
const EVERYDAY = setOf(`${EVERYDAY_VERBS} ${lexicon.LIGHT_VERBS} ${lexicon.STYLE_VERBS}`);

const LOOSE = familiesOf(LOOSE_VERBS);

type Sign = keyof typeof POINTS | false;

/** A word, with the actions whose names have it. */
interface Use {
  readonly word: Word;
  readonly root: string;
  readonly users: ReadonlySet<Entry>;
}

const isRare = ({ stem }: Word): boolean =>
  !(NOUNS.has(stem) || isActionVerb(stem) || VAGUE_NOUNS.has(stem) || EVERYDAY.has(stem));

function useOf({ roots }: Catalogue, word: Word): Use[] {
  const own = rootOf(word);
  // To rebuild is to build.
  const root = roots.has(own) ? own : own.replace(/^re(?=...)/, "");
  const users = roots.get(root);
  return users === undefined || isNeutral(word) ? [] : [{ word, root, users }];
}

function verbSigns(entry: Entry, verb: Word | undefined, use: Use | undefined): Sign[] {
  if (verb === undefined) return [];
  const families = sensesOf(verb).map(({ family }) => family);
  const isLike = [...families, ...(LOOSE.get(verb.stem) ?? [])].some(
    (family) => entry.families.has(family) || entry.verbs.has(family.replace(/e$/, "")),
  );
  if (use !== undefined) {
    const isAct = entry.acts.has(use.root) && (entry.verbs.has(verb.stem) || !NOUNS.has(verb.stem));
    if (!isAct) return ["nounAsVerb", isLike && "likeVerb"];
    return [
      "ownVerb",
      !EVERYDAY.has(verb.stem) && "rareVerb",
      use.users.size === 1 && "unsharedVerb",
    ];
  }
  if (isLike) return ["likeVerb"];
  const isOpposite = families.includes("read") !== entry.families.has("read");
  return [isOpposite || SPECIFIC_VERBS.has(verb.stem) ? "oppositeVerb" : "otherVerb"];
}

function nounSigns(entry: Entry, { verb, object }: Phrase, { word, root, users }: Use): Sign[] {
  if (VAGUE_NOUNS.has(word.stem) || EVERYDAY.has(word.stem)) return ["vagueNoun"];
  const isLight = verb === undefined || LIGHT_VERBS.has(verb.stem) || verb.stem === "tak";
  return [
    isRare(word) ? "rareNoun" : "commonNoun",
    users.size === 1 && "unsharedNoun",
    isLight && entry.acts.has(root) && object.includes(word) && "verbAsNoun",
  ];
}

/** `uses`: the words of the phrase that any action's names have. */
function signsOf(entry: Entry, phrase: Phrase, uses: readonly Use[], topics: readonly string[]) {
  const { verb, object } = phrase;
  const own = uses.filter(({ users }) => users.has(entry));
  const shared = (roots: string[]) => own.filter(({ root }) => roots.includes(root)).length;
  const head = object.findLast((word) => !isNeutral(word));
  const ofHead = uses.find(({ word }) => word === head);
  return present([
    ...verbSigns(
      entry,
      verb,
      own.find(({ word }) => word === verb),
    ),
    ...own.flatMap((use) => (use.word === verb ? [] : nounSigns(entry, phrase, use))),
    (ofHead ? !ofHead.users.has(entry) : NOUNS.has(head?.stem ?? "")) && "otherHead",
    entry.names.some(({ roots }) => shared(roots) >= (roots.length || 1)) && "wholeName",
    entry.names.some(({ roots }) => shared(roots) > 1) && "twoOfName",
    topics.some((noun) => entry.nouns.has(noun)) && "topic",
    entry.isHarmless && "harmless",
    entry.isFamiliar && "familiar",
  ] satisfies Sign[]);
}

/** "Service status" is not about "service logs", and the lexicon's own words have been tried. */
const suggests = (word: Word, entry: Entry, { object }: Phrase): boolean =>
  (!entry.isFamiliar || isRare(word)) &&
  !(entry.qualifiers.has(word.stem) && object.at(-2) === word && !isRare(object.at(-1) ?? word));

export function matchLikeness(catalogue: Catalogue, phrase: Phrase, { near }: Topics): Match[] {
  const { verb, object, rest } = phrase;
  const words = present([verb, ...object.slice(-REACH), ...rest.slice(0, REACH)]);
  const uses = words
    .flatMap((word) => useOf(catalogue, word))
    .filter((use, at, all) => all.findIndex(({ root }) => root === use.root) === at);
  const entries = uses
    .filter(({ word, users }) => users.size <= MAX_TIES && !EVERYDAY.has(word.stem))
    .flatMap(({ word, users }) => [...users].filter((each) => suggests(word, each, phrase)));
  if (entries.length === 0) return [];
  const said = words.flatMap(conceptsOf);
  const topics = [...near.keys()].filter(
    (noun) => noun !== "file" && !said.includes(noun) && (near.get(noun) ?? 0) > NEAR,
  );
  const scored = distinct(entries)
    .filter((entry) => !isElsewhere(entry, said))
    .map((entry) => {
      const signs = signsOf(entry, phrase, uses, topics);
      const score = signs.reduce((sum, sign) => sum + POINTS[sign], 0);
      const isVerbless = verb === undefined || signs.includes("otherVerb");
      const isSure = score >= (isVerbless ? NEEDED.verblessOrder : NEEDED.order);
      // To lower a budget is only one way to change it.
      const isPart = verb !== undefined && !signs.includes("ownVerb");
      return { entry, score, sureness: isSure ? SURE_ENOUGH.order : FAINT, isPart };
    });
  const top = best(scored.filter(({ score }) => score >= NEEDED.rule));
  return top.length === 1 ? top : [];
}
