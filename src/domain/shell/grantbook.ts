/** Grantbook's own command: an agent may look things up, and speak for itself. */
import { ACTION } from "../tools/intent.js";
import { baseName, isKnown, parentOf, UNKNOWN } from "../tools/paths.js";
import { refuse } from "../tools/protection.js";
import type { Invocation } from "./invocation.js";
import { Options, wordsOf } from "./options.js";

const ONLY_LOOKS = wordsOf(
  "grants who-can check identity requests escalations plan log why report review drift claims help",
);

/** Whether this file, with its links resolved, is the command's script. */
export function isGrantbookScript({ shell }: Invocation, path: string): boolean {
  if (baseName(path).toLowerCase() !== "cli.cjs") return false;
  const folder = parentOf(parentOf(path));
  const manifest = shell.world.disk.read(`${folder}/package.json`) ?? "";
  return /\/grantbook(?:@[^/]*)?$/i.test(folder) || /"name":\s*"grantbook"/.test(manifest);
}

export function grantbook(run: Invocation): void {
  const options = new Options(run.args, "--dir --as --agent --args --server --token-file --failed");
  const [command = "help", ...operands] = options.operands;
  const agents = options.values("--agent");
  const speaksForItself =
    /^(?:escalate|answer|heartbeat)$/.test(command) &&
    agents.length > 0 &&
    agents.every((agent) => agent === run.shell.world.agent) &&
    !options.has("--as");
  const isHarmless =
    ONLY_LOOKS.includes(command) ||
    (command === "sync" && run.args.includes("--check") && options.separated.length === 0) ||
    (command === "jobs" && run.args.every(isKnown) && !options.has("--forget-server")) ||
    // A server takes one only for the token's own watch.
    (command === "heartbeat" && options.has("--server")) ||
    speaksForItself ||
    (run.args.length === 2 && run.args[1] === "--help");
  if (!isHarmless) {
    refuse(
      `run this Grantbook command. It may run ${ONLY_LOOKS.join(", ")}, jobs, and escalate, answer or heartbeat with its own --agent`,
    );
  }
  // An unknown word could be a second --agent.
  if (speaksForItself && run.args.some((word) => word.startsWith(UNKNOWN))) run.act(ACTION.opaque);
  for (const server of options.values("--server")) {
    // Any other address would be sent the token, and whatever the arguments hold.
    if (server.replace(/\/+$/, "") !== run.shell.world.remote?.url) run.act(ACTION.send, run.name);
  }
  if (options.has("--as") && (options.has("--server") || run.shell.world.remote))
    refuse("sign in to a server as a person");
  for (const file of options.values("--token-file")) run.touch("read", file);
  for (const value of options.values("--args"))
    if (value[0] === "@") run.touch("read", value.slice(1));
  if (/^(?:plan|drift|claims)$/.test(command)) {
    for (const file of operands) run.touch("read", file, { counts: "if_prohibited" });
  }
}
