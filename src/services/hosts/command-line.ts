/** The command line that a host runs for each event. */
import { join } from "node:path";
import type * as t from "io-ts";
import { list, string, struct } from "../../domain/codec.js";
import { sha256 } from "../../ledger/crypto.js";
import { createPrivateFile, readPrivateFile } from "../project/home.js";
import { HOSTS, type HookHost } from "./hosts.js";
import type { Hooked } from "./visit.js";

export interface Pinned extends Hooked {
  readonly host: HookHost;
  readonly root: string;
  readonly script: string;
  readonly server?: string | undefined;
  /** For the user's own settings, which other projects share. */
  readonly isScoped: boolean;
}

const NAME = "grantbook-hook";

/** Hosts let a tool run when a hook crashes or times out. Only exit 2, with a reason, blocks on all. */
const FAIL_CLOSED =
  'unset NODE_OPTIONS; ulimit -t 120 2>&-; "$@" || { echo "The Grantbook hook failed. Ask a person to run grantbook doctor." >&2; exit 2; }';

/** It needs only the shell, so a broken installation blocks no other project. */
function scopeTest(host: HookHost): string {
  const variable = HOSTS[host].projectVariable;
  const enter = variable ? `cd "$${variable}" 2>&-; ` : "";
  const pass = host === "cursor" ? `echo '{"permission":"allow"}'; ` : "";
  return `case "$(${enter}pwd -P)/" in "$1"/*) shift;; *) ${pass}exit 0;; esac; `;
}

const inQuotes = (text: string) => `'${text.replace(/['\\]/g, "'\\$&'")}'`;

/** One word for sh, bash, zsh and fish. Gemini replaces `$NAME` even inside quotes. */
const word = (text: string) =>
  /^[\w./-]+$/.test(text) ? text : inQuotes(text).replaceAll("$", () => "$''");

export function commandLine(pinned: Pinned): string {
  const { host, agent, root, home, script, server, gated, isScoped } = pinned;
  const hook = [process.execPath, script, "hook", host, "--agent", agent];
  const place = ["--dir", root, "--home", home, ...gated.map((name) => `--gated=${name}`)];
  const remote = server === undefined ? [] : ["--server", server];
  const words = [...(isScoped ? [root] : []), ...hook, ...place, ...remote].map(word);
  const wrapper = inQuotes((isScoped ? scopeTest(host) : "") + FAIL_CLOSED);
  return ["/bin/sh", "-c", wrapper, NAME, ...words].join(" ");
}

/** Whether it has the look of our hook: for that project, if one is named. */
export const isHookCommand = (command: unknown, root?: string): command is string =>
  typeof command === "string" &&
  command.includes(`' ${NAME} `) &&
  (root === undefined || command.includes(` --dir ${word(root)} --home `));

/** A repository can bring a hook that only looks like ours, so each that we write is noted. */
const Receipt = struct({ agent: string, root: string, gated: list(string) });
export type Receipt = t.TypeOf<typeof Receipt>;

const receiptPath = (home: string, command: string) =>
  join(home, "hooks", `${sha256(command)}.json`);

export const keepReceipt = ({ home, agent, root, gated }: Pinned, command: string): boolean =>
  createPrivateFile(receiptPath(home, command), { agent, root, gated });

export const receiptFor = (home: string, command: string): Receipt | undefined =>
  readPrivateFile(Receipt, receiptPath(home, command));
