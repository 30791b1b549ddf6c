import * as E from "fp-ts/lib/Either.js";
import { boolean, string, struct } from "../../../domain/codec.js";
import { Flag } from "../../../domain/policy/values.js";
import { GrantbookError, orThrow } from "../../../domain/refusal.js";
import { isUnsettled, statusAt } from "../../../domain/state/operation.js";
import { Status } from "../../../domain/verdict.js";
import { summarize } from "../../../projections/outcomes/operations.js";
import { readOperationId, recall } from "../../../services/history/story.js";
import { finish, renew } from "../../../services/operations/finish.js";
import { findRequest, openRequests } from "../../../services/people/approvals.js";
import type { Caller } from "../../../services/people/credentials.js";
import type { Project } from "../../../services/project/project.js";
import { query, unwrap } from "../../../services/result.js";
import { BY_POSITION, lookahead, page, pageOf, positionIn } from "../paging.js";
import { AGENTS_AND_READERS, agentMeant, ifOwn, route } from "../route.js";
import { anything, Operation, Request } from "../shapes.js";
import { Wait } from "./gate.js";

const ownOperation = ({ log }: Project, caller: Caller, id: string) =>
  ifOwn(caller, unwrap(recall(log, orThrow(readOperationId(id)))), ({ state }) => [state.agent]);

export const operationRoutes = [
  route({
    method: "post",
    path: "/operations/{id}/finish",
    summary: "Say how an operation ended. The server then reads it back",
    roles: ["agent"],
    body: struct(
      { status: Status },
      {
        result: anything.about("What the tool returned. It never counts as proof."),
        error: anything,
        wait: Wait.about("The longest to wait for a lagging system. Default 5000."),
        noEffect: boolean.about("A token cannot state this: true is refused."),
      },
    ),
    output: Operation,
    async handle({ project, caller, id, body }) {
      await ownOperation(project, caller, id);
      if (body.noEffect) {
        throw new GrantbookError(
          "forbidden",
          "An agent's token cannot say that an operation had no effect. Report it as failed; a person can then resolve it with --no-effect.",
        );
      }
      // The files are the server's, and other agents' among them.
      const { files: _, ...finished } = await unwrap(finish(project, id, body, { byToken: true }));
      return finished;
    },
  }),
  route({
    method: "post",
    path: "/operations/{id}/renew",
    summary: "Give a running operation a whole lease again",
    roles: ["agent"],
    output: Operation,
    async handle({ project, caller, id }) {
      await ownOperation(project, caller, id);
      return unwrap(renew(project, id));
    },
  }),
  route({
    method: "get",
    path: "/operations/{id}",
    summary: "One operation, open or closed",
    roles: AGENTS_AND_READERS,
    output: Operation,
    async handle({ project, caller, id }) {
      const { state, asOf } = await ownOperation(project, caller, id);
      return summarize(state, asOf);
    },
  }),
  route({
    method: "get",
    path: "/operations",
    summary: "The operations that are running, awaiting a readback, or unsettled",
    roles: AGENTS_AND_READERS,
    query: struct(
      {},
      {
        agent: string,
        unsettled: Flag.about("Only those that a person must resolve."),
        ...BY_POSITION,
      },
    ),
    output: pageOf(Operation),
    handle({ project, caller, query: filter }) {
      const agent = agentMeant(caller, filter.agent);
      return unwrap(
        query(project.log, ({ activity, now }) => {
          const open = [...activity.operations.values()]
            .filter((state) => (agent ?? state.agent) === state.agent)
            .filter((state) =>
              statusAt(state, now) === "started"
                ? !filter.unsettled
                : isUnsettled(state) || (!filter.unsettled && state.readbackBy !== undefined),
            )
            .sort((a, b) => a.position - b.position);
          const { items, next } = page(open, filter, ({ position }) => position);
          return E.right({ items: items.map((state) => summarize(state, now)), next });
        }),
      );
    },
  }),
  route({
    method: "get",
    path: "/requests",
    summary: "The requests that await a decision",
    roles: AGENTS_AND_READERS,
    query: struct(
      {},
      {
        agent: string,
        all: Flag.about("Also those approved but unused, or rejected."),
        ...BY_POSITION,
      },
    ),
    output: pageOf(Request),
    async handle({ project, caller, query }) {
      const filter = { ...query, agent: agentMeant(caller, query.agent), limit: lookahead(query) };
      const requests = await unwrap(openRequests(project.log, filter));
      return page(requests, query, ({ requestId }) => positionIn(requestId));
    },
  }),
  route({
    method: "get",
    path: "/requests/{id}",
    summary: "One request in any state. It can be sent to /authorize as it is",
    roles: AGENTS_AND_READERS,
    output: Request,
    handle: ({ project, caller, id }) =>
      ifOwn(caller, unwrap(findRequest(project.log, id)), ({ agent }) => [agent]),
  }),
];
