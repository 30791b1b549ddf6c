/** Links the words that a stance governs to actions, and says what part of each they cover. */
import { present } from "../collections.js";
import { type Match, SURE_ENOUGH } from "./candidates.js";
import { type Catalogue, type Entry, VAGUE_NOUNS } from "./catalogue.js";
import { commandsIn, matchCommand } from "./commands.js";
import * as lexicon from "./lexicon.js";
import { matchLikeness } from "./likeness.js";
import { type Item, itemsOf, phrasingsOf, RUNS } from "./lists.js";
import { guessed, matchNoun, matchPhrase, matchSaying } from "./match.js";
import {
  conceptsOf,
  isNeutral,
  isPath,
  objectOf,
  type Phrase,
  segmentsOf,
  sensesOf,
  sourceAt,
} from "./phrases.js";
import { type Sentence, unmasked } from "./sentences.js";
import type { Topics } from "./topics.js";
import {
  isActionVerb,
  isVerb,
  rootOf,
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
const TELLING = setOf(lexicon.TELLING_VERBS);
const RELATIVE =
  /^(?:anything|any \w+|(?:\w+ )?(?:actions?|commands?|operations?|tasks?)) (?:(?:that|which) |(?=\w+ing |sent ))/i;
/** What follows names things, and not what is done to them. */
const ABOUT = /^(?:anything|any \w+) (?:touching|involving|affecting|concerning|related to) /i;
/** Words that only lead up to the act, and those that join two as a comma does. */
const LEAD_UP =
  /\b(?:(?:try|attempt|proceed|go|carry)(?:ing)? (?:ahead )?(?:to|with|out)|(?:results?|resulting) in|for (?:example|instance)|full(?= read| write)|(?<=\b(?:read|write|edit) )access to|(as well as|along with))\b/gi;

export const verbTest =
  ({ verbs }: Catalogue) =>
  (stem: string) =>
    isVerb(stem) || verbs.has(stem);

type Source = (words: readonly Word[]) => string;

interface Setting extends Subject {
  readonly catalogue: Catalogue;
  /** Words as they were written. */
  readonly source: Source;
}

/** Whatever is done "with `npm test`", that is run. */
const meansOf = ({ words }: Item): Word | undefined =>
  words.find(
    ({ literal, text }, at) =>
      /^web(?:search|fetch)$/.test(text) ||
      (literal && /^(?:with|using|via|through|running)$/.test(words[at - 1]?.text ?? "")),
  );

/** The command that an item runs, and the word that holds it, if it is written as code. */
function commandOf(item: Item, source: Source): [text: string, code?: Word] | undefined {
  const verb = item.verb ?? item.carried;
  const means = meansOf(item);
  // "Push with `--force`" is `git push --force`.
  if (means?.literal?.startsWith("--") && SPECIFIC_VERBS.has(verb?.stem ?? ""))
    return [`git ${verb?.text} ${means.literal}`, means];
  const isProgram = /^(?:rm|git)$/.test(item.words[0]?.text ?? "");
  const code = item.object.find(({ literal }) => literal && literal !== "./...");
  const isRun =
    isProgram ||
    verb === undefined ||
    RUNS.test(verb.stem) ||
    (item.isExample && item.verb === undefined && !SPECIFIC_VERBS.has(verb.stem)) ||
    (/^(?:--|[a-z][\w-]* [a-z-])/.test(code?.literal ?? "") &&
      !TELLING.has(verb.stem) &&
      verb.stem !== "prefer");
  const words = item.words.slice(item.verb === undefined || isProgram ? 0 : 1);
  if (!isRun || words.length === 0) return undefined;
  const text = code?.literal ?? source(words).toLowerCase();
  return code || /^(?:\w+\.\w|\w+ |--|rm$)/.test(text) ? [text, code] : undefined;
}

function linkCommands(
  { catalogue, topics, source }: Setting,
  item: Item,
  text: string,
  code?: Word,
): Link[] {
  const after = code === undefined ? [] : item.words.slice(item.words.indexOf(code) + 1);
  const limit = after.every(isNeutral) ? undefined : source(after);
  const isCode = code !== undefined || /(?:^| )--?[a-z]/.test(text);
  return commandsIn(text).flatMap((command) =>
    matchCommand(catalogue, command, isCode, topics).map(({ entry, extra }) => {
      const isInstall = entry.families.has("install");
      // A rule about one package manager is mostly a preference for another.
      const isOneTool = isInstall && (item.verb ?? item.carried)?.stem === "us";
      const scope = limit ?? (extra || isOneTool ? command : undefined);
      return { ...guessed(entry), ...(!isInstall && { sureness: 1 }), scope };
    }),
  );
}

/** The words that limit the action: all but its own names, and those that add nothing. */
export function limitsOf(entry: Entry, { verb, object, rest }: Phrase): readonly Word[] {
  const isLimit = (word: Word) => {
    if (/^(?:outside|except|beyond|than|too|once)$/.test(word.text)) return true;
    if (word.text === "this" && word === object[0]) return true;
    // "Never commit it" is about one thing, but "never send it" about whatever was drafted.
    if (/^(?:it|them|etc)$/.test(word.text)) return !entry.families.has("send");
    if (isNeutral(word) || entry.verbs.has(word.stem)) return false;
    if (word.form === "noun" && entry.acts.has(rootOf(word))) return false;
    const [concept = ""] = conceptsOf(word);
    if (entry.wholeSayings.has(`${verb?.stem} ${concept}`)) return false;
    if (BRANDS.has(word.stem)) return word.text[0] === "#" || !entry.titleStems.has(word.stem);
    if (concept === "file" && entry.nouns.has("secret") && !isPath(word)) return false;
    if (isPath(word)) return concept === "file" || !entry.nouns.has(concept);
    // Whatever is named as not to be committed is only some of what could be.
    const isFiller =
      VAGUE_NOUNS.has(concept) && word === object.at(-1) && !entry.families.has("commit");
    return !entry.nouns.has(concept) && !isFiller;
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

const scoped = (found: readonly Match[], phrase: Phrase, source: Source): Link[] =>
  found.map((match) => {
    const { verb, object, rest } = phrase;
    const whole = present([verb, ...object, ...rest]).sort((a, b) => a.start - b.start);
    const limits = match.isPart ? whole : limitsOf(match.entry, phrase);
    return { ...match, verb, scope: limits.length > 0 ? source(limits) : undefined };
  });

/** Verbs that leave it to their object to say what is done: "handle credentials". */
const DEALING = setOf(
  "apply authorize authorise implement initiate involve handle affect complete",
);

/** Tries an item as a command, then as a verb with its object, then as a bare noun. */
function linkItem(setting: Setting, item: Item): Link[] {
  const { catalogue, takesNouns, topics, source } = setting;
  const { isExample, words } = item;
  const verb = item.verb ?? item.carried;
  // "Never edit it (use the generator)" says what to do instead.
  if (takesNouns && isExample && /^(?:use|see|prefer)$/.test(item.verb?.text ?? "")) return [];
  const command = commandOf(item, source);
  const commands = command ? linkCommands(setting, item, ...command) : [];
  if (commands.length > 0) return commands;
  // What an order has in brackets is seldom ordered itself.
  const isAside = isExample && !takesNouns && words.length === 1 && !RUNS.test(verb?.stem ?? "");
  for (const phrase of isAside ? [] : phrasingsOf(catalogue, item)) {
    if (phrase.isNominal && verb === undefined && !takesNouns) continue;
    const found = matchPhrase(catalogue, phrase, topics);
    if (found.length > 0) return scoped(found, phrase, source);
  }
  const means = isExample && item.verb && words.length > 1 ? undefined : meansOf(item);
  const used = means ? linkCommands(setting, item, means.literal ?? means.text, means) : [];
  const isBareNoun = isExample
    ? !item.verb &&
      conceptsOf(words[0] as Word)[0] !== "file" &&
      /^(?:send|tak|perform|do)/.test(verb?.stem ?? "do")
    : verb === undefined || DEALING.has(verb.stem);
  if (used.length > 0 || !takesNouns || !isBareNoun || !isNounPhrase(item)) return used;
  const things = matchNoun(catalogue, item).map((each) => ({ ...guessed(each), isThing: true }));
  return scoped(things, item, source);
}

/** Where the lexicon finds too little, the words of an action's own names may be enough. */
function withLikeness(setting: Setting, item: Item, found: Link[]): Link[] {
  const { catalogue, takesNouns, topics, source } = setting;
  if (found.some(({ sureness }) => takesNouns || sureness >= SURE_ENOUGH.order)) return found;
  for (const phrase of phrasingsOf(catalogue, item).filter(({ isNominal }) => !isNominal)) {
    const like = matchLikeness(catalogue, phrase, topics);
    if (like.length > 0) return [...found, ...scoped(like, phrase, source)];
  }
  const scope = commandOf(item, source)?.[1]?.literal;
  if (scope === undefined || found.length > 0) return found;
  const command = { verb: undefined, object: wordsOf(scope).slice(0, 4), rest: [] };
  return matchLikeness(catalogue, command, topics).map((match) => ({ ...match, scope }));
}

/** Verbs under which an umbrella noun is done, and not merely spoken of. */
const DOING = setOf(`send make do take perform run execute use rewrite rebase implement apply reach
  initiate cost move leave act contact interact engage reset update delete involve alter`);

const GATHERING = setOf(lexicon.GATHERING_VERBS);
const [READ] = wordsOf("read");

const isMaking = (verb: Word): boolean =>
  GATHERING.has(verb.stem) || sensesOf(verb).some(({ family }) => /^(?:create|edit)$/.test(family));

/** To build a thing from a source is to read it. Files are read for nearly everything. */
function linkSource({ catalogue, topics, source }: Setting, words: readonly Word[]) {
  const { object } = objectOf(words.filter(({ text }) => !/^(?:on|both)$/.test(text)));
  if (object.every(isNeutral)) return [];
  const read = { verb: READ, object, rest: [] };
  const found = matchPhrase(catalogue, read, topics).filter(
    ({ entry }) => !entry.nouns.has("file"),
  );
  return scoped(found, { ...read, verb: undefined }, source);
}

/** "No migrations or deploys against production" gives the place of both. */
function placeOf({ source }: Setting, items: readonly Item[]) {
  const rest = items.at(-1)?.rest ?? [];
  const isPlace = /^(?:against|on (?:main|master|prod|staging))/i.test(source(rest.slice(0, 2)));
  return (item: Item, entry: Entry): string | undefined => {
    if (rest.length === 0 || !isPlace || item.rest.length > 0) return undefined;
    const limits = limitsOf(entry, { verb: undefined, object: [], rest });
    return limits.length > 0 ? source(limits) : undefined;
  };
}

function linkItems(setting: Setting, items: readonly Item[]): Link[] {
  const links: Link[] = [];
  const place = placeOf(setting, items);
  let isSource = false;
  for (const item of items) {
    const { object, rest } = item;
    const verb = item.verb ?? item.carried;
    // "From email and calendar notes" names two sources.
    isSource &&= item.verb === undefined;
    const found = isSource ? [] : withLikeness(setting, item, linkItem(setting, item));
    for (const each of found) {
      if (item.isDoubtful && each.sureness < SURE_ENOUGH.order) continue;
      // An example is no wider than what it is an example of.
      const of = item.isExample && verb && links.findLast(({ entry }) => entry === each.entry);
      const scope = each.scope ?? (of ? of.scope : place(item, each.entry));
      links.push({ ...each, scope });
    }
    const origin: readonly Word[] = isSource ? object : rest.slice(sourceAt(rest) + 1);
    if (GATHERING.has(verb?.stem ?? "")) links.push(...linkSource(setting, origin));
    isSource ||= origin.length > 0 && verb !== undefined && isMaking(verb);
    const isTold = (word: Word, at: number) =>
      word.text === "to" && isActionVerb(rest[at + 1]?.stem ?? "");
    if (TELLING.has(item.verb?.stem ?? "") && rest.some(isTold)) break;
  }
  return links;
}

function linkUmbrellas({ catalogue, text, source }: Setting, items: readonly Item[]): Link[] {
  return lexicon.UMBRELLAS.flatMap(([pattern, ...sayings]) => {
    const at = text.search(pattern);
    if (at < 0) return [];
    const verb = items.findLast(({ verb }) => verb && verb.start <= at)?.verb?.stem;
    if (verb !== undefined && !DOING.has(verb)) return [];
    const others = wordsOf(text.replace(pattern, " ")).filter(({ stem }) => stem !== verb);
    const isPart = others.some((word) => /\w|\ue001/.test(word.text) && !isNeutral(word));
    const scope = isPart && items.length === 1 ? source(items[0]?.words ?? []) : undefined;
    const entries = sayings.flatMap((saying) => matchSaying(catalogue, saying));
    return entries.map((entry) => ({ ...guessed(entry), scope }));
  });
}

export function link(catalogue: Catalogue, subject: Subject): Link[] {
  const { sentence, takesNouns } = subject;
  const isAbout = ABOUT.test(subject.text);
  const text = subject.text.replace(isAbout ? ABOUT : RELATIVE, "");
  const source: Source = (words) =>
    unmasked(text.slice(words[0]?.start, words.at(-1)?.end), sentence);
  const plain = text.replace(LEAD_UP, ({ length }, joint) => (joint ? "," : "").padEnd(length));
  const isOrder = !isAbout && (subject.isOrder || text !== subject.text);
  const segments = segmentsOf(wordsOf(plain, sentence.literals), verbTest(catalogue), isOrder);
  const items = itemsOf(catalogue, segments, subject.isOrder);
  const setting = { ...subject, catalogue, text, source };
  const links = [
    ...linkItems(setting, items),
    ...(takesNouns ? linkUmbrellas(setting, items) : []),
  ];
  const extent = /\b(?:in )?(?:bulk|mass)\b/i.exec(text)?.[0];
  return links.map((each) => ({ ...each, scope: each.scope ?? extent }));
}
