/** The server drafts each statement, and the browser checks it as the command line does. */
import type { Delegated } from "../../../domain/intent.js";
import type { RequestView } from "../../../projections/outcomes/requests.js";
import type { Drafted as Draft } from "../../../services/people/statements.js";
import { checkedSummary } from "../../remote/drafts.js";
import { get, post } from "../data/client.js";
import { type DeviceKey, sha256, sign } from "./keys.js";

export type { Draft };

export interface Signatory {
  readonly key: DeviceKey;
  readonly person: string;
  readonly ledger: string;
}

export async function requestDraft(signatory: Signatory, intent: Delegated): Promise<Draft> {
  const { key, person, ledger } = signatory;
  const draft = await post<Draft>(key, "drafts", intent);
  if (draft.statement === undefined) return draft;
  const fetchRequest = (id: string) => get<RequestView>(key, `requests/${id}`);
  const reader = { ledger, signer: { person, key: key.id }, sha256, fetchRequest };
  const summary = await checkedSummary(reader, intent, JSON.parse(draft.statement), draft);
  return { ...draft, summary };
}

export const submit = async <Receipt>(key: DeviceKey, { statement = "", payload }: Draft) =>
  post<Receipt>(key, "statements", { statement, signature: await sign(key, statement), payload });
