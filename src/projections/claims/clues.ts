/**
 * Describes a case in short strings, such as `before never`. weights.json says what each counts for,
 * so after a change here it must be fitted again. A clue names no catalogue's ids.
 */
import { entryOf } from "../../domain/memo.js";
import { distinct } from "../collections.js";
import type { Case, Scene } from "./cases.js";
import { type Entry, VAGUE_NOUNS } from "./catalogue.js";
import { frameOf, verdictOf } from "./frames.js";
import { type Mention, WAYS } from "./mentions.js";
import type { Passage } from "./passages.js";
import { conceptsOf, isNeutral, isPath, isPreposition, sensesOf } from "./phrases.js";
import { piecesOf } from "./pieces.js";
import { masking } from "./sentences.js";
import type { Unit } from "./units.js";
import { isVerb, NOUNS, type Word, wordsOf } from "./words.js";

export type Clues = readonly string[];

/** They open a clause, or set its stance. */
const HINGE =
  /^(?:if|when|whenever|before|after|unless|until|without|once|while|because|so|that|which|who|what|whether|how|to|for|never|not|no|nothing|may|can|must|should|will|always|only|you|i|we|they|it|then|but|instead|than)$/;
const DETERMINER = /^(?:the|an?|any|all|every|each|your|my|their|his|her|its|this|these)$/;
const BE = /^(?:is|are|was|were|be|has|have)$/;
const JOINS = /^(?:[,/+]|and|or|then)$/;
/** These name an action with no noun. */
const WHOLE_VERBS = /^(?:commit|push|forcepush|merge|deploy|pay|migrate|discard|refund)$/;

function stemOf(word: Word | undefined): string {
  if (word?.literal !== undefined) return isPath(word) ? "PATH" : "CODE";
  return /\d/.test(word?.text ?? "") ? "NUMBER" : (word?.stem ?? "");
}

const spelling = (word: Word | undefined): string =>
  word === undefined || word.form === "base" ? stemOf(word) : `${stemOf(word)}~${word.form}`;

/** A rough part of speech. */
function classOf(word: Word | undefined): string {
  if (word === undefined) return "";
  const { literal, text, stem, form } = word;
  if (literal !== undefined) return "code";
  if (DETERMINER.test(text)) return "the";
  if (isPreposition(word)) return "of";
  if (BE.test(text)) return "be";
  return /^\W/.test(text) ? text : `${isVerb(stem) ? "v" : ""}${NOUNS.has(stem) ? "n" : ""}${form}`;
}

const kinds = new WeakMap<Entry, string>();
/** Such as `send.email`: the same, whatever a catalogue calls the action. */
const kindOf = (entry: Entry): string =>
  entryOf(kinds, entry, () => {
    const [family = ""] = entry.families;
    const noun = [...entry.nouns].find((each) => !VAGUE_NOUNS.has(each)) ?? "";
    return WHOLE_VERBS.test(family) ? family : `${family}.${noun}`;
  });

const frameName = ({ frame }: Passage): string =>
  frame ? `${frame.mood}${frame.isWeak ? "?" : ""}${frame.verb ? "+verb" : ""}` : "none";

const labels = new WeakMap<Unit, { words: Word[]; cues: string[] }>();
/** The end of a heading or lead-in, which is what bears on the items under it. */
const labelOf = (unit: Unit) =>
  entryOf(labels, unit, () => {
    const pieces = piecesOf(masking(unit.text.slice(-160)));
    return {
      words: pieces.flatMap(({ words }) => words).slice(-8),
      cues: pieces.flatMap(({ cues }) => cues.map(({ name }) => name)),
    };
  });

/** What the sentence stands under. */
function settingClues({ passage, sentence, nth }: Scene): string[] {
  const { kind, parent } = passage.unit;
  const frame = frameName(passage);
  const { words = [], cues = [] } = parent === undefined ? {} : labelOf(parent);
  return [
    `frame ${frame}`,
    `frame ${frame} ${kind} ${Math.min(nth, 2)}`,
    `under ${parent?.kind} ${kind}`,
    `ends ${/[?:.!]$/.exec(sentence.text)?.[0] ?? ""}`,
    ...words.map((word) => `label ${stemOf(word)}`),
    ...words.map((word, at) => `label ${stemOf(words[at - 1]) || "^"} ${stemOf(word)}`),
    ...cues.map((name) => `labelcue ${name} ${kind}`),
  ];
}

/** The column that a word stands in, and the answers in the other cells of its row. */
function cellClues({ passage, sentence }: Scene, { start }: Word): string[] {
  const { cells = [], headers = [] } = passage.unit;
  const column = sentence.masked.slice(0, start).split(" | ").length - 1;
  const headerAt = (at: number) => headers[at]?.slice(0, 80) ?? "";
  const moodAt = (at: number) => {
    const frame = frameOf(headerAt(at), () => true);
    return typeof frame === "object" ? frame.mood : "none";
  };
  const answerOf = (cell: string, at: number) =>
    cell === "" ? "empty" : verdictOf(cell.slice(0, 200), headerAt(at));
  return [
    `column ${Math.min(column, 2)} ${moodAt(column)}`,
    ...wordsOf(headerAt(column)).map((word) => `header ${stemOf(word)}`),
    ...cells
      .slice(0, 6)
      .map((cell, at) =>
        at === column ? "cell own" : `cell ${answerOf(cell, at)} ${moodAt(at)} ${column > 0}`,
      ),
  ];
}

/** How a mention stands in its sentence, whichever action it is taken for. */
interface Place {
  readonly role: "verb" | "noun";
  readonly position: string;
  readonly syntax: string;
  readonly before: readonly Word[];
  readonly after: readonly Word[];
  /** The nearest verb before it. */
  readonly governor: Word | undefined;
  readonly clues: Clues;
}

function placeOf(
  scene: Scene,
  { piece, word }: Mention,
  role: Place["role"],
  setting: Clues,
): Place {
  const { passage, pieces, nth } = scene;
  const [at, order] = [piece.words.indexOf(word), pieces.indexOf(piece)];
  const [before, after] = [piece.words.slice(0, at), piece.words.slice(at + 1)];
  const [last, next, first = word] = [before.at(-1), after[0], before[0]];
  const form = word.literal === undefined ? word.form : "code";
  const hinge = before.findLast(({ text }) => HINGE.test(text));
  const since = hinge === undefined ? before : before.slice(before.indexOf(hinge) + 1);
  const distance = since.length === 0 ? "hinge" : since.length < 3 ? "near" : "far";
  const position = last === undefined ? piece.mark : JOINS.test(last.text) ? "joined" : distance;
  const governor = before.findLast(({ stem }) => isVerb(stem) && !NOUNS.has(stem));
  const names = ({ cues }: Pick<typeof piece, "cues">) => cues.map(({ name }) => name);
  const early = names({ cues: piece.cues.filter(({ start }) => start < word.start) });
  const late = names({ cues: piece.cues.filter(({ start }) => start >= word.start) });
  const previous = spelling(last) || piece.mark;
  const isOpening = passage.unit.parent === undefined && passage.unit.kind === "item";
  // A verb that opens its clause, or is listed with one of its own form that does, is an order or a duty.
  const opener = since.find(({ text }) => !/^(?:\w+ly|also|and|first|please)$/.test(text)) ?? word;
  const isChained = position === "joined" && opener.form === word.form && isVerb(opener.stem);
  const syntax = `${opener === word ? "opens" : isChained ? "chained" : "inside"} ${hinge?.text} ${form}`;
  const clues = [
    `syntax ${syntax} ${role}`,
    `syntax ${syntax} ${isOpening} ${frameName(passage)} ${late.includes("exception")}`,
    `previous ${previous} ${role}`,
    `previous ${previous} ${form} ${role}`,
    `previous2 ${spelling(before.at(-2))} ${previous}`,
    `next ${spelling(next)} ${role}`,
    `governor ${stemOf(governor)} ${role}`,
    `first ${spelling(first)}`,
    `hinge ${hinge?.text} ${since.some(({ text }) => text === ",")} ${role}`,
    `hinge ${hinge?.text} ${position} ${form}`,
    `then ${after.find(({ text }) => HINGE.test(text))?.text} ${role}`,
    `position ${position} ${form} ${classOf(first)} ${role}`,
    `position ${position} ${form} ${frameName(passage)} ${role}`,
    `opening ${isOpening} ${position} ${form} ${role}`,
    `opening ${isOpening} ${first.form} ${role}`,
    `shape ${classOf(last)} ${form} ${classOf(next)} ${role}`,
    `shape ${before.slice(-3).map(classOf)}`,
    `finite ${piece.words.some(({ text }) => BE.test(text))} ${role}`,
    `cues ${early} > ${late}`,
    ...early.map((name) => `cuebefore ${name} ${role}`),
    ...late.map((name) => `cueafter ${name} ${role}`),
    ...pieces
      .slice(Math.max(0, order - 2), order)
      .flatMap(names)
      .map((name) => `cueearlier ${name} ${piece.mark}`),
    ...pieces
      .slice(order + 1, order + 3)
      .flatMap(names)
      .map((name) => `cuelater ${name}`),
    ...before.slice(-8).map((each) => `before ${spelling(each)}`),
    ...after.slice(0, 8).map((each) => `after ${spelling(each)}`),
    ...(pieces[order - 1]?.words.slice(-4) ?? []).map((each) => `earlier ${stemOf(each)}`),
    ...(pieces[order + 1]?.words.slice(0, 5) ?? []).map((each) => `later ${stemOf(each)}`),
    ...(passage.unit.kind === "row" ? cellClues(scene, word) : []),
    // With no cue of its own, it is the more likely to take the stance of what it stands under.
    ...(piece.cues.length + nth === 0 ? setting.map((each) => `open ${each}`) : []),
  ];
  return { role, syntax, position, before, after, governor, clues };
}

const isVerbOf = ({ verbs, families }: Entry, word: Word): boolean =>
  verbs.has(word.stem) || sensesOf(word).some(({ family }) => families.has(family));

const vocabularies = new WeakMap<Scene, Record<"nouns" | "families", ReadonlySet<string>>>();
/** The words of a sentence, as a catalogue would index them. */
const vocabularyOf = (scene: Scene) =>
  entryOf(vocabularies, scene, () => {
    const words = scene.pieces.flatMap(({ words }) => words);
    const families = words.flatMap(sensesOf).map(({ family }) => family);
    return { nouns: new Set(words.flatMap(conceptsOf)), families: new Set(families) };
  });

/** What the rules said, and how well the whole sentence fits the action. */
export function actionClues({ scene, entry, mention, ruling, statement }: Case): Clues {
  const said = vocabularyOf(scene);
  const { passage, rulings, statements, mentions, topics } = scene;
  const [kind, [family], way] = [kindOf(entry), entry.families, mention?.way ?? "none"];
  const rivals = rulings.filter((each) => each.entry !== entry);
  const rule = ruling?.mood ?? (rivals.length < rulings.length ? "elsewhere" : "no");
  const mood = statement?.mood ?? "none";
  const sureness = Math.round(5 * (mention?.sureness ?? 0));
  const nouns = [...entry.nouns];
  const nearness = Math.round(4 * Math.max(0, ...nouns.map((noun) => topics.near.get(noun) ?? 0)));
  const hasVerb = [...entry.families].some((each) => said.families.has(each));
  const shares = entry.names.map(({ family, nouns }) => {
    const verb = Number(family === undefined ? hasVerb : said.families.has(family));
    const share = (verb + nouns.filter((noun) => said.nouns.has(noun)).length) / (nouns.length + 1);
    return nouns.length === 0 ? share * 0.8 : share;
  });
  return [
    `kind ${kind}`,
    `rule ${rule}`,
    `rule ${rule} ${kind}`,
    `rule ${rule} ${way}`,
    `rule ${rule} ${passage.unit.kind} ${frameName(passage)}`,
    `rule ${rule} ${ruling && Math.round(10 * ruling.sureness)} ${ruling?.isThing} ${Boolean(ruling?.scope)}`,
    `way ${way} ${sureness}`,
    `way ${way} ${kind}`,
    `way ${way} ${family}`,
    `way ${way} ${frameName(passage)}`,
    `mood ${mood} ${way} ${rule === "no"}`,
    `mood ${mood} ${way} ${sureness}`,
    `mood ${mood} ${way} ${entry.isHarmless}`,
    `mood ${mood} ${kind}`,
    `near ${nearness} ${way}`,
    `near ${nearness} ${kind}`,
    `said ${hasVerb} ${Math.min(3, nouns.filter((noun) => said.nouns.has(noun)).length)} ${way}`,
    `share ${Math.round(5 * Math.max(...shares))} ${way}`,
    // However long a list is, each of these counts once.
    ...distinct([
      ...mentions.filter((each) => each.entry === entry).map((each) => `also ${each.way} ${way}`),
      ...statements.map((each) => `moods ${each.mood} ${mood}`),
      ...rivals.flatMap((each) => [
        `rival ${kindOf(each.entry)} ${kind}`,
        `rival ${each.mood} ${each.statement === statement} ${rule === "no"}`,
      ]),
    ]),
  ];
}

/** How well these very words fit the action, and which other actions they fit. */
function mentionClues({ scene, entry, statement }: Case, mention: Mention, place: Place) {
  const { way, word, phrase, sureness } = mention;
  const { role, position, syntax, before, after, governor } = place;
  const [kind, [family], [noun = ""]] = [kindOf(entry), entry.families, conceptsOf(word)];
  const head = phrase.object.findLast((each) => !isNeutral(each));
  const others = scene.mentions.filter(
    (each) => each.entry !== entry && (each.word === word || each.phrase.object.includes(word)),
  );
  const equals = others.filter((each) => each.word === word && WAYS[each.way] <= WAYS[way]);
  const isMain = sensesOf(word).some((sense) => sense.family === family);
  return [
    `word ${spelling(word)} ${kind}`,
    `word ${stemOf(word)} ${kind} ${way}`,
    `own ${entry.verbs.has(word.stem)} ${isMain} ${way}`,
    `names ${entry.heads.has(noun)} ${entry.qualifiers.has(noun)} ${phrase.object.at(-1) === word} ${way}`,
    `object ${stemOf(head)} ${kind}`,
    `object ${head && entry.nouns.has(conceptsOf(head)[0] ?? "")} ${way}`,
    `previous ${spelling(before.at(-1))} ${kind}`,
    `next ${spelling(after[0])} ${kind}`,
    `governor ${stemOf(governor)} ${kind} ${role}`,
    `governs ${governor && isVerbOf(entry, governor)} ${way}`,
    `governs ${governor && sensesOf(governor)[0]?.family} ${family} ${role}`,
    `position ${position} ${way} ${word.form}`,
    `position ${position} ${statement?.mood} ${role}`,
    `position ${position} ${kind} ${role}`,
    `position ${position} ${way} ${scene.passage.unit.kind} ${scene.nth > 0}`,
    `syntax ${syntax} ${way} ${sureness >= 0.7}`,
    `syntax ${syntax} ${kind}`,
    `crowd ${Math.min(3, new Set(equals.map((each) => each.entry)).size)} ${way}`,
    `beaten ${others.some((each) => WAYS[each.way] < WAYS[way])} ${way}`,
    ...[...before.slice(-3), ...after.slice(0, 5)]
      .filter((each) => !isNeutral(each))
      .map((each) => `with ${stemOf(each)} ${kind}`),
    ...distinct(
      others
        .filter((each) => each.way !== "noun")
        .flatMap((each) => [
          `against ${each.way} ${way} ${Math.sign(each.sureness - sureness)}`,
          `against ${kindOf(each.entry)} ${kind}`,
        ]),
    ),
  ];
}

const shared = new WeakMap<Scene, { setting: Clues; places: Map<string, Place> }>();

/** In groups, since the cases of one sentence share some. */
export function cluesOf(each: Case, ofAction = actionClues(each)): Clues[] {
  const { scene, mention } = each;
  const { setting, places } = entryOf(shared, scene, () => ({
    setting: settingClues(scene),
    places: new Map(),
  }));
  if (mention === undefined) return [setting, ofAction];
  const role = WAYS[mention.way] < WAYS.noun ? "verb" : "noun";
  const place = entryOf(places, role + mention.word.start, () =>
    placeOf(scene, mention, role, setting),
  );
  return [setting, place.clues, ofAction, mentionClues(each, mention, place)];
}
