/** Reads `grantbook.yaml` into a checked Policy. It loads the YAML parser, so import it lazily. */
import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { MAX_ERRORS } from "../../domain/codec.js";
import type { Policy } from "../../domain/policy/policy.js";
import { resolvePolicy } from "../../domain/policy/resolve.js";
import { type Decided, messageOf, refuse } from "../../domain/refusal.js";
import { counted, visible } from "../../domain/text.js";
import { type Fault, MAX_POLICY_BYTES, TOO_LARGE, Unreadable } from "./policy-outline.js";
import { parseYaml } from "./policy-yaml.js";

const MAX_PRINTED = 100;

export interface PolicyError {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly message: string;
}

/** The first so many faults in the order of the file, each with its line and column. */
export function positioned(
  file: string,
  text: string,
  faults: readonly Fault[],
  limit: number,
): PolicyError[] {
  const sorted = faults.toSorted((a, b) => a.offset - b.offset).slice(0, limit);
  const lineBreak = /\r\n?|\n/g;
  let [line, lineStart] = [1, 0];
  let isMore = lineBreak.test(text);
  return sorted.map(({ offset, message }) => {
    for (; isMore && lineBreak.lastIndex <= offset; isMore = lineBreak.test(text)) {
      line++;
      lineStart = lineBreak.lastIndex;
    }
    return { file, line, column: Math.max(offset - lineStart, 0) + 1, message };
  });
}

function refusal(file: string, text: string, faults: readonly Fault[]): Decided<never> {
  // A fault in an anchored part counts once, however often it is used.
  const distinct = new Map(faults.map((fault) => [`${fault.offset} ${fault.message}`, fault]));
  const errors = positioned(file, text, [...distinct.values()], MAX_ERRORS);
  const lines = errors
    .slice(0, MAX_PRINTED)
    .map(({ line, column, message }) => `${visible(file)}:${line}:${column}: ${message}`);
  const rest = errors.length - lines.length;
  if (rest > 0) {
    const bound = faults.length >= MAX_ERRORS ? "at least " : "";
    lines.push(`… and ${bound}${counted(rest, "more error")}.`);
  }
  return refuse("bad_input", lines.join("\n"), errors);
}

export function parsePolicy(text: string, fileName: string): Decided<Policy> {
  const source = text.replace(/^\ufeff/, "");
  try {
    const { value, duplicates, locate } = parseYaml(source);
    const policy = resolvePolicy(
      value,
      duplicates.map(({ path }) => path),
    );
    if (E.isRight(policy) && duplicates.length === 0) return policy;
    const problems = E.isLeft(policy) ? policy.left : [];
    return refusal(fileName, source, [...duplicates, ...problems.map(locate)]);
  } catch (error) {
    if (error instanceof Unreadable) return refusal(fileName, source, [error]);
    throw error;
  }
}

function readBytes(path: string): Decided<Buffer> {
  const unread = (message: string) => refusal(path, "", [{ offset: 0, message }]);
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats === undefined) {
      return unread("There is no such file. Check the path, or start one with grantbook init.");
    }
    if (!stats.isFile()) {
      const kind = stats.isDirectory() ? "a folder" : "not an ordinary file";
      return unread(`This is ${kind}. Name the policy file itself.`);
    }
    return stats.size > MAX_POLICY_BYTES ? unread(TOO_LARGE) : E.right(readFileSync(path));
  } catch (error) {
    const cause = visible(messageOf(error));
    return unread(`The file cannot be read (${cause}). Check the path and its permissions.`);
  }
}

function parseBytes(bytes: Buffer, path: string): Decided<Policy> {
  const text = bytes.toString();
  if (isUtf8(bytes)) return parsePolicy(text, path);
  const message =
    "The file is not UTF-8: it may be UTF-16 or a Windows code page. Save it as UTF-8.";
  return refusal(path, text, [{ offset: text.indexOf("\ufffd"), message }]);
}

/** `hash` is the SHA-256 of the file's bytes, in hex. */
export const readPolicyFile = (path: string): Decided<{ policy: Policy; hash: string }> =>
  pipe(
    readBytes(path),
    E.flatMap((bytes) =>
      pipe(
        parseBytes(bytes, path),
        E.map((policy) => ({ policy, hash: createHash("sha256").update(bytes).digest("hex") })),
      ),
    ),
  );
