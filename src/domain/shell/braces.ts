/** Brace expansion, on a glob whose quoted characters are escaped. */
import { SOME, UNKNOWN } from "../tools/paths.js";

const MAX_WORDS = 1024;
const MAX_RANGE = 64;

function range(text: string): string[] | undefined {
  const [, from, to] = /^(-?\d+|[a-z])\.\.(-?\d+|[a-z])(?:\.\.-?\d+)?$/i.exec(text) ?? [];
  if (from === undefined || to === undefined) return undefined;
  const isNumeric = /\d/.test(from);
  const [a = 0, b = 0] = [from, to].map((end) => (isNumeric ? Number(end) : end.charCodeAt(0)));
  if (!(Math.abs(b - a) <= MAX_RANGE) || /^0\d/.test(from)) return [SOME];
  return Array.from({ length: Math.abs(b - a) + 1 }, (_, step) => {
    const value = a + (b < a ? -step : step);
    return isNumeric ? String(value) : String.fromCharCode(value);
  });
}

/** The words that the first complete group makes, or nothing if there is none. */
function expandOnce(glob: string): string[] | undefined {
  const open: number[][] = [];
  for (let at = 0; at < glob.length; at++) {
    const character = glob[at];
    if (character === "\\") at++;
    else if (character === "{") open.push([at]);
    else if (character === ",") open.at(-1)?.push(at);
    else if (character === "}" && open.length > 0) {
      const marks = open.pop() as number[];
      const parts = marks.map((mark, index) => glob.slice(mark + 1, marks[index + 1] ?? at));
      const choices = parts.length > 1 ? parts : range(parts[0] as string);
      if (choices)
        return choices.map((each) => glob.slice(0, marks[0]) + each + glob.slice(at + 1));
    }
  }
  return undefined;
}

export function expandBraces(glob: string, spend: (steps: number) => void): string[] {
  const done: string[] = [];
  const pending = [glob];
  for (let word = pending.pop(); word !== undefined; word = pending.pop()) {
    spend(1 + word.length / 64);
    const choices = expandOnce(word);
    if (done.length + pending.length + (choices?.length ?? 0) > MAX_WORDS) return [UNKNOWN];
    if (choices === undefined) done.push(word);
    else pending.push(...choices.reverse());
  }
  return done;
}
