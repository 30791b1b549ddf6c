/** Looks at a file, a URL, or what a command or tool gives. Arguments put into them stay data. */
import { execFile } from "node:child_process";
import { lstat, readFile, stat } from "node:fs/promises";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { promisify } from "node:util";
import { isObject } from "../../domain/codec.js";
import { type Args, argumentOf } from "../../domain/gate/conditions.js";
import { splitTemplate } from "../../domain/policy/catalogue.js";
import type { Readback } from "../../domain/policy/policy.js";
import { SECOND } from "../../domain/policy/values.js";
import { messageOf } from "../../domain/refusal.js";
import {
  compareContent,
  expectationsOf,
  type Observation,
} from "../../domain/state/expectation.js";

export const PROBE_TIME_LIMIT = 10 * SECOND;
export const PROBE_SIZE_LIMIT = 32 * 1024 * 1024;

/** The MCP server that did the operation. */
export interface ToolServer {
  /** As it was sent them, since it spells paths in its own way. */
  readonly args: Args;
  /** Rejects if the tool fails. */
  call(tool: string, args: Args, signal: AbortSignal): Promise<{ text: string; data?: unknown }>;
}

export interface Subject {
  /** The project's folder. */
  readonly root: string;
  /** The authorised arguments. */
  readonly values: Args;
  /** What the agent reported. It may only locate. */
  readonly result: unknown;
  readonly server?: ToolServer | undefined;
}

/** The system answered, and the thing is not there. */
class Absent extends Error {}

const tooLarge = () => new Error(`It is larger than ${PROBE_SIZE_LIMIT / 2 ** 20} MiB.`);

function placeholderValue(name: string, { values, result }: Subject): unknown {
  const [first, ...path] = name.split(".");
  return first === "result" && !Object.hasOwn(values, name)
    ? path.reduce(
        (inner: unknown, key) => (isObject(inner) ? argumentOf(inner, key) : undefined),
        result,
      )
    : argumentOf(values, name);
}

function locatorValue(name: string, subject: Subject): string {
  const value = placeholderValue(name, subject);
  if (value === undefined || typeof value === "object")
    throw new Error(`{${name}} has no single value.`);
  return String(value);
}

const fill = (template: string, subject: Subject, encode = (value: string) => value): string =>
  splitTemplate(template)
    .map((piece, index) => (index % 2 === 0 ? piece : encode(locatorValue(piece, subject))))
    .join("");

function pathPart(value: string): string {
  if (value.split(/[\\/]/).includes(".."))
    throw new Error("A value with .. cannot stand in a path.");
  return value;
}

const absentIfMissing = (error: NodeJS.ErrnoException): never => {
  throw error.code === "ENOENT" || error.code === "ENOTDIR"
    ? new Absent("The file does not exist.")
    : error;
};

/**
 * The very file that was authorised. Below the folder that the policy spells out no link is
 * followed, or a difference would show the agent a file that no grant covers.
 */
async function pathOf(template: string, subject: Subject): Promise<string> {
  const [fixed = "", ...rest] = splitTemplate(template);
  if (rest.length === 0) return resolve(subject.root, fixed);
  const isWholePath = fixed === "" && rest.length === 2 && rest[1] === "";
  const filled = fill(template, subject, isWholePath ? undefined : pathPart);
  let path = resolve(subject.root, fixed.slice(0, fixed.lastIndexOf("/") + 1));
  const way = relative(path, resolve(subject.root, filled));
  // Some tools read `~` as the home folder, so a file of that name here would prove nothing.
  if (/^(?:\.\.|~)$/.test(way.split(sep)[0] ?? "") || isAbsolute(way)) {
    throw new Error("The file lies outside the folder that the readback names.");
  }
  for (const name of way.split(sep).filter(Boolean)) {
    path = join(path, name);
    const stats = await lstat(path).catch(absentIfMissing);
    if (stats.isSymbolicLink()) throw new Error("Its path leads through a symbolic link.");
  }
  return path;
}

async function fileText(template: string, subject: Subject): Promise<string> {
  const path = await pathOf(template, subject);
  const stats = await stat(path).catch(absentIfMissing);
  if (!stats.isFile()) throw new Absent("It is not a regular file.");
  if (stats.size > PROBE_SIZE_LIMIT) throw tooLarge();
  return readFile(path, { encoding: "utf8", signal: AbortSignal.timeout(PROBE_TIME_LIMIT) });
}

function urlSegment(value: string): string {
  // No escaping stops a URL parser from resolving these.
  if (/^\.{0,2}$/.test(value)) throw new Error("An empty or dot-only value cannot stand in a URL.");
  return encodeURIComponent(value);
}

function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set.`);
  return value;
}

function headersOf({ headers = {} }: Readback): Headers {
  const built = new Headers();
  for (const [name, source] of Object.entries(headers)) {
    const value = typeof source === "string" ? source : variable(source.env);
    try {
      built.set(name, value);
    } catch {
      // The original error would quote the credential.
      throw new Error(`Header ${name} cannot be sent.`);
    }
  }
  return built;
}

async function fetchText(template: string, readback: Readback, subject: Subject): Promise<string> {
  const response = await fetch(fill(template, subject, urlSegment), {
    headers: headersOf(readback),
    // A redirect could carry the credentials, and the question, to another system.
    redirect: "manual",
    signal: AbortSignal.timeout(PROBE_TIME_LIMIT),
  });
  if (!response.ok) {
    await response.body?.cancel();
    const Problem = response.status === 404 || response.status === 410 ? Absent : Error;
    throw new Problem(`The server answered ${response.status}.`);
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > PROBE_SIZE_LIMIT) throw tooLarge();
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

async function outputOf(
  [program = "", ...templates]: readonly string[],
  subject: Subject,
): Promise<string> {
  const words = templates.map((template, index) => {
    const word = fill(template, subject, pathPart);
    const becameOption = word.startsWith("-") && !template.startsWith("-");
    if (becameOption && !templates.slice(0, index).includes("--")) {
      throw new Error("A value that starts with - would be read as an option.");
    }
    return word;
  });
  const { GRANTBOOK_PASSPHRASE: _, ...env } = process.env;
  const running = promisify(execFile)(program, words, {
    cwd: subject.root,
    env,
    timeout: PROBE_TIME_LIMIT,
    killSignal: "SIGKILL",
    maxBuffer: PROBE_SIZE_LIMIT,
  });
  running.child.stdin?.end();
  const { stdout } = await running.catch((error) => {
    if (error.code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") throw tooLarge();
    throw new Error(
      error.killed
        ? `${program} took too long.`
        : `${program} failed (${error.code ?? error.signal}).`,
    );
  });
  return stdout;
}

/** A lone placeholder keeps its value's type, and is left out if there is none. */
function toolArgument(template: string, subject: Subject): unknown {
  const [before, name, ...after] = splitTemplate(template);
  if (name !== undefined) {
    const isLone = before === "" && after.join("") === "";
    return isLone ? placeholderValue(name, subject) : fill(template, subject, pathPart);
  }
  // A policy keeps values as they are spelt, and a tool wants its numbers and flags typed.
  return /^(?:true|false|0|-?[1-9]\d{0,14})$/.test(template) ? JSON.parse(template) : template;
}

async function askTool(tool: string, readback: Readback, given: Subject): Promise<Observation> {
  const { server } = given;
  if (server === undefined) {
    throw new Error(`Only grantbook mcp can call ${tool}, and it is not there to do so.`);
  }
  const subject = { ...given, values: server.args };
  const args = Object.entries(readback.args ?? {}).map(([name, value]) => [
    name,
    toolArgument(String(value), subject),
  ]);
  const signal = AbortSignal.timeout(PROBE_TIME_LIMIT);
  const { text, data } = await server.call(tool, Object.fromEntries(args), signal);
  const expectations = expectationsOf(readback, subject.values);
  const seen = compareContent(expectations, text);
  return seen.outcome === "unreadable" && data !== undefined
    ? compareContent(expectations, JSON.stringify(data))
    : seen;
}

function problemOf(error: unknown): string {
  const { cause } = error as Error;
  return cause === undefined ? messageOf(error) : `${messageOf(error)}: ${messageOf(cause)}`;
}

export async function probe(readback: Readback, subject: Subject): Promise<Observation> {
  const expectations = expectationsOf(readback, subject.values);
  if (expectations.length === 0) return { outcome: "claimed" };
  try {
    if (readback.tool !== undefined) return await askTool(readback.tool, readback, subject);
    if (readback.file !== undefined)
      return compareContent(expectations, await fileText(readback.file, subject));
    if (readback.http !== undefined)
      return compareContent(expectations, await fetchText(readback.http, readback, subject));
    const output = await outputOf(readback.command ?? [], subject);
    // Programs end their output with a newline, which may or may not be part of the value.
    const exact = compareContent(expectations, output);
    return exact.outcome === "mismatched"
      ? compareContent(expectations, output.replace(/\r?\n$/, ""))
      : exact;
  } catch (error) {
    return {
      outcome: error instanceof Absent ? "mismatched" : "unreadable",
      problem: problemOf(error),
    };
  }
}
