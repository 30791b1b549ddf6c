/** The actions that a verb with its object may stand for, each with how sure the fit is. */
import {
  type Catalogue,
  conceptsIn,
  type Entry,
  MAKING,
  nounsIn,
  VAGUE_NOUNS,
  VERBS_BY_OBJECT,
} from "./catalogue.js";
import * as lexicon from "./lexicon.js";
import { conceptsOf, isNeutral, objectOf, PARTIES, type Phrase, sensesOf } from "./phrases.js";
import { areBare, FIT, type Thing, thingsOf, unknownThings, unsaidThings } from "./things.js";
import type { Topics } from "./topics.js";
import {
  conceptOf,
  familiesOf,
  isActionVerb,
  LIGHT_VERBS,
  LOOKALIKES,
  NOUNS,
  SPECIFIC_VERBS,
  setOf,
  type Word,
} from "./words.js";

export interface Match {
  readonly entry: Entry;
  /** Up to 1. */
  readonly sureness: number;
  /** Only a thing was named, and nothing that is done with it. */
  readonly isThing?: boolean;
  /** The verb names one of several ways to do the action, as deleting is a way to change. */
  readonly isPart?: boolean | undefined;
}

/** A rule is surely about something, so a guess will do. Most orders are about no action at all. */
export const SURE_ENOUGH = { rule: 0.38, order: 0.7 };

/** A word that more actions than this share picks out none of them. */
const MAX_CANDIDATES = 64;

const COMMIT_TARGETS = conceptsIn(lexicon.COMMIT_TARGETS);
export const ENVIRONMENTS = conceptsIn(lexicon.ENVIRONMENTS);
const OTHER_SENSES = familiesOf(lexicon.OTHER_SENSES);
const OWN_OBJECTS = Object.entries(lexicon.OWN_OBJECTS).map(
  ([verb, nouns]) => [verb, conceptsIn(nouns)] as const,
);
const ONLY_CREATED = familiesOf(lexicon.ONLY_CREATED);
const WRITES = setOf("write create update apply save edit modify change");

export function entriesAt(
  { index }: Catalogue,
  family: string,
  noun: string,
  most = MAX_CANDIDATES,
): Entry[] {
  const entries = index.get(`${family} ${noun}`);
  return entries === undefined || entries.size > most ? [] : [...entries];
}

/** "Deploy to staging" says nothing of deploying to production. */
export function isElsewhere(entry: Entry, nouns: readonly string[]): boolean {
  const named = nouns.filter((noun) => ENVIRONMENTS.has(noun));
  if (named.length === 0 || named.some((noun) => entry.nouns.has(noun))) return false;
  return [...ENVIRONMENTS].some((noun) => entry.nouns.has(noun));
}

/** A vague noun, or one that only qualifies another, counts only with the rest of its name. */
const isNamedBy = (entry: Entry, family: string, noun: string, said: readonly string[]) =>
  !(VAGUE_NOUNS.has(noun) || entry.qualifiers.has(noun)) ||
  entry.names.some(
    ({ family: own = family, nouns }) =>
      own === family && nouns.includes(noun) && nouns.every((each) => said.includes(each)),
  );

const isInGit = (word: Word) => word.literal ?? COMMIT_TARGETS.has(conceptOf(word.stem));

export function hasOtherSense({ object, rest }: Phrase, verb: Word, family: string): boolean {
  const own = OWN_OBJECTS.find(([name]) => name.startsWith(verb.stem))?.[1];
  const named = object.at(-1);
  if (named !== undefined && LOOKALIKES.has(named.stem)) return true;
  // To merge the base into a branch is to catch up with it.
  const target = rest[0]?.text === "into" ? rest.slice(1) : [];
  if (family === "merge" && target.length > 0 && !target.some(isInGit)) return true;
  if (own !== undefined && named !== undefined)
    return !(isNeutral(named) || /\d/.test(named.text) || own.has(conceptOf(named.stem)));
  const isPromise = (word: Word) =>
    word.text === "anything" || OTHER_SENSES.get(word.stem)?.includes("commit");
  const mayPromise =
    named === undefined || PARTIES.has(named.stem) || rest.slice(1, 4).some(isPromise);
  if (family === "commit" && mayPromise && rest[0]?.text === "to") return !rest.some(isInGit);
  const head = named ?? rest.slice(0, 4).findLast((word) => !isNeutral(word));
  return head !== undefined && OTHER_SENSES.get(head.stem)?.includes(family) === true;
}

export interface Candidate extends Match {
  readonly family: string;
  readonly noun: string;
}

/** "Never push" needs no object, and "never push secrets" no object that the catalogue knows. */
function byVerb(
  catalogue: Catalogue,
  phrase: Phrase,
  verb: Word,
  family: string,
  topics: Topics,
): Candidate[] {
  const isPlain = [...phrase.object, ...phrase.rest].every(isNeutral);
  const entries = entriesAt(catalogue, family, "");
  const found = (some: Entry[], sureness: number) =>
    some.length === 1 || isPlain
      ? some.map((entry) => ({ entry, sureness, family, noun: "" }))
      : [];
  // "Deletions need approval" is about whatever can be deleted here.
  const isAtHand = ({ main, things }: Entry) =>
    main.has(family) &&
    (verb.stem !== "delet" || [...things].some((noun) => topics.near.has(noun)));
  if (Object.hasOwn(lexicon.GENERAL_VERBS, family))
    return isPlain && /^(?:delet|cancel|instal)$/.test(verb.stem)
      ? found(entries.filter(isAtHand), FIT.any)
      : [];
  // "Approve", "place" and "build" say little without the catalogue's object.
  if (LIGHT_VERBS.has(verb.stem) || /^(?:plac|build)$/.test(verb.stem)) return [];
  const isOfData = verb.stem === "reset" && (topics.near.get("database") ?? 0) > 0.8;
  if (isOfData || hasOtherSense(phrase, verb, family)) return [];
  // A verb that only an alias lends, as "buy" in "buy stock", needs that alias's object.
  const own = entries.filter(
    (entry) =>
      (entry.main.has(family) || entry.names.some(({ key }) => key === `${family} `)) &&
      !isElsewhere(entry, nounsIn([...phrase.object, ...phrase.rest])),
  );
  const exact = own.filter(
    ({ verbs, nouns }) => verbs.has(verb.stem) || nouns.has(conceptOf(verb.stem)),
  );
  if (exact.length === 0) return found(own, FIT.guess);
  // Anything can be committed or pushed, but `safe-push` is another tool.
  const takesAny =
    /^(?:commit|push|deploy|merge)$/.test(family) &&
    (phrase.isNominal || verb.start < (phrase.object[0]?.start ?? 0));
  const isUsual =
    takesAny ||
    nounsIn(phrase.rest).some((noun) => exact[0]?.nouns.has(noun)) ||
    areBare(phrase.object);
  return found(exact, isUsual ? SURE_ENOUGH.order : FIT.guess);
}

/** "Rebase a shared branch" has no word of "force-push". */
function bySaying(
  { index, sayings }: Catalogue,
  phrase: Phrase,
  verb: Word,
  said: string[],
): Candidate[] {
  const { object, rest, isNominal } = phrase;
  if (isNominal && NOUNS.has(verb.stem)) return [];
  // What one replies or agrees to is the object.
  const words = areBare(object) && rest[0]?.text === "to" ? objectOf(rest.slice(1)).object : object;
  const head = words.findLast((word) => !isNeutral(word)) ?? words.at(-1);
  const [noun = ""] = head === undefined ? [] : conceptsOf(head);
  // A catalogue may have an action of its own for rebasing.
  const owners = isActionVerb(verb.stem) ? undefined : index.get(`${verb.stem} `);
  return [noun, "*", ...(areBare([...object, ...rest]) ? [""] : [])]
    .map((each) => sayings.get(`${verb.stem} ${each}`) ?? [])
    .flatMap((all) => (all.length > MAX_CANDIDATES ? [] : all))
    .filter(({ needs }) => needs === undefined || said.some((each) => needs.has(each)))
    .filter(({ entry }) => (owners?.has(entry) ?? true) && !isElsewhere(entry, said))
    .map(({ entry }) => ({ entry, sureness: FIT.broader, family: verb.stem, noun }));
}

/** To create a thing is one way to change it, but no way to amend or rename it. */
const isWide = ({ entry, family }: Candidate) =>
  family !== "edit" || [...entry.verbs].some((verb) => WRITES.has(verb) || verb === "manag");

/** One of the names is about files of any kind, as "edit translation files" is not. */
export const isOnAnyFile = (names: Entry["names"]): boolean =>
  names.some(({ nouns }) => /^(?:sourc,)?file(?:,file)*$/.test(`${nouns}`));

export function candidatesOf(catalogue: Catalogue, phrase: Phrase, verb: Word, topics: Topics) {
  const said = [...phrase.object, ...phrase.rest].flatMap(conceptsOf);
  const named = thingsOf(phrase, topics);
  const things = [...named, ...unsaidThings(phrase, verb, topics)];
  const isAdded = sensesOf(verb).some(({ family }) => family === "install");
  // "Chat history" and "memory records" are seldom the history or the records that are meant,
  // unless that word is all that the title has.
  const isOtherKind = ({ nouns, names }: Entry, noun: string) =>
    noun === "file"
      ? !isOnAnyFile(names) && !said.some((each) => each !== noun && nouns.has(each))
      : VAGUE_NOUNS.has(noun) &&
        `${names[0]?.nouns}` !== noun &&
        nounsIn(phrase.object).some((each) => !nouns.has(each));
  const fitOf = (entry: Entry, noun: string) => (isOtherKind(entry, noun) ? FIT.guess : 1);
  const creates = (noun: string) =>
    !Object.hasOwn(lexicon.NOUNS, noun) || (ONLY_CREATED.get(verb.stem)?.includes(noun) ?? true);
  const withThings = (family: string, fit: number, all: readonly Thing[]): Candidate[] =>
    all.flatMap(([noun, thingFit]) =>
      entriesAt(catalogue, family, noun)
        .filter((entry) => isNamedBy(entry, family, noun, said) && !isElsewhere(entry, said))
        // To add a package is to install it, but to create one is not.
        .filter(({ families }) => family !== "create" || !families.has("install") || isAdded)
        .filter(({ verbs }) => !/create|edit/.test(family) || verbs.has(verb.stem) || creates(noun))
        .map((entry) => ({ entry, sureness: fit * thingFit * fitOf(entry, noun), family, noun })),
    );
  const direct = sensesOf(verb).flatMap(({ family, carried }) => {
    const itself = carried ?? (phrase.isNominal ? NOUNS.get(verb.stem)?.[0] : undefined);
    // To "ping" or "text" is less often to send a message than to "tweet" is to post.
    const fit = carried === "message" && !phrase.isNominal ? FIT.guess : 1;
    const all = itself ? [...named, [itself, fit] as const] : things;
    const isListed = SPECIFIC_VERBS.has(verb.stem) && catalogue.index.has(`${family} `);
    const broader = isListed ? undefined : lexicon.BROADER.get(family);
    return [
      ...withThings(family, 1, all),
      ...byVerb(catalogue, phrase, verb, family, topics),
      ...(broader === undefined ? [] : withThings(broader, FIT.broader, all).filter(isWide)),
      ...(broader === "push" ? byVerb(catalogue, phrase, verb, broader, topics) : []),
    ];
  });
  const byKind = (VERBS_BY_OBJECT.get(verb.stem) ?? []).flatMap((sense) => {
    const [family, kind] = sense.split(" ") as [string, string];
    return withThings(family, FIT.broader, /database|secret/.test(kind) ? things : named)
      .filter(({ entry }) => entry.nouns.has(kind))
      .map((each) => ({ ...each, isPart: family === "edit" }));
  });
  // In a section on one system, a bare "delete" is about nothing else.
  const isAstray = ({ entry, noun, family }: Candidate) =>
    noun === "" && family === "delete" && !!topics.system && !entry.nouns.has(topics.system);
  const found = [
    ...direct.filter((each) => !isAstray(each)),
    ...byKind,
    ...bySaying(catalogue, phrase, verb, said),
    ...implied(catalogue, phrase, verb, topics),
  ].filter(({ sureness }) => sureness >= SURE_ENOUGH.rule);
  if (found.length > 0) return found;
  // Where no action deletes data, a dropped table is still a change of the schema.
  if (verb.stem === "drop" && said.includes("tabl"))
    return withThings("edit", 1, [["schema", FIT.usual]]);
  return sensesOf(verb).flatMap(({ family }) =>
    withThings(family, 1, unknownThings(phrase, verb, topics)),
  );
}

/** "Write it" in a section on one system changes that system, and to "use tickets" is to open them. */
function implied(catalogue: Catalogue, { object, rest }: Phrase, verb: Word, { system }: Topics) {
  const at = (family: string, noun: string): Candidate[] =>
    entriesAt(catalogue, family, noun).map((entry) => ({
      entry,
      sureness: SURE_ENOUGH.order,
      family,
      noun,
    }));
  if (system !== undefined && WRITES.has(verb.stem) && areBare([...object, ...rest])) {
    const isOwn = (family: string) => catalogue.index.has(`${family} ${system}`);
    return at(sensesOf(verb).find(({ family }) => isOwn(family))?.family ?? "edit", system);
  }
  const made = object.at(-1);
  // To write a draft is to draft.
  const isDraft = ({ stem }: Word) => stem === "draft";
  const isDrafted = object.some(isDraft) || (rest[0]?.text === "as" && rest.some(isDraft));
  if (isDrafted && MAKING.has(verb.stem)) {
    const kinds = nounsIn(object.filter(({ stem }) => NOUNS.has(stem)));
    return at("draft", "").filter(({ entry }) => kinds.every((noun) => entry.nouns.has(noun)));
  }
  if (verb.stem !== "us" || made === undefined || object.length > 2) return [];
  const isAny = object.length === 1 ? made.form === "s" : /^an?$/.test(object[0]?.text ?? "");
  return (isAny ? at("create", conceptOf(made.stem)) : []).filter(
    ({ entry, noun }) =>
      entry.heads.has(`create ${noun}`) &&
      !entry.families.has("edit") &&
      !entry.families.has("install"),
  );
}

/** Most verbs are of no action, and this spares them the search. */
export const couldMatch = ({ verbs }: Catalogue, verb: Word): boolean =>
  isActionVerb(verb.stem) ||
  VERBS_BY_OBJECT.has(verb.stem) ||
  MAKING.has(verb.stem) ||
  verb.stem === "us" ||
  verbs.has(verb.stem);
