/** Decides a tool call that a host is about to make. */
import { homedir } from "node:os";
import { type HostedCall, readCall } from "../../domain/gate/call.js";
import type { Effect } from "../../domain/gate/facts.js";
import { judge } from "../../domain/gate/gate.js";
import { orThrow } from "../../domain/refusal.js";
import { listed, shortened, visible } from "../../domain/text.js";
import { ACTION } from "../../domain/tools/intent.js";
import { isSecretName } from "../../domain/tools/secret-paths.js";
import { check } from "../operations/gate.js";
import { authorizeIn } from "../operations/upkeep.js";
import { toolEffects } from "../tool-effects.js";
import { serverKey } from "./hosts.js";
import { runningNote, type Visit } from "./visit.js";

/** `pass` leaves the call to the host's own rules and prompts. */
export type Permission =
  { readonly answer: "pass" } | { readonly answer: "ask" | "deny"; readonly reason: string };

export const PASS: Permission = { answer: "pass" };

const deny = (reason: string): Permission => ({ answer: "deny", reason });

const STOPPED = "You have been stopped: use no tool until a person resumes you.";

/** No catalogue has it. It puts on record a call that was refused before any policy. */
const REFUSED_OUTRIGHT = "hook.refused";

const MAY_SHOW_SECRETS: readonly string[] = [ACTION.secrets, ACTION.opaque, ACTION.read];

/** An edit's result quotes the file, and `git show HEAD:.env` reads none, so names count too. */
function keepsOutput({ table, event }: Visit, effects: readonly Effect[]): boolean {
  const isConfidential = ({ action }: Effect) =>
    MAY_SHOW_SECRETS.includes(action) || table.action(action)?.definition.confidential;
  if (effects.some(isConfidential)) return false;
  const words = JSON.stringify(event.input ?? {}).split(/\\[nrt]|[^\w.-]+/);
  return !words.some((word) => isSecretName(word) || /^(?:print)?env$/.test(word));
}

function question({ table, agent, event, now }: Visit, effects: readonly Effect[]): string {
  const caller = { agent: agent.id, run: event.session };
  const asks = (effect: Effect) =>
    judge(table, caller, effect, { now: () => now }).verdict !== "allow";
  // With none, it is a budget that asks.
  const named = (effects.some(asks) ? effects.filter(asks) : effects).map(({ action, resource }) =>
    visible(shortened(`${action} ${resource ?? ""}`.trim(), 200)),
  );
  const shown = named.length > 6 ? [...named.slice(0, 5), `${named.length - 5} more`] : named;
  return `${agent.id} needs your approval for ${listed(shown, "and")}.`;
}

/** A call that both decided would need two approvals, and spend twice. */
async function isLeftToMcpGate({ project, agent, event, gated }: Visit): Promise<boolean> {
  const key = event.server && serverKey(event.server);
  if (key === undefined || !gated.includes(key)) return false;
  const { gatedServers } = await import("./servers.js");
  return gatedServers(project.root, event.host, agent.id).includes(key);
}

function decide(visit: Visit, effects: readonly Effect[], abilities?: Partial<HostedCall>) {
  const { project, agent, event } = visit;
  const call = orThrow(readCall({ agent: agent.id, run: event.session, effects }));
  const hosted = { ...call, ...abilities };
  return event.isCanary ? check(project.log, hosted) : authorizeIn(project, hosted);
}

export async function beforeTool(visit: Visit): Promise<Permission> {
  const { project, table, agent, event, home, now } = visit;
  const { host, tool, input, cwd, session: run, canPrompt } = event;
  const isStopped = agent.stop !== undefined;
  if (!isStopped && (await isLeftToMcpGate(visit))) return PASS;
  const place = { root: project.root, cwd, home, userHome: homedir() };
  const mapped = await toolEffects({
    ...place,
    table,
    agent: agent.id,
    host,
    tool,
    input,
    run,
    now,
  });
  if ("refused" in mapped) {
    await decide(visit, [{ action: REFUSED_OUTRIGHT, resource: tool }]);
    return deny(mapped.refused);
  }
  const { effects } = mapped;
  if (effects.length === 0) return isStopped ? deny(STOPPED) : PASS;

  const decision = await decide(visit, effects, { canPrompt, canObserve: !isStopped });
  const { verdict, message, operationId, inHost, observed } = decision;
  if (observed) return PASS;
  if (verdict !== "allow" && !inHost) return deny(message);
  if (operationId !== undefined) {
    const note = runningNote(visit);
    note.write([...(note.read() ?? []), { operationId, keepsOutput: keepsOutput(visit, effects) }]);
  }
  return inHost ? { answer: "ask", reason: question(visit, effects) } : PASS;
}
