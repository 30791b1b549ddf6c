/** Whose decision a question is, and what is recorded of it. */
import canonicalize from "canonicalize";
import { distance } from "fastest-levenshtein";
import * as E from "fp-ts/lib/Either.js";
import type { EventOf } from "../events.js";
import { decideCheck } from "../gate/authorize.js";
import { disclose, reunited } from "../gate/disclosure.js";
import { type Effect, readFacts } from "../gate/facts.js";
import { type Digest, MAX_SECRET_VALUES, redacted, secretsOf, tracesOf } from "../gate/secrets.js";
import { tableOf } from "../gate/table.js";
import type { Json } from "../json.js";
import { type Agent, approversOf, type Category, holdersOf } from "../policy/policy.js";
import { accepted, type Decided, refuse } from "../refusal.js";
import { quoted, suggestion } from "../text.js";
import type { Decision } from "../verdict.js";
import type { Moment } from "./activity.js";
import { type Authority, stopOf } from "./authority.js";
import { type Escalation, escalationId, hasLapsed, MAX_OPEN_ESCALATIONS } from "./escalation.js";

export interface Question {
  /** One of the policy's agents. */
  readonly agent: string;
  readonly question: string;
  readonly operation?: (Effect & { readonly run?: string | undefined }) | undefined;
  readonly domain?: string | undefined;
  readonly category?: Category | undefined;
}

export type Placement = Pick<Escalation, "route" | "people" | "agents" | "domain" | "category">;

/** The prose capitalises domains, so an agent may name one in either case. */
const holds = ({ domains }: Pick<Agent, "domains">, domain: string | undefined) =>
  domains?.find((each) => each.toLowerCase() === domain?.toLowerCase());

const holdersIn = (cards: ReadonlyMap<string, Pick<Agent, "domains">>, domain?: string) =>
  [...cards].flatMap(([id, card]) => (holds(card, domain) ? [id] : [])).sort();

/** `gate` is the gate's answer to the question's operation, if it has one. */
function whoseDecision(
  authority: Authority,
  question: Omit<Question, "question">,
  gate: Pick<Decision, "verdict" | "reason"> | undefined,
): Placement {
  const card = authority.agents.get(question.agent) as Agent;
  const action = question.operation && authority.actions.get(question.operation.action);
  const category = action?.category ?? question.category;
  const domain = action?.domain ?? question.domain;
  const to = (route: Placement["route"], people: readonly string[], agents: string[] = []) => ({
    route,
    people,
    agents,
    domain,
    category,
  });
  const owner = [card.owner];
  if (gate?.verdict === "allow") return to("yours", []);
  if (gate?.reason === "prohibited" || action?.risk === "R4") return to("prohibited", owner);
  if (action && gate?.verdict === "needs_approval")
    return to("approval", approversOf(authority, card, action).people);
  if (category !== undefined) {
    const people = holdersOf(authority, category);
    return to("category", people.length > 0 ? people : owner);
  }
  if (holds(card, domain)) {
    // A domain is no grant: what the gate refuses there is for the owner to change.
    return gate || stopOf(authority, question.agent) ? to("owner", owner) : to("yours", []);
  }
  const people = holdersIn(authority.people, domain);
  const agents = holdersIn(authority.agents, domain).filter((id) => !stopOf(authority, id));
  return people.length + agents.length > 0 ? to("domain", people, agents) : to("owner", owner);
}

/** Whether a grant in force could allow the action, given the right facts. */
function couldBeAllowed({ authority, now }: Moment, { agent: id, operation }: Question): boolean {
  const table = tableOf(authority);
  const [agent, action] = [table.agent(id), operation && table.action(operation.action)];
  if (agent === undefined || action === undefined) return false;
  return table
    .permission(agent, action)
    .rules.some(
      ({ kind, unattended, mandate: { starts, ends, revoked, suspended } }) =>
        kind === "allow" && unattended && now >= starts && now < ends && !revoked && !suspended,
    );
}

interface Unknown {
  readonly kind: "action" | "domain";
  readonly name: string;
  readonly known: readonly string[];
}

/** The action, or else the domain, if the policy has none of that name. */
function unknownIn(
  { actions, agents, people }: Authority,
  { operation }: Question,
  { route, domain }: Placement,
): Unknown | undefined {
  if (operation && !actions.has(operation.action))
    return { kind: "action", name: operation.action, known: [...actions.keys()] };
  if (domain === undefined || route === "yours" || route === "domain") return undefined;
  const known = [
    ...[...people.values(), ...agents.values()].flatMap(({ domains = [] }) => domains),
    ...[...actions.values()].flatMap((action) => action.domain ?? []),
  ];
  return holds({ domains: known }, domain) ? undefined : { kind: "domain", name: domain, known };
}

/** Stricter than a suggestion, since it turns the question away: "hr" is no slip for "it". */
function slipOf({ kind, name, known }: Unknown): string | undefined {
  const isNear = (each: string) =>
    distance(name.toLowerCase(), each.toLowerCase()) <= (name.length > 4 ? 2 : 1);
  const meant = suggestion(name, known.filter(isNear));
  return meant === ""
    ? undefined
    : `There is no ${kind} ${quoted(name)}.${meant} If not, leave the ${kind} out and name it in the question.`;
}

/** What is kept of a question outside the chain, until it is erased. */
export interface QuestionPayload {
  readonly question: string;
  readonly operation?: ReturnType<typeof reunited> | undefined;
  /** What it named that the policy did not have. */
  readonly unknown?: Unknown["kind"];
}

/** A secret argument is masked wherever its value turns up, the question included. */
function withoutSecrets(
  authority: Authority,
  { question, operation, domain }: Question,
  digest: Digest,
): Decided<QuestionPayload> {
  if (operation === undefined) return E.right({ question });
  const table = tableOf(authority);
  const action = table.action(operation.action);
  const secrets = secretsOf(table, action, operation);
  if (secrets.length > MAX_SECRET_VALUES)
    return refuse("bad_input", `The secret arguments hold more than ${MAX_SECRET_VALUES} values.`);
  const traces = tracesOf(secrets, digest);
  const mask = <A>(value: A) => redacted(value as Json, { names: [], traces, digest }) as A;
  if (mask(domain) !== domain)
    return refuse("bad_input", "The domain holds the value of a secret argument. Leave it out.");
  const facts = action && readFacts(action, operation, undefined);
  const { resource, args, payload } = disclose(action, operation, facts);
  const shown = reunited({ action: operation.action, resource, args }, payload);
  return E.right({
    question: mask(question),
    operation: { ...shown, resource: mask(shown.resource), args: mask(shown.args) },
  });
}

export interface Routed {
  readonly escalation: Escalation;
  readonly payload: QuestionPayload;
  readonly gate: Decision | undefined;
  /** Absent where the same question is still open. */
  readonly event?: EventOf<"escalated">;
}

export function decideEscalate(moment: Moment, asked: Question, digestOf: Digest): Decided<Routed> {
  const { authority, activity, position, now } = moment;
  const { agent, operation } = asked;
  const call = operation && { agent, effects: [operation], run: operation.run };
  const gate = call && decideCheck(moment, call, digestOf).decision;
  const placement = whoseDecision(authority, asked, gate);
  // Told in full it may well be the agent's own, and nobody need be disturbed to find out.
  if (
    gate?.verdict === "insufficient_data" &&
    (placement.route === "owner" || couldBeAllowed(moment, asked))
  )
    return refuse("bad_input", `The gate cannot tell whose this is. ${gate.message}`);
  return E.flatMap(withoutSecrets(authority, asked, digestOf), (kept): Decided<Routed> => {
    const unknown = unknownIn(authority, asked, placement);
    const slip = unknown && slipOf(unknown);
    if (slip !== undefined) return refuse("bad_input", slip);
    const payload = unknown ? { ...kept, unknown: unknown.kind } : kept;
    const { route, people, agents } = placement;
    const words = payload.question.normalize().toLowerCase().split(/\s+/);
    const digest = digestOf(
      `escalation ${canonicalize([words, payload.operation ?? null, route, people, agents])}`,
    );
    const open = [...activity.escalations.values()].filter(
      (each) => each.agent === agent && !hasLapsed(each, now),
    );
    const same = open.find((each) => each.digest === digest);
    if (same) return E.right({ escalation: same, payload, gate });
    if (route !== "yours" && open.length >= MAX_OPEN_ESCALATIONS) {
      return refuse(
        "overloaded",
        `${agent} already has ${MAX_OPEN_ESCALATIONS} open escalations. Wait for an answer: grantbook escalations --agent ${agent} lists them.`,
      );
    }
    const action =
      operation && authority.actions.has(operation.action) ? operation.action : undefined;
    const fields = { agent, ...placement, action, digest };
    const event = { type: "escalated", ...fields } as const;
    return E.right({ escalation: { ...fields, position, time: now }, payload, gate, event });
  });
}

/** An agent answers only what went to it, while it still holds the domain. */
export function checkAgentAnswer(
  authority: Authority,
  { position, agents, domain }: Escalation,
  agent: string,
): Decided<void> {
  const id = escalationId(position);
  if (!agents.includes(agent))
    return refuse("forbidden", `Escalation ${id} did not go to ${agent}, who cannot answer it.`);
  if (stopOf(authority, agent)) return refuse("forbidden", `${agent} has been stopped.`);
  return holds(authority.agents.get(agent) ?? {}, domain)
    ? accepted
    : refuse("forbidden", `${agent} no longer holds the domain ${quoted(String(domain))}.`);
}
