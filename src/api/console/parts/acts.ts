/** The acts that the console offers, and their words. */

import type { Delegated } from "../../../domain/intent.js";
import { EVERY_AGENT } from "../../../domain/state/authority.js";

export interface Act {
  readonly title: string;
  /** It completes "Sign and …". */
  readonly verb: string;
  readonly done: string;
  readonly isGrave?: boolean;
  readonly intent: Delegated;
  /** A field of the intent that the person fills in first. */
  readonly words?: { readonly name: string; readonly label: string; readonly required?: true };
}

const CAUSE = { name: "cause", label: "Why? It goes on the record (optional)" };

export const approve = (request: string): Act => ({
  title: "Approve this request",
  verb: "approve",
  done: "Your approval is signed.",
  intent: { type: "approve", request },
});

export const reject = (request: string): Act => ({
  title: "Reject this request",
  verb: "reject",
  done: "The request is rejected.",
  isGrave: true,
  intent: { type: "reject", request },
  words: { name: "reason", label: "What should the agent be told? (optional)" },
});

export const answer = (escalation: string, text: string): Act => ({
  title: "Answer this question",
  verb: "answer",
  done: "Your answer is signed.",
  intent: { type: "answer", escalation, text },
});

export const resolve = (
  operation: string,
  status: "succeeded" | "failed",
  noEffect?: true,
): Act => ({
  title: `Resolve as ${status}${noEffect ? ", with no effect" : ""}`,
  verb: "resolve",
  done: `The operation is resolved as ${status}.`,
  intent: { type: "resolve", operation, status, noEffect },
  words: { name: "cause", label: "How do you know? It goes on the record (optional)" },
});

export const withdraw = (operation: string): Act => ({
  title: "Take this back",
  verb: "open the withdrawal",
  done: "The withdrawal is open, and yours to see to.",
  intent: { type: "withdraw", operation },
  words: { name: "cause", label: "Why must it be taken back?", required: true },
});

export const closeWithdrawal = (operation: string): Act => ({
  title: "Close this withdrawal",
  verb: "close",
  done: "The withdrawal is closed.",
  intent: { type: "withdraw", operation },
  words: { name: "check", label: "How did you check that the effect is gone?", required: true },
});

export const revoke = (id: string): Act => ({
  title: `Revoke this ${id.includes("/") ? "grant" : "mandate"}`,
  verb: "revoke",
  done: `${id} is revoked.`,
  isGrave: true,
  intent: { type: "revoke", id },
  words: CAUSE,
});

export const stop = (agent: string, name: string): Act => ({
  title: `Stop ${name}`,
  verb: "stop",
  done: `${agent === EVERY_AGENT ? "Every agent" : name} is stopped. What was in flight goes on.`,
  isGrave: true,
  intent: { type: "stop", agent },
  words: CAUSE,
});

export const resume = (agent: string, name: string): Act => ({
  title: `Resume ${name}`,
  verb: "resume",
  done: `${agent === EVERY_AGENT ? "Every agent" : name} is back at work.`,
  intent: { type: "resume", agent, cause: "" },
  words: { name: "cause", label: "What has been put right?", required: true },
});

export const revokeKey = (key: string): Act => ({
  title: "Revoke this key",
  verb: "revoke",
  done: "The key is revoked.",
  isGrave: true,
  intent: { type: "revoke_key", key },
  words: CAUSE,
});
