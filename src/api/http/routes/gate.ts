import { boolean, Codec, isObject, list, scalar, string, struct } from "../../../domain/codec.js";
import { type HostedCall, readCall } from "../../../domain/gate/call.js";
import { tableOf } from "../../../domain/gate/table.js";
import { readOptional } from "../../../domain/input.js";
import { MINUTE } from "../../../domain/policy/values.js";
import { GrantbookError, orThrow } from "../../../domain/refusal.js";
import type { Decision as Decided } from "../../../domain/verdict.js";
import { identityVersion } from "../../../services/files/identity-version.js";
import { standpointAt } from "../../../services/history/standpoint.js";
import { awaitApproval, check } from "../../../services/operations/gate.js";
import { authorizeIn } from "../../../services/operations/upkeep.js";
import type { Caller } from "../../../services/people/credentials.js";
import { folderMark } from "../../../services/project/folder-mark.js";
import type { Project } from "../../../services/project/project.js";
import { unwrap } from "../../../services/result.js";
import { View } from "../../view.js";
import { AGENTS_AND_READERS, agentMeant, route } from "../route.js";
import { anObject, Decision, Point } from "../shapes.js";

export const Wait = scalar<number>(
  "a number of milliseconds, up to 60000",
  (value) => typeof value === "number" && value >= 0 && value <= MINUTE,
  { type: "number", minimum: 0, maximum: MINUTE },
);

const effect = { resource: string, args: anObject };
const callFields = {
  agent: string.about("An agent's token says who it is, so it can leave this out."),
  action: string,
  ...effect,
  effects: list(struct({ action: string }, effect)).about("In place of one action: all or none."),
  key: string.about("Makes a retry safe: a key allows only once."),
  run: string,
  requestedBy: string,
  canPrompt: boolean.about("A host will ask its user, where the card has approve_in_host."),
  canObserve: boolean.about("A refusal will not be enforced, where the card has mode: observe."),
  folder: string.about(
    "The mark of the agent's folder. File and command readbacks need it to be the server's.",
  ),
};

/** `readCall` reads it. Faults in a resource or in arguments get a verdict, not a problem. */
const callBody = (fields: Parameters<typeof struct>[1]) =>
  new Codec<Record<string, unknown>>("an operation", isObject, anObject.validate as never, {
    ...struct({}, { ...callFields, ...fields }).schema,
    additionalProperties: true,
  });

function callOf({ root }: Project, caller: Caller, body: Record<string, unknown>): HostedCall {
  body.agent = agentMeant(caller, body.agent);
  const { agent, effects, key, run, requestedBy } = orThrow(readCall(body));
  const [canPrompt, canObserve] = [body.canPrompt === true, body.canObserve === true];
  const token = caller.role === "agent" ? caller.hash : undefined;
  const elsewhere = body.folder === undefined || body.folder !== folderMark(root);
  return { agent, effects, key, run, requestedBy, canPrompt, canObserve, token, elsewhere };
}

function stamped({ log }: Project, { agent }: HostedCall, decision: Decided): Decided {
  const authority = decision.reason === "ledger_fault" ? undefined : log.lastAuthority;
  const version = authority && identityVersion(tableOf(authority), agent, log.clock());
  // A spread with a further member is several times slower here.
  return Object.assign({}, decision, { identityVersion: version });
}

async function checkAt({ log }: Project, caller: Caller, call: HostedCall, at: unknown) {
  // A revoked token must read nothing, and only a check at the head would look at it again.
  if (caller.role === "agent")
    throw new GrantbookError(
      "forbidden",
      "Asking about another time is for an auditor or a person.",
    );
  return new View(await unwrap(standpointAt(log, at as string))).check(call);
}

export const gateRoutes = [
  route({
    method: "post",
    path: "/authorize",
    summary: "Decide and record an operation. On allow it has started",
    roles: ["agent"],
    checksToken: true,
    body: callBody({ wait: Wait.about("If approval is needed, how long to wait for people.") }),
    output: Decision,
    async handle(exchange) {
      const { project, caller, body } = exchange;
      if (exchange.response.req.headers["idempotency-key"] !== undefined && !body.key)
        throw new GrantbookError("bad_input", 'Give the Idempotency-Key as "key" in the body.');
      const call = callOf(project, caller, body);
      const wait = orThrow(readOptional("wait", Wait, body.wait ?? undefined));
      const decision = await authorizeIn(project, call);
      if (!wait || decision.verdict !== "needs_approval") return stamped(project, call, decision);
      const patience = { deadline: performance.now() + wait, signal: exchange.signal };
      return stamped(project, call, await awaitApproval(project.log, call, decision, patience));
    },
  }),
  route({
    method: "post",
    path: "/check",
    summary: "Ask what the gate would answer, recording nothing",
    roles: AGENTS_AND_READERS,
    checksToken: true,
    body: callBody({ at: Point }),
    output: Decision,
    async handle({ project, caller, body }) {
      const call = callOf(project, caller, body);
      if (body.at !== undefined) return checkAt(project, caller, call, body.at);
      return stamped(project, call, await check(project.log, call));
    },
  }),
];
