/** Bearer tokens, by which agents and auditors use a server. The ledger holds only their hashes. */
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { formatDeadline } from "../../domain/gate/notices.js";
import { readOptional } from "../../domain/input.js";
import { DAY, Text } from "../../domain/policy/values.js";
import { type Decided, refuse } from "../../domain/refusal.js";
import { type Authority, tokenAt, tokenId } from "../../domain/state/authority.js";
import { MAX_TOKEN_LIFETIME } from "../../domain/state/roles.js";
import { quoted } from "../../domain/text.js";
import { positionOf } from "../../domain/verdict.js";
import { randomId, sha256 } from "../../ledger/crypto.js";
import type { Log } from "../../ledger/log.js";
import { type TokenRow, tokensOf } from "../../projections/permissions/tokens.js";
import { knownAgent } from "../names.js";
import { query, type Result } from "../result.js";
import { atTheHead, because, type Drafting, draft, type Preparation } from "./signing.js";

export interface TokenOptions {
  /** The agent that its holder acts as. */
  readonly agent?: string | undefined;
  /** In place of an agent: its holder reads everything and changes nothing. */
  readonly auditor?: boolean | undefined;
  /** Milliseconds. Default 90 days, at most 366. */
  readonly expiresIn?: number | undefined;
  readonly label?: string | undefined;
}

export interface IssuedToken {
  readonly id: string;
  /** Shown only now. */
  readonly token: string;
  readonly role: TokenRow["role"];
  readonly agent?: string | undefined;
  readonly expires: string;
}

const DEFAULT_LIFETIME = 90 * DAY;

/** With `hash`, the secret was made elsewhere, and the one made here opens nothing. */
export const newToken =
  (options: TokenOptions = {}, hash?: string): Drafting<IssuedToken> =>
  (moment, signer) => {
    const { auditor = false, expiresIn = DEFAULT_LIFETIME } = options;
    if ((options.agent === undefined) !== auditor)
      return refuse("bad_input", "A token is for one agent, or for an auditor. Say which.");
    if (!(expiresIn >= 1 && expiresIn <= MAX_TOKEN_LIFETIME))
      return refuse("bad_input", "A token lasts from a millisecond to 366 days.");
    const token = `gbt_${randomId(32)}`;
    const expires = moment.now + Math.ceil(expiresIn);
    const until = formatDeadline(expires);
    const holder: Decided<string | undefined> =
      options.agent === undefined
        ? E.right(undefined)
        : knownAgent(moment.authority, options.agent);
    return pipe(
      E.bindTo("agent")(holder),
      E.bind("label", () => readOptional("label", Text, options.label)),
      E.bind("draft", (terms) =>
        draft(moment, signer, "issue_token", [
          { type: "token_issued", hash: hash ?? sha256(token), expires, ...terms },
        ]),
      ),
      E.map(({ agent, draft }) => {
        const power = agent === undefined ? "read the whole ledger" : `act as ${agent}`;
        const role = agent === undefined ? "auditor" : "agent";
        return {
          signer,
          draft,
          summary: [`Let whoever holds the token ${power}, until ${until}.`],
          answer: ({ position }) => ({ id: tokenId(position), token, role, agent, expires: until }),
        };
      }),
    );
  };

export const issueToken = (options: TokenOptions) => atTheHead(newToken(options));

/** Errors never quote what looks like a token itself. */
function knownToken(authority: Authority, id: string) {
  const token = String(id).startsWith("gbt_")
    ? authority.tokens.get(sha256(id))
    : tokenAt(authority, positionOf("tok", id) ?? -1);
  const name = String(id).includes("gbt_") ? "such token" : `token ${quoted(String(id))}`;
  return token
    ? E.right(token)
    : refuse("not_found", `There is no ${name}. grantbook token list shows their ids.`);
}

/** By its id or, for one that has been found lying about, by the token itself. */
export const revokeToken =
  (id: string, cause?: string): Preparation<{ revoked: string }> =>
  ({ log }, signer) =>
    query(log, (moment) =>
      pipe(
        E.Do,
        E.bind("token", () => knownToken(moment.authority, id)),
        E.bind("cause", () => readOptional("cause", Text, cause)),
        E.bind("draft", ({ token, cause }) =>
          draft(
            moment,
            signer,
            "revoke_token",
            token.revoked ? [] : [{ type: "token_revoked", token: token.position, cause }],
          ),
        ),
        E.map(({ token, cause, draft }) => {
          const revoked = tokenId(token.position);
          const title = token.revoked
            ? `${revoked} has already been revoked.`
            : `Revoke token ${revoked} of ${token.agent ?? "an auditor"}, at once.`;
          return {
            signer,
            draft,
            summary: [title, ...because(cause)],
            answer: () => ({ revoked }),
          };
        }),
      ),
    );

export const listTokens = (log: Log): Result<TokenRow[]> =>
  query(log, ({ authority, now }) => E.right(tokensOf(authority, now)));
