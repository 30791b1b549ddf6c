/** The server drafts each statement, and the browser signs it only if it is what was asked. */
import type { Statement } from "../../../domain/events.js";
import { type Delegated, isWhatWasAsked } from "../../../domain/intent.js";
import { post } from "../data/client.js";
import { type DeviceKey, sha256, sign } from "./keys.js";

export interface Draft {
  /** The exact text to sign. Absent if there is nothing to sign. */
  readonly statement?: string;
  readonly summary: readonly string[];
  readonly payload?: { readonly nonce?: string };
}

export interface Signatory {
  readonly key: DeviceKey;
  readonly person: string;
  readonly ledger: string;
}

export async function requestDraft(signatory: Signatory, intent: Delegated): Promise<Draft> {
  const { key, person, ledger } = signatory;
  const draft = await post<Draft>(key, "drafts", intent);
  if (draft.statement === undefined) return draft;
  const statement: Statement = JSON.parse(draft.statement);
  const answerHash =
    intent.type === "answer" ? await sha256(`${draft.payload?.nonce} ${intent.text}`) : undefined;
  const isAsked = isWhatWasAsked(intent, { person, key: key.id }, statement, answerHash);
  if (isAsked && statement.ledger === ledger) return draft;
  throw new Error("The server drafted something other than what you asked. Nothing was signed.");
}

export const submit = async <Receipt>(key: DeviceKey, { statement = "", payload }: Draft) =>
  post<Receipt>(key, "statements", { statement, signature: await sign(key, statement), payload });
