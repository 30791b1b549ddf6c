/** What a signer checks in a server's draft. The console shares it, so it imports nothing of Node's. */
import {
  type EventOf,
  MAX_STATEMENT_LIFETIME,
  type Signer,
  type Statement,
  type StatementType,
} from "../../domain/events.js";
import { type Delegated, isWhatWasAsked, noLongerSuspended } from "../../domain/intent.js";
import { MINUTE } from "../../domain/policy/values.js";
import { GrantbookError } from "../../domain/refusal.js";
import { visible } from "../../domain/text.js";
import { requestId } from "../../domain/verdict.js";
import {
  describeApproval,
  type RequestView,
  shownOf,
} from "../../projections/outcomes/requests.js";
import type { Drafted } from "../../services/people/statements.js";

/** Who is to sign, and their means. */
interface Reader {
  readonly ledger: string;
  readonly signer: Signer;
  sha256(text: string): string | Promise<string>;
  fetchRequest(id: string): Promise<RequestView>;
}

/** These must work though the ledger's time has run ahead, and can only narrow authority. */
const NARROWING: readonly StatementType[] = [
  "stop",
  "revoke",
  "reject",
  "revoke_key",
  "revoke_token",
];

const refused = (why: string) =>
  new GrantbookError("failed", `The server's draft ${why}, so nothing was signed.`);

/** How far the ledger's time may be ahead of this machine's. */
const CLOCK_SLACK = 15 * MINUTE;

/** Worded here, from the very request whose hash the statement carries. */
async function approvalIn(
  { sha256, fetchRequest }: Reader,
  { request, expires }: EventOf<"approved">,
  { id, salt = "" }: { readonly id: string; readonly salt: string | undefined },
): Promise<string[]> {
  const view = await fetchRequest(requestId(request));
  const hash = await sha256(shownOf(view, salt));
  if (view.requestId !== requestId(request) || !id.endsWith(`:${hash.slice(0, 32)}`))
    throw refused("is not for the operation that it shows");
  const lifetime = Date.parse(view.expires) - Date.parse(view.requestedAt);
  if (expires <= Date.now() + lifetime + CLOCK_SLACK) return describeApproval(view, expires);
  throw refused("would last longer than the request was given, by this machine's clock");
}

/** What widens authority beyond what the person typed must be in the words that they read. */
async function summaryOf(reader: Reader, { id, events }: Statement, { summary, salt }: Drafted) {
  const [event] = events;
  if (event?.type === "approved") return approvalIn(reader, event, { id, salt });
  const lines = new Set(summary);
  const isShown = (mandate: string) => lines.has(noLongerSuspended(mandate));
  if (event?.type === "resumed" && !event.mandates.every(isShown))
    throw refused("resumes a mandate that it does not show");
  return summary;
}

/** The words to show before signing. It rejects a draft that must not be signed, or was unreadable. */
export async function checkedSummary(
  reader: Reader,
  intent: Delegated,
  statement: Statement | undefined,
  drafted: Drafted,
): Promise<string[]> {
  const latest = NARROWING.includes(intent.type) ? Infinity : Date.now() + MAX_STATEMENT_LIFETIME;
  const answerHash =
    intent.type === "answer"
      ? await reader.sha256(`${drafted.payload?.nonce} ${intent.text.trim()}`)
      : undefined;
  const isSound =
    statement?.ledger === reader.ledger &&
    statement.expires <= latest &&
    isWhatWasAsked(intent, reader.signer, statement, answerHash);
  if (!isSound) throw refused("is not what you asked for");
  return (await summaryOf(reader, statement, drafted)).map(visible);
}
