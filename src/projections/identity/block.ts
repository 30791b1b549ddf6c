/** Finds and replaces generated blocks. It works on bytes, so nothing around a block is recoded. */
import * as E from "fp-ts/lib/Either.js";
import { Id } from "../../domain/policy/values.js";
import { quoted } from "../../domain/text.js";
import {
  afterBlankLines,
  codeBlocks,
  frontMatterEnd,
  lineNumber,
  lineStart,
  nextLine,
  type Span,
  titleEnd,
} from "./outline.js";

/** From the first byte of the begin marker to the last of the end marker. */
export interface Block extends Span {
  readonly agent: string;
}

export interface Layout {
  readonly byteOrderMark: Uint8Array;
  /** The rest of the file, to which offsets refer. */
  readonly bytes: Uint8Array;
  /** The same with one character a byte. Markdown's syntax is ASCII, so any encoding parses. */
  readonly text: string;
  readonly frontMatter: string;
  /** By agent, in the file's order. */
  readonly blocks: ReadonlyMap<string, Block>;
  readonly lineEnding: string;
}

/** What each agent's block should hold. Undefined: it should have none. */
export type Prose = ReadonlyMap<string, string | undefined>;

/** A line that is a marker, or without `edge`, one that was meant to be. */
interface Marker extends Block {
  readonly edge: string | undefined;
  readonly isIndented: boolean;
}

/** The parser keeps several objects for each line. */
const MAX_LINES = 200_000;

const encode = (text: string): Uint8Array => new TextEncoder().encode(text);
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });
const singleBytes = new TextDecoder("latin1");

const marker = (edge: "begin" | "end", agent: string) => `<!-- grantbook:${edge} ${agent} -->`;
const MARKER = /^([ \t]*)(<!-- grantbook:(begin|end) (\S+) -->)[ \t]*$/;
const NEAR_MARKER =
  /^[\s\u200b\ufffd\\]*<\W*grantbook[\W_]*(?:begin|start|end)[^>]*(?:>[\s\u200b\ufffd\\]*)?$/i;

function markersIn(bytes: Uint8Array, text: string): Marker[] {
  const markers: Marker[] = [];
  for (const { index, 0: found } of text.matchAll(/^(?=.*grantbook).*/gim)) {
    const line = utf8.decode(bytes.subarray(index, index + found.length));
    if (!NEAR_MARKER.test(line)) continue;
    const [, indent = "", comment = "", edge, name = ""] = MARKER.exec(line) ?? [];
    const agent = name.normalize();
    const start = index + indent.length;
    const end = start + encode(comment).length;
    const isIndented = /^[ \t]/.test(line);
    markers.push({ agent, start, end, edge: Id.is(agent) ? edge : undefined, isIndented });
  }
  return markers;
}

const fault = (text: string, offset: number, cause: string) =>
  E.left(`Line ${lineNumber(text, offset)}: ${cause}`);

/** Drops the markers that are only examples: those in code, or in a value of the front matter. */
function liveMarkers(all: Marker[], text: string, body: number): E.Either<string, Marker[]> {
  const swallowed = all.find(({ start, isIndented }) => start < body && !isIndented);
  if (swallowed !== undefined) {
    const cause = "this marker is inside the front matter. Close the front matter above it.";
    return fault(text, swallowed.start, cause);
  }
  const markers = all.filter(({ start }) => start >= body);
  // Parsing is slow, and most files have nothing above their markers that could open code.
  const opener = text.search(/```|~~~|<pre|$/i);
  const mayBeCode = markers.some(({ start, isIndented }) => isIndented || start > opener);
  const code = mayBeCode ? codeBlocks(text, body) : [];
  const live: Marker[] = [];
  let index = 0;
  for (const each of markers) {
    while ((code[index]?.end ?? Number.POSITIVE_INFINITY) <= each.start) index++;
    const around = code[index];
    if (around === undefined || around.start > each.start) live.push(each);
    else if (around.isUnclosed) {
      const cause = `this code block is never closed, so it swallows the marker on line ${lineNumber(text, each.start)}. Close it.`;
      return fault(text, around.start, cause);
    }
  }
  return E.right(live);
}

function pairUp(markers: Marker[], text: string): E.Either<string, Map<string, Block>> {
  const blocks = new Map<string, Block>();
  let open: Marker | undefined;
  for (const each of markers) {
    const { agent, edge, start, end } = each;
    const refuse = (cause: string) => fault(text, start, cause);
    const earlier = blocks.get(agent);
    if (edge === undefined) {
      const forms = `${marker("begin", "AGENT")} or ${marker("end", "AGENT")}`;
      return refuse(`this is almost a marker. Retype it as ${forms}, or remove it.`);
    }
    if (open !== undefined) {
      if (edge !== "end" || agent !== open.agent) {
        return refuse(
          `this marker is inside the block of ${quoted(open.agent)} that begins on line ${lineNumber(text, open.start)}. End that block first, with ${marker("end", open.agent)}.`,
        );
      }
      blocks.set(agent, { agent, start: open.start, end });
      open = undefined;
    } else if (edge === "end") {
      return refuse(
        `this end marker has no begin marker. Put ${marker("begin", agent)} above the generated text, or remove both the text and this line.`,
      );
    } else if (earlier !== undefined) {
      return refuse(
        `${quoted(agent)} already has a block, on line ${lineNumber(text, earlier.start)}. Remove one of the two.`,
      );
    } else open = each;
  }
  if (open === undefined) return E.right(blocks);
  const cause = `this begin marker has no end marker. Put ${marker("end", open.agent)} on a line of its own, below the generated text.`;
  return fault(text, open.start, cause);
}

/** The commonest ending of the lines that are not ours, so that our own never tip the count. */
function lineEndingOf(text: string, blocks: Iterable<Block>): string {
  const counts = new Map<string, number>();
  let from = 0;
  for (const { start, end } of [...blocks, { start: text.length, end: text.length }]) {
    for (const [ending] of text.slice(from, start).matchAll(/\r\n|\r|\n/g)) {
      counts.set(ending, (counts.get(ending) ?? 0) + 1);
    }
    from = nextLine(text, end);
  }
  const [commonest] = [...counts].sort(([, a], [, b]) => b - a)[0] ?? /\r\n|\r|\n/.exec(text) ?? [];
  return commonest ?? "\n";
}

/** Refuses a file in which it is not certain which bytes are generated. */
export function readLayout(file: Uint8Array): E.Either<string, Layout> {
  const whole = singleBytes.decode(file);
  if (/^(?:\xff\xfe|\xfe\xff)/.test(whole)) {
    return E.left("The file is UTF-16, which agent hosts do not read. Save it as UTF-8.");
  }
  if (whole.includes("\0")) {
    const cause = "there is a NUL byte, as in UTF-16 or a binary file. Save it as UTF-8 text.";
    return fault(whole, whole.indexOf("\0"), cause);
  }
  if (whole.split(/\r\n|\r|\n/, MAX_LINES + 2).length > MAX_LINES + 1) {
    return E.left("An instruction file is limited to 200,000 lines. Split it.");
  }
  const skipped = /^(?:\xef\xbb\xbf)*/.exec(whole)?.[0].length ?? 0;
  const [byteOrderMark, bytes] = [file.subarray(0, skipped), file.subarray(skipped)];
  const text = whole.slice(skipped);
  const frontMatter = text.slice(0, frontMatterEnd(text));
  const markers = liveMarkers(markersIn(bytes, text), text, frontMatter.length);
  const paired = E.isLeft(markers) ? markers : pairUp(markers.right, text);
  if (E.isLeft(paired)) return paired;
  const blocks = paired.right;
  const lineEnding = lineEndingOf(text, blocks.values());
  return E.right({ byteOrderMark, bytes, text, frontMatter, blocks, lineEnding });
}

/** The block as it stands in a file with these line endings. */
export const blockText = (agent: string, prose: string, lineEnding: string): string =>
  [marker("begin", agent), "", prose.trimEnd(), "", marker("end", agent)]
    .join("\n")
    .replaceAll("\n", lineEnding);

export function holds(
  { bytes, blocks, lineEnding }: Layout,
  agent: string,
  prose: string,
): boolean {
  const block = blocks.get(agent);
  if (block === undefined) return false;
  return (
    utf8.decode(bytes.subarray(block.start, block.end)) === blockText(agent, prose, lineEnding)
  );
}

/** After the front matter, the title, and any blocks that follow them directly. */
function placeForNew({ text, frontMatter, blocks }: Layout): number {
  const body = frontMatter.length;
  const [first] = blocks.values();
  let place = afterBlankLines(text, body + titleEnd(text.slice(body, first?.start)));
  for (const { start, end } of blocks.values()) {
    if (lineStart(text, start) <= place) place = afterBlankLines(text, nextLine(text, end));
  }
  return place;
}

interface Edit extends Span {
  readonly text: string;
}

/** No blank lines are added around a block, so removing it gives back the file as it was. */
function insertion(layout: Layout, blocks: readonly string[]): Edit {
  const { text, lineEnding } = layout;
  const place = placeForNew(layout);
  const isMidLine = lineStart(text, place) < place;
  const lines = blocks.map((block) => (isMidLine ? lineEnding + block : block + lineEnding));
  return { start: place, end: place, text: lines.join("") };
}

/** The file, in pieces, with these agents' blocks set or removed. Others stay as they are. */
export function withBlocks(layout: Layout, prose: Prose): Uint8Array[] {
  const { bytes, text, blocks, lineEnding } = layout;
  const edits: Edit[] = [];
  const added: string[] = [];
  for (const [agent, wanted] of prose) {
    const block = blocks.get(agent);
    if (wanted !== undefined) {
      const next = blockText(agent, wanted, lineEnding);
      if (block === undefined) added.push(next);
      else edits.push({ ...block, text: next });
    } else if (block !== undefined) {
      edits.push({ start: lineStart(text, block.start), end: nextLine(text, block.end), text: "" });
    }
  }
  if (added.length > 0) edits.push(insertion(layout, added));
  const pieces = [layout.byteOrderMark];
  let from = 0;
  for (const edit of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    pieces.push(bytes.subarray(from, edit.start), encode(edit.text));
    from = edit.end;
  }
  return [...pieces, bytes.subarray(from)];
}
