/** The little that placing a block must know of a Markdown file: front matter, title and code. */
import markdownIt, { type Token } from "markdown-it";

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Code extends Span {
  readonly isUnclosed: boolean;
}

const TITLE_WITHIN = 4096;

/** Nothing inline or quoted decides whether a line of its own is code. */
const parser = markdownIt("zero", { html: true })
  .enable(["code", "fence", "list", "hr", "html_block", "heading", "lheading"])
  .disable(["inline", "text_join"]);

/** The blocks of the text after `from`, each with the lines that it takes up. */
function parse(text: string, from: number): (Span & { token: Token })[] {
  const plain = text
    .slice(from)
    // Prompts wrap fences in tags such as <example>, and readers still take them for fences.
    .replace(/^( *)<(?!!--|\/?pre\b)/gim, "$1x")
    // At its limit of nesting, the parser would pass over the rest of the file.
    .replace(/^((?:[ \t]*(?:[-+*]|\d{1,9}[.)])[ \t]){4})./gm, "$1x");
  const starts = [from];
  while ((starts.at(-1) as number) < text.length)
    starts.push(nextLine(text, starts.at(-1) as number));
  const offsetOf = (line: number) => starts[line] ?? text.length;
  return parser
    .parse(plain, {})
    .flatMap((token) =>
      token.map ? { token, start: offsetOf(token.map[0]), end: offsetOf(token.map[1]) } : [],
    );
}

function endOfMatch(sticky: RegExp, text: string, from: number): number {
  sticky.lastIndex = from;
  return sticky.test(text) ? sticky.lastIndex : from;
}

export const nextLine = (text: string, from: number): number =>
  endOfMatch(/.*(?:\r\n|\r|\n)?/y, text, Math.min(from, text.length));

export const afterBlankLines = (text: string, from: number): number =>
  endOfMatch(/[ \t\r\n]*[\r\n]/y, text, from);

export function lineStart(text: string, offset: number): number {
  let start = offset;
  while (start > 0 && text[start - 1] !== "\n" && text[start - 1] !== "\r") start--;
  return start;
}

export const lineNumber = (text: string, offset: number): number =>
  text.slice(0, offset).split(/\r\n|\r|\n/).length;

/** Where YAML or TOML front matter ends, or 0. A rule of dashes above prose is not front matter. */
export function frontMatterEnd(text: string): number {
  const from = afterBlankLines(text, 0);
  const opening = /^(?:-{3}|\+{3})(?=[ \t]*[\r\n])/.exec(text.slice(from));
  if (opening === null) return 0;
  const inside = nextLine(text, from);
  const rest = text.slice(inside);
  const closing = rest.search(opening[0] === "---" ? /^(?:---|\.{3})[ \t]*$/m : /^\+{3}[ \t]*$/m);
  if (closing < 0) return 0;
  const firstEntry = /^[ \t]*[^\s#].*/m.exec(rest.slice(0, closing))?.[0];
  const isData = firstEntry === undefined || /[:=]|^\s*[[{]/.test(firstEntry);
  return isData ? nextLine(text, inside + closing) : 0;
}

/** Where a top-level heading that opens the text ends, or 0. Comments may come before it. */
export function titleEnd(text: string): number {
  const from = afterBlankLines(text, 0);
  const head = text.slice(from, nextLine(text, from + TITLE_WITHIN));
  // Text pasted from a web page can have a no-break space (two bytes) after the hash.
  const first = parse(head.replace(/^#\xc2\xa0/, "#  "), 0).find(
    ({ token }) => token.type !== "html_block" || !token.content.includes("<!--"),
  );
  return first?.token.tag === "h1" ? from + first.end : 0;
}

/** A closed fence takes up two lines more than its content. */
function isUnclosedFence({ content, map }: Token): boolean {
  const [first, last] = map as [number, number];
  return content.replace(/[^\n]$/, "\n").split("\n").length === last - first;
}

/** The code blocks after `from`, in order. */
export const codeBlocks = (text: string, from: number): Code[] =>
  parse(text, from).flatMap(({ token, start, end }) => {
    const { type, content } = token;
    if (type === "code_block") return { start, end, isUnclosed: false };
    if (type === "fence") return { start, end, isUnclosed: isUnclosedFence(token) };
    const isPre = type === "html_block" && /^ *<pre/i.test(content);
    return isPre ? { start, end, isUnclosed: !/<\/pre>/i.test(content) } : [];
  });
