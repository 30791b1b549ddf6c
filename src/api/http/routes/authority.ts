import * as E from "fp-ts/lib/Either.js";
import { boolean, integer, list, oneOf, string, struct } from "../../../domain/codec.js";
import { type Table, tableOf } from "../../../domain/gate/table.js";
import { Flag } from "../../../domain/policy/values.js";
import { GrantbookError, refuse } from "../../../domain/refusal.js";
import type { Authority } from "../../../domain/state/authority.js";
import { authorityToJson } from "../../../domain/state/authority.js";
import { sliceFor } from "../../../domain/state/authority-slice.js";
import { isAdmin } from "../../../domain/state/roles.js";
import type { Log } from "../../../ledger/log.js";
import { grouped } from "../../../projections/collections.js";
import { grantsOf, whoCan } from "../../../projections/permissions/permissions.js";
import { versionOf } from "../../../services/files/identity-version.js";
import { identityAt } from "../../../services/history/past-identity.js";
import { knownAt, standpointAt } from "../../../services/history/standpoint.js";
import { knownAction, knownAgent } from "../../../services/names.js";
import { clockFault } from "../../../services/operations/gate.js";
import { query, unwrap } from "../../../services/result.js";
import { View } from "../../view.js";
import { BY_NAME, page, pageOf } from "../paging.js";
import { AGENTS_AND_READERS, agentMeant, route } from "../route.js";
import { At, anObject, instant, named, names, objects, Point } from "../shapes.js";

const Grant = named(
  "Grant",
  struct(
    {
      id: string,
      agent: string,
      mandate: string,
      effect: oneOf("allow", "ask"),
      status: oneOf("active", "stopped", "suspended", "not_yet_valid"),
      actions: names,
      except: objects,
      budgets: objects,
    },
    {
      resource: names,
      when: anObject,
      moreExceptions: integer,
      otherwise: oneOf("ask"),
      pastBudget: oneOf("ask", "block"),
      approvers: struct({ people: names, quorum: integer }),
      from: instant,
      until: instant,
      run: string,
      purpose: string,
      signer: string,
      signedAt: instant,
    },
  ),
);

/** The cursor is the agent and the row's place among its rows, so a page compiles few agents. */
function* numberedGrants(
  table: Table,
  now: number,
  {
    agent,
    action,
    resource,
    after = "",
  }: Partial<Record<"agent" | "action" | "resource" | "after", string>>,
) {
  const able = action === undefined ? undefined : whoCan(table, action, resource, now);
  const holders =
    able && new Map(grouped(able, (row) => row.agent).map((rows) => [rows[0].agent, rows]));
  const first = after.split(" ")[0] as string;
  for (const id of agent === undefined ? [...table.authority.agents.keys()].sort() : [agent]) {
    if (id < first) continue;
    const rows = holders ? (holders.get(id) ?? []) : grantsOf(table, id, now);
    yield* rows.map((row, index) => ({ row, cursor: `${id} ${`${index}`.padStart(7, "0")}` }));
  }
}

/** A stop can be signed while the clock is behind, and clients must still write its prose. */
const headFor = (log: Log, agent: string | undefined, anyClock = false) =>
  query(log, (present) => {
    const fault = anyClock ? undefined : clockFault(present);
    if (fault !== undefined) return refuse("ledger_fault", fault);
    const { authority, activity, now } = present;
    const requests = [...activity.requests.values()].filter((each) => each.agent === agent);
    return E.right({ authority, now, requests });
  });

export const authorityRoutes = [
  route({
    method: "get",
    path: "/me",
    summary: "Who the credential says that you are",
    roles: [...AGENTS_AND_READERS, "invitee"],
    output: struct(
      {
        role: oneOf("agent", "auditor", "person", "invitee"),
        ledger: string,
        now: integer.about("The ledger's time, in milliseconds since 1970."),
        version: integer.about("The position of the last change of authority."),
        expires: integer,
      },
      { agent: string, token: string, person: string, name: string, admin: boolean, key: string },
    ),
    handle: ({ project: { log, ledger }, caller }) =>
      unwrap(() =>
        log.query(({ authority, now }) =>
          E.right({
            role: caller.role,
            ...(caller.role === "agent" && { agent: caller.agent }),
            ...("person" in caller
              ? {
                  person: caller.person,
                  name: authority.people.get(caller.person)?.name,
                  admin: isAdmin(authority, caller.person),
                  key: caller.id,
                }
              : { token: caller.id }),
            ledger,
            now,
            version: authority.version,
            expires: caller.expires,
          }),
        ),
      ),
  }),
  route({
    method: "get",
    path: "/agents/{id}/identity",
    summary: "An agent's authority in prose, as Markdown",
    roles: AGENTS_AND_READERS,
    query: struct({}, { at: Point }),
    output: struct({ agent: string, text: string, version: string }, { at: At }),
    async handle({ project, caller, id, query: { at } }) {
      const agent = agentMeant(caller, id).normalize();
      const view = new View(await unwrap(standpointAt(project.log, at)));
      const text = view.identity(agent);
      return { agent, text, version: versionOf(text), at: view.at };
    },
  }),
  route({
    method: "get",
    path: "/agents/{id}/identity/written",
    summary: "An agent's identity as it had been written to its files by a given time",
    roles: AGENTS_AND_READERS,
    query: struct({ at: Point }),
    output: struct({
      agent: string,
      at: At,
      version: integer,
      source: oneOf("written", "rendered"),
      text: string,
      lagged: boolean,
      files: objects,
      unwritten: names,
    }),
    handle: ({ project, caller, id, query: { at } }) =>
      unwrap(identityAt(project.log, agentMeant(caller, id), at)),
  }),
  route({
    method: "get",
    path: "/grants",
    summary: "The grants in force or yet to start. With an action: who can do it",
    roles: AGENTS_AND_READERS,
    query: struct({}, { agent: string, action: string, resource: string, at: Point, ...BY_NAME }),
    output: pageOf(Grant),
    async handle({ project, caller, query: filter }) {
      if (filter.resource !== undefined && filter.action === undefined)
        throw new GrantbookError("bad_input", "A resource needs an action beside it.");
      const name = agentMeant(caller, filter.agent);
      const { authority, now, at } = await unwrap(standpointAt(project.log, filter.at));
      const agent = name === undefined ? name : knownAt(at, knownAgent(authority, name));
      const action =
        filter.action === undefined
          ? undefined
          : knownAt(at, knownAction(authority, filter.action));
      const rows = numberedGrants(tableOf(authority), now(), { ...filter, agent, action });
      const { items, next } = page(rows, filter, ({ cursor }) => cursor);
      return { items: items.map(({ row }) => row), next };
    },
  }),
  route({
    method: "get",
    path: "/authority",
    summary: "Authority itself, for clients that compile the table. An agent gets its own part",
    roles: AGENTS_AND_READERS,
    query: struct(
      {},
      { at: Point, anyClock: Flag.about("Also while a fault of the clock blocks the gate.") },
    ),
    output: struct(
      { authority: anObject, now: integer, requests: list(anObject) },
      { at: At, agent: string },
    ),
    async handle({ project: { log }, caller, query: { at: point, anyClock } }) {
      const agent = caller.role === "agent" ? caller.agent : undefined;
      const shown = (authority: Authority) =>
        authorityToJson(agent === undefined ? authority : sliceFor(authority, agent));
      if (point !== undefined) {
        const { authority, now, at } = await unwrap(standpointAt(log, point));
        return { authority: shown(authority), now: now(), at, agent, requests: [] };
      }
      const { authority, now, requests } = await unwrap(headFor(log, agent, anyClock));
      return { authority: shown(authority), now, agent, requests };
    },
  }),
];
