/** Whether a bearer token still opens the server. */
import * as E from "fp-ts/lib/Either.js";
import { formatInstant } from "../calendar.js";
import { type Decided, refuse } from "../refusal.js";
import { type Authority, type Token, tokenId } from "./authority.js";
import { isSteward } from "./roles.js";

export type TokenStatus = "active" | "revoked" | "expired" | "void";

/** Whoever issued a token has seen it, so it is void once they could no longer issue it. */
export function tokenStatus(authority: Authority, token: Token, now: number): TokenStatus {
  if (token.revoked) return "revoked";
  if (now >= token.expires) return "expired";
  const isSponsored =
    authority.keys.get(token.byKey)?.revoked === undefined &&
    isSteward(authority, token.by, token.agent);
  return isSponsored ? "active" : "void";
}

export function activeToken(authority: Authority, hash: string, now: number): Decided<Token> {
  const token = authority.tokens.get(hash);
  if (token === undefined) return refuse("unauthenticated", "This ledger knows no such token.");
  const status = tokenStatus(authority, token, now);
  if (status === "active") return E.right(token);
  const fate = {
    revoked: "has been revoked",
    expired: `expired at ${formatInstant(token.expires)}`,
    void: `is void, since ${token.by} has lost the key or the role that issued it`,
  }[status];
  return refuse(
    "unauthenticated",
    `Token ${tokenId(token.position)} ${fate}. A person can make another with grantbook token create.`,
  );
}
