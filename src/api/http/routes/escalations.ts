import { boolean, integer, oneOf, string, struct } from "../../../domain/codec.js";
import { Category } from "../../../domain/policy/policy.js";
import { Flag, Id } from "../../../domain/policy/values.js";
import { answerAsAgent } from "../../../services/escalations/answers.js";
import { type EscalateOptions, escalate, Words } from "../../../services/escalations/escalate.js";
import { findEscalation, listEscalations } from "../../../services/escalations/escalations.js";
import type { Caller } from "../../../services/people/credentials.js";
import type { Project } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import { BY_POSITION, lookahead, page, pageOf, positionIn } from "../paging.js";
import { AGENTS_AND_READERS, agentMeant, ifOwn, route } from "../route.js";
import { anObject, Escalation } from "../shapes.js";

const ownEscalation = ({ log }: Project, caller: Caller, id: string) =>
  ifOwn(caller, unwrap(findEscalation(log, id)), ({ agent, agents }) => [agent, ...agents]);

/** An agent lists what it sent, unless it asks for what came to it. */
function sidesFor(caller: Caller, { agent, to }: { agent?: string; to?: string }) {
  const isInbox = caller.role === "agent" && to === caller.agent;
  return { agent: isInbox ? agent : agentMeant(caller, agent), to };
}

export const escalationRoutes = [
  route({
    method: "post",
    path: "/escalations",
    summary: "Put a question to whoever holds the decision, who may be the sender",
    roles: ["agent"],
    body: struct(
      { question: Words },
      {
        agent: string,
        operation: anObject.about("The { action, resource, args } that the question is about."),
        domain: Id,
        category: Category,
      },
    ),
    output: Escalation,
    handle({ project, caller, body }) {
      const question = { ...body, agent: agentMeant(caller, body.agent) } as EscalateOptions;
      return unwrap(escalate(project, question));
    },
  }),
  route({
    method: "get",
    path: "/escalations",
    summary: "The open escalations",
    roles: AGENTS_AND_READERS,
    query: struct(
      {},
      {
        agent: string.about("The sender."),
        to: string.about("A person or an agent that it went to."),
        all: Flag.about("Also the latest hundred that are closed."),
        ...BY_POSITION,
      },
    ),
    output: pageOf(Escalation),
    async handle({ project, caller, query }) {
      const filter = { ...query, ...sidesFor(caller, query), limit: lookahead(query) };
      const escalations = await unwrap(listEscalations(project.log, filter));
      return page(escalations, query, ({ escalationId }) => positionIn(escalationId));
    },
  }),
  route({
    method: "get",
    path: "/escalations/{id}",
    summary: "One escalation in any state, with its answer",
    roles: AGENTS_AND_READERS,
    output: Escalation,
    handle: ({ project, caller, id }) => ownEscalation(project, caller, id),
  }),
  route({
    method: "post",
    path: "/escalations/{id}/answer",
    summary: "Answer as the agent that it went to. An answer grants nothing",
    roles: ["agent"],
    body: struct({ text: Words }, { agent: string }),
    output: struct({
      escalationId: string,
      status: oneOf("answered"),
      by: string,
      signed: boolean,
      position: integer,
      message: string,
    }),
    async handle({ project, caller, id, body }) {
      agentMeant(caller, body.agent);
      await ownEscalation(project, caller, id);
      return unwrap(answerAsAgent(project, id, { agent: caller.agent, text: body.text }));
    },
  }),
];
