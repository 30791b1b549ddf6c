/** Globs. Matching takes at most pattern length × text length steps, whatever the input. */

let ignorable: RegExp | undefined;

/** One form for every spelling that differs only in case, Unicode form or invisible characters. */
export function fold(text: string): string {
  if (!/[^ -~]/.test(text)) return text.toUpperCase();
  ignorable ??= /\p{Default_Ignorable_Code_Point}/gu;
  // Upper case comes last because lowering depends on context (final sigma). Accents end up apart
  // from their letters, so that one typed after a pattern's last letter cannot change that letter.
  return text
    .replace(ignorable, "")
    .normalize("NFKD")
    .toLowerCase()
    .toUpperCase()
    .normalize("NFKD");
}

const WITHIN_SEGMENT = 0;
const ANYTHING = 1;
/** `**` and its slash, as whole segments: none, or any text that ends in a slash. */
const FOLDERS = 2;
type Token = string | typeof WITHIN_SEGMENT | typeof ANYTHING | typeof FOLDERS;

const SLASH = 47;

function matchTokens(tokens: readonly Token[], text: string, from: number): boolean {
  // reached[i]: the tokens so far can match text.slice(from, i).
  const reached = new Uint8Array(text.length + 1);
  reached[from] = 1;
  for (const token of tokens) {
    if (typeof token === "string") {
      for (let end = text.length; end >= from; end--) {
        const start = end - token.length;
        reached[end] = start >= from && reached[start] && text.startsWith(token, start) ? 1 : 0;
      }
      continue;
    }
    let open = reached[from] === 1;
    for (let end = from + 1; end <= text.length; end++) {
      const afterSlash = text.charCodeAt(end - 1) === SLASH;
      if (token === WITHIN_SEGMENT && afterSlash) open = false;
      if (reached[end]) open = true;
      else if (open && (token !== FOLDERS || afterSlash)) reached[end] = 1;
    }
  }
  return reached[text.length] === 1;
}

type Shape = "exact" | "segment" | "prefix" | "general";

function shapeOf(rest: readonly Token[]): Shape {
  if (rest.length === 0) return "exact";
  if (rest.length > 1 || rest[0] === FOLDERS) return "general";
  return rest[0] === ANYTHING ? "prefix" : "segment";
}

/** A compiled pattern, chained to its alternatives. */
export class Matcher {
  private readonly prefix: string;
  private readonly shape: Shape;
  private readonly rest: readonly Token[];
  private readonly suffix: string;
  /** On a loose matcher: the same patterns unfolded. Folding can move accents, and so lose a match. */
  asSpelt: Matcher | undefined;

  constructor(
    tokens: readonly Token[],
    private readonly alternative: Matcher | undefined,
  ) {
    const [first] = tokens;
    const last = tokens.at(-1);
    this.prefix = typeof first === "string" ? first : "";
    this.rest = typeof first === "string" ? tokens.slice(1) : tokens;
    this.shape = shapeOf(this.rest);
    this.suffix = typeof last === "string" ? last : "";
  }

  matches(text: string): boolean {
    for (let each: Matcher | undefined = this; each !== undefined; each = each.alternative) {
      if (each.matchesAlone(text)) return true;
    }
    return false;
  }

  private matchesAlone(text: string): boolean {
    const { prefix, shape } = this;
    if (shape === "exact") return text === prefix;
    // The same as `startsWith`, and sooner: prefixes tend to differ just before their last slash.
    const probe = prefix.length - 2;
    if (probe >= 0 && text.charCodeAt(probe) !== prefix.charCodeAt(probe)) return false;
    if (text.indexOf(prefix) !== 0) return false;
    if (shape === "prefix") return true;
    if (shape === "segment") return text.indexOf("/", prefix.length) < 0;
    return text.endsWith(this.suffix) && matchTokens(this.rest, text, prefix.length);
  }
}

function tokenize(pattern: string, isPath: boolean, loose: boolean): Token[] {
  const pieces = pattern.split(isPath ? /((?<=^|\/)\*{2,}\/|\*+)/ : /(\*+)/).filter(Boolean);
  return pieces.map((piece) => {
    if (!piece.startsWith("*")) return loose ? fold(piece) : piece;
    if (piece.endsWith("/")) return FOLDERS;
    return isPath && piece === "*" ? WITHIN_SEGMENT : ANYTHING;
  });
}

// A lone surrogate and a NUL: no name, resource or sensible value is spelt so.
const NOTHING = new Matcher(["\ud800\0"], undefined);

function chain(patterns: readonly string[], isPath: boolean, loose: boolean): Matcher {
  let matcher: Matcher | undefined;
  for (const pattern of patterns) matcher = new Matcher(tokenize(pattern, isPath, loose), matcher);
  if (loose && matcher) matcher.asSpelt = chain(patterns, isPath, false);
  return matcher ?? NOTHING;
}

/** For action ids and `like`: `*` is any run of characters. A loose matcher takes folded text. */
export const globMatcher = (patterns: readonly string[], loose = false): Matcher =>
  chain(patterns, false, loose);

/** For resources. A loose `dir/**` also covers `dir`: removing a folder touches all within it. */
export function pathMatcher(patterns: readonly string[], loose: boolean): Matcher {
  const folders = loose ? patterns.filter((pattern) => /.\/\*\*$/.test(pattern)) : [];
  return chain([...patterns, ...folders.map((pattern) => pattern.slice(0, -3))], true, loose);
}
