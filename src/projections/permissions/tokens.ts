import { formatInstant } from "../../domain/calendar.js";
import { formatDeadline } from "../../domain/gate/notices.js";
import { type Authority, tokenId } from "../../domain/state/authority.js";
import { type TokenStatus, tokenStatus } from "../../domain/state/token.js";

export interface TokenRow {
  readonly id: string;
  readonly role: "agent" | "auditor";
  readonly agent?: string | undefined;
  readonly label?: string | undefined;
  readonly status: TokenStatus;
  readonly by: string;
  readonly issuedAt: string;
  readonly expires: string;
}

/** Oldest first. */
export const tokensOf = (authority: Authority, now: number): TokenRow[] =>
  [...authority.tokens.values()].map((token) => ({
    id: tokenId(token.position),
    role: token.agent === undefined ? "auditor" : "agent",
    agent: token.agent,
    label: token.label,
    status: tokenStatus(authority, token, now),
    by: token.by,
    issuedAt: formatInstant(token.time),
    expires: formatDeadline(token.expires),
  }));
