/** Splits text into words, and says what the lexicon knows of each. */
import { entryOf } from "../../domain/memo.js";
import * as lexicon from "./lexicon.js";
import type { Sentence } from "./sentences.js";

export type Form = "base" | "s" | "ing" | "ed" | "noun";

export interface Word {
  /** In lower case. */
  readonly text: string;
  readonly stem: string;
  readonly form: Form;
  readonly start: number;
  readonly end: number;
  /** Code or a path, without its backticks. */
  readonly literal?: string;
  /** A hyphen ties it to the word before, as in "thank-you". */
  readonly isTied: boolean;
}

const IRREGULAR = new Map(
  Object.entries({ sent: "send", written: "write", made: "make", done: "do", given: "give" }),
);

/** A stemmer would do, but the ending also tells an order ("push") from a thing ("pushes"). */
const ENDINGS: readonly (readonly [RegExp, string, Form])[] = [
  [/(?<=..)ications?$/, "y", "noun"],
  [/(?<=deploy|pay|assign|adjust|burse|manage)ments?$|(?<=remov|approv|renew)als?$/, "", "noun"],
  [/(?<=^add)itions?$/, "", "noun"],
  [/(?<=suspen)sions?$/, "d", "noun"],
  [/(?<=ll|..iz)ations?$|(?<=..at|let|cut|ert|ect)ions?$/, "", "noun"],
  [/(?<=..)ies$/, "y", "s"],
  [/(?<=..)ied$/, "y", "ed"],
  [/(?<=[aeiouy].*)ings?$/, "", "ing"],
  [/(?<=[aeiouy].*[^e])ed$/, "", "ed"],
  [/(?<=.[^su])s$/, "", "s"],
];

function inflection(text: string): { stem: string; form: Form } {
  // The environment is no stage of anything.
  if (text === "staging") return { stem: text, form: "base" };
  const irregular = IRREGULAR.get(text);
  if (irregular !== undefined) return { stem: inflection(irregular).stem, form: "ed" };
  const rule = text.length > 40 ? undefined : ENDINGS.find(([ending]) => ending.test(text));
  const root = rule === undefined ? text : text.replace(rule[0], rule[1]);
  const stem = root.replace(/(?<=..)(?<!^pr)e$/, "").replace(/(?<=.)([a-z])\1$/, "$1");
  return { stem, form: rule?.[2] ?? "base" };
}

/** Most words come again and again, and trying each ending on them was the largest cost. */
const inflections = new Map<string, ReturnType<typeof inflection>>();
const MAX_INFLECTIONS = 20_000;

/** From the first word of a compound to those that may end it. */
const COMPOUNDS = new Map<string, Set<string>>();

function stemsOf(list: string): string[] {
  return list.split(/\s+/).map((entry) => {
    const parts = entry.split("_").map((part) => inflection(part).stem);
    const [first = "", second] = parts;
    if (second !== undefined) entryOf(COMPOUNDS, first, () => new Set()).add(second);
    return parts.join("_");
  });
}

export const setOf = (list: string): ReadonlySet<string> => new Set(stemsOf(list));

/** From each stem to the names of the families that hold it. */
export function familiesOf(families: Record<string, string>): ReadonlyMap<string, string[]> {
  const index = new Map<string, string[]>();
  for (const [name, members] of Object.entries(families)) {
    for (const stem of stemsOf(members)) entryOf(index, stem, () => []).push(name);
  }
  return index;
}

export const GENERAL_VERBS = familiesOf(lexicon.GENERAL_VERBS);
export const SPECIFIC_VERBS = familiesOf(lexicon.SPECIFIC_VERBS);
export const VERBS_WITH_OBJECT = familiesOf(lexicon.VERBS_WITH_OBJECT);
export const LIGHT_VERBS = setOf(lexicon.LIGHT_VERBS);
export const STYLE_VERBS = setOf(lexicon.STYLE_VERBS);
export const NOUNS = familiesOf(lexicon.NOUNS);
export const LOOKALIKES = setOf(lexicon.LOOKALIKES);
const OTHER_VERBS = setOf(lexicon.OTHER_VERBS);

export const isActionVerb = (stem: string): boolean =>
  GENERAL_VERBS.has(stem) || SPECIFIC_VERBS.has(stem) || VERBS_WITH_OBJECT.has(stem);

export const isVerb = (stem: string): boolean =>
  isActionVerb(stem) || LIGHT_VERBS.has(stem) || STYLE_VERBS.has(stem) || OTHER_VERBS.has(stem);

/** The name of a noun's family, or else its stem. */
export const conceptOf = (stem: string): string => NOUNS.get(stem)?.[0] ?? stem;

/** What "reserve" shares with "reservation", and "scan" with "scanner". */
export const rootOf = ({ stem, literal }: Word): string =>
  literal ??
  NOUNS.get(stem)?.[0] ??
  stem
    .replace(/(?<=.{4})(?:er|or|ion|e)$|(?<=.{5})(?:at|al|[ae]nc|(?<!commit)ment)$/, "")
    .replace(/([a-z])\1$/, "$1");

const TOKEN =
  /\ue001(\d+)\ue002|(?<!\S)--?[a-z][\w-]*|ci\/cd|(?<![\w&/])#[a-z][\w-]+|[$€£]?\d(?:[\d,.]*\d)?(?!\p{L})|[\p{L}\p{N}]+|[,/()&+<>]/giu;

/** `sendMail` is spelled as `send_mail` is. */
const plainLiteral = (literal = ""): string =>
  literal
    .replaceAll("`", "")
    .trim()
    .replace(/^\w+$/, (name) => name.replace(/([a-z])([A-Z])/g, "$1_$2"))
    .toLowerCase();

export function wordsOf(masked: string, literals: Sentence["literals"] = []): Word[] {
  const words: Word[] = [];
  if (inflections.size > MAX_INFLECTIONS) inflections.clear();
  for (const { 0: found, 1: number, index: start } of masked.matchAll(TOKEN)) {
    const text = found.toLowerCase().replace("ci/cd", "ci");
    const literal = number && plainLiteral(literals[Number(number)]);
    // "#support" is a channel.
    const name = text.startsWith("#") ? "slack" : text;
    const { stem: own, form: ending } = entryOf(inflections, name, () => inflection(name));
    const last = words.at(-1);
    const isTied = last?.end === start - 1 && masked[start - 1] === "-";
    const end = start + found.length;
    const word: Word = { text, stem: own, form: ending, start, end, literal, isTied };
    const stem = last && COMPOUNDS.get(last.stem)?.has(own) && `${last.stem}_${own}`;
    if (!stem) words.push(word);
    else {
      const form = last.form === "base" ? word.form : last.form;
      words[words.length - 1] = {
        ...last,
        text: `${last.text} ${text}`,
        stem,
        form,
        end: word.end,
      };
    }
  }
  return words;
}
