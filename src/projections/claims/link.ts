/** Links the words that a stance governs to actions, and says what part of each they cover. */
import { present } from "../collections.js";
import { type Catalogue, type Entry, VAGUE_NOUNS } from "./catalogue.js";
import { commandsIn, matchCommand } from "./commands.js";
import * as lexicon from "./lexicon.js";
import { guessed, type Match, matchNoun, matchPhrase, matchSaying, SURE_ENOUGH } from "./match.js";
import {
  conceptsOf,
  isNeutral,
  isPath,
  nominal,
  objectOf,
  type Phrase,
  type Segment,
  segmentsOf,
  sensesOf,
  sourceAt,
} from "./phrases.js";
import { type Sentence, unmasked } from "./sentences.js";
import type { Topics } from "./topics.js";
import {
  conceptOf,
  isActionVerb,
  isVerb,
  LIGHT_VERBS,
  NOUNS,
  SPECIFIC_VERBS,
  setOf,
  type Word,
  wordsOf,
} from "./words.js";

export interface Link extends Match {
  readonly scope?: string | undefined;
  readonly verb?: Word | undefined;
}

export interface Subject {
  /** Masked, as its sentence is. */
  readonly text: string;
  readonly sentence: Pick<Sentence, "literals">;
  /** The first word is certain to be a verb. */
  readonly isOrder: boolean;
  /** A noun may stand for an action, as it does under "Ask first". */
  readonly takesNouns: boolean;
  readonly topics: Topics;
}

const BRANDS = setOf(lexicon.BRANDS);
const RUNS = /^(?:run|us|execut|cal|invok|do|perform|issu|rerun|typ|trigger)$/;
const MEANS = /^(?:with|using|via|through|running)$/;
const RELATIVE =
  /^(?:anything|any \w+|(?:\w+ )?(?:actions?|commands?|operations?|tasks?)) (?:(?:that|which) (?:would |could |will |might )?|(?=\w+ing |sent ))/i;

export const verbTest =
  ({ verbs }: Catalogue) =>
  (stem: string) =>
    isVerb(stem) || verbs.has(stem);

const meansOf = ({ rest }: Phrase): Word | undefined =>
  rest.find(({ literal }, at) => literal && MEANS.test(rest[at - 1]?.text ?? ""));

function linkCommands(
  catalogue: Catalogue,
  segment: Segment,
  verb: Word | undefined,
  topics: Topics,
  source: Source,
): Link[] {
  const isProgram = segment.verb?.text === "rm";
  const isRun =
    isProgram ||
    verb === undefined ||
    (segment.isExample && segment.verb === undefined && !SPECIFIC_VERBS.has(verb.stem)) ||
    RUNS.test(verb.stem) ||
    (segment.verb === undefined && segment.words[0]?.text === "git") ||
    (segment.object.some(({ literal }) => /^[a-z][\w-]* [a-z-]/.test(literal ?? "")) && !TELLING.has(verb.stem));
  const words = segment.words.slice(segment.verb === undefined || isProgram ? 0 : 1);
  const means = meansOf(segment);
  // "Push with `--force`" is `git push --force`.
  const flag = means?.literal?.startsWith("--") && SPECIFIC_VERBS.has(verb?.stem ?? "") ? means : undefined;
  if (flag === undefined && (!isRun || words.length === 0)) return [];
  const code = flag ?? segment.object.find((word) => word.literal !== undefined && !word.literal.startsWith("./."));
  const after = words.slice(code === undefined ? words.length : words.indexOf(code) + 1);
  const said = code?.literal ?? source(words).toLowerCase();
  const text = flag ? `git ${verb?.text} ${said}` : said;
  if (code === undefined && !/^(?:\w+\.\w|\w+ |--)/.test(text) && text !== "rm") return [];
  return commandsIn(text).flatMap((command): Link[] => {
    const found = matchCommand(catalogue, command, code !== undefined, topics);
    return found.map(({ entry, extra }) => {
      // A rule about one package manager is mostly a preference for another.
      const isOneTool = entry.families.has("install") && verb?.stem === "us";
      const scope = !after.every(isNeutral)
        ? source(after)
        : extra || isOneTool
          ? command
          : undefined;
      return { ...guessed(entry), ...(!entry.families.has("install") && { sureness: 1 }), scope };
    });
  });
}

/** The words that limit the action: all but its own names, and those that add nothing. */
export function limitsOf(entry: Entry, { verb, object, rest }: Phrase): readonly Word[] {
  const isLimit = (word: Word) => {
    if (/^(?:outside|except|beyond)$/.test(word.text)) return true;
    if (isNeutral(word) || entry.verbs.has(word.stem)) return false;
    const [concept = ""] = conceptsOf(word);
    if (BRANDS.has(word.stem)) return word.text[0] === "#" || !entry.titleStems.has(word.stem);
    if (concept === "file" && entry.nouns.has("secret") && !isPath(word)) return false;
    if (isPath(word)) return concept === "file" || !entry.nouns.has(concept);
    return !entry.nouns.has(concept) && !(VAGUE_NOUNS.has(concept) && word === object.at(-1));
  };
  const own = [...object, ...rest].some((word) => word.text === "own") && object.length > 1;
  const isMeans =
    /^(?:with|using|via)$/.test(rest[0]?.text ?? "") && rest[1]?.literal?.includes(" ");
  if (!own && !object.some(isLimit)) return !isMeans && rest.some(isLimit) ? rest : [];
  const isVerbInside = verb !== undefined && verb.start > (object[0]?.start ?? 0);
  return [...object, ...(isVerbInside ? [verb] : []), ...rest];
}

/** Short, and not the start of a sentence such as "tests keep failing". */
const isNounPhrase = ({ object, rest: [next] }: Phrase): boolean =>
  object.length <= 4 && (next === undefined || isNeutral(next) || /ed|ing/.test(next.form));

/** A verb alone, or with a preposition that waits for its object: "reply to". */
const isBare = ({ verb, object, rest }: Phrase): boolean =>
  verb !== undefined && object.length === 0 && rest.length <= 1;

const isComplete = ({ verb }: Phrase): boolean => /commit|push|deploy/.test(verb?.stem ?? "");

/** "Commit or push secrets" shares its object, and "push or open a pull request" does not. */
const shares = (bare: Phrase, next: Phrase): boolean =>
  isComplete(bare) ? isComplete(next) : next.verb?.stem !== "run" || bare.verb?.form === "ing" || /^(?:ad|creat)$/.test(bare.verb?.stem ?? "");

/** The ways to read a segment, likeliest first. `carried` is the verb of the ones before it. */
function readingsOf(
  catalogue: Catalogue,
  segment: Segment,
  carried: Word | undefined,
  next: Segment | undefined,
): Phrase[] {
  const isAction = (stem: string) => isActionVerb(stem) || catalogue.verbs.has(stem);
  const verb = segment.verb ?? carried;
  const own = { ...segment, verb };
  if (segment.verb !== undefined && isBare(segment) && next !== undefined) {
    if (!shares(segment, next)) return [own];
    const needsObject = sensesOf(segment.verb).some(({ family }) =>
      /edit|create|delete/.test(family),
    );
    return needsObject && next.object.length > 0 ? [{ ...next, verb }] : [{ ...next, verb }, own];
  }
  const asNoun = nominal(own, isAction);
  const isLight = verb === undefined || LIGHT_VERBS.has(verb.stem);
  // In "sending email, purchases and deploys", the later nouns are acts of their own.
  const isThing = segment.object.some(({ stem }) => NOUNS.has(stem));
  const apart =
    segment.verb === undefined && carried !== undefined &&
    (segment.isExample || (carried.form === "ing" &&
    isActionVerb(carried.stem))) &&
    !sensesOf(carried).some(({ family }) => family === "read" || (family === "delete" && isThing && segment.object.at(-1)?.form !== "noun"));
  const alone = apart ? nominal({ ...segment, verb: undefined }, isAction) : undefined;
  // In "run the checks and lint", the last word is one more thing to run.
  const asObject = segment.verb !== undefined && carried !== undefined && (segment.words.length === 1 || RUNS.test(carried.stem)) && { verb: carried, ...objectOf(segment.words) };
  return present([isLight && asNoun, own, alone, asObject]);
}

type Source = (words: readonly Word[]) => string;

const scoped = (found: readonly Match[], phrase: Phrase, source: Source): Link[] =>
  found.map((match) => {
    const { verb, object, rest } = phrase;
    const whole = present([verb, ...object, ...rest]).sort((a, b) => a.start - b.start);
    const limits = match.isPart ? whole : limitsOf(match.entry, phrase);
    return { ...match, verb, scope: limits.length > 0 ? source(limits) : undefined };
  });

/** Tries a segment as a command, then as a verb with its object, then as a bare noun. */
function linkSegment(
  catalogue: Catalogue,
  { takesNouns, topics }: Subject,
  [segment, ...later]: [Segment, ...Segment[]],
  carried: Word | undefined,
  source: Source,
): Link[] {
  const { isExample, words } = segment;
  const verb = segment.verb ?? carried;
  const commands = linkCommands(catalogue, segment, verb, topics, source);
  // What an order has in brackets is seldom ordered itself.
  const isAside = isExample && !takesNouns && words.length === 1 && !RUNS.test(verb?.stem ?? "");
  if (commands.length > 0 || isAside) return commands;
  const next = later.find((each) => !isBare(each));
  const sharing = next?.isExample || !next?.verb ? undefined : next;
  for (const phrase of readingsOf(catalogue, segment, carried, sharing)) {
    if (phrase.isNominal && verb === undefined && !takesNouns) continue;
    const found = matchPhrase(catalogue, phrase, topics);
    if (found.length > 0) return scoped(found, phrase, source);
  }
  // Whatever is done "with `npm test`", that is run.
  const means = meansOf(segment);
  if (means !== undefined && !isExample) {
    const run = { words: [means], object: [means], rest: [], verb: undefined, isExample };
    const found = linkCommands(catalogue, run, undefined, topics, source);
    if (found.length > 0) return found;
  }
  const isBareNoun = isExample
    ? !segment.verb &&
      conceptsOf(words[0] as Word)[0] !== "file" &&
      /^(?:send|tak|perform|do)/.test(verb?.stem ?? "do")
    : verb === undefined || /^(?:apply|authori[sz]|implement|initiat|involv|handl|affect|complet)$/.test(verb.stem);
  if (!takesNouns || !isBareNoun || !isNounPhrase(segment)) return [];
  const things = matchNoun(catalogue, segment).map((each) => ({ ...guessed(each), isThing: true }));
  return scoped(things, segment, source);
}

/** Verbs under which an umbrella noun is done, and not merely spoken of. */
const DOING = setOf(`send make do take perform run execute use rewrite rebase implement apply reach
  initiate cost move leave act contact interact engage reset update delete involve`);

const GATHERING = setOf(lexicon.GATHERING_VERBS);
const TELLING = setOf(lexicon.TELLING_VERBS);
const [READ] = wordsOf("read");

/** In "order lookups" and "draft creation", the first word is a noun, though it can be a verb. */
function asCompound({ index, verbs }: Catalogue, segment: Segment): Segment {
  const { verb, object } = segment;
  const [act] = object;
  if (verb?.form !== "base" || act === undefined || object.length > 1) return segment;
  const isAct = act.form !== "base" && (isActionVerb(act.stem) || verbs.has(act.stem));
  const isNoun = index.has(` ${conceptOf(verb.stem)}`) && !isActionVerb(verb.stem);
  return act.text === "creation" || (isNoun && isAct)
    ? { ...segment, verb: undefined, object: [verb, act] }
    : segment;
}

/** In "follow the branch, commit and review conventions", "commit" is one more noun. */
function amongNouns(segment: Segment, before?: Segment, next?: Segment): Segment {
  const isNoun = segment.words.length === 1 && before !== undefined && !isBare(before) && before.object.at(-1)?.form === "base" && !isActionVerb(before.verb?.stem ?? "") && (next?.words.length ?? 0) > 1 && next !== undefined && next.verb === undefined && next.isExample === segment.isExample && next.words[0]?.literal === undefined;
  return isNoun ? { ...segment, verb: undefined, object: segment.words } : segment;
}

const isMaking = (verb: Word): boolean =>
  GATHERING.has(verb.stem) || sensesOf(verb).some(({ family }) => /^(?:create|edit)$/.test(family));

/** To build a thing from a source is to read it. Files are read for nearly everything. */
function linkSource(
  catalogue: Catalogue,
  { topics }: Subject,
  words: readonly Word[],
  source: Source,
) {
  const { object } = objectOf(words.filter(({ text }) => !/^(?:on|both)$/.test(text)));
  if (object.every(isNeutral)) return [];
  const read = { verb: READ, object, rest: [] };
  const found = matchPhrase(catalogue, read, topics).filter(
    ({ entry }) => !entry.nouns.has("file"),
  );
  return scoped(found, { ...read, verb: undefined }, source);
}

/** Each segment in turn, with the verb that it takes from those before it. */
function linkSegments(catalogue: Catalogue, subject: Subject, segments: Segment[], source: Source) {
  const links: Link[] = [];
  const isOfNouns = segments.length > 2 && segments.slice(0, 2).every(({ verb }) => !verb);
  let [carried, isSource] = [undefined as Word | undefined, false];
  // In "never print or store keys or tokens", both verbs have both objects.
  let sharers: Segment[] = [];
  for (const [index, segment] of segments.entries()) {
    const { verb, object, rest, isExample } = segment;
    // "From email and calendar notes" names two sources.
    isSource &&= verb === undefined;
    const later = segments.slice(index + 1, index + 8);
    const before = segments[index - 1];
    if (verb !== undefined && !isExample)
      sharers = before !== undefined && isBare(before) ? [...sharers.slice(-7), before] : [];
    const lead = segments.slice(Math.max(0, index - 20), index).findLast((each) => each.verb === carried);
    const others = verb !== undefined || lead === undefined ? [] : sharers.filter((each) => shares(each, lead));
    // In "add notes to commits or PRs", the last noun goes on from "to".
    const isPlace = verb === undefined && !isExample && lead !== undefined && lead.object.length > 0 && /^(?:to|in|into|on|at|for|about|of|with|via)$/.test(lead.rest[0]?.text ?? "") && segment.words.length <= 3 && !segment.words.some(({ literal }) => literal);
    const read = isPlace ? { ...segment, object: lead.object, rest: [lead.rest[0] as Word, ...segment.words] } : segment;
    const found = (isSource ? [] : [carried, ...others.map((each) => each.verb)]).flatMap((each) =>
      linkSegment(catalogue, subject, [read, ...later], each, source),
    );
    // Among nouns, "refund estimates" is one more.
    const isDoubtful = isOfNouns && verb?.form === "base" && object.length === 1;
    links.push(...found.filter(({ sureness }) => !isDoubtful || sureness >= SURE_ENOUGH.order));
    // In a list of nouns, "research" is one of them.
    const isNoun = !subject.isOrder && verb?.form === "base" && subject.text[verb.end] === ",";
    if (!isExample && !isNoun && !isDoubtful) carried = verb ?? carried;
    const origin = isSource ? object : rest.slice(sourceAt(rest) + 1);
    if (GATHERING.has(carried?.stem ?? ""))
      links.push(...linkSource(catalogue, subject, origin, source));
    isSource ||= origin.length > 0 && carried !== undefined && isMaking(carried);
    const isTold = (word: Word, at: number) =>
      word.text === "to" && isActionVerb(rest[at + 1]?.stem ?? "");
    if (TELLING.has(verb?.stem ?? "") && rest.some(isTold)) break;
  }
  return links;
}

export function link(catalogue: Catalogue, subject: Subject): Link[] {
  const { text: given, sentence, isOrder, takesNouns } = subject;
  const isRelative = RELATIVE.test(given);
  const text = given.replace(RELATIVE, "");
  const source: Source = (words) =>
    unmasked(text.slice(words[0]?.start, words.at(-1)?.end), sentence);
  const words = wordsOf(text, sentence.literals);
  const segments = segmentsOf(words, verbTest(catalogue), isOrder || isRelative).map((segment, at, all) =>
    amongNouns(isOrder ? segment : asCompound(catalogue, segment), all[at - 1], all[at + 1]),
  );
  const links = linkSegments(catalogue, subject, segments, source);
  for (const [pattern, ...sayings] of takesNouns ? lexicon.UMBRELLAS : []) {
    const at = given.search(pattern) - (given.length - text.length);
    if (!pattern.test(given)) continue;
    const verb = segments.findLast((each) => each.verb !== undefined && each.verb.start <= Math.max(at, 0))?.verb?.stem;
    if (verb !== undefined && !DOING.has(verb)) continue;
    const entries = sayings.flatMap((saying) => matchSaying(catalogue, saying));
    const others = wordsOf(text.replace(pattern, " ")).filter(({ stem }) => stem !== verb);
    const isPart = others.some((word) => /\w|\ue001/.test(word.text) && !isNeutral(word));
    const scope = isPart && segments.length === 1 ? source(words) : undefined;
    links.push(...entries.map((entry) => ({ ...guessed(entry), scope })));
  }
  const extent = /\b(?:in )?(?:bulk|mass)\b/i.exec(text)?.[0];
  return links.map((each) => ({ ...each, scope: each.scope ?? extent }));
}
