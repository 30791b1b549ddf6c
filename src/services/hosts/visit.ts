/** One event of a host, in the terms that all hosts share, and the ledger as it meets it. */
import { type TableAgent, turningPointsOf } from "../../domain/gate/table.js";
import { orThrow } from "../../domain/refusal.js";
import type { Status } from "../../domain/verdict.js";
import { knownAgent } from "../names.js";
import type { Gateway, Standing } from "../operations/gateway.js";
import type { HookHost, Stage } from "./hosts.js";
import { Note } from "./notes.js";

export interface Ending {
  readonly status: Status;
  readonly output: unknown;
  /** The host says that the tool never ran. */
  readonly noEffect?: boolean;
}

export interface HookEvent {
  readonly host: HookHost;
  readonly stage: Stage;
  readonly session: string | undefined;
  /** It has a context of its own, and the authority of the session's agent. */
  readonly subagent: string | undefined;
  readonly cwd: string;
  readonly tool: string;
  readonly input: unknown;
  readonly callId: string | undefined;
  /** The MCP server whose tool it is, where the host says. */
  readonly server: string | undefined;
  readonly canPrompt: boolean;
  /** Sent by `doctor`, with no tool behind it. It is judged, and leaves no trace. */
  readonly isCanary: boolean;
}

export interface Hooked {
  readonly agent: string;
  readonly home: string;
  /** MCP servers that ran behind `grantbook mcp` when a person installed the hook. */
  readonly gated: readonly string[];
}

export interface Visit extends Omit<Hooked, "agent">, Standing {
  readonly gateway: Gateway;
  readonly event: HookEvent;
  readonly agent: TableAgent;
}

export async function arrive(gateway: Gateway, hooked: Hooked, event: HookEvent): Promise<Visit> {
  const standing = await gateway.standing(hooked.agent.normalize());
  const { table } = standing;
  const agent = table.agent(orThrow(knownAgent(table.authority, hooked.agent))) as TableAgent;
  return { ...hooked, ...standing, gateway, event, agent };
}

/** Changes whenever the agent's prose might: with Authority, and as its mandates start and end. */
export function epochOf({ table: { authority }, agent, now }: Visit): string {
  const passed = turningPointsOf(agent).filter((at) => at <= now);
  return `${authority.restoredAt} ${authority.version} ${passed.length}`;
}

/** Positions mean something else after a restore, so notes from before one are not found. */
export const sessionNote = <A>({ gateway, table, agent, event }: Visit, ...name: unknown[]) =>
  new Note<A>(gateway, table.authority.restoredAt, agent.id, event.host, event.session, ...name);

export interface Running {
  readonly operationId: string;
  readonly keepsOutput: boolean;
}

/** The operations that await this call's end. Without a call id, equal calls share a list. */
export function runningNote(visit: Visit): Note<Running[]> {
  const { callId, tool, input } = visit.event;
  return sessionNote(visit, "call", callId ?? visit.digest(JSON.stringify([tool, input])));
}
