/** The server that is wrapped: its process, and what its command line says about it. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { SECOND } from "../../domain/policy/values.js";
import { GrantbookError } from "../../domain/refusal.js";
import { quoted } from "../../domain/text.js";
import { isFolder } from "../../services/mcp/disk.js";
import { Peer } from "./peer.js";

const PATIENCE = SECOND / 2;

/** A whole command line, or a remote server's address, is often given as the program. */
const hintFor = (program = "") =>
  /\s|:\/\//.test(program)
    ? " Give a stdio server's program and each of its arguments as separate words."
    : "";

export async function startServer([program = "", ...words]: readonly string[]) {
  const { GRANTBOOK_PASSPHRASE: _, GRANTBOOK_TOKEN: __, ...env } = process.env;
  const child = spawn(program, words, { env, stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn").catch((error) => {
    const message = `${quoted(program)} cannot be started (${error.code}).${hintFor(program)}`;
    throw new GrantbookError("bad_input", message);
  });
  const exited = once(child, "exit").then(
    ([code, signal]) => `The server ended (${signal ?? `exit ${code}`}).`,
  );
  async function stop() {
    child.stdin.end();
    const timers = (["SIGTERM", "SIGKILL"] as const).map((signal, index) =>
      setTimeout(() => child.kill(signal), (1 + 4 * index) * PATIENCE),
    );
    await exited;
    timers.forEach(clearTimeout);
    child.stdout.destroy();
  }
  return { peer: new Peer(child.stdout, child.stdin), exited, stop };
}

const RUNNER =
  /^(?:npx|npm|pnpm|pnpx|yarn|bunx?|deno|node|tsx|uvx?|pipx|python[\d.]*|docker|podman|env|go|java|dotnet|(?:ba)?sh|run|exec|dlx)$/;
/** The word after one of these is for the runner, not for the server. */
const RUNNER_OPTION =
  /^(?:-[evpr]|--(?:env|env-file|volume|mount|name|import|require|with|python|directory|project|prefix|from|package))$/;
const PLAIN_NAME = /^(?:index|main|dist|build|out|lib|src|bin|cli|app|stdio)?$/;
// With `__` in it, or `_` at its end, one server's name could pass for the start of another's.
const SERVER_NAME = /^(?=.{1,64}$)[a-z\d]+(?:(?:_|[.-]+)[a-z\d]+)*$/i;

/** Where the server's own program or package stands among the words. */
const ownWord = (command: readonly string[]): number =>
  command.findIndex(
    (word, index) =>
      !RUNNER.test(basename(word)) &&
      !/^-|=/.test(word) &&
      !RUNNER_OPTION.test(command[index - 1] ?? ""),
  );

/** From the command that a person wrote, and never from what the server calls itself. */
export function serverName(command: readonly string[], given: string | undefined): string {
  const name =
    given ??
    (command[ownWord(command)] ?? "")
      .split("/")
      .map((part) =>
        part
          .replace(/^@|[@:].*|\.(?:[cm]?[jt]s|py|sh|jar|exe)$/g, "")
          .replace(/(?<![^_-])(?:mcp|server)(?:[_-]|$)/gi, "")
          .replace(/[_-]$/, ""),
      )
      .findLast((part) => !PLAIN_NAME.test(part)) ??
    "server";
  if (SERVER_NAME.test(name)) return name;
  throw new GrantbookError(
    "bad_input",
    `Name the server with --name: up to 64 letters and digits, with . - or a single _ between them.${hintFor(command[0])}`,
  );
}

/** The folders that the server is given. A file server starts relative paths from them. */
export const foldersIn = (command: readonly string[]): string[] =>
  command
    .filter((_, index) => index > ownWord(command) || command[index - 1] === "--directory")
    .map((word) => word.replace(/^--[\w-]+=/, "").replace(/^~(?=\/|$)/, homedir))
    .filter(isFolder)
    .map((folder) => resolve(folder));
