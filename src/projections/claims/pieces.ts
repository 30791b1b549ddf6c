/** Cuts a sentence at its colons, semicolons and dashes, and marks the cues in each piece. */
import * as cue from "./cues.js";
import { SIGNS } from "./labels.js";
import type { Sentence } from "./sentences.js";
import { type Word, wordsOf } from "./words.js";

export interface Piece {
  /** What parts it from the piece before. */
  readonly mark: string;
  readonly words: readonly Word[];
  /** The kinds of cue in it, each with where it starts in the sentence. */
  readonly cues: readonly { name: string; start: number }[];
}

const MARK = /[:;—–→|]| -+ /;

const CUES = Object.entries({
  approval: cue.APPROVAL,
  exception: cue.EXCEPTION,
  once: cue.ONCE_APPROVED,
  freely: cue.FREELY,
  waived: cue.WAIVED,
  asking: cue.ASKING,
  forbids: cue.FORBIDS,
  grants: cue.GRANTS,
  orders: cue.ORDERS,
  forbidden: cue.IS_FORBIDDEN,
  allowed: cue.IS_ALLOWED,
  cross: SIGNS.never,
  tick: SIGNS.may,
  warning: SIGNS.ask,
  negation: /\b(?:not|never|no|nothing|nor)\b/i,
});

function pieceOf(masked: string, mark: string, words: Word[], from: number, to?: number): Piece {
  let cues: Piece["cues"] | undefined;
  const find = () => {
    const text = masked.slice(from, to);
    const offset = from + text.search(/\S|$/);
    const trimmed = text.trim();
    return CUES.map(([name, pattern]) => ({ name, start: trimmed.search(pattern) }))
      .filter(({ start }) => start >= 0)
      .map(({ name, start }) => ({ name, start: offset + start }));
  };
  return {
    mark,
    words,
    // Most sentences name no action, and then nothing asks for their cues.
    get cues() {
      cues ??= find();
      return cues;
    },
  };
}

export function piecesOf({ masked, literals }: Pick<Sentence, "masked" | "literals">): Piece[] {
  const words = wordsOf(masked, literals);
  const pieces: Piece[] = [];
  let [mark, from, first] = ["^", 0, 0];
  for (const [index, { start }] of words.entries()) {
    const gap = words[index - 1]?.end ?? start;
    const found = MARK.exec(masked.slice(gap, start));
    if (found === null) continue;
    pieces.push(pieceOf(masked, mark, words.slice(first, index), from, gap + found.index));
    [mark, from, first] = [found[0].trim(), gap + found.index + found[0].length, index];
  }
  return [...pieces, pieceOf(masked, mark, words.slice(first), from)];
}
