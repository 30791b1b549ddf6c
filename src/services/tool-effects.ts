/** Turns a host's tool call into the effects that the gate decides, looking at the disk as it is. */
import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Effect } from "../domain/gate/facts.js";
import type { Table } from "../domain/gate/table.js";
import { isPlainObject } from "../domain/json.js";
import type { Host } from "../domain/tools/bindings.js";
import { effectsOf } from "../domain/tools/effects.js";
import { commandIn, kindOf } from "../domain/tools/hosts.js";
import { ACTION, type Disk, Refused, type Remote, type World } from "../domain/tools/intent.js";
import { followLinks, isKnown } from "../domain/tools/paths.js";
import { HOST_FOLDER_VARIABLES } from "../domain/tools/protection.js";
import { toolIntents } from "../domain/tools/tool-call.js";

export { boundAction, type Host } from "../domain/tools/bindings.js";

export interface ToolUse {
  readonly table: Table;
  readonly agent: string;
  /** The project's folder. */
  readonly root: string;
  readonly cwd: string;
  /** `$GRANTBOOK_HOME`. */
  readonly home: string;
  readonly userHome: string;
  readonly host: Host;
  readonly tool: string;
  readonly input: unknown;
  /** Give the run and the time that `authorize` will have, since they decide which mandates hold. */
  readonly run?: string | undefined;
  readonly now?: number;
  readonly remote?: Remote | undefined;
}

export type ToolEffects = { readonly effects: Effect[] } | { readonly refused: string };

const MAX_FILE_SIZE = 1024 * 1024;
const MAX_LOOKS = 200_000;

/** Each question is put to the file system once. What cannot be looked at is not there. */
function openDisk(): Disk {
  let looks = 0;
  function remembered<A>(look: (path: string) => A): (path: string) => A | undefined {
    const answers = new Map<string, A | undefined>();
    return (path) => {
      if (answers.has(path)) return answers.get(path);
      if (++looks > MAX_LOOKS)
        throw new Refused("This call touches too many files to be judged. Split it up.");
      try {
        answers.set(path, look(path));
      } catch {
        answers.set(path, undefined);
      }
      return answers.get(path);
    };
  }
  const quietly = { throwIfNoEntry: false } as const;
  const stat = remembered((path) => statSync(path, quietly));
  const linkAt = remembered((path) => {
    const found = lstatSync(path, quietly);
    return found && (found.isSymbolicLink() ? readlinkSync(path) : "");
  });
  const list = remembered((path) =>
    readdirSync(path, { withFileTypes: true }).map((each) => ({
      name: each.name,
      isFolder: each.isDirectory(),
    })),
  );
  const text = remembered((path) => readFileSync(path, "utf8"));

  return {
    real: (path) => followLinks(path, linkAt),
    kind: (path) => stat(path) && (stat(path)?.isDirectory() ? "folder" : "file"),
    list: (folder) => list(folder) ?? [],
    read: (path) =>
      stat(path)?.isFile() && Number(stat(path)?.size) <= MAX_FILE_SIZE ? text(path) : undefined,
  };
}

function worldOf({ agent, root, cwd, home, userHome, remote }: ToolUse): World {
  const disk = openDisk();
  const real = (path: string) => disk.real(resolve(path));
  const moved = HOST_FOLDER_VARIABLES.flatMap((name) =>
    process.env[name] ? [[name, resolve(process.env[name])]] : [],
  );
  return {
    agent,
    disk,
    root: real(root),
    home: real(home),
    userHome: real(userHome),
    cwd: real(resolve(root, cwd)),
    hostFolders: Object.fromEntries(moved),
    remote,
  };
}

async function mapped(use: ToolUse): Promise<Effect[]> {
  const { table, agent, host, tool, run, now = Date.now() } = use;
  const input = use.input ?? {};
  if (!isPlainObject(input)) throw new Refused("A tool's input must be an object.");
  const world = worldOf(use);
  const call = { host, tool, input };
  const setting = { table, caller: { agent, run }, now, world };
  if (kindOf(host, tool) !== "shell") {
    return effectsOf(
      { ...setting, fallback: ACTION.tool, whole: input },
      toolIntents(table, world, call, []),
    );
  }
  const whole = commandIn(world, input);
  if (!whole.command.isWellFormed() || !isKnown(whole.command) || whole.command.includes("\0")) {
    throw new Refused("This command holds a character that is not text. Write it as an escape.");
  }
  const { shellIntents } = await import("../domain/shell/script.js");
  const intents = shellIntents(table, { ...world, cwd: whole.cwd }, whole.command);
  return effectsOf(
    { ...setting, fallback: ACTION.run, whole },
    toolIntents(table, world, call, intents),
  );
}

export async function orRefused(map: () => Promise<Effect[]>): Promise<ToolEffects> {
  try {
    return { effects: await map() };
  } catch (error) {
    if (error instanceof Refused) return { refused: error.message };
    // The parser recurses, and gives no depth of its own for every construct.
    if (error instanceof RangeError)
      return { refused: "This call is too large to be judged. Split it up." };
    throw error;
  }
}

/** The effects go to `authorize` as one call. With none, the tool does nothing that rules speak of. */
export const toolEffects = (use: ToolUse): Promise<ToolEffects> => orRefused(() => mapped(use));
