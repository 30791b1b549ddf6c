/** Measures whether the gate is in the agents' way, and whether what surrounds it is sound. */

import * as E from "fp-ts/lib/Either.js";
import { type Table, tableOf } from "../../domain/gate/table.js";
import { GrantbookError, messageOf, refuse } from "../../domain/refusal.js";
import { someOf } from "../../domain/text.js";
import { ACTION } from "../../domain/tools/intent.js";
import type { FileReport } from "../files/instruction-files.js";
import { checkFiles } from "../files/sync.js";
import { describeHealth, isUnwell, type JobHealth, listJobs } from "../jobs/health.js";
import { gateFault } from "../operations/gate.js";
import type { Gateway, Head, Workplace } from "../operations/gateway.js";
import { validKeys } from "../people/keyring.js";
import { homeOf } from "../project/home.js";
import { type OpenOptions, openProject, type Project } from "../project/project.js";
import { attempt, query, type Result, unwrap } from "../result.js";
import { type Examined, examineHook, type HookReport } from "./doctor-hooks.js";
import { examineServer, type ServerReport, toollessActions } from "./doctor-tools.js";
import { HOST_NAMES, type HookHost } from "./hosts.js";
import { configuredServers, type Server } from "./servers.js";
import { installedHooks } from "./settings.js";

export interface Finding {
  readonly check: "ledger" | "hooks" | "mcp" | "tools" | "files" | "keys" | "agents" | "jobs";
  readonly status: "ok" | "warning" | "fault";
  readonly message: string;
}

export interface Diagnosis {
  /** No finding is a fault. */
  readonly ok: boolean;
  readonly findings: readonly Finding[];
  readonly hooks: readonly HookReport[];
  readonly servers: readonly ServerReport[];
  readonly toolless: readonly { readonly action: string; readonly agents: readonly string[] }[];
}

export interface DoctorOptions extends OpenOptions {
  /** Adds what only an MCP client can tell of a stdio server: its name at the gate, or its tools. */
  readonly inspect: (server: Server, root: string) => Promise<Server>;
  /** Reaches a server, which is then examined in place of a ledger on this machine. */
  readonly reach?: (() => Reached) | undefined;
}

interface Reached {
  readonly gateway: Gateway;
  checkFiles(): Promise<FileReport[]>;
}

type Say = (status: Finding["status"], message: string) => void;
type About = (check: Finding["check"]) => Say;

/** One host's unreadable settings are a fault, and hide nothing about the others. */
async function forHosts<A>(say: Say, look: (host: HookHost) => A[] | Promise<A[]>): Promise<A[]> {
  const found: A[] = [];
  for (const host of HOST_NAMES) {
    try {
      found.push(...(await look(host)));
    } catch (error) {
      say("fault", messageOf(error));
    }
  }
  return found;
}

async function checkHooks(examined: Examined, say: Say): Promise<HookReport[]> {
  const hooks = await forHosts(say, (host) =>
    Promise.all(
      installedHooks(examined.place.root, host).flatMap((installed) =>
        installed.commands.map((command) => examineHook(examined, installed, command)),
      ),
    ),
  );
  for (const { host, agent, file, faults, canaries, lastFired } of hooks) {
    for (const fault of faults) say("fault", `${host}, in ${file}: ${fault}`);
    if (canaries?.refused && canaries.passed)
      say("ok", `${host} gates ${agent}: one canary was refused, and the other passed.`);
    if (lastFired.before !== undefined)
      say("ok", `${host} last asked the gate at ${lastFired.before}.`);
    else
      say(
        "warning",
        `${host} has not yet asked the gate. Until it does, nothing shows that it runs the hook.`,
      );
  }
  if (hooks.length === 0) {
    const isForCoding = examined.table.action(ACTION.run) !== undefined;
    const next = "To gate a coding agent, run grantbook install HOST --agent ID.";
    say(isForCoding ? "fault" : "warning", `No hook is installed for this folder. ${next}`);
  }
  return hooks;
}

async function findServers(root: string, { inspect }: DoctorOptions, say: Say): Promise<Server[]> {
  const servers = await forHosts(say, (host) => configuredServers(root, host));
  const inspected = (server: Server) =>
    inspect(server, root).catch((error) => {
      say("warning", `${server.name} (${server.host}): ${messageOf(error)}`);
      return server;
    });
  return Promise.all(servers.map((each) => (each.words.length > 0 ? inspected(each) : each)));
}

function checkServer(table: Table, server: Server, hooked: ReadonlySet<HookHost>, say: Say) {
  const report = examineServer(table, server, hooked);
  const { gate, catalogued, unlistedTools = [] } = report;
  const subject = `${server.name} (${server.host})`;
  if (gate === "none") {
    const next = `Install the hook, or in ${server.file} run it through grantbook mcp.`;
    // A host with no servers of this project's may never be used here.
    say(server.isProjects ? "fault" : "warning", `${subject} bypasses the gate. ${next}`);
  } else if (gate === "mcp" && server.host === "cursor" && hooked.has("cursor")) {
    say("warning", `${subject} is decided by both the hook and grantbook mcp. Keep only one.`);
  } else say("ok", `${subject} goes through ${gate === "mcp" ? "grantbook mcp" : "the hook"}.`);
  const isOurOwn = gate === "mcp" && server.words.length === 0;
  if (isOurOwn) return { ...report, catalogued: true, unlistedTools: [] };
  const next = "grantbook import mcp drafts the entries.";
  if (unlistedTools.length > 0)
    say(
      "warning",
      `${subject} has tools that the catalogue lacks: ${someOf(unlistedTools)}. ${next}`,
    );
  else if (!catalogued) say("warning", `${subject} has no tool in the catalogue. ${next}`);
  return report;
}

function checkInstructionFiles(files: readonly FileReport[], say: Say, url?: string): void {
  const next = `Run grantbook sync${url ? ` --server ${url}` : ""}.`;
  for (const { file, agent, status, message, warning } of files) {
    if (status === "unchanged") say("ok", `${file} is in sync for ${agent}.`);
    else say("fault", `${file} is not true for ${agent}. ${message ?? next}`);
    if (warning !== undefined) say("warning", `${file}: ${warning}`);
  }
}

function checkKeys(project: Project, table: Table, say: Say): void {
  for (const { person, key, lock } of validKeys(project.log.folder, table.authority)) {
    const subject = `Key ${key} of ${person}`;
    if (lock !== undefined) say("ok", `${subject} has a passphrase.`);
    else
      say(
        "warning",
        `${subject} has no passphrase: any program that an agent runs could sign with it.`,
      );
  }
  if (process.env.GRANTBOOK_PASSPHRASE)
    say(
      "warning",
      "GRANTBOOK_PASSPHRASE is set, and an agent started from this shell would inherit it.",
    );
}

function checkAgents({ authority }: Table, say: Say): void {
  const observed = [...authority.agents]
    .filter(([, { mode }]) => mode === "observe")
    .map(([id]) => id);
  if (observed.length > 0)
    say(
      "warning",
      `Under mode: observe, refusals are recorded and the tool still runs: ${someOf(observed)}.`,
    );
  const stopped = [...authority.stops.keys()].map((id) => (id === "*" ? "every agent" : id));
  if (stopped.length > 0)
    say("warning", `Stopped, so that every tool is blocked: ${someOf(stopped)}.`);
}

function checkJobs(jobs: readonly JobHealth[], say: Say): void {
  for (const job of jobs) say(isUnwell(job) ? "fault" : "ok", describeHealth(job));
  const overdue = jobs.filter(({ kind, state }) => kind === "job" && state === "overdue");
  if (overdue.some(({ person }) => person !== undefined))
    say("warning", 'Only grantbook serve notifies. Start it, or take "notify" out of the policy.');
  if (overdue.some(({ person }) => person === undefined))
    say(
      "warning",
      "Jobs run in grantbook serve. If this ledger is no longer served, run grantbook jobs --forget-server.",
    );
}

/** What stands between the hosts on this machine and the gate, wherever that is. */
async function examineHosts(
  place: Workplace,
  { table, now }: Head,
  options: DoctorOptions,
  about: About,
) {
  const hooks = await checkHooks({ place, table, home: homeOf(options.home) }, about("hooks"));
  const hooked = new Set(hooks.filter(({ canaries }) => canaries?.refused).map(({ host }) => host));
  const configured = await findServers(place.root, options, about("mcp"));
  const servers = configured.map((server) => checkServer(table, server, hooked, about("mcp")));
  const toolless = toollessActions(table, configured, now);
  for (const { action, agents } of toolless)
    about("tools")(
      "warning",
      `${action} is granted to ${someOf(agents)}, but no known tool or command performs it.`,
    );
  return { hooks, servers, toolless };
}

async function examineProject(project: Project, options: DoctorOptions, about: About) {
  const { root, log } = project;
  const { table, now, position } = await unwrap(
    query(log, (present) => {
      const { authority, now, position } = present;
      const fault = gateFault(present);
      return fault
        ? refuse("ledger_fault", fault)
        : E.right({ table: tableOf(authority), now, position });
    }),
  );
  about("ledger")("ok", `The gate can read the ledger, up to record ${position - 1}.`);
  const details = await examineHosts({ root, folder: log.folder }, { table, now }, options, about);
  checkInstructionFiles(await unwrap(checkFiles(project)), about("files"));
  checkKeys(project, table, about("keys"));
  checkAgents(table, about("agents"));
  checkJobs(await unwrap(listJobs(log)), about("jobs"));
  return details;
}

/** Keys and jobs are for `doctor` on the server's machine. */
async function examineRemote(
  { gateway, checkFiles }: Reached,
  options: DoctorOptions,
  about: About,
) {
  const head = await gateway.head();
  about("ledger")("ok", `The server at ${gateway.remote?.url} answers, and takes the token.`);
  const details = await examineHosts(gateway, head, options, about);
  checkInstructionFiles(await checkFiles(), about("files"), gateway.remote?.url);
  checkAgents(head.table, about("agents"));
  return details;
}

async function examine(options: DoctorOptions, about: About) {
  const reached = options.reach?.();
  if (reached) return examineRemote(reached, options, about).finally(() => reached.gateway.close());
  const project = await unwrap(openProject(options));
  return examineProject(project, options, about).finally(() => project.log.close());
}

export const doctor = (options: DoctorOptions): Result<Diagnosis> =>
  attempt(async () => {
    const findings: Finding[] = [];
    const about =
      (check: Finding["check"]): Say =>
      (status, message) =>
        findings.push({ check, status, message });
    const details = await examine(options, about).catch((error) => {
      if (error instanceof GrantbookError && error.code === "bad_input") throw error;
      about("ledger")("fault", messageOf(error));
      return { hooks: [], servers: [], toolless: [] };
    });
    return { ok: findings.every(({ status }) => status !== "fault"), findings, ...details };
  });
