/** Reads a YAML file that a person wrote. Every fault is given with its line and column. */

import * as E from "fp-ts/lib/Either.js";
import { MAX_ERRORS } from "../../domain/codec.js";
import type { Problem } from "../../domain/policy/check.js";
import type { Path } from "../../domain/policy/checks/damage.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import { counted, visible } from "../../domain/text.js";
import { sha256 } from "../../ledger/crypto.js";
import { causeOf, NotUtf8, readExactText, required, withoutMark } from "../files/text-file.js";
import { type Fault, Unreadable } from "./policy-outline.js";
import { parseYaml } from "./policy-yaml.js";

const MAX_PRINTED = 100;

/** Gives the document its meaning. `value` is undefined for an empty file. */
export type Interpret<A> = (
  value: unknown,
  duplicates: readonly Path[],
) => E.Either<readonly Problem[], A>;

function positioned(file: string, text: string, faults: readonly Fault[]) {
  const sorted = faults.toSorted((a, b) => a.offset - b.offset).slice(0, MAX_ERRORS);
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
  const errors = positioned(file, text, [...distinct.values()]);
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

export function fromYaml<A>(text: string, file: string, interpret: Interpret<A>): Decided<A> {
  const source = withoutMark(text);
  try {
    const { value, duplicates, locate } = parseYaml(source);
    const paths = duplicates.map(({ path }) => path);
    const read = interpret(value, paths);
    if (E.isRight(read) && duplicates.length === 0) return read;
    return refusal(file, source, [...duplicates, ...(E.isLeft(read) ? read.left.map(locate) : [])]);
  } catch (error) {
    if (error instanceof Unreadable) return refusal(file, source, [error]);
    throw error;
  }
}

/** `hash` is the SHA-256 of the file's bytes, in hex. */
export function readYamlFile<A>(
  path: string,
  interpret: Interpret<A>,
): Decided<{ value: A; hash: string }> {
  let text: string;
  try {
    text = required(readExactText(path));
  } catch (error) {
    const before = error instanceof NotUtf8 ? error.before : "";
    return refusal(path, before, [{ offset: before.length, message: causeOf(error) }]);
  }
  const hash = sha256(text);
  return E.map((value: A) => ({ value, hash }))(fromYaml(text, path, interpret));
}
