/** Matches a command against leading words, such as `git push`, however it is spelt. */
import { baseName, isKnown, MARKS } from "../tools/paths.js";
import { wordsOf } from "./options.js";

interface Pattern {
  readonly action: string;
  readonly words: readonly string[];
  readonly flags: readonly string[];
}

/** `unsure`: a word that matched could be an option's value. `possible`: it cannot be known. */
export type Fit = "sure" | "unsure" | "possible";

const SYNONYMS = new Map([
  ["--recursive", "-r"],
  ["-R", "-r"],
  ["--force", "-f"],
  ["--global", "-g"],
]);
const PROGRAMS = new Map([
  ["python3", "python"],
  ["pip3", "pip"],
  ["nodejs", "node"],
  ["gradlew", "gradle"],
  ["mvnw", "mvn"],
]);

/** Without its folder, version, case or `.exe`. */
export function programName(word: string): string {
  const name = baseName(word)
    .toLowerCase()
    .replace(/(?<=.)@[^@]*$|\.(?:exe|cmd)$|(?<=^(?:python|pip)3)\.\d+$/, "");
  return PROGRAMS.get(name) ?? name;
}

const isOption = (word: string) => /^[-+]./.test(word);

const flagsIn = (words: readonly string[]): string[] =>
  words
    .filter(isOption)
    .flatMap((word) => {
      const name = word.split("=", 1)[0] as string;
      return /^-[a-z]+$/i.test(name) ? [...name.slice(1)].map((each) => `-${each}`) : [name, word];
    })
    .map((flag) => SYNONYMS.get(flag) ?? flag)
    .filter((flag) => !SYNONYMS.has(flag));

function fitOf({ words }: Pattern, args: readonly string[]): Fit | undefined {
  let fit: Fit = "sure";
  let next = 0;
  for (let at = 0; at < args.length && next < words.length; at++) {
    const [word, before = ""] = [args[at] as string, args[at - 1]];
    if (isOption(word)) continue;
    const mayBeValue = /^-[^=]+$/.test(before) && before !== "--";
    if (word.replace(/^\.\//, "") === words[next]) {
      next++;
      if (mayBeValue) fit = "unsure";
    } else if (mayBeValue) continue;
    else if (isKnown(word)) return undefined;
    else return words[next]?.startsWith(word.slice(0, word.search(MARKS))) ? "possible" : undefined;
  }
  return next === words.length ? fit : undefined;
}

export class Commands {
  private readonly byProgram = new Map<string, Pattern[]>();

  constructor(entries: Iterable<readonly [action: string, commands: readonly string[]]>) {
    for (const [action, commands] of entries) {
      for (const command of commands) {
        const [program = "", ...rest] = wordsOf(command);
        const words = rest
          .filter((word) => !isOption(word))
          .map((word) => word.replace(/^\.\//, ""));
        const patterns = this.byProgram.get(programName(program)) ?? [];
        patterns.push({ action, words, flags: flagsIn(rest) });
        this.byProgram.set(programName(program), patterns);
      }
    }
  }

  has(program: string): boolean {
    return this.byProgram.has(program);
  }

  /** The longest sure matches, and every other that might be the one that holds. */
  match(program: string, args: readonly string[]): { action: string; fit: Fit }[] {
    const patterns = this.byProgram.get(program) ?? [];
    const flags = new Set(patterns.some((each) => each.flags.length > 0) ? flagsIn(args) : []);
    const matches = patterns.flatMap((pattern) => {
      const fit = pattern.flags.every((flag) => flags.has(flag)) && fitOf(pattern, args);
      const length = pattern.words.length + pattern.flags.length;
      return fit ? [{ action: pattern.action, fit, length }] : [];
    });
    const longest = Math.max(0, ...matches.map(({ fit, length }) => (fit === "sure" ? length : 0)));
    return matches.filter(({ length }) => length >= longest);
  }
}
