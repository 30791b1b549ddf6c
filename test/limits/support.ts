import { spawn } from "node:child_process";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { BUILT_CLI } from "../support/company.js";

export const MIB = 2 ** 20;
export const HEAP = "--max-old-space-size=256";

export const text = (length) => "x".repeat(length);
export const nested = (levels) => "[".repeat(levels) + "]".repeat(levels);
export const flood = (count) => `[${"{},".repeat(count - 1)}{}]`;

export function* endless(piece = text(65_536)) {
  for (;;) yield piece;
}

/** Writes a file in the project. A number gives that many empty bytes, which take no disk. */
export function fileIn({ dir }, name, content) {
  const path = join(dir, name);
  writeFileSync(path, typeof content === "number" ? "" : content);
  if (typeof content === "number") truncateSync(path, content);
  return path;
}

/** The built command in a small heap. One that hangs is killed, and so has no exit code. */
export function runCapped({ dir, home }, words, input = "") {
  const child = spawn(process.execPath, [HEAP, BUILT_CLI, ...words], {
    cwd: dir,
    env: { ...process.env, GRANTBOOK_HOME: home, NO_COLOR: "1" },
    timeout: 60_000,
    killSignal: "SIGKILL",
  });
  let said = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (chunk) => {
      said = (said + chunk).slice(0, 4000);
    });
  }
  Readable.from(input).pipe(child.stdin.on("error", () => {}));
  return new Promise((resolve) => child.on("close", (exit) => resolve({ exit, said })));
}

/** The size of the chain, to show that a refusal put nothing in it, or next to nothing. */
export async function chainSize(ledger) {
  let size = 0;
  for await (const { record } of ledger.export()) size += record.length;
  return size;
}
