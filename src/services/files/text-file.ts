/** Reads the text files that people write. Each function throws the cause of a failure. */
import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { GrantbookError, messageOf, type RefusalCode } from "../../domain/refusal.js";
import { visible } from "../../domain/text.js";

export const MAX_FILE_BYTES = 64 * 1024 * 1024;

export const CAUSES: Readonly<Record<string, string>> = {
  EACCES: "The file or its folder is read-only, or belongs to someone else.",
  ELOOP: "Its symbolic links go round in a circle.",
  ENOSPC: "The disk is full.",
  ENOTDIR: "A part of its path is a file, not a folder.",
};

export const codeOf = (error: unknown): string => (error as NodeJS.ErrnoException).code ?? "";

export const causeOf = (error: unknown): string =>
  CAUSES[codeOf(error)] ?? visible(messageOf(error));

/** Names the file in whatever goes wrong with it. `ofSystem` is the code for a failed system call. */
export function inFile<A>(path: string, work: () => A, ofSystem: RefusalCode = "bad_input"): A {
  try {
    return work();
  } catch (error) {
    const code = (error as NodeJS.ErrnoException).syscall ? ofSystem : "bad_input";
    throw new GrantbookError(code, `${visible(path)}: ${causeOf(error)}`);
  }
}

export function refuseIfTooLarge(bytes: number): void {
  if (bytes > MAX_FILE_BYTES) throw new Error("A file is limited to 64 MiB. Make it smaller.");
}

/** Nothing, if there is no such file. */
export function readBytes(path: string): Buffer | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats === undefined) return undefined;
  if (!stats.isFile()) throw new Error("It is a folder or a device, not a file.");
  refuseIfTooLarge(stats.size);
  return readFileSync(path);
}

export class NotUtf8 extends Error {
  /** `before` is the text as far as it could be read. */
  constructor(readonly before: string) {
    super("The file is not UTF-8: it may be UTF-16 or a Windows code page. Save it as UTF-8.");
  }
}

/** Keeps a byte order mark, so that the text can be written back as it was. */
export function readExactText(path: string): string | undefined {
  const bytes = readBytes(path);
  if (bytes === undefined) return undefined;
  const text = bytes.toString();
  if (isUtf8(bytes) && !bytes.includes(0)) return text;
  throw new NotUtf8(text.slice(0, text.search(/[\ufffd\0]/)));
}

export const withoutMark = (text: string): string => text.replace(/^\ufeff+/, "");

export function required(text: string | undefined): string {
  if (text === undefined) throw new Error("There is no such file. Check the path.");
  return text;
}

export const readText = (path: string): string => withoutMark(required(readExactText(path)));
