/** Signing for a server. A secret never leaves this machine, and no draft is signed unread. */
import * as E from "fp-ts/lib/Either.js";
import { describeErrors } from "../../domain/codec.js";
import type { StatementType } from "../../domain/events.js";
import { type Delegated, Intent } from "../../domain/intent.js";
import { GrantbookError, messageOf } from "../../domain/refusal.js";
import type { Moment } from "../../domain/state/activity.js";
import { fingerprintOf, tokenId } from "../../domain/state/authority.js";
import { visible } from "../../domain/text.js";
import { sha256 } from "../../ledger/crypto.js";
import { wordStatement } from "../../ledger/statement.js";
import type { RequestView } from "../../projections/outcomes/requests.js";
import type { FileReport } from "../../services/files/instruction-files.js";
import { createKey, discardKey, type Passphrase } from "../../services/people/keyring.js";
import { type Enrolled, enrolment } from "../../services/people/people.js";
import { type Act, REWRITES_FILES, type Receipt } from "../../services/people/signing.js";
import { type Drafted, readStatement, type Submission } from "../../services/people/statements.js";
import { homeOf, ledgerFolder } from "../../services/project/home.js";
import type { Place } from "../../services/project/project.js";
import { fetchHead, PATIENT } from "./authority.js";
import type { Client } from "./client.js";
import { checkedSummary } from "./drafts.js";
import type { Session } from "./session.js";

export interface Prepared<A> {
  readonly type: StatementType;
  /** What will be signed, in words that are safe for a terminal. */
  readonly summary: readonly string[];
  /** `consent` is asked only if there is something to sign. */
  perform(consent: () => Promise<void>): Promise<A & Receipt>;
}

const submit = <A>({ client, key }: Session, unsigned: Omit<Submission, "signature">) =>
  client.post<A & Receipt>(
    "/statements",
    { ...unsigned, signature: key.sign(unsigned.statement) },
    PATIENT,
  );

/** As the ledger answers when nothing changes. */
const unchanged = ({ signer }: Session, type: StatementType): Receipt => ({
  by: signer.person,
  ...(REWRITES_FILES.includes(type) && { files: [] }),
  ...((type === "apply" || type === "revoke") && { falsified: [] }),
});

/** For an act that was drafted here, from the server's Authority. */
export function ownDraft<A extends object>(
  session: Session,
  head: Moment,
  act: Act<A>,
): Prepared<A> {
  const { type, events } = act.draft;
  const ahead = head.now - Date.now();
  return {
    type,
    summary: act.summary,
    async perform(consent) {
      if (events.length === 0) return { ...act.answer(head), ...unchanged(session, type) };
      await consent();
      const wording = { ledger: session.ledger, key: session.signer.key, now: Date.now() + ahead };
      const receipt = await submit<object>(session, wordStatement(act.draft, wording));
      const answer = act.answer({ ...head, position: receipt.position as number });
      // In the order of a local receipt, and with what was shown here.
      return { ...answer, ...receipt, ...answer };
    },
  };
}

/** A token that has been found lying about is named to the server by its id. */
async function withoutSecret({ client }: Session, intent: Delegated): Promise<Delegated> {
  if (intent.type !== "revoke_token" || !intent.id.includes("gbt_")) return intent;
  const token = (await fetchHead(client)).authority.tokens.get(sha256(intent.id));
  return { ...intent, id: token ? tokenId(token.position) : "gbt_" };
}

/** For an act that the server drafts. */
export async function serversDraft<A>(session: Session, asked: Delegated): Promise<Prepared<A>> {
  const decoded = Intent.decode(await withoutSecret(session, asked));
  if (E.isLeft(decoded)) throw new GrantbookError("bad_input", describeErrors(decoded.left));
  const intent = decoded.right as Delegated;
  const { type } = intent;
  const drafted = await session.client.post<Drafted>("/drafts", intent, PATIENT);
  const { statement: text, parts, payload, answer } = drafted;
  if (text === undefined)
    return {
      type,
      summary: drafted.summary.map(visible),
      perform: async () => ({ ...(answer as A), ...unchanged(session, type) }),
    };
  const { client, ledger, signer } = session;
  const fetchRequest = (id: string) => client.get<RequestView>(["requests", id]);
  const reader = { ledger, signer, sha256, fetchRequest };
  const read = readStatement({ statement: text, parts });
  return {
    type,
    summary: await checkedSummary(
      reader,
      intent,
      E.isRight(read) ? read.right : undefined,
      drafted,
    ),
    perform: (consent) =>
      consent().then(() => submit<A>(session, { statement: text, parts, payload })),
  };
}

/**
 * The files of the project that the command ran in, or outside one the server's. It never fails,
 * since the change already stands.
 */
export async function filesAfterChange(
  client: Client,
  place: Place,
  onServer: readonly FileReport[] = [],
): Promise<readonly FileReport[]> {
  const failures = onServer.flatMap((each) =>
    each.status === "failed" ? { ...each, message: `On the server: ${each.message}` } : [],
  );
  try {
    const { clientProject, syncRemote } = await import("./files.js");
    const project = clientProject(place);
    if (project === undefined) return onServer;
    const { ledger } = await client.get<{ ledger: string }>("/me");
    if ((project.ledger ?? ledger) !== ledger) return onServer;
    return [...(await syncRemote(client, { root: project.root, home: place.home })), ...failures];
  } catch (error) {
    return [{ agent: "*", file: "*", status: "failed", message: messageOf(error) }, ...failures];
  }
}

/** The session is the invitation's. The key is saved first, so that no enrolled key is lost. */
export async function enrolAt(session: Session, passphrase: Passphrase, home?: string) {
  const { client, ledger, signer } = session;
  const folder = ledgerFolder(homeOf(home), ledger);
  const { now } = await client.get<{ now: number }>("/me");
  const key = createKey(folder, signer.person, passphrase, client.url);
  const unsigned = wordStatement(enrolment(signer.person, key), { ledger, key: signer.key, now });
  const receipt = await submit<Enrolled>(session, unsigned).catch((error) => {
    // With no answer, it may have been enrolled all the same.
    if (error.code !== "ledger_fault") discardKey(folder, key);
    throw error;
  });
  return { ...receipt, person: signer.person, key: fingerprintOf(key.publicKey) };
}
