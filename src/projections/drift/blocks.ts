/** Generated blocks that do not say what they should. */
import * as E from "fp-ts/lib/Either.js";
import { blockText, readLayout } from "../identity/block.js";
import { lineNumber } from "../identity/outline.js";
import type { Remark } from "./finding.js";

export interface Block {
  readonly line: number;
  readonly lines: readonly string[];
}

export function blocksIn(source: string): Map<string, Block> {
  const layout = source.includes("grantbook:")
    ? readLayout(new TextEncoder().encode(source))
    : undefined;
  if (layout === undefined || E.isLeft(layout)) return new Map();
  const { blocks, bytes, text } = layout.right;
  return new Map(
    [...blocks].map(([agent, { start, end }]) => [
      agent,
      {
        line: lineNumber(text, start),
        lines: new TextDecoder().decode(bytes.subarray(start, end)).split(/\r\n?|\n/),
      },
    ]),
  );
}

export interface Staleness {
  readonly agent: string;
  /** Absent if the policy no longer asks for the block. */
  readonly wanted: string | undefined;
  /** What is wanted was written here before, so the difference was made by hand. */
  readonly wasWritten: boolean;
}

export function staleBlock(
  block: Block | undefined,
  { agent, wanted, wasWritten }: Staleness,
): Remark {
  const common = { kind: "stale_block", action: null } as const;
  const mend = {
    text: "Run grantbook sync.",
    policy: "If the block is right, change grantbook.yaml to match, and apply it.",
  };
  if (block === undefined) {
    const message = `The file has no generated block for ${agent}${wasWritten ? " any more" : " yet"}.`;
    const policy = `Take the file out of the "files" of ${agent}.`;
    return {
      ...common,
      severity: wasWritten ? "error" : "note",
      line: 1,
      text: "",
      message,
      mend: { ...mend, policy },
    };
  }
  const lines = blockText(agent, wanted ?? "", "\n").split("\n");
  const offset =
    wanted === undefined
      ? 0
      : Math.max(
          0,
          block.lines.findIndex((each, index) => each !== lines[index]),
        );
  const state = wasWritten ? "has been edited" : "is out of date, or has been edited";
  const message =
    wanted === undefined
      ? `The policy no longer gives ${agent} a block in this file.`
      : `The generated block of ${agent} ${state}. This is the first line that differs.`;
  return {
    ...common,
    severity: "error",
    line: block.line + offset,
    text: block.lines[offset] ?? "",
    message,
    mend,
  };
}

export function strangersBlock(agent: string, other: string, { line, lines }: Block): Remark {
  return {
    kind: "wrong_identity",
    severity: "error",
    line,
    text: lines[0] ?? "",
    action: null,
    message: `This block gives ${agent} the identity and authority of ${other}.`,
    mend: {
      text: "Remove the block, with its markers.",
      policy: `Move this file to the card of ${other}.`,
    },
  };
}
