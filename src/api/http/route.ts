/** One route of the API. The checks on its callers and its OpenAPI entry both come from this. */
import type { ServerResponse } from "node:http";
import type { Codec } from "../../domain/codec.js";
import { GrantbookError } from "../../domain/refusal.js";
import { checkOwn } from "../../services/names.js";
import type { Caller, Credential, Role } from "../../services/people/credentials.js";
import type { Project } from "../../services/project/project.js";

export const READERS = ["auditor", "person"] as const;
export const AGENTS_AND_READERS = ["agent", ...READERS] as const;

type Access = readonly Role[] | "anyone";

type CallerFor<Roles extends Access> = Roles extends readonly Role[]
  ? Caller & { readonly role: Roles[number] }
  : undefined;

export interface Exchange<Roles extends Access = Access, Query = unknown, Body = unknown> {
  readonly project: Project;
  readonly caller: CallerFor<Roles>;
  readonly credential: Credential;
  /** The `{…}` part of the path. A path has at most one. */
  readonly id: string;
  readonly query: Query;
  readonly body: Body;
  /** Aborted when the caller has gone, or the server is stopping. */
  readonly signal: AbortSignal;
  readonly response: ServerResponse;
}

interface Description<Roles extends Access> {
  readonly method: "get" | "post";
  /** Under `/v1`, such as `/operations/{id}/finish`. */
  readonly path: string;
  readonly summary: string;
  readonly roles: Roles;
  /** It can take seconds, so it is answered on the second thread, without `signal` or `response`. */
  readonly isSlow?: boolean;
  /** Slow too: it reads the whole log, so only a few run at once. */
  readonly isHeavy?: boolean;
  /** Its commit checks an agent's token, which spares a look at the head beforehand. */
  readonly checksToken?: boolean;
}

interface Inputs<Query, Body> {
  readonly query?: Codec<Query>;
  readonly body?: Codec<Body>;
}

export interface JsonRoute<Roles extends Access, Query, Body, Output>
  extends Description<Roles>,
    Inputs<Query, Body> {
  readonly output: Codec<Output>;
  /** It may set `response.statusCode`. */
  handle(exchange: Exchange<Roles, Query, Body>): Promise<NoInfer<Output>>;
}

export interface StreamRoute<Roles extends Access, Query, Output>
  extends Description<Roles>,
    Inputs<Query, undefined> {
  readonly media: string;
  /** One line or event. */
  readonly output: Codec<Output>;
  /** What it throws before its first text is answered as a problem. */
  stream(exchange: Exchange<Roles, Query, undefined>): AsyncIterable<string>;
}

export type Route =
  JsonRoute<Access, unknown, unknown, unknown> | StreamRoute<Access, unknown, unknown>;

export const route = <const Roles extends Access, Output, Query = undefined, Body = undefined>(
  definition: JsonRoute<Roles, Query, Body, Output> | StreamRoute<Roles, Query, Output>,
): Route => definition as unknown as Route;

/** Whose things a caller asks about. An agent can ask only about its own. */
export function agentMeant<Named>(caller: Caller, named: Named): Named | string {
  if (caller.role !== "agent") return named;
  checkOwn(caller.agent, named);
  return caller.agent;
}

/** To an agent, what is another's looks just like what does not exist. */
export async function ifOwn<A>(
  caller: Caller,
  found: Promise<A>,
  agentsOf: (thing: A) => readonly string[],
): Promise<A> {
  if (caller.role !== "agent") return found;
  const thing = await found.catch((error) => {
    if (error.code !== "not_found") throw error;
  });
  if (thing && agentsOf(thing).includes(caller.agent)) return thing;
  throw new GrantbookError("not_found", `${caller.agent} has nothing with that id.`);
}
