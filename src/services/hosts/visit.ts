/** One event of a host, in the terms that all hosts share, and the ledger as it meets it. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import type { Digest } from "../../domain/gate/secrets.js";
import { type Table, type TableAgent, tableOf } from "../../domain/gate/table.js";
import { refuse } from "../../domain/refusal.js";
import type { Request } from "../../domain/state/request.js";
import type { Status } from "../../domain/verdict.js";
import { knownAgent } from "../names.js";
import { gateFault } from "../operations/gate.js";
import type { Project } from "../project/project.js";
import { query, type Result } from "../result.js";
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

export interface Visit extends Omit<Hooked, "agent"> {
  readonly project: Project;
  readonly event: HookEvent;
  readonly table: Table;
  readonly agent: TableAgent;
  readonly now: number;
  readonly digest: Digest;
  /** The agent's own, while they are open. */
  readonly requests: readonly Request[];
}

export const arrive = (project: Project, hooked: Hooked, event: HookEvent): Result<Visit> =>
  query(project.log, (present) => {
    const { authority, activity, now, digest } = present;
    const fault = gateFault(present);
    if (fault !== undefined) return refuse("ledger_fault", fault);
    return pipe(
      knownAgent(authority, hooked.agent),
      E.map((id) => {
        const table = tableOf(authority);
        const requests = [...activity.requests.values()].filter(({ agent }) => agent === id);
        const agent = table.agent(id) as TableAgent;
        return { ...hooked, project, event, table, agent, now, digest, requests };
      }),
    );
  });

/** Changes whenever the agent's prose might: with Authority, and as its mandates start and end. */
export function epochOf({ table: { authority }, agent, now }: Visit): string {
  const passed = agent.mandates
    .flatMap(({ starts, ends }) => [starts, ends])
    .filter((at) => at <= now);
  return `${authority.restoredAt} ${authority.version} ${passed.length}`;
}

/** Positions mean something else after a restore, so notes from before one are not found. */
export const sessionNote = <A>({ project, table, agent, event }: Visit, ...name: unknown[]) =>
  new Note<A>(project, table.authority.restoredAt, agent.id, event.host, event.session, ...name);

export interface Running {
  readonly operationId: string;
  readonly keepsOutput: boolean;
}

/** The operations that await this call's end. Without a call id, equal calls share a list. */
export function runningNote(visit: Visit): Note<Running[]> {
  const { callId, tool, input } = visit.event;
  return sessionNote(visit, "call", callId ?? visit.digest(JSON.stringify([tool, input])));
}
