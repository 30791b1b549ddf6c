import { basename } from "node:path";
import * as E from "fp-ts/lib/Either.js";
import { boolean, integer, list, oneOf, string, struct } from "../../../domain/codec.js";
import { tableOf } from "../../../domain/gate/table.js";
import { agentDetail, agentRow } from "../../../projections/console/agents.js";
import {
  actionRows,
  agentNames,
  directoryOf,
  matching,
} from "../../../projections/console/directory.js";
import type { InboxRow } from "../../../projections/console/inbox.js";
import { matrixRow } from "../../../projections/console/matrix.js";
import { inbox, trends } from "../../../services/console/views.js";
import { standpointAt } from "../../../services/history/standpoint.js";
import { knownAgent } from "../../../services/names.js";
import type { Caller } from "../../../services/people/credentials.js";
import { listKeys } from "../../../services/people/people.js";
import { query, unwrap } from "../../../services/result.js";
import { BY_NAME, BY_POSITION, page, pageOf } from "../paging.js";
import { READERS, route } from "../route.js";
import { At, anObject, instant, objects, Point } from "../shapes.js";

const MAX_COLUMNS = 40;

const personOf = (caller: Caller) => (caller.role === "person" ? caller.person : undefined);

const search = (what: string) => string.about(`Only ${what} whose id or name holds this text.`);

const agentFields = {
  id: string,
  card: anObject,
  suspended: integer.about("How many of its mandates are."),
  allowed: integer.about("How many actions it can do without asking."),
  asked: integer.about("How many more with approval."),
};
const agentOptions = { stop: anObject, fullest: anObject.about("Its fullest budget.") };

const InboxItem = struct(
  { id: string, kind: string, agent: string, since: instant, yours: boolean },
  { action: string, resource: string, question: string, attention: anObject },
);

export const consoleRoutes = [
  route({
    method: "get",
    path: "/directory",
    summary: "The names of people and agents, and the titles of actions",
    roles: READERS,
    output: struct({
      project: string,
      timezone: string,
      people: objects,
      agents: objects,
      actions: objects,
    }),
    handle: ({ project: { log, root }, caller }) =>
      unwrap(() =>
        log.query(({ authority }) =>
          E.right(directoryOf(authority, basename(root), personOf(caller))),
        ),
      ),
  }),
  route({
    method: "get",
    path: "/me/keys",
    summary: "Your own keys",
    roles: ["person"],
    query: struct({}, BY_POSITION),
    output: pageOf(anObject),
    async handle({ project, caller, query: paging }) {
      const keys = await unwrap(listKeys(project.log));
      const own = keys.filter(({ person }) => person === caller.person);
      return page(own, paging, ({ position }) => position);
    },
  }),
  route({
    method: "get",
    path: "/inbox",
    summary: "Requests, escalations and doubtful outcomes that wait for a person, yours first",
    roles: READERS,
    query: struct({}, { ...BY_POSITION, id: string.about("Only this item.") }),
    output: struct({ items: list(InboxItem), total: integer, yours: integer }, { next: string }),
    handle({ project, caller, query: { id, ...paging } }) {
      const cut = (rows: readonly InboxRow[]) => {
        const sought = rows.filter((row) => (id ?? row.id) === row.id);
        const { items, next } = page(sought.entries(), paging, ([index]) => index);
        return { items: items.map(([, row]) => row), next };
      };
      return unwrap(inbox(project.log, personOf(caller), cut));
    },
  }),
  route({
    method: "get",
    path: "/agents",
    summary: "Agents, each with its card and how much it may do",
    roles: READERS,
    query: struct({}, { search: search("agents"), ...BY_NAME }),
    output: pageOf(struct(agentFields, agentOptions)),
    handle: ({ project, query: filter }) =>
      unwrap(
        query(project.log, (moment) => {
          const found = matching(agentNames(moment.authority), filter.search);
          const { items, next } = page(found, filter, ({ id }) => id);
          return E.right({ items: items.map(({ id }) => agentRow(moment, id)), next });
        }),
      ),
  }),
  route({
    method: "get",
    path: "/agents/{id}",
    summary: "An agent's card, stop, mandates, budget balances and prohibitions",
    roles: READERS,
    output: struct(
      { ...agentFields, mandates: objects, prohibitions: objects, inFlight: objects },
      agentOptions,
    ),
    handle: ({ project, id }) =>
      unwrap(
        query(project.log, (moment) =>
          E.map((agent: string) => agentDetail(moment, agent))(knownAgent(moment.authority, id)),
        ),
      ),
  }),
  route({
    method: "get",
    path: "/matrix",
    summary: `What each agent can get for each action, ${MAX_COLUMNS} actions at most`,
    roles: READERS,
    query: struct(
      {},
      { agents: search("agents"), actions: search("actions"), at: Point, ...BY_NAME },
    ),
    output: struct(
      { items: objects, actions: objects, moreActions: integer },
      { next: string, at: At },
    ),
    async handle({ project, query: filter }) {
      const { authority, now, at } = await unwrap(standpointAt(project.log, filter.at));
      const found = matching(actionRows(authority), filter.actions);
      const actions = found.slice(0, MAX_COLUMNS);
      const agents = page(matching(agentNames(authority), filter.agents), filter, ({ id }) => id);
      const items = agents.items.map((each) => matrixRow(tableOf(authority), each, actions, now()));
      return { items, next: agents.next, actions, moreActions: found.length - actions.length, at };
    },
  }),
  route({
    method: "get",
    path: "/trends",
    summary: "Outcomes by day and interruptions by week, added up over the agents",
    roles: READERS,
    isSlow: true,
    query: struct({}, { agent: string, days: oneOf("7", "30", "90").about("Default 30.") }),
    output: struct({
      totals: anObject,
      days: objects,
      weeks: objects,
      agents: objects,
      activeAgents: integer,
      rises: objects,
    }),
    handle: ({ project, query: { agent, days = "30" } }) =>
      unwrap(trends(project, Number(days), agent)),
  }),
];
