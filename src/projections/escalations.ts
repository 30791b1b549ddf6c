/** Escalations as their senders and recipients see them. */

import { formatDeadline } from "../domain/gate/notices.js";
import { describeApprovers, personName } from "../domain/phrases.js";
import { approversOf, type Policy } from "../domain/policy/policy.js";
import { ESCALATION_LIFETIME, type Escalation, escalationId } from "../domain/state/escalation.js";
import type { Placement, QuestionPayload, Routed } from "../domain/state/routing.js";
import { listed, quoted, visible } from "../domain/text.js";
import { present } from "./collections.js";
import { describeOperation } from "./outcomes/requests.js";

export const GRANTS_NOTHING =
  "An answer grants nothing: the gate decides every operation as it did before.";

export interface EscalationAnswer {
  readonly by: string;
  /** A person's answer is signed. An agent's is not. */
  readonly signed: boolean;
  readonly answeredAt: string;
  /** Absent once it has been erased. */
  readonly text?: string | undefined;
  readonly notice: string;
}

export interface EscalationView extends Placement, Partial<Omit<QuestionPayload, "unknown">> {
  readonly escalationId: string;
  /** `yours`: it was the sender's own decision, and went to nobody. */
  readonly status: "yours" | "open" | "answered" | "lapsed";
  readonly agent: string;
  readonly action?: string | undefined;
  /** Why it went where it did, for whoever reads it. */
  readonly why: string;
  readonly askedAt: string;
  readonly expires?: string | undefined;
  readonly answer?: EscalationAnswer | undefined;
  /** The question has been erased. */
  readonly erased?: true;
}

function groundOf({ route, domain, category }: Placement): string {
  switch (route) {
    case "yours":
      return "It was the sender's own decision, so nobody was disturbed.";
    case "prohibited":
      return "It is prohibited, and cannot be approved. Only a change of policy could allow it.";
    case "approval":
      return "It needs approval, which only signing its request can give.";
    case "category":
      return `It is in the category ${category}, which a person decides.`;
    case "domain":
      return `It is in the domain ${domain}.`;
    case "owner":
      return "No grant, domain or category settles it, so it is the owner's.";
  }
}

function whyOf(placement: Placement, payload: QuestionPayload | undefined): string {
  const ground = groundOf(placement);
  if (payload?.unknown === undefined) return ground;
  const name = payload.unknown === "action" ? payload.operation?.action : placement.domain;
  return `The ${payload.unknown} ${quoted(String(name))} is unknown to the policy. ${ground}`;
}

export function escalationView(
  escalation: Escalation,
  status: EscalationView["status"],
  payload: QuestionPayload | undefined,
  answer?: EscalationAnswer,
): EscalationView {
  const { position, time, agent, route, people, agents, action, domain, category } = escalation;
  return {
    escalationId: escalationId(position),
    status,
    agent,
    route,
    people,
    agents,
    action,
    domain,
    category,
    ...(payload ? { question: payload.question, operation: payload.operation } : { erased: true }),
    why: whyOf(escalation, payload),
    askedAt: formatDeadline(time),
    expires: status === "open" ? formatDeadline(time + ESCALATION_LIFETIME) : undefined,
    answer,
  };
}

/** It goes to them all, however many of them must approve. */
export const recipientsOf = (
  { people, agents }: Pick<Placement, "people" | "agents">,
  nameOf: (person: string) => string = String,
): string => listed([...people.map(nameOf), ...agents.map((id) => `agent ${id}`)], "and");

/** What the gate adds to the reason for the route, without saying that again. */
function nextStep(policy: Policy, { escalation, gate }: Routed): string | undefined {
  const { route, agent, action = "" } = escalation;
  if (route === "prohibited") return "Do not try another route.";
  const [card, definition] = [policy.agents.get(agent), policy.actions.get(action)];
  if (card === undefined || definition === undefined) return undefined;
  if (route !== "approval" || gate?.requestId !== undefined) return gate?.message;
  const approvers = describeApprovers(policy, approversOf(policy, card, definition));
  return `It must be signed by ${approvers}. To open the request, attempt the operation itself: call its tool, or run grantbook authorize ${agent} ${action} with the same resource and arguments.`;
}

/** For the sender: whose decision it is, and what to do next. */
export function adviceOn(policy: Policy, routed: Routed): string {
  const { escalation, payload, gate, event } = routed;
  const { route, domain, position } = escalation;
  if (route === "yours") {
    const ground = gate
      ? `the gate already allows it, under grant ${gate.grant}. Go ahead through the gate`
      : `${domain} is your domain. Decide it yourself, and act within your grants`;
    return `This is yours: ${ground}. Nobody was disturbed.`;
  }
  const id = escalationId(position);
  const who = recipientsOf(escalation, (person) => visible(personName(policy, person)));
  return present([
    event ? `This went to ${who} as ${id}.` : `You have already put this to ${who}, as ${id}.`,
    whyOf(escalation, payload),
    nextStep(policy, routed),
    `Read the answer later with grantbook escalations ${id}; silence is not a yes.`,
    GRANTS_NOTHING,
  ]).join(" ");
}

/** Every line of a text is marked, so that none can pass for one of ours. */
export const quotedLines = (text: string): string[] =>
  text.split(/\r?\n/).map((line) => `  | ${visible(line)}`);

export function describeEscalation(view: EscalationView): string[] {
  const { escalationId: id, status, agent, question, operation, answer, expires } = view;
  const to = status === "yours" ? "" : ` to ${recipientsOf(view)}`;
  return [
    visible(`${id} from ${agent}${to}: ${status}`),
    ...(question === undefined ? ["  The question has been erased."] : quotedLines(question)),
    ...(operation ? describeOperation(operation) : []),
    `  ${visible(view.why)}`,
    `  Asked ${view.askedAt}${expires ? `, lapses ${expires}` : ""}.`,
    ...(answer
      ? [
          `  Answered ${answer.answeredAt} by ${answer.signed ? `${answer.by}, signed` : `agent ${answer.by}, unsigned`}:`,
          ...(answer.text === undefined
            ? ["  The answer has been erased."]
            : quotedLines(answer.text)),
          `  ${answer.notice}`,
        ]
      : []),
  ];
}
