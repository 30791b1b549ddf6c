/** The answers that several routes share. The compiler holds each handler to its route's shape. */
import {
  boolean,
  Codec,
  integer,
  isObject,
  list,
  oneOf,
  scalar,
  string,
  struct,
} from "../../domain/codec.js";
import { Category } from "../../domain/policy/policy.js";
import { Outcome, Reason, Status, Verdict } from "../../domain/verdict.js";
import { PROBLEM_CODES } from "./problem.js";

/** OpenAPI lists it once under this name. */
export const named = <A>(title: string, { name, is, validate, schema }: Codec<A>): Codec<A> =>
  new Codec(name, is, validate, { title, ...schema });

export const anything = scalar<unknown>("any JSON", () => true, {});

/** Its members are documented with the command that prints it. */
export const anObject = scalar<object>("an object", isObject, { type: "object" });

export const objects = list(anObject);
export const names = list(string);

export const instant = scalar<string>("an instant", string.is, {
  type: "string",
  format: "date-time",
});

export const Point = string.about("An instant, a date in the policy's time zone, or a position.");

export const At = struct({ position: integer, time: instant, future: boolean });

export const Problem = named(
  "Problem",
  struct(
    { type: string, title: string, status: integer, detail: string, code: oneOf(...PROBLEM_CODES) },
    { details: anything },
  ),
);

export const Decision = named(
  "Decision",
  struct(
    {
      verdict: Verdict,
      reason: Reason,
      message: string.about("For the agent: why, and what next."),
    },
    {
      grant: string,
      requestId: string,
      operationId: string,
      identityVersion: string.about("When it changes, fetch the agent's identity again."),
      inHost: boolean,
      observed: boolean,
      recorded: struct({ status: Status }, { outcome: Outcome, result: anything }),
    },
  ),
);

const operation = {
  operationId: string,
  agent: string,
  effects: list(struct({ action: string, grant: string }, { resource: string })),
  startedAt: instant,
  status: oneOf("started", "succeeded", "failed", "unknown"),
  outcome: oneOf("started", "verified", "mismatched", "unreadable", "claimed", "failed", "unknown"),
};

export const Operation = named(
  "Operation",
  struct(operation, {
    leaseEnds: instant,
    readbackDue: instant,
    problem: string,
    differences: list(struct({ at: string }, { expected: anything, observed: anything })),
    suspended: names,
  }),
);

const effect = { resource: string, args: anObject, secrets: names };
const Effect = struct({ action: string }, effect);

export const Request = named(
  "Request",
  struct(
    {
      requestId: string,
      status: oneOf("pending", "approved", "rejected", "expired", "used", "void"),
      agent: string,
      action: string,
      requestedAt: instant,
      expires: instant,
      approvers: names,
      quorum: integer,
      approvedBy: names,
    },
    {
      ...effect,
      effects: list(Effect),
      key: string,
      run: string,
      requestedBy: string,
      rejection: struct({ person: string }, { reason: string }),
      operationId: string,
      erased: boolean,
      forged: boolean,
    },
  ),
);

export const Escalation = named(
  "Escalation",
  struct(
    {
      escalationId: string,
      status: oneOf("yours", "open", "answered", "lapsed"),
      agent: string,
      route: oneOf("yours", "prohibited", "approval", "category", "domain", "owner"),
      people: names,
      agents: names,
      why: string,
      askedAt: instant,
    },
    {
      question: string,
      operation: Effect,
      action: string,
      domain: string,
      category: Category,
      expires: instant,
      answer: struct(
        { by: string, signed: boolean, answeredAt: instant, notice: string },
        { text: string },
      ),
      erased: boolean,
      message: string,
      repeated: boolean,
    },
  ),
);
