/** Looks at a file, a URL, or what a command or tool gives. Arguments put into them stay data. */
import { execFile } from "node:child_process";
import { readFile, stat } from "node:fs/promises";
import { promisify } from "node:util";
import type { Args } from "../../domain/gate/conditions.js";
import { placeholdersOf, splitTemplate } from "../../domain/policy/catalogue.js";
import type { Readback } from "../../domain/policy/policy.js";
import { SECOND } from "../../domain/policy/values.js";
import { messageOf } from "../../domain/refusal.js";
import {
  compareContent,
  expectationsOf,
  type Observation,
  placeOf,
} from "../../domain/state/expectation.js";
import { SECRET_VARIABLES } from "../../domain/tools/protection.js";
import { sha256 } from "../../ledger/crypto.js";
import {
  commandWords,
  filePath,
  fill,
  isResult,
  type Locator,
  pathPart,
  placeholderValue,
} from "./locators.js";

const PROBE_TIME_LIMIT = 10 * SECOND;
export const PROBE_SIZE_LIMIT = 32 * 1024 * 1024;

/** The MCP server that did the operation. */
export interface ToolServer {
  /** As it was sent them, since it spells paths in its own way. */
  readonly args: Args;
  /** Rejects if the tool fails. */
  call(tool: string, args: Args, signal: AbortSignal): Promise<{ text: string; data?: unknown }>;
}

export interface Subject extends Locator {
  readonly server?: ToolServer | undefined;
}

export interface Sighting extends Observation {
  /** What tells the objects that the result located from any others. */
  readonly found?: readonly string[] | undefined;
}

/** The system answered, and the thing is not there. */
class Absent extends Error {}

const tooLarge = () => new Error(`It is larger than ${PROBE_SIZE_LIMIT / 2 ** 20} MiB.`);

const absentIfMissing = (error: NodeJS.ErrnoException): never => {
  throw error.code === "ENOENT" || error.code === "ENOTDIR"
    ? new Absent("The file does not exist.")
    : error;
};

async function fileText(template: string, subject: Subject): Promise<string> {
  const path = await filePath(template, subject);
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
  const words = await commandWords(templates, subject);
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !SECRET_VARIABLES.includes(name)),
  );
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

/** One call can name 256 files or commands, and a server takes many calls at once. */
const MAX_LOCAL_READINGS = 16;
let readings = 0;
const waiting: (() => void)[] = [];

async function inTurn(read: () => Promise<string>): Promise<string> {
  if (readings < MAX_LOCAL_READINGS) readings++;
  else await new Promise<void>((begin) => waiting.push(begin));
  try {
    return await read();
  } finally {
    const next = waiting.shift();
    if (next) next();
    else readings--;
  }
}

function contentOf(readback: Readback, subject: Subject): Promise<string> {
  const { http, file, command = [] } = readback;
  if (http !== undefined) return fetchText(http, readback, subject);
  return inTurn(() => (file === undefined ? outputOf(command, subject) : fileText(file, subject)));
}

export async function probe(readback: Readback, subject: Subject): Promise<Sighting> {
  const expectations = expectationsOf(readback, subject.values);
  if (expectations.length === 0) return { outcome: "claimed" };
  try {
    if (readback.tool !== undefined) return await askTool(readback.tool, readback, subject);
    const content = await contentOf(readback, subject);
    let seen = compareContent(expectations, content);
    // Programs end their output with a newline, which may or may not be part of the value.
    if (readback.command && seen.outcome === "mismatched")
      seen = compareContent(expectations, content.replace(/\r?\n$/, ""));
    const place = placeOf(readback);
    if (seen.outcome !== "verified" || !placeholdersOf(place).some((n) => isResult(n, subject)))
      return seen;
    // Systems take several spellings of one id, so the content tells an object apart too.
    return { ...seen, found: [`at ${fill(place, subject)}`, `holding ${sha256(content)}`] };
  } catch (error) {
    return {
      outcome: error instanceof Absent ? "mismatched" : "unreadable",
      problem: problemOf(error),
    };
  }
}
