/** Decides a tool call that a host is about to make. */
import { homedir } from "node:os";
import { resolve } from "node:path";
import { type HostedCall, readCall } from "../../domain/gate/call.js";
import type { Effect } from "../../domain/gate/facts.js";
import { judge } from "../../domain/gate/gate.js";
import { isPlainObject } from "../../domain/json.js";
import { orThrow } from "../../domain/refusal.js";
import { listed, shortened, visible } from "../../domain/text.js";
import { toolBindings } from "../../domain/tools/bindings.js";
import { kindOf } from "../../domain/tools/hosts.js";
import { ACTION } from "../../domain/tools/intent.js";
import { isSecretName } from "../../domain/tools/secret-paths.js";
import { orRefused, type ToolEffects, toolEffects } from "../tool-effects.js";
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
async function isLeftToMcpGate({ gateway, agent, event, gated }: Visit): Promise<boolean> {
  const key = event.server && serverKey(event.server);
  if (key === undefined || !gated.includes(key)) return false;
  const { gatedServers } = await import("./servers.js");
  return gatedServers(gateway.root, event.host, agent.id).includes(key);
}

const OWN_TOOL = /^(?:mcp_.+_|MCP:)(my_grants|check|request_status|escalate|escalation_status)$/;

/** A tool of `grantbook mcp` with no command, which can grant nothing. */
async function isOwnTool({ gateway, agent, event }: Visit): Promise<boolean> {
  const name = OWN_TOOL.exec(event.tool)?.[1];
  if (name === undefined || (event.server === undefined && event.host !== "cursor")) return false;
  const { serversBehind } = await import("./servers.js");
  const servers = serversBehind(gateway.root, event.host, event.server);
  const own = servers.filter(({ gatedFor, words }) => gatedFor === agent.id && words.length === 0);
  // Cursor names no server, and any other could well have a `check` or an `escalate`.
  const isDistinctive = event.server === undefined && name.includes("_");
  return own.length > 0 && (own.length === servers.length || isDistinctive);
}

function decide(visit: Visit, effects: readonly Effect[], abilities?: Partial<HostedCall>) {
  const { gateway, agent, event } = visit;
  const call = orThrow(readCall({ agent: agent.id, run: event.session, effects }));
  const hosted = { ...call, ...abilities };
  return event.isCanary ? gateway.check(hosted) : gateway.authorize(hosted);
}

/** A bound tool's paths are resolved as the MCP gate resolves them. */
async function effectsOf({
  gateway: { root, remote },
  table,
  agent,
  event,
  home,
  now,
}: Visit): Promise<ToolEffects> {
  const { host, tool, input, cwd, session: run } = event;
  const call = { table, agent: agent.id, run, now, root, remote, tool, input };
  const mapped = await toolEffects({ ...call, host, cwd, home, userHome: homedir() });
  const bindings = toolBindings(table, host, tool);
  if ("refused" in mapped || bindings.length === 0 || !isPlainObject(input)) return mapped;
  const isBound = ({ action, resource, args }: Effect) =>
    resource === undefined && args === input && bindings.some((each) => each.action === action);
  const { boundEffects } = await import("../mcp/call-effects.js");
  const folders = [kindOf(host, tool) ? resolve(root, cwd) : root];
  const bare = {
    ...call,
    input,
    folders,
    server: "",
    tool: tool.replace(/^(?:mcp__.+?__|MCP:)/, ""),
  };
  const actions = mapped.effects.filter(isBound).map(({ action }) => action);
  const others = mapped.effects.filter((each) => !isBound(each));
  return orRefused(async () => [...boundEffects(bare, actions), ...others]);
}

export async function beforeTool(visit: Visit): Promise<Permission> {
  const { tool, canPrompt } = visit.event;
  const isStopped = visit.agent.stop !== undefined;
  if (!isStopped && ((await isLeftToMcpGate(visit)) || (await isOwnTool(visit)))) return PASS;
  const mapped = await effectsOf(visit);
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
