/** Works out what the items of a list share: "edit or delete files and folders" names four acts. */
import { present } from "../collections.js";
import type { Catalogue } from "./catalogue.js";
import {
  isPreposition,
  nominal,
  objectOf,
  type Phrase,
  type Segment,
  sensesOf,
} from "./phrases.js";
import {
  conceptOf,
  isActionVerb,
  LIGHT_VERBS,
  NOUNS,
  SPECIFIC_VERBS,
  setOf,
  type Word,
} from "./words.js";

export interface Item extends Segment {
  /** The verb of the items before it. */
  readonly carried: Word | undefined;
  /** The item whose object it may share, if it has none. */
  readonly next: Segment | undefined;
  /** Among nouns, "refund estimates" is likely one more. */
  readonly isDoubtful: boolean;
}

/** How many verbs may share an object. */
const MAX_SHARERS = 7;
const PLACES = /^(?:to|in|into|on|at|for|about|of|with|via)$/;
export const RUNS = /^(?:run|us|execut|cal|invok|do|perform|issu|rerun|typ|trigger)$/;

/** A verb alone, or with a preposition that waits for its object: "reply to". */
const isBare = ({ verb, object, rest }: Phrase): boolean =>
  verb !== undefined && object.length === 0 && rest.length <= 1 && rest.every(isPreposition);

/** What is not to be committed is often not to be let out in these ways either. */
const LETS_OUT = setOf(`print log paste echo expose leak share store hardcode hard_code copy upload
  output display reveal transmit include embed quote stage`);

const isComplete = ({ verb }: Phrase): boolean => /commit|push|deploy/.test(verb?.stem ?? "");

/** "Commit or push secrets" shares its object. "Push or open a PR" and "edit or run tests" do not. */
const shares = (bare: Phrase, next: Phrase): boolean =>
  isComplete(bare)
    ? isComplete(next) || (bare.verb?.stem === "commit" && LETS_OUT.has(next.verb?.stem ?? ""))
    : next.verb?.stem !== "run" || /^(?:ad|creat|generat)$/.test(bare.verb?.stem ?? "");

/** In "order lookups" and "draft creation", the first word is a noun, though it can be a verb. */
function isCompound({ index, verbs }: Catalogue, { verb, object }: Segment): boolean {
  const [act] = object;
  if (verb?.form !== "base" || act === undefined || object.length > 1) return false;
  const isAct = act.form !== "base" && (isActionVerb(act.stem) || verbs.has(act.stem));
  const isNoun = index.has(` ${conceptOf(verb.stem)}`) && !isActionVerb(verb.stem);
  return act.text === "creation" || (isNoun && isAct);
}

/** In "follow the branch, commit and naming conventions", "commit" is one more kind of them. */
const isModifier = ({ words }: Segment, before?: Segment, next?: Segment): boolean =>
  words.length === 1 &&
  before?.object.at(-1)?.form === "base" &&
  !isActionVerb(before.verb?.stem ?? "") &&
  next !== undefined &&
  next.verb === undefined &&
  next.object.length > 1;

/** In "access or expose secrets", the first word is no noun. */
function asFirstVerb(segment: Segment, next: Segment | undefined): Segment {
  const [word, more] = segment.words;
  const isVerb = word?.form === "base" && !more && isActionVerb(word.stem);
  return isVerb && next?.verb?.form === "base" ? { ...segment, verb: word, object: [] } : segment;
}

/** In "add notes to commits or PRs", the last noun goes on from "to". */
function continued(segment: Segment, before: Segment | undefined): Segment {
  const { verb, words, isExample } = segment;
  const place = before?.rest.findLast(isPreposition);
  if (verb !== undefined || before?.isExample !== isExample || place === undefined) return segment;
  const isShort = words.length <= 3 && words[0]?.literal === undefined;
  return isShort && before.object.length > 0 && PLACES.test(place.text)
    ? { ...segment, object: before.object, rest: [place, ...words] }
    : segment;
}

/** Each segment, once for every verb that it takes from those before it. */
export function itemsOf(catalogue: Catalogue, given: readonly Segment[], isOrder: boolean): Item[] {
  const segments = given.map((segment, at) =>
    (!isOrder && isCompound(catalogue, segment)) ||
    isModifier(segment, given[at - 1], given[at + 1])
      ? { ...segment, verb: undefined, ...objectOf(segment.words) }
      : at === 0
        ? asFirstVerb(segment, given[1])
        : segment,
  );
  const isOfNouns = segments.length > 2 && segments.slice(0, 2).every(({ verb }) => !verb);
  let leads: Segment[] = [];
  let before: Segment | undefined;
  return segments.flatMap((own, at) => {
    const segment = continued(own, before);
    const { verb, isExample } = segment;
    const later = segments.slice(at + 1, at + 1 + MAX_SHARERS).find((each) => !isBare(each));
    const next = later?.verb === undefined || later.isExample ? undefined : later;
    const isDoubtful = isOfNouns && verb?.form === "base" && segment.object.length === 1;
    const verbs = (verb === undefined ? leads : leads.slice(-1)).map((lead) => lead.verb);
    // In a list of nouns, "research" is one of them.
    const isNoun = !isOrder && verb?.form === "base" && isBare(segment) && next === undefined;
    if (verb !== undefined && !isExample && !isNoun && !isDoubtful) {
      const sharers = leads.filter(
        (lead) => isBare(lead) && (isBare(segment) || shares(lead, segment)),
      );
      leads = [...(before && isBare(before) ? sharers.slice(-MAX_SHARERS) : []), segment];
    }
    before = segment;
    return (verbs.length > 0 ? verbs : [undefined]).map((carried) => ({
      ...segment,
      carried,
      next,
      isDoubtful,
    }));
  });
}

/** In "sending email, purchases and deploys", the later nouns are acts of their own. */
function standsApart({ verb, carried, object, isExample }: Item): boolean {
  if (verb !== undefined || carried === undefined) return false;
  const isThing = object.some(({ stem }) => NOUNS.has(stem)) && object.at(-1)?.form !== "noun";
  return (
    (isExample || (carried.form === "ing" && isActionVerb(carried.stem))) &&
    !sensesOf(carried).some(({ family }) => family === "read" || (family === "delete" && isThing))
  );
}

/** The ways to read an item, likeliest first. */
export function phrasingsOf({ verbs }: Catalogue, item: Item): Phrase[] {
  const { carried, next, words } = item;
  const isAction = (stem: string) => isActionVerb(stem) || verbs.has(stem);
  const verb = item.verb ?? carried;
  const own = { ...item, verb };
  if (verb !== undefined && isBare(item) && next !== undefined) {
    if (!shares(item, next)) return [own];
    const needsObject = sensesOf(verb).some(({ family }) => /edit|create|delete/.test(family));
    return needsObject && next.object.length > 0 ? [{ ...next, verb }] : [{ ...next, verb }, own];
  }
  // In "run the checks and lint", the last word is one more thing to run.
  const mayBeObject =
    item.verb &&
    carried &&
    (words.length === 1 ? !SPECIFIC_VERBS.has(carried.stem) : RUNS.test(carried.stem));
  return present([
    (verb === undefined || LIGHT_VERBS.has(verb.stem)) && nominal(own, isAction),
    own,
    standsApart(item) && nominal(item, isAction),
    mayBeObject && { verb: carried, ...objectOf(words) },
  ]);
}
