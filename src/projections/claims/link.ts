/** Links the words that a stance governs to actions, and says what part of each they cover. */
import { present } from "../collections.js";
import { type Catalogue, type Entry, VAGUE_NOUNS } from "./catalogue.js";
import { matchCommand } from "./commands.js";
import * as lexicon from "./lexicon.js";
import { type Match, matchNoun, matchPhrase, matchSaying } from "./match.js";
import {
  conceptsOf,
  isNeutral,
  isPath,
  nominal,
  type Phrase,
  type Segment,
  segmentsOf,
  sensesOf,
} from "./phrases.js";
import { type Sentence, unmasked } from "./sentences.js";
import { likeliest, type Themes } from "./themes.js";
import {
  GENERAL_VERBS,
  isActionVerb,
  isVerb,
  LIGHT_VERBS,
  NOUNS,
  setOf,
  type Word,
  wordsOf,
} from "./words.js";

export interface Link extends Match {
  readonly scope?: string | undefined;
}

export interface Subject {
  /** Masked, as its sentence is. */
  readonly text: string;
  readonly sentence: Pick<Sentence, "literals">;
  /** The first word is certain to be a verb. */
  readonly isOrder: boolean;
  /** What follows that verb is a list of things, whatever they look like. */
  readonly isList?: boolean | undefined;
  /** A noun may stand for an action, as it does under "Ask first". */
  readonly takesNouns: boolean;
  readonly themes: Themes;
}

const BRANDS = setOf(lexicon.BRANDS);
const RUNS = /^(?:run|running|use|using|execute|executing|call|calling|invoke|do|perform)$/;
const RELATIVE =
  /^(?:anything|any \w+|(?:\w+ )?(?:actions?|commands?|operations?|tasks?)) (?:(?:that|which) (?:would |could |will |might )?|(?=\w+ing |sent ))/i;

export const verbTest =
  ({ verbs }: Catalogue) =>
  (stem: string) =>
    isVerb(stem) || verbs.has(stem);

/** `git add/commit/push` is three commands, and so is `a && b; c`. */
function commandsIn(code: string): string[] {
  return code
    .replace(/^\$ /, "")
    .split(/ ?(?:&&|;|\|) ?/)
    .flatMap((command) => {
      const [, start, choices] = /^((?:\w+ ){1,2})(\w+(?:\/\w+)+)$/.exec(command) ?? [];
      return choices === undefined ? [command] : choices.split("/").map((each) => start + each);
    });
}

function linkCommands(
  catalogue: Catalogue,
  segment: Segment,
  verb: Word | undefined,
  source: Source,
): Link[] {
  const isProgram =
    segment.verb?.text === "rm" ||
    (segment.isExample && segment.words.length === 1 && segment.verb?.text === "drop");
  const isRun =
    isProgram ||
    verb === undefined ||
    (segment.isExample && segment.verb === undefined) ||
    RUNS.test(verb.text);
  const words = segment.words.slice(segment.verb === undefined || isProgram ? 0 : 1);
  if (!isRun || words.length === 0) return [];
  const code = segment.object.find((word) => word.literal !== undefined);
  const after = words.slice(code === undefined ? words.length : words.indexOf(code) + 1);
  const text = code?.literal ?? source(words).toLowerCase();
  if (code === undefined && !/^(?:\w+\.\w|\w+ )/.test(text) && !/^(?:rm|drop)$/.test(text))
    return [];
  return commandsIn(text).flatMap((command): Link[] => {
    const found = matchCommand(catalogue, command, code !== undefined);
    return found.map(({ entry, extra }) => {
      // A rule about one package manager is mostly a preference for another.
      const isOneTool = entry.families.has("install") && verb?.stem === "us";
      const scope = !after.every(isNeutral)
        ? source(after)
        : extra || isOneTool
          ? command
          : undefined;
      return { entry, isLoose: entry.families.has("install"), scope };
    });
  });
}

/** The words that limit the action: all but its own names, and those that add nothing. */
function limitsOf(entry: Entry, { verb, object, rest }: Phrase): readonly Word[] {
  const isLimit = (word: Word) => {
    if (/^(?:outside|except|beyond)$/.test(word.text)) return true;
    if (isNeutral(word) || entry.verbs.has(word.stem)) return false;
    const [concept = ""] = conceptsOf(word);
    if (BRANDS.has(word.stem)) return true;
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
  if (segment.verb !== undefined && segment.words.length === 1 && next !== undefined) {
    // "Commit or push secrets" shares its object, and "push or open a pull request" does not.
    const isComplete = (word?: Word) => /commit|push|deploy/.test(word?.stem ?? "");
    if (isComplete(verb) && !isComplete(next.verb)) return [own];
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
    segment.verb === undefined &&
    carried?.form === "ing" &&
    isActionVerb(carried.stem) &&
    !sensesOf(carried).some(({ family }) => family === "read" || (family === "delete" && isThing));
  const alone = apart ? nominal({ ...segment, verb: undefined }, isAction) : undefined;
  const isFirst = carried !== undefined && !GENERAL_VERBS.has(carried.stem);
  return [isLight ? asNoun : undefined, ...(isFirst ? [alone, own] : [own, alone])].filter(
    (each) => each !== undefined,
  );
}

/** In "manage bookings (create, cancel)", a lone verb acts on what was just spoken of. */
function samplesOf(segment: Segment, spokenOf: Segment | undefined): Phrase[] {
  const { stem = "" } = segment.verb ?? {};
  const isComplete = !GENERAL_VERBS.has(stem) || /^(?:delet|send|instal)$/.test(stem);
  const things = spokenOf?.object.filter((word) => !isNeutral(word)) ?? [];
  const shared =
    GENERAL_VERBS.has(stem) && things.length > 0 ? [{ ...segment, object: things }] : [];
  return isComplete ? [...shared, segment] : shared;
}

type Source = (words: readonly Word[]) => string;

const scoped = (found: readonly Match[], phrase: Phrase, source: Source): Link[] =>
  found.map((match) => {
    const { verb, object, rest } = phrase;
    const whole = present([verb, ...object, ...rest]).sort((a, b) => a.start - b.start);
    const limits = match.isPart ? whole : limitsOf(match.entry, phrase);
    return { ...match, scope: limits.length > 0 ? source(limits) : undefined };
  });

/** What the segments before this one leave to it. */
interface Before {
  carried?: Word;
  spokenOf?: Segment;
  isAfterPreposition?: boolean;
}

/** Tries a segment as a command, then as a verb with its object, then as a bare noun. */
function linkSegment(
  catalogue: Catalogue,
  { takesNouns, themes }: Subject,
  [segment, ...later]: [Segment, ...Segment[]],
  { carried, spokenOf, isAfterPreposition }: Before,
  source: Source,
): Link[] {
  const { isExample, words } = segment;
  const verb = segment.verb ?? carried;
  const commands = linkCommands(catalogue, segment, verb, source);
  if (commands.length > 0) return commands;
  const next = later.find((each) => each.words.length > 1 || each.verb === undefined);
  // In "send reports to email or chat", "chat" is no object of "send".
  const isObject =
    segment.verb !== undefined ||
    carried === undefined ||
    (isExample && RUNS.test(carried.text)) ||
    (!isAfterPreposition && !/^actions?$/i.test(source(words)));
  const readings =
    isExample && words.length === 1 && segment.verb !== undefined
      ? samplesOf(segment, spokenOf)
      : readingsOf(catalogue, segment, carried, next?.isExample || !next?.verb ? undefined : next);
  for (const phrase of isObject ? readings : []) {
    if (phrase.isNominal && verb === undefined && !takesNouns) continue;
    const found = likeliest(matchPhrase(catalogue, phrase), themes);
    if (found.length > 0) return scoped(found, phrase, source);
  }
  const isBareNoun =
    verb === undefined ||
    (isExample && !segment.verb && !words.some(isPath) && /^(?:send|tak|perform)/.test(verb.stem));
  if (!takesNouns || !isBareNoun || !isNounPhrase(segment)) return [];
  const things = matchNoun(catalogue, segment).map((each) => ({ ...each, isThing: true }));
  return scoped(things, segment, source);
}

/** Verbs under which an umbrella noun is done, and not merely spoken of. */
const DOING = setOf(`send make do take perform run execute use rewrite rebase implement apply reach
  initiate cost move leave act contact interact engage reset update delete`);
const isVerbOfList = (stem: string) => /^(?:edit|modify|delet|read|remov|commit|push)$/.test(stem);

export function link(catalogue: Catalogue, subject: Subject): Link[] {
  const { text: given, sentence, isOrder, isList, takesNouns, themes } = subject;
  const isRelative = RELATIVE.test(given);
  const text = given
    .replace(RELATIVE, "")
    .replace(/^(?:verify|validate|ensure|test|make sure)\b.*? (?:by running|with|using) /i, "run ");
  const source: Source = (words) =>
    unmasked(text.slice(words[0]?.start, words.at(-1)?.end), sentence);
  const isAbout = isRelative && /^(?:touch|involv|affect|relat|concern)/i.test(text);
  const words = wordsOf(text, sentence.literals)
    .slice(isAbout ? 1 : 0)
    .map((word) => ({ ...word, concept: themes.senses.get(word.stem) }));
  const isVerb = isList ? isVerbOfList : verbTest(catalogue);
  const segments = segmentsOf(words, isVerb, (isOrder || isRelative) && !isAbout);
  const links: Link[] = [];
  const before: Before = {};
  for (const [index, segment] of segments.entries()) {
    const later = segments.slice(index + 1, index + 8);
    links.push(...linkSegment(catalogue, subject, [segment, ...later], before, source));
    if (segment.isExample) continue;
    before.spokenOf = segment;
    if (segment.verb === undefined) continue;
    before.carried = segment.verb;
    before.isAfterPreposition = segment.object.length > 0 && segment.rest.length > 1;
  }
  const verb = before.carried?.stem;
  const isDone = takesNouns && (verb === undefined || DOING.has(verb));
  for (const [pattern, ...sayings] of isDone ? lexicon.UMBRELLAS : []) {
    if (!pattern.test(given)) continue;
    const entries = sayings.flatMap((saying) => matchSaying(catalogue, saying));
    const others = wordsOf(text.replace(pattern, " ")).filter(({ stem }) => stem !== verb);
    const isPart = others.some((word) => /\w|\ue001/.test(word.text) && !isNeutral(word));
    const scope = isPart && segments.length === 1 ? source(words) : undefined;
    links.push(...entries.map((entry) => ({ entry, isLoose: true, scope })));
  }
  const extent = /\b(?:in )?(?:bulk|mass)\b/i.exec(text)?.[0];
  return links.map((each) => ({ ...each, scope: each.scope ?? extent }));
}
