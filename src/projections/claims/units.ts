/** Turns Markdown into plain-text units, each with its line and the unit that introduces it. */
import * as E from "fp-ts/lib/Either.js";
import markdownIt, { type Token } from "markdown-it";
import { readLayout } from "../identity/block.js";
import { frontMatterEnd } from "../identity/outline.js";

export interface Unit {
  readonly kind: "heading" | "paragraph" | "item" | "row" | "code";
  readonly line: number;
  /** Without markup, but code keeps its backticks, and each line break of the source is a `\n`. */
  readonly text: string;
  /** The heading, lead-in or outer item that it stands under. */
  readonly parent: Unit | undefined;
  /** It is the heading of the whole file. */
  readonly isTitle?: boolean;
  /** It is an item of a numbered list. */
  readonly isNumbered?: boolean;
  /** Of a table's row: its cells, and the headers of their columns. */
  readonly cells?: readonly string[];
  readonly headers?: readonly string[];
}

/** Its rule for block quotes takes quadratic time, so their marks are taken off beforehand. */
const parser = markdownIt({ html: true }).disable(["inline", "text_join", "blockquote"]);

/** Marks the ends of lines, which the parser would drop inside code spans and tags. */
const BREAK = "\ue000";
const breaksIn = (text: string): string => text.replace(/[^\r\n\ue000]+/g, "");

/** Damaged markers leave it unknown what was generated, so then nothing is left out. */
function withoutBlocks(text: string): string {
  if (!text.includes("grantbook:")) return text;
  const layout = readLayout(new TextEncoder().encode(text));
  if (E.isLeft(layout)) return text;
  const { bytes, blocks } = layout.right;
  const decode = (from: number, to?: number) => new TextDecoder().decode(bytes.subarray(from, to));
  let [kept, from] = ["", 0];
  for (const { start, end } of blocks.values()) {
    kept += `${decode(from, start)}***${breaksIn(decode(start, end))}`;
    from = end;
  }
  return kept + decode(from);
}

/** Each key becomes a list item. A host's own list of tools is a setting, not a statement. */
function frontMatterAsList(text: string): string {
  const end = frontMatterEnd(text);
  const list = text
    .slice(0, end)
    .replace(/^(?:[-+.]{3} *| *#.*|[\w-]*tools *[:=].*)$/gim, "")
    .replace(
      /^( *)([\w-]+) ?[:=](?: +[>|][-+]?$| +["'](.*)["'] *$| |$)/gm,
      (_, pad, key, value) => {
        const label = key === "description" ? "" : `${key.replace(/[_-]/g, " ")}: `;
        return `${pad}- ${label}${value ?? ""}`;
      },
    );
  return end === 0 ? text : `${list.replace(/\n$/, "")}***\n${text.slice(end)}`;
}

/** Prompts use tags such as `<never>` as headings, with Markdown inside them. */
const tagsAsHeadings = (text: string): string =>
  text.replace(/^ {0,3}<(\/?)(?!pre\b|script\b|style\b)([a-z][\w-]*)> *$/gim, (_, closes, name) =>
    closes ? "######" : `###### ${name.replace(/[_-]/g, " ")}`,
  );

const typedPlainly = (text: string): string =>
  text
    .replace(/\r\n?/g, "\n")
    .replace(/[\u00ad\u200b\u2060\ufeff\ue000-\ue002]|\p{Cc}\[[\d;]*m/gu, "")
    .replace(/[\u00a0\u2000-\u200a\u202f\u3000]/g, " ")
    .replace(/^(?: {0,3}> ?)+/gm, "")
    .replace(/^( *)[•◦▪‣][ \t]/gm, "$1- ")
    .normalize();

function plainText(source: string): string {
  const tokens: Token[] = [];
  parser.inline.parse(source.replace(/\\?\n/g, ` ${BREAK}\n`), parser, {}, tokens);
  let [text, isStruck] = ["", false];
  for (const { type, content } of tokens) {
    if (type === "s_open" || type === "s_close") isStruck = type === "s_open";
    else if (isStruck || type === "image") text += breaksIn(content.replaceAll("\n", ""));
    else if (type === "code_inline") text += `\`${content.replaceAll("`", "'")}\``;
    else if (type === "text_special") text += content.replace(/[\ue000-\ue002]/g, "");
    else if (type !== "html_inline") text += content;
    else text += /^<(?:br|\/li)\b/i.test(content) ? "; " : breaksIn(content.replaceAll("\n", ""));
  }
  return text.replace(/\s+/g, " ").replace(/ ?\ue000 ?/g, "\n");
}

const withoutTags = (html: string): string =>
  /^\s*<(?:pre|script|style)\b/i.test(html)
    ? ""
    : html.replace(/<!--[\s\S]*?(?:-->|$)|<[^<>]*>/g, breaksIn).replace(/\n\s*$/, "");

/** A list item or the file itself: what stands above the next block in it. */
interface Container {
  outer: Unit | undefined;
  lead: Unit | undefined;
  isFreshItem: boolean;
}

function* rowsOf(tokens: readonly Token[], from: number, parent?: Unit): Generator<Unit> {
  let headers: string[] | undefined;
  let [line, cells] = [0, [] as string[]];
  for (let index = from; tokens[index]?.type !== "table_close"; index++) {
    const { type, map, content } = tokens[index] as Token;
    if (type === "tr_open") [line, cells] = [(map?.[0] ?? 0) + 1, []];
    else if (type === "inline") cells.push(plainText(content));
    else if (type === "tr_close") {
      yield { kind: "row", line, text: cells.join(" | "), parent, cells, headers };
      headers ??= cells;
    }
  }
}

/** Leaves out generated blocks, comments and struck-out text. */
export function unitsOf(markdown: string): Unit[] {
  const source = tagsAsHeadings(frontMatterAsList(typedPlainly(withoutBlocks(markdown))));
  const tokens = parser.parse(source, {});
  const units: Unit[] = [];
  const headings: { depth: string; unit: Unit }[] = [];
  const containers: Container[] = [{ outer: undefined, lead: undefined, isFreshItem: false }];
  for (const [index, { type, tag, map, content }] of tokens.entries()) {
    const here = containers.at(-1) as Container;
    const line = (map?.[0] ?? 0) + 1;
    const above = here.lead ?? here.outer;
    const inner = () => (type === "html_block" ? withoutTags(content) : tokens[index + 1]?.content);
    if (type === "heading_open") {
      const isTitle = tag === "h1" && headings.length === 0;
      while ((headings.at(-1)?.depth ?? "") >= tag) headings.pop();
      const parent = headings.at(-1)?.unit;
      const unit: Unit = { kind: "heading", line, text: plainText(inner() ?? ""), parent, isTitle };
      headings.push({ depth: tag, unit });
      units.push(unit);
      [here.outer, here.lead] = [unit, undefined];
    } else if (type === "paragraph_open" || type === "html_block") {
      const text = plainText(inner() ?? "");
      if (text.trim() === "") continue;
      const kind = here.isFreshItem ? "item" : "paragraph";
      const isNumbered = here.isFreshItem && /\d/.test(tokens[index - 1]?.info ?? "");
      here.lead = { kind, line, text, parent: here.outer, isNumbered };
      here.isFreshItem = false;
      units.push(here.lead);
    } else if (type === "fence" || type === "code_block") {
      const first = type === "fence" ? line + 1 : line;
      units.push({ kind: "code", line: first, text: content.trimEnd(), parent: above });
      here.lead = undefined;
    } else if (type === "table_open") {
      for (const row of rowsOf(tokens, index, above)) units.push(row);
    } else if (type === "list_item_open") {
      containers.push({ outer: above, lead: undefined, isFreshItem: true });
    } else if (type === "list_item_close") containers.pop();
    else if (type === "hr") here.lead = undefined;
  }
  return units.filter(({ text }) => text !== "");
}
