/** The use case behind each thing that a person can ask to sign. */
import type { Intent } from "../../domain/intent.js";
import { answer } from "../escalations/answers.js";
import { approve, reject } from "./approvals.js";
import { recover, resume, revoke, stop } from "./control.js";
import { enrolKey, invitation, revokeKey } from "./people.js";
import { resolve, withdraw } from "./settling.js";
import { atTheHead, type Preparation } from "./signing.js";
import { revokeToken } from "./tokens.js";

/** The review reads all of history, so its code is loaded only for this. */
export const attesting =
  (item: string, note: string, unused: number | undefined): Preparation<object> =>
  (project, signer) =>
  async () =>
    (await import("../oversight/review.js")).attest(item, note, unused)(project, signer)();

export function preparationOf(intent: Intent): Preparation<object> {
  switch (intent.type) {
    case "approve":
      return approve(intent.request);
    case "reject":
      return reject(intent.request, intent.reason);
    case "resolve":
      return resolve(intent.operation, intent);
    case "withdraw":
      return withdraw(intent.operation, intent);
    case "answer":
      return answer(intent.escalation, intent.text);
    case "revoke":
      return revoke(intent.id, intent.cause);
    case "stop":
      return stop(intent.agent, intent.cause);
    case "resume":
      return resume(intent.agent, intent.cause);
    case "recover":
      return recover(intent.cause, intent);
    case "attest":
      return attesting(intent.item, intent.note, intent.unused);
    case "invite":
      return atTheHead((moment, signer) => invitation(moment, signer, intent));
    case "enrol":
      return enrolKey(intent.publicKey);
    case "revoke_key":
      return revokeKey(intent.key, intent.cause);
    case "revoke_token":
      return revokeToken(intent.id, intent.cause);
  }
}
