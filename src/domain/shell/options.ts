/** A program's arguments, read by the usual conventions. */

export const wordsOf = (list: string): string[] => list.split(/\s+/).filter(Boolean);

/** Programs take any unambiguous start of a long option. */
const spells = (given: string, name: string): boolean =>
  given === name || (given.length > 2 && given.startsWith("--") && name.startsWith(given));

export class Options {
  readonly operands: string[] = [];
  /** The operands that follow `--`. */
  readonly separated: string[] = [];
  private readonly given: { name: string; value: string | undefined }[] = [];

  /** `valued` lists the options that take a value. A wrapper's options end at its first operand. */
  constructor(args: readonly string[], valued = "", endAtOperand = false) {
    const takesValue = new Set(wordsOf(valued));
    let isSeparated = false;
    for (let at = 0; at < args.length; at++) {
      const word = args[at] as string;
      const hasEnded = isSeparated || (endAtOperand && this.operands.length > 0);
      if (hasEnded || !word.startsWith("-") || word === "-") {
        this.operands.push(word);
        if (isSeparated) this.separated.push(word);
      } else if (word === "--") isSeparated = true;
      else if (word.startsWith("--") || takesValue.has(word)) {
        const [name = "", ...rest] = word.split("=");
        const value =
          rest.length > 0 ? rest.join("=") : takesValue.has(name) ? args[++at] : undefined;
        this.given.push({ name, value });
      } else {
        for (let index = 1; index < word.length; index++) {
          const name = `-${word[index]}`;
          const value = takesValue.has(name) ? word.slice(index + 1) || args[++at] : undefined;
          this.given.push({ name, value });
          if (value !== undefined) break;
        }
      }
    }
  }

  private named(names = "") {
    const wanted = wordsOf(names);
    return this.given.filter(({ name }) => wanted.some((each) => spells(name, each)));
  }

  has(names: string | undefined): boolean {
    return this.named(names).length > 0;
  }

  values(names: string | undefined): string[] {
    return this.named(names).flatMap(({ value }) => value ?? []);
  }
}
