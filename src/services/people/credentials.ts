/** Who is calling the server, going by a bearer token or a signed session. */
import * as E from "fp-ts/lib/Either.js";
import { formatInstant } from "../../domain/calendar.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import {
  MAX_SESSION_LIFETIME,
  readSession,
  type Session,
  sessionText,
} from "../../domain/session.js";
import { type Authority, tokenId } from "../../domain/state/authority.js";
import { activeToken } from "../../domain/state/token.js";
import { isSignedBy, sha256 } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import type { Result } from "../result.js";

export type Caller = { readonly expires: number } & (
  | { readonly role: "agent"; readonly agent: string; readonly id: string; readonly hash: string }
  | { readonly role: "auditor"; readonly id: string }
  // `id` is the fingerprint of the key, or of the invitation.
  | { readonly role: "person" | "invitee"; readonly person: string; readonly id: string }
);

export type Role = Caller["role"];

export interface Credential {
  readonly bearer: string;
  /** The origins by which a client may know this server. A session names one of them. */
  readonly origins: readonly string[];
}

const unknown = (message: string) => refuse("unauthenticated", message);

function tokenHolder(authority: Authority, now: number, bearer: string): Decided<Caller> {
  const hash = sha256(bearer);
  const token = activeToken(authority, hash, now);
  if (E.isLeft(token)) return token;
  const { agent, position, expires } = token.right;
  const id = tokenId(position);
  return E.right(
    agent === undefined
      ? { role: "auditor", id, expires }
      : { role: "agent", agent, id, hash, expires },
  );
}

function sessionHolder(
  { keys, invitations }: Authority,
  now: number,
  { key: id, expires, signature }: Session,
  origins: readonly string[],
): Decided<Caller> {
  const key = keys.get(id);
  const invitation = invitations.get(id);
  const holder = key ?? invitation;
  if (holder === undefined)
    return unknown("That key is not enrolled, or that invitation is unknown, used or replaced.");
  const isSigned = (origin: string) =>
    isSignedBy(holder.publicKey, sessionText(origin, expires), signature);
  if (!origins.some(isSigned)) {
    return unknown(
      "The session was not signed for this server's address. Behind a proxy or a tunnel, serve needs --public-url, and you must use that address.",
    );
  }
  if (key?.revoked) return unknown(`Key ${id} has been revoked.`);
  if (now >= expires || expires > now + MAX_SESSION_LIFETIME)
    return unknown(`The session is out of date. The server's clock reads ${formatInstant(now)}.`);
  if (key === undefined && invitation && now >= invitation.expires)
    return unknown(`The invitation expired at ${formatInstant(invitation.expires)}.`);
  return E.right({ role: key ? "person" : "invitee", person: holder.person, id, expires });
}

export function callerIn(
  authority: Authority,
  now: number,
  { bearer, origins }: Credential,
): Decided<Caller> {
  if (/^gbt_[\da-f]{64}$/.test(bearer)) return tokenHolder(authority, now, bearer);
  const session = readSession(bearer);
  return session
    ? sessionHolder(authority, now, session, origins)
    : unknown("Send Authorization: Bearer, with a token from grantbook token create.");
}

/** A head that went back may lack a token's revocation. People still get in, to sign `recover`. */
export const authenticate =
  (log: Log, credential: Credential): Result<Caller> =>
  async () => {
    const head = await log.query(({ authority, clock, rollback }) =>
      E.right({ authority, clock, rollback }),
    );
    // The cause may name a database, and nobody is known yet.
    if (E.isLeft(head))
      return refuse("ledger_fault", "The server cannot read its ledger.", head.left);
    const { authority, clock, rollback } = head.right;
    return E.flatMap(callerIn(authority, clock, credential), (caller) =>
      rollback === undefined || caller.role === "person"
        ? E.right(caller)
        : refuse("ledger_fault", rollback),
    );
  };
