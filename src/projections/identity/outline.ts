/** The little that placing a block must know of a Markdown file: front matter, title and code. */
import * as E from "fp-ts/lib/Either.js";
import { fromMarkdown } from "mdast-util-from-markdown";

type Node = ReturnType<typeof fromMarkdown>["children"][number];

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Code extends Span {
  readonly isUnclosed: boolean;
}

/** The parser is quadratic in places, so it is given about this many characters at a time. */
const WINDOW = 4096;
/** A list item or paragraph cannot always be split, so its length is bounded instead. */
const MAX_ITEM_BYTES = 128 * 1024;

/** Nothing inline or quoted decides whether a line of its own is code. */
const IGNORED =
  `attention autolink blockQuote characterEscape characterReference codeText definition
  hardBreakEscape htmlText labelEnd labelStartImage labelStartLink`.split(/\s+/);

function parse(markdown: string): Node[] {
  const plain = markdown
    // Prompts wrap fences in tags such as <example>, and readers still take them for fences.
    .replace(/^( *)<(?!!--|\/?pre\b)/gim, "$1x")
    // Lists nested this deep on one line would exhaust the parser.
    .replace(/^((?:[ \t]*(?:[-+*]|\d{1,9}[.)])[ \t]){16})./gm, "$1x");
  return fromMarkdown(plain, { extensions: [{ disable: { null: IGNORED } }] }).children;
}

const startOf = (node: Node): number => node.position?.start.offset ?? 0;
const endOf = (node: Node): number => node.position?.end.offset ?? 0;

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
  const head = text.slice(from, nextLine(text, from + WINDOW));
  // Text pasted from a web page can have a no-break space (two bytes) after the hash.
  const first = parse(head.replace(/^#\xc2\xa0/, "#  ")).find(
    (node) => node.type !== "html" || !node.value.includes("<!--"),
  );
  return first?.type === "heading" && first.depth === 1 ? nextLine(text, from + endOf(first)) : 0;
}

function isUnclosedFence(source: string): boolean {
  const fence = /^(?:`{3,}|~{3,})/.exec(source)?.[0];
  if (fence === undefined) return false;
  const lastLine = source.slice(lineStart(source, source.length));
  const closing = /^[ \t]*(`+|~+)[ \t]*$/.exec(lastLine)?.[1];
  return lastLine === source || !closing?.startsWith(fence);
}

function* codeIn(nodes: readonly Node[], window: string, shift: number): Generator<Code> {
  for (const node of nodes) {
    if (node.type === "list" || node.type === "listItem") {
      yield* codeIn(node.children, window, shift);
    } else if (node.type === "code" || (node.type === "html" && /^ *<pre/i.test(node.value))) {
      const source = window.slice(startOf(node), endOf(node));
      const isUnclosed = node.type === "code" ? isUnclosedFence(source) : !/<\/pre>/i.test(source);
      yield {
        start: shift + lineStart(window, startOf(node)),
        end: shift + endOf(node),
        isUnclosed,
      };
    }
  }
}

/** The last line of a window from which parsing can start afresh and give the same result. */
function restartOf(last: Node | undefined, window: string): number {
  if (last === undefined) return window.length;
  if (last.type === "list") return lineStart(window, startOf(last.children.at(-1) ?? last));
  const lastLine = lineStart(window, endOf(last));
  const isPlainLine =
    last.type === "paragraph" && !/^(?:\s|(?:[-+*]|\d+[.)])\s)/.test(window.slice(lastLine));
  return isPlainLine ? lastLine : lineStart(window, startOf(last));
}

/** The code blocks, in order, at least as far as `until`; or where an overlong item starts. */
export function codeBlocks(text: string, from: number, until: number): E.Either<number, Code[]> {
  const found: Code[] = [];
  let start = from;
  let size = WINDOW;
  while (start <= until && start < text.length) {
    const window = text.slice(start, nextLine(text, start + size));
    const nodes = parse(window);
    const isLast = start + window.length === text.length;
    const next = start + (isLast ? window.length : restartOf(nodes.at(-1), window));
    for (const code of codeIn(nodes, window, start)) if (code.start < next) found.push(code);
    const isVerbatim = nodes[0]?.type === "code" || nodes[0]?.type === "html";
    if (next === start && size >= MAX_ITEM_BYTES && !isVerbatim) return E.left(start);
    size = next === start ? window.length * 2 : WINDOW;
    start = next;
  }
  return E.right(found);
}
