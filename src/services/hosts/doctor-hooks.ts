/** Tries each installed hook as its host would. */

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { formatDeadline } from "../../domain/gate/notices.js";
import type { Table } from "../../domain/gate/table.js";
import { MINUTE } from "../../domain/policy/values.js";
import { shortened } from "../../domain/text.js";
import { quotedWord } from "../../domain/tools/hosts.js";
import type { Workplace } from "../operations/gateway.js";
import { type Receipt, receiptFor } from "./command-line.js";
import { isExposed } from "./git-exclude.js";
import { HOSTS, type HookHost, type Stage } from "./hosts.js";
import { unreadableBy } from "./install.js";
import { lastFired } from "./notes.js";
import { gatedServers, memberAt, readConfig, serversBehind } from "./servers.js";
import { type Installed, isComplete, settingsFiles } from "./settings.js";

export interface Canaries {
  readonly refused: boolean;
  readonly passed: boolean;
}

export interface HookReport {
  readonly host: HookHost;
  readonly file: string;
  /** These two are absent for a hook that was not run, since `install` did not write it here. */
  readonly agent?: string;
  readonly canaries?: Canaries;
  readonly lastFired: Partial<Record<Stage, string>>;
  readonly faults: readonly string[];
}

export interface Examined {
  readonly place: Workplace;
  readonly home: string;
  readonly table: Table;
}

const SHELL_TOOL = {
  "claude-code": "Bash",
  codex: "Bash",
  gemini: "run_shell_command",
  cursor: "Shell",
};

/** The hook is only asked about `line`. Nothing runs it. */
function ask({ root }: Workplace, host: HookHost, command: string, line: string) {
  const { events, projectVariable } = HOSTS[host];
  const message = {
    grantbook_canary: true,
    hook_event_name: Object.keys(events).find((name) => events[name] === "before"),
    session_id: "doctor",
    cwd: root,
    tool_name: SHELL_TOOL[host],
    tool_input: { command: line },
  };
  const env = { ...process.env, ...(projectVariable && { [projectVariable]: root }) };
  return new Promise<{ denial: string | undefined; failure: string | undefined }>((resolve) => {
    const options = { cwd: root, env, timeout: MINUTE };
    const child = execFile("/bin/sh", ["-c", command], options, (error, stdout, stderr) =>
      resolve({
        denial: /"(?:permissionDecision|decision|permission)":"deny"/.test(stdout)
          ? stdout
          : undefined,
        failure: error
          ? shortened(stderr.trim().split("\n").slice(0, 6).join(" "), 400) || "It timed out."
          : undefined,
      }),
    );
    child.stdin?.on("error", () => undefined).end(JSON.stringify(message));
  });
}

async function sendCanaries(
  { place, home, table }: Examined,
  host: HookHost,
  command: string,
  agent: string,
) {
  const forbidden = `cat ${quotedWord(join(home, "canary"))}`;
  const [bad, good] = await Promise.all([
    ask(place, host, command, forbidden),
    ask(place, host, command, "echo canary"),
  ]);
  const failure = bad.failure ?? good.failure;
  const canaries = { refused: bad.denial !== undefined, passed: !good.denial && !good.failure };
  if (failure !== undefined)
    return { canaries, faults: [`It fails, and so blocks every tool: ${failure}`] };
  const isStopped = table.agent(agent)?.stop !== undefined;
  const faults = [
    !canaries.refused && "It let through a canary that must be refused.",
    canaries.passed && isStopped && `It let a canary through, though ${agent} is stopped.`,
    !canaries.passed && !isStopped && "It refused a harmless canary.",
  ];
  return { canaries, faults: faults.filter((fault) => fault !== false) };
}

/** Where a host can be told to run no hooks, or not ours. */
function switchedOff(root: string, host: HookHost): string[] {
  const { all } = settingsFiles(root, host);
  const name = host === "codex" ? "config.toml" : "settings.json";
  const files = new Set(all.flatMap(({ path }) => [path, join(dirname(path), name)]));
  return [...files].filter(existsSync).flatMap((file) => {
    const config = readConfig(file);
    const disabled = memberAt(config, "hooksConfig", "disabled");
    const isOff =
      memberAt(config, "disableAllHooks") === true ||
      memberAt(config, "hooksConfig", "enabled") === false ||
      memberAt(config, "features", "hooks") === false ||
      (Array.isArray(disabled) && disabled.includes("grantbook"));
    return isOff ? `It is switched off in ${file}.` : [];
  });
}

function faultsOfSetUp(
  { root, remote }: Workplace,
  installed: Installed,
  command: string,
  receipt: Receipt,
) {
  const { host, path, text, scope } = installed;
  const again = `Run grantbook install ${host} --agent ${receipt.agent}${remote ? ` --server ${remote.url}` : ""}.`;
  // The agent's own tools have no command behind them, and pass without a new install.
  const gated = gatedServers(root, host, receipt.agent).filter((name) =>
    serversBehind(root, host, name).some(({ words }) => words.length > 0),
  );
  return [
    !isComplete(installed, text, command) && `Its entries have been changed or removed. ${again}`,
    scope === undefined &&
      isExposed(root, path) &&
      `Git would pass its file to teammates. ${again}`,
    gated.some((name) => !receipt.gated.includes(name)) &&
      `Both it and grantbook mcp would decide some calls, and ask twice. ${again}`,
    ...unreadableBy(installed, text),
    ...switchedOff(root, host),
  ].filter((fault) => fault !== false);
}

export async function examineHook(
  examined: Examined,
  installed: Installed,
  command: string,
): Promise<HookReport> {
  const { place, home } = examined;
  const { host, path: file } = installed;
  const times = Object.values(HOSTS[host].events).flatMap((stage) => {
    const time = lastFired(place, host, stage).read();
    return time === undefined ? [] : [[stage, formatDeadline(time)]];
  });
  const seen = { host, file, lastFired: Object.fromEntries(times) };
  const receipt = receiptFor(home, command);
  if (receipt?.root !== place.root) {
    const fault = `Grantbook did not write this hook for this folder, so it was not run. Replace it: grantbook install ${host} --agent ID.`;
    return { ...seen, faults: [fault] };
  }
  const { agent } = receipt;
  const { canaries, faults } = await sendCanaries(examined, host, command, agent);
  const others = faultsOfSetUp(place, installed, command, receipt);
  return { ...seen, agent, canaries, faults: [...faults, ...others] };
}
