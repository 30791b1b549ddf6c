/** Pairs the mentions in a passage with what the rules made of them. Each pair may be a claim. */
import { entryOf } from "../../domain/memo.js";
import { grouped } from "../collections.js";
import type { Catalogue, Entry } from "./catalogue.js";
import { type Mention, mentionsIn, WAYS } from "./mentions.js";
import type { Passage } from "./passages.js";
import { type Piece, piecesOf } from "./pieces.js";
import type { Ruling } from "./rulings.js";
import { MAX_SENTENCE, masking, type Sentence } from "./sentences.js";
import type { Statement } from "./statements.js";
import type { Topics } from "./topics.js";

/** A sentence, a table row or a line of code, with all that was found in it. */
export interface Scene {
  readonly passage: Passage;
  readonly sentence: Sentence;
  /** How many sentences of its unit come before it. */
  readonly nth: number;
  readonly topics: Topics;
  readonly pieces: readonly Piece[];
  readonly statements: readonly Statement[];
  readonly rulings: readonly Ruling[];
  readonly mentions: readonly Mention[];
}

export interface Case {
  readonly scene: Scene;
  readonly entry: Entry;
  readonly mention: Mention | undefined;
  readonly ruling: Ruling | undefined;
  /** The one that the ruling came from, or that holds the mention. */
  readonly statement: Statement | undefined;
}

const MAX_MENTIONS = 3;
/** A row may say the same in thousands of cells. */
const MAX_ALIKE_RULINGS = 3;

/** A row is read whole, and of code only the lines that the rules took up. */
function sentencesRead({ unit, sentences, statements }: Passage): readonly Sentence[] {
  if (unit.kind === "code") return statements.map(({ sentence }) => sentence);
  if (unit.kind !== "row") return sentences;
  const text = unit.text.slice(0, MAX_SENTENCE);
  return unit.headers ? [{ line: unit.line, text, ...masking(text), isCut: false }] : [];
}

const holds = (statement: Statement | undefined, mention: Mention | undefined): boolean =>
  mention !== undefined && statement?.body.toLowerCase().includes(mention.word.text) === true;

/** Every kind of ruling is in some case, and so are the action's plainest mentions. */
function casesOf(scene: Scene, entry: Entry, all: readonly Mention[]): Case[] {
  const own = scene.rulings.filter((ruling) => ruling.entry === entry);
  const rulings = grouped(own, ({ mood, scope }) => `${mood} ${Boolean(scope)}`).flatMap((alike) =>
    alike.slice(0, MAX_ALIKE_RULINGS),
  );
  const plainest = grouped(all, ({ word }) => word).map(([first]) => first);
  const phrased = plainest.filter(({ way }) => WAYS[way] < WAYS.verb);
  const pairs = (phrased.length > 0 ? phrased : plainest)
    .slice(0, MAX_MENTIONS)
    .map((mention): Pick<Case, "mention" | "ruling"> => {
      return { mention, ruling: rulings.find(({ statement }) => holds(statement, mention)) };
    });
  for (const ruling of rulings) {
    if (pairs.some((pair) => pair.ruling === ruling)) continue;
    const free = pairs.findIndex((pair) => pair.ruling === undefined);
    if (free < 0) pairs.push({ mention: pairs[0]?.mention, ruling });
    else pairs[free] = { mention: pairs[free]?.mention, ruling };
  }
  return pairs.map(({ mention, ruling }) => {
    const statement = ruling?.statement ?? scene.statements.find((each) => holds(each, mention));
    return { scene, entry, mention, ruling, statement };
  });
}

export function* casesIn(
  catalogue: Catalogue,
  topics: Topics,
  passage: Passage,
  rulings: readonly Ruling[],
): Generator<Case> {
  const { unit } = passage;
  const keyOf = (sentence: Sentence) => (unit.kind === "row" ? unit : sentence);
  const bySentence = <A extends { sentence: Sentence }>(all: readonly A[]) =>
    new Map(grouped(all, (a) => keyOf(a.sentence)).map((own) => [keyOf(own[0].sentence), own]));
  const [statementsBy, rulingsBy] = [bySentence(passage.statements), bySentence(rulings)];
  for (const [nth, sentence] of sentencesRead(passage).entries()) {
    const pieces = piecesOf(sentence);
    const isFramed = unit.kind === "row" || (nth === 0 && passage.frame !== undefined);
    const mentions = mentionsIn({ catalogue, topics }, pieces, isFramed);
    const statements = statementsBy.get(keyOf(sentence)) ?? [];
    const own = rulingsBy.get(keyOf(sentence)) ?? [];
    const scene = { passage, sentence, nth, topics, pieces, statements, rulings: own, mentions };
    const byEntry = new Map(own.map(({ entry }): [Entry, Mention[]] => [entry, []]));
    for (const mention of mentions) entryOf(byEntry, mention.entry, () => []).push(mention);
    for (const [entry, all] of byEntry) yield* casesOf(scene, entry, all);
  }
}
