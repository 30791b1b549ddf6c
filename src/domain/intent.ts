/** What a person asks to sign, as data: so it can be asked of a server, and its draft checked. */
import type * as t from "io-ts";
import { boolean, integer, oneOf, string, tagged } from "./codec.js";
import type { Signer, Statement } from "./events.js";
import { Id, Text } from "./policy/values.js";
import { EVERY_AGENT } from "./state/authority.js";
import { escalationPosition } from "./state/escalation.js";
import { positionOf } from "./verdict.js";

/** A signer looks for this line in a draft's summary. */
export const noLongerSuspended = (mandate: string): string =>
  `  Mandate ${mandate} is no longer suspended.`;

export const Intent = tagged({
  approve: [{ request: string }],
  reject: [{ request: string }, { reason: Text }],
  resolve: [
    { operation: string, status: oneOf("succeeded", "failed") },
    { noEffect: boolean, cause: Text },
  ],
  withdraw: [{ operation: string }, { cause: Text, owner: Id, check: Text, unrecalled: Text }],
  answer: [{ escalation: string, text: string }],
  revoke: [{ id: string }, { cause: Text }],
  stop: [{ agent: string }, { cause: Text }],
  resume: [{ agent: string, cause: Text }],
  recover: [{ cause: Text }, { restored: boolean }],
  attest: [{ item: string, note: Text }, { unused: integer }],
  invite: [{ publicKey: string }, { person: string, recover: boolean, expiresIn: integer }],
  enrol: [{ publicKey: string }],
  revoke_key: [{ key: string }, { cause: Text }],
  revoke_token: [{ id: string }, { cause: Text }],
});
export type Intent = t.TypeOf<typeof Intent>;

/** Those that a client leaves a server to draft. It drafts an invitation itself, beside the code. */
export type Delegated = Exclude<Intent, { type: "invite" }>;

/** The fields of the event that the person chose. The ledger fills in the others. */
function chosenIn(intent: Delegated, { person }: Signer, answerHash: string | undefined) {
  const cause = "cause" in intent ? intent.cause : undefined;
  switch (intent.type) {
    case "approve":
      return { type: "approved", request: positionOf("req", intent.request) };
    case "reject":
      return {
        type: "rejected",
        request: positionOf("req", intent.request),
        reason: intent.reason,
      };
    case "resolve": {
      const [operation, noEffect] = [positionOf("op", intent.operation), intent.noEffect];
      return {
        type: "resolved",
        operation,
        status: intent.status,
        noEffect: noEffect || undefined,
        cause,
      };
    }
    case "withdraw": {
      const { owner = person, check, unrecalled } = intent;
      const operation = positionOf("op", intent.operation);
      return check === undefined
        ? { type: "withdrawal_opened", operation, owner, cause }
        : { type: "withdrawal_closed", operation, check, unrecalled };
    }
    case "answer":
      return {
        type: "answered",
        escalation: escalationPosition(intent.escalation),
        answerHash,
      };
    case "revoke":
      return { type: "revoked", id: intent.id.normalize(), cause };
    case "stop":
      // For anyone but an admin, the server lists the agents that "every agent" means.
      return intent.agent === EVERY_AGENT
        ? { type: "stopped", cause }
        : { type: "stopped", agent: intent.agent.normalize(), cause };
    case "resume":
      return { type: "resumed", agent: intent.agent.normalize(), cause };
    case "recover":
      // The server may have seen a restore that the person did not mention.
      return { type: "recovered", cause, ...(intent.restored && { restored: true }) };
    case "attest":
      return { type: "attested", item: intent.item.trim().normalize(), note: intent.note };
    case "enrol":
      return { type: "key_enrolled", person, publicKey: intent.publicKey };
    case "revoke_key":
      return { type: "key_revoked", key: intent.key, cause };
    case "revoke_token":
      return { type: "token_revoked", token: positionOf("tok", intent.id), cause };
  }
}

/** Whether a server's draft says what was asked, and no more. The caller hashes an answer. */
export function isWhatWasAsked(
  intent: Delegated,
  signer: Signer,
  { type, key, events }: Statement,
  answerHash?: string,
): boolean {
  const chosen = Object.entries(chosenIn(intent, signer, answerHash));
  const agrees = (event: Readonly<Record<string, unknown>>) =>
    chosen.every(([name, value]) => event[name] === value);
  const isSingle = events.length === 1 || (type === "stop" && events.length > 1);
  return type === intent.type && key === signer.key && isSingle && events.every(agrees);
}
